"""Deciding what each record of a file is: new, changed, known already, or in conflict."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from causalops.digests import digest
from causalops.errors import ConflictError, InvalidInputError
from causalops.models.workspaces import Workspace
from incidents.records import BATCH_INCIDENTS, incident_records, visible_incidents
from memory.cases import RecordData
from memory.models.store import Memory
from memory.record import IncidentRecord
from memory.revisions import Origin


class _Told(NamedTuple):
    place: str
    record: RecordData
    # For a record that came with no key, a second one to use if the first is another source's.
    spare_key: str = ""


class _Held(NamedTuple):
    locator: str
    name: str
    record: RecordData
    retracted: bool


@dataclass
class Plan:
    new: list[RecordData] = field(default_factory=list)
    changed: list[RecordData] = field(default_factory=list)
    unchanged: int = 0
    retracted: int = 0
    # How many of the new and changed records went to quarantine, and why.
    held: int = 0
    held_because: str = ""


def plan_import(workspace: Workspace, origin: Origin, records: Iterable[tuple[str, IncidentRecord]]) -> Plan:
    """Reads the whole file before anything is written, so that a bad record leaves nothing behind."""
    plan, told = Plan(), _keyed(records)
    while batch := list(islice(told, BATCH_INCIDENTS)):
        holders = _holders(
            workspace, [key for one in batch for key in (one.record["key"], one.spare_key) if key]
        )
        for one in batch:
            _classify(one, holders, origin, plan)
    return plan


def _keyed(records: Iterable[tuple[str, IncidentRecord]]) -> Iterator[_Told]:
    first_seen: dict[str, tuple[str, RecordData]] = {}
    lookalikes: Counter[str] = Counter()
    for place, parsed in records:
        record, spare_key = parsed.to_data(), ""
        if "key" not in record:
            # Made from what an edit to the outcomes leaves alone, so that the edit supersedes.
            identity = digest([record.get(name) for name in ("title", "service", "started_at")])
            lookalikes[identity] += 1
            spare_key = f"H-{digest([record, lookalikes[identity]])[:10]}"
            record["key"] = f"H-{digest([identity, lookalikes[identity]])[:10]}"
        first_place, first = first_seen.setdefault(record["key"], (place, record))
        if first is record:
            yield _Told(place, record, spare_key)
        elif first != record:
            problem = f"{record['key']} is also at {first_place}, with other content"
            raise InvalidInputError(problem, field="key", place=place)


def _holders(workspace: Workspace, keys: list[str]) -> dict[str, list[_Held]]:
    """Each source's last word on these incidents, then the incident as it would be exported."""
    incidents = list(visible_incidents(workspace).filter(key__in=keys))
    versions = Memory.objects.filter(
        workspace=workspace,
        form=Memory.Form.CASE,
        incident_key__in=[incident.key for incident in incidents],
        write__revision__isnull=False,
    )
    last_words = {
        version.subject: version
        for version in versions.select_related("write__source").order_by("write__revision")
    }
    holders = defaultdict(list)
    for version in last_words.values():
        source = version.write.source
        retracted = source.retracted_revision is not None
        holders[version.incident_key].append(_Held(source.locator, source.name, version.data, retracted))
    for incident, record in zip(incidents, incident_records(incidents), strict=True):
        if incident.write_id is None or any(not held.retracted for held in holders[incident.key]):
            holders[incident.key].append(_Held("", "the incident opened in CausalOps", record, False))
    return dict(holders)


def _classify(told: _Told, holders: dict[str, list[_Held]], origin: Origin, plan: Plan) -> None:
    key = told.record["key"]
    held = holders.get(key, [])
    standing = [holder for holder in held if not holder.retracted]
    is_ours = any(holder.locator == origin.locator for holder in standing)
    if any(_same(holder.record, told.record) for holder in standing):
        plan.unchanged += 1
    elif any(_same(holder.record, told.record) for holder in held):
        plan.retracted += 1
    elif not held:
        plan.new.append(told.record)
    elif is_ours or not standing:
        plan.changed.append(told.record)
    elif told.spare_key:
        _classify(_Told(told.place, {**told.record, "key": told.spare_key}), holders, origin, plan)
    else:
        other = standing[0]
        name = other.locator.removeprefix("file:") if other.name == origin.name else other.name
        raise ConflictError(
            f"{told.place}: key: {key} is already held by {name}, with other content than {origin.name} gives. "
            "Change the key, or retract the other source first."
        )


def _same(first: RecordData, second: RecordData) -> bool:
    def content(record: RecordData) -> RecordData:
        return {name: value for name, value in record.items() if value != [] and name != "status"}

    return content(first) == content(second)
