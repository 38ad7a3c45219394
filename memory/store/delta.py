"""Which versions to drop and which to read, to get from one state of memory to another."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

from more_itertools import chunked

from memory.models.store import Memory
from memory.store.state import State

BATCH_ROWS = 2_000


@dataclass(frozen=True)
class Difference:
    # Every version of each subject that may differ, and those of them that are live in the new state.
    versions: list[int]
    live: list[int]
    # For each incident that may differ, its live records.
    source_records: dict[str, list[int]]
    has_marks: bool


def difference(old: State, new: State) -> Difference:
    source_records: dict[str, list[int]] = defaultdict(list)
    if old.revision == 0:
        # Filtering by what was touched only slows a first load, where everything was.
        live = list(new.live().values_list("pk", "form", "incident_key"))
        for pk, form, key in live:
            if form == Memory.Form.CASE:
                source_records[key].append(pk)
        return Difference([], [pk for pk, _, _ in live], source_records, has_marks=True)

    touched = new.touched_since(old)
    versions = Memory.objects.filter(subject__in=touched.values("subject"), write__workspace=new.workspace)
    changed = list(versions.values_list("pk", "form", "incident_key"))
    source_records |= {key: [] for _, form, key in changed if form == Memory.Form.CASE}
    for keys in chunked(list(source_records), BATCH_ROWS):
        cases = new.live().filter(incident_key__in=keys, form=Memory.Form.CASE)
        for key, pk in cases.values_list("incident_key", "pk"):
            source_records[key].append(pk)
    still_live = set(chain.from_iterable(source_records.values()))
    for others in chunked((pk for pk, form, _ in changed if form != Memory.Form.CASE), BATCH_ROWS):
        still_live.update(new.live().filter(pk__in=others).values_list("pk", flat=True))
    ids = sorted(pk for pk, _, _ in changed)
    return Difference(
        ids, [pk for pk in ids if pk in still_live], source_records, has_marks=new.marked_since(old).exists()
    )
