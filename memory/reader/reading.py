"""Reads a postmortem into an incident record."""

import re
from dataclasses import dataclass

from causalops.redaction import clean_text
from memory.reader import attempts, document, genre, outcomes
from memory.reader.chronology import Chronology
from memory.reader.signals import News
from memory.record import IncidentRecord, Intervention


@dataclass(frozen=True, slots=True)
class Reading:
    record: IncidentRecord
    doubt: float
    """From 0 to 1: how much the reading needs a person's eye."""
    notes: tuple[str, ...] = ()
    """What a reviewer should check."""
    mentioned_keys: tuple[str, ...] = ()
    """Incident ids, such as INC-1042, that the title or header names."""


def read_postmortem(text: str, *, name: str = "") -> Reading:
    """Raises InvalidInputError for text that is not a postmortem. `name` only hints at the date and title."""
    genre.check_size(text)
    parsed = document.parse(text)
    genre.check_genre(parsed)
    chronology = Chronology(parsed, name)
    accounts = attempts.accounts(parsed)
    ended = any(event.says(News.RECOVERED) for account in accounts for event in account)
    found = attempts.merge([outcomes.judge(attempts.attempts_in(one), one, ended=ended) for one in accounts])
    interventions = [
        Intervention.model_validate(
            {
                "action": one.action,
                "target": one.target[:200],
                "outcome": one.outcome,
                "started_at": chronology.moment(one.sentence),
                "quote": quote if clean_text(quote := parsed.quote(one.sentence)) == quote else "",
                "why": one.evidence.words if one.evidence and one.outcome != "success" else "",
                "made_worse": one.made_worse,
                "confidence": round(one.confidence, 2),
            }
        )
        for one in found[:200]
    ]
    first = next((event for account in accounts for event in account if event.says(News.TROUBLE)), None)
    record = IncidentRecord(
        title=parsed.title or name[:200] or "Untitled postmortem",
        description=first.sentence.words if first else "",
        started_at=(first and chronology.moment(first.sentence)) or chronology.midnight(),
        interventions=interventions,
        source=name[:400],
    )
    keys = tuple(dict.fromkeys(re.findall(r"\b[A-Z]{2,10}-\d{2,8}\b", parsed.title)))
    return Reading(record, 1 - min((one.confidence for one in found), default=0), (), keys)
