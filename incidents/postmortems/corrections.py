"""Carrying a person's corrections over to the reading of an edited document: a three-way merge."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from memory.cases import RecordData

SAME_PASSAGE_SHARE = 0.6
COMPARED_WORDS = 120


def carry_over(
    old_reading: RecordData,
    corrected: RecordData,
    read_as: Sequence[int | None],
    new_reading: RecordData,
    text: str,
) -> tuple[RecordData, list[int | None]]:
    """The new reading with the corrections applied, and where each of its attempts came from."""
    old, new = old_reading.get("interventions", []), new_reading.get("interventions", [])
    successors = pair_attempts(old, new)
    # What the reader finds for the first time. A dropped attempt's successor is not among these.
    merged = {index: attempt for index, attempt in enumerate(new) if index not in successors.values()}
    own = []
    for attempt, origin in zip(corrected.get("interventions", []), read_as, strict=True):
        if origin is not None and origin in successors:
            merged[successors[origin]] = _merge(old[origin], attempt, new[successors[origin]])
        elif origin is None or attempt != old[origin]:
            own.append(attempt)
    newly_read = [index for index in merged if index not in successors.values()]
    twins = pair_attempts(own, [new[index] for index in newly_read])
    for own_index, twin in twins.items():
        merged[newly_read[twin]] = own[own_index]

    attempts: list[tuple[int | None, RecordData]] = [*sorted(merged.items())]
    attempts += [(None, attempt) for index, attempt in enumerate(own) if index not in twins]
    record = _merge(old_reading, corrected, new_reading)
    record["interventions"] = [_with_true_quote(attempt, text) for _, attempt in attempts]
    return record, [origin for origin, _ in attempts]


def pair_attempts(first: Sequence[RecordData], second: Sequence[RecordData]) -> dict[int, int]:
    """Pairs, one to one, attempts that quote the same passage."""
    overlaps = [
        (_overlap(one, other), one["action"] == other["action"], -left, -right)
        for left, one in enumerate(first)
        for right, other in enumerate(second)
    ]
    pairs: dict[int, int] = {}
    for overlap, _, left, right in sorted(overlaps, reverse=True):
        if overlap >= SAME_PASSAGE_SHARE and -left not in pairs and -right not in pairs.values():
            pairs[-left] = -right
    return pairs


def _overlap(one: RecordData, other: RecordData) -> float:
    first, second = (attempt.get("quote", "").casefold().split()[:COMPARED_WORDS] for attempt in (one, other))
    shared = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    return shared / max(1, min(len(first), len(second)))


def _merge(before: RecordData, corrected: RecordData, reread: RecordData) -> RecordData:
    merged = {
        name: (corrected if corrected.get(name) != before.get(name) else reread).get(name)
        for name in {**reread, **corrected}
    }
    return {name: value for name, value in merged.items() if value is not None}


def _with_true_quote(attempt: RecordData, text: str) -> RecordData:
    return {name: value for name, value in attempt.items() if name != "quote" or value in text}
