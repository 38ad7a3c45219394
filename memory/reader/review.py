"""How far to trust a reading, and where a reviewer should look."""

from causalops.validation import MAX_LIST_ITEMS
from memory.reader.attempts import Attempt
from memory.record import IncidentRecord

MAX_NOTES = 12
DOUBTFUL_CONFIDENCE = 0.6
NO_ATTEMPTS_DOUBT = 0.7


def confidence(attempt: Attempt) -> float:
    """That it was carried out, discounted when its outcome is not in so many words."""
    return round(attempt.confidence * (0.95 if attempt.stated else 0.75), 2)


def doubt(record: IncidentRecord, attempts: list[Attempt]) -> float:
    doubts = [1 - confidence(attempt) for attempt in attempts]
    of_attempts = (max(doubts) + sum(doubts) / len(doubts)) / 2 if doubts else NO_ATTEMPTS_DOUBT
    gaps = (
        (not record.description) + (not record.started_at) + all(one.outcome != "success" for one in attempts)
    )
    return round(1 - (1 - of_attempts) * 0.88**gaps, 2)


def notes(
    record: IncidentRecord, attempts: list[Attempt], *, has_zone: bool, has_time: bool
) -> tuple[str, ...]:
    checks = {
        "No attempt was found. Add any that the text describes.": not attempts,
        f"Only the first {MAX_LIST_ITEMS} attempts were kept.": len(attempts) > MAX_LIST_ITEMS,
        "No attempt reads as the one that ended the incident.": bool(attempts)
        and all(one.outcome != "success" for one in attempts),
        "No date was found, or it can be read in two ways.": not record.started_at,
        "The text gives no time of day for the start.": bool(record.started_at) and not has_time,
        "The text names no time zone, so its times were read as UTC.": has_time and not has_zone,
        "What responders saw first was not found.": not record.description,
    }
    rules = [
        f"“{condition}” would rule out {_name(one.action, '')} for incidents like this. Check that the text means it."
        for one in record.interventions
        for condition in one.not_when
    ]
    found = [
        *(note for note, applies in checks.items() if applies),
        *rules,
        *filter(None, map(_note, attempts)),
    ]
    return tuple(dict.fromkeys(found))[:MAX_NOTES]


def _note(attempt: Attempt) -> str:
    name = _name(attempt.action.capitalize(), attempt.target)
    if attempt.confidence < DOUBTFUL_CONFIDENCE:
        return f"{name}: this may not have been an attempt to fix the incident."
    if attempt.outcome == "unknown":
        return f"{name}: the text does not say what came of it."
    return "" if attempt.stated else f"{name}: the outcome is inferred from the order of events."


def _name(action: str, target: str) -> str:
    return action.replace("_", " ") + (f" ({target})" if target else "")
