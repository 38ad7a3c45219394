"""Reads a postmortem into an incident record."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from causalops.redaction import clean_text
from causalops.validation import MAX_LIST_ITEMS
from memory.reader import (
    attempts,
    causes,
    document,
    events,
    first_sight,
    genre,
    heading,
    lessons,
    outcomes,
    retellings,
    review,
    tags,
)
from memory.reader.attempts import Attempt
from memory.reader.chronology import Chronology
from memory.reader.document import Sentence
from memory.reader.sections import Role
from memory.reader.signals import GOOD, News
from memory.record import IncidentRecord

MAX_CONDITIONS = 8
MAX_NAME_CHARACTERS = 255
MAX_OBSERVATIONS = 400

_START_FIELD = re.compile(
    r"(?:first |incident |impact |outage |time )?(?:start(?:ed)?|began|detected)(?: time| at)?"
)
_END_FIELD = re.compile(r"(?:incident |impact |outage |time )?(?:end(?:ed)?|resolved|repaired)(?: time| at)?")
_NOT_OBSERVED = (Role.BACKGROUND, Role.LESSONS, Role.APPENDIX)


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
    return _Reader(parsed, clean_text(name[:MAX_NAME_CHARACTERS])).read()


class _Reader:
    def __init__(self, parsed: document.Document, name: str) -> None:
        self.document = parsed
        self.name = name
        self.chronology = Chronology(parsed, name)
        self.accounts = events.accounts(parsed)
        self.events = [event for account in self.accounts for event in account]
        self.attempts = self._find_attempts()
        self.sights = first_sight.first_sights(parsed, self.accounts, self.attempts)
        self.rules = lessons.stated_rules(parsed)
        self.observations = self._observations()

    def read(self) -> Reading:
        seen = first_sight.description(self.sights)
        symptoms = first_sight.symptoms(self.sights)
        explanations = causes.explanations(self.document)
        observed = [one.words for one in self.observations]
        cause = causes.cause(self.document, explanations, observed)
        change = causes.triggering_change(self.accounts, self.attempts)
        started_at = self._started_at()
        record = IncidentRecord.model_validate(
            {
                "title": heading.title(self.document, self.name, seen),
                "service": heading.service(self.document),
                "description": seen,
                "started_at": started_at or self.chronology.midnight(),
                "resolved_at": self._resolved_at(started_at),
                "symptoms": symptoms,
                "conditions": tags.tags_in(observed, "condition")[:MAX_CONDITIONS],
                "metrics": tags.metrics_in(observed),
                "deployment": self._deployment(change[1]) if change else None,
                "cause": cause,
                "causal_chain": causes.chain(change[0] if change else "", cause, explanations, symptoms),
                "interventions": [self._intervention(one) for one in self.attempts[:MAX_LIST_ITEMS]],
                "source": self.name[:MAX_NAME_CHARACTERS],
            }
        )
        notes = review.notes(
            record, self.attempts, has_zone=self.chronology.zone is not None, has_time=bool(started_at)
        )
        return Reading(record, review.doubt(record, self.attempts), notes, heading.keys(self.document))

    def _find_attempts(self) -> list[Attempt]:
        ended = any(event.says(News.RECOVERED) for event in self.events) or any(
            map(_END_FIELD.fullmatch, self.document.fields)
        )
        return retellings.merge(
            [outcomes.judge(attempts.attempts_in(one), one, ended=ended) for one in self.accounts]
        )

    def _observations(self) -> list[Sentence]:
        """The sentences that say how things stood while the incident lasted."""
        told = (one for one in self.events if one.sentence.role not in _NOT_OBSERVED and not one.says(*GOOD))
        return [event.sentence for event in told][:MAX_OBSERVATIONS]

    def _intervention(self, attempt: Attempt) -> dict[str, Any]:
        not_when = [*lessons.blamed_conditions(attempt), *self.rules.get((attempt.action, True), [])]
        return {
            "action": attempt.action,
            "target": attempt.target,
            "started_at": self.chronology.moment(attempt.sentence),
            "outcome": attempt.outcome,
            "why": lessons.why(attempt),
            "side_effects": lessons.side_effects(attempt),
            "made_worse": attempt.made_worse,
            "shared_credit": attempt.shared_credit,
            "recovery_seconds": lessons.recovery_seconds(attempt),
            "recurred_after_seconds": lessons.recurred_after_seconds(attempt),
            "conditions": self._conditions_at(attempt)[:MAX_CONDITIONS],
            "not_when": not_when[:MAX_CONDITIONS],
            "confidence": review.confidence(attempt),
            "quote": _storable(self.document.quote(attempt.sentence)),
        }

    def _conditions_at(self, attempt: Attempt) -> list[str]:
        minute = attempt.sentence.minute
        known = [
            one.words
            for one in self.observations
            if minute and one.minute and 0 <= minute - one.minute <= 240
        ]
        advised = self.rules.get((attempt.action, False), []) if attempt.outcome == "success" else []
        return [*advised, *lessons.blamed_conditions(attempt), *tags.tags_in(known[-12:], "condition")]

    def _deployment(self, sentence: Sentence) -> dict[str, Any]:
        return {
            "version": causes.version_in(sentence.words),
            "deployed_at": self.chronology.moment(sentence),
            "description": heading.shorten(sentence.words, 300),
        }

    def _started_at(self) -> datetime | None:
        log = events.log_in(self.accounts)
        early = [
            *(one.sentence for one in log[events.onset_of(log) :][:3]),
            *(one.sentence for one in self.sights[:1]),
        ]
        other = [
            *(one.sentence for one in self.sights),
            *(one.sentence for one in self.events if one.says(News.TROUBLE)),
        ]
        return (
            self._field_moment(_START_FIELD)
            or min(filter(None, map(self.chronology.moment, early)), default=None)
            or next(filter(None, map(self.chronology.moment, other)), None)
        )

    def _resolved_at(self, started_at: datetime | None) -> datetime | None:
        recoveries = [one.recovered for one in self.attempts if one.recovered and one.outcome == "success"]
        moments = filter(None, map(self.chronology.moment, recoveries))
        resolved_at = self._field_moment(_END_FIELD) or max(moments, default=None)
        return resolved_at if resolved_at and started_at and resolved_at > started_at else None

    def _field_moment(self, names: re.Pattern[str]) -> datetime | None:
        values = (value for field, value in self.document.fields.items() if names.fullmatch(field))
        return next(filter(None, map(self.chronology.moment_in, values)), None)


def _storable(quote: str) -> str:
    """The record redacts and cleans what it is given, and a quote must come through that unchanged."""
    if clean_text(quote) == quote:
        return quote
    pieces = (piece.strip() for piece in re.split(r"[\x00\ud800-\udfff:=]", quote))
    return max((piece for piece in pieces if clean_text(piece) == piece), key=len, default="")
