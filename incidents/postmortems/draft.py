"""The other direction: a Markdown postmortem draft from what was recorded of an incident."""

import re
import textwrap
from collections.abc import Iterator
from datetime import UTC, datetime

from causalops.engine.wording import duration
from incidents.models.incidents import Incident
from incidents.notes import notes_on
from incidents.records import incident_record
from incidents.timeline import GROUPED
from memory.cases import describe_attempt
from memory.record_data import AttemptData, RecordData
from memory.steps import read_step

# The record gives these with their own times, and the rest of the timeline is not part of the story.
_EVENTS_LEFT_OUT = ("opened", "resolved", "approved", "outcome", "correction", "intervention", "edited")
_UNWRITTEN = "_To be written._"


def postmortem_markdown(incident: Incident) -> str:
    record = incident_record(incident)
    attempts = record["interventions"]
    if all("started_at" in attempt for attempt in attempts):
        attempts = sorted(attempts, key=lambda attempt: datetime.fromisoformat(attempt["started_at"]))
    sections = {
        "Summary": [_text(record.get("description") or record["title"])],
        "What was seen": list(_signs(record)),
        "Root cause": [
            _text(part) for part in (record.get("cause"), " → ".join(record.get("causal_chain", ()))) if part
        ],
        "Timeline (UTC)": _timeline(incident, record),
        "Resolution": [_text(record["resolution"])] if "resolution" in record else None,
        "What was tried": [line for attempt in attempts for line in _attempt(attempt)],
        "Responders' notes": [
            f"- {_time(note['at'])}, {_text(note['by'])}: {_text(note['text'])}"
            for note in notes_on([incident])[incident.key]
        ]
        or None,
        "Lessons learned": [
            f"- {_text(_rule(record, attempt))}"
            for attempt in attempts
            if attempt["outcome"] not in ("unknown", "not_run")
        ],
        "Action items": [
            f"- [{'x' if item.get('done') else ' '}] {_text(item['text'])}"
            for item in record.get("follow_ups", ())
        ],
    }
    blocks = [f"# {_text(incident.key)}: {_text(record['title'])}", "\n".join(_facts(incident, record))]
    for heading, lines in sections.items():
        if lines is not None:
            blocks += [
                f"## {heading}",
                ("\n\n" if heading == "Root cause" else "\n").join(lines) or _UNWRITTEN,
            ]
    return "\n\n".join(blocks) + "\n"


def _facts(incident: Incident, record: RecordData) -> Iterator[str]:
    yield f"- **Status:** {incident.status}"
    if "started_at" in record:
        yield f"- **Date:** {_time(record['started_at'])} UTC"
    if "started_at" in record and "resolved_at" in record:
        lasted = datetime.fromisoformat(record["resolved_at"]) - incident.started_at
        yield f"- **Duration:** {duration(lasted.total_seconds())}"
    for name in ("service", "environment", "severity", "owner"):
        if name in record:
            yield f"- **{name.capitalize()}:** {_text(record[name])}"


def _signs(record: RecordData) -> Iterator[str]:
    for name in ("symptoms", "conditions", "ruled_out"):
        if name in record:
            yield f"- **{name.replace('_', ' ').capitalize()}:** {_text(', '.join(record[name]))}"
    if "metrics" in record:
        yield f"- **Metrics:** {_text(', '.join(f'{name} {value:g}' for name, value in record['metrics'].items()))}"


def _timeline(incident: Incident, record: RecordData) -> list[str]:
    release = record.get("deployment", {})
    events = incident.events.exclude(kind__in=(*_EVENTS_LEFT_OUT, GROUPED))
    moments = [
        (release.get("deployed_at"), f"Release {release.get('version', '')} went out."),
        (record.get("started_at"), "The incident began."),
        *((attempt.get("started_at"), describe_attempt(attempt)) for attempt in record["interventions"]),
        *((event.at.isoformat(), event.text) for event in events),
        (record.get("resolved_at"), "The incident was resolved."),
    ]
    timed = sorted(
        ((at, what) for at, what in moments if at), key=lambda moment: datetime.fromisoformat(moment[0])
    )
    return [f"- {_time(at)}: {_text(what)}" for at, what in timed]


def _attempt(attempt: AttemptData) -> Iterator[str]:
    yield f"- {_text(describe_attempt(attempt))}"
    if "recovery_seconds" in attempt:
        yield f"  - Recovery took {duration(attempt['recovery_seconds'])}."
    if "recurred_after_seconds" in attempt:
        yield f"  - The problem came back after {duration(attempt['recurred_after_seconds'])}."
    if attempt.get("made_worse"):
        yield "  - It made things worse."
    if "side_effects" in attempt:
        yield f"  - Side effects: {_text(attempt['side_effects'])}"
    for step in map(read_step, attempt.get("steps", ())):
        if step.text:
            yield f"  - Step: {_text(step.text)}"
        else:
            yield from ("  - Ran:", "", textwrap.indent(step.commands[0], 8 * " "), "")


def _rule(record: RecordData, attempt: AttemptData) -> str:
    when = (
        attempt.get("conditions") or record.get("conditions") or record.get("symptoms") or [record["title"]]
    )
    not_when = f" Not when: {', '.join(attempt['not_when'])}." if "not_when" in attempt else ""
    verdict = describe_attempt({"action": attempt["action"], "outcome": attempt["outcome"]})
    return f"With {', '.join(when)}: {verdict}{not_when}"


def _time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone(UTC):%Y-%m-%d %H:%M}"


def _text(text: str) -> str:
    """One line in which nothing that a person or an alert wrote is markup."""
    return re.sub(r"([\\`*\[\]<>|~&]|(?<!\w)_|^[#+=-])", r"\\\1", " ".join(text.split()))
