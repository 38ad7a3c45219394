"""Deciding what each record of a file is: new, changed, known already, or in conflict."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from django.db.models import Q
from more_itertools import chunked

from causalops.lib.digests import digest
from causalops.lib.errors import ConflictError, InvalidInputError, RefusedError, refuse_at_once
from causalops.models.workspaces import Workspace
from incidents.models.incidents import Incident
from incidents.records import BATCH_INCIDENTS, history_records, visible_incidents
from memory.models.store import Channel, Memory, Source, Write
from memory.record import ABOUT_THE_RECORD, MAX_KEY_CHARACTERS, IncidentRecord
from memory.record_data import RecordData, without_blanks
from memory.store.revisions import Origin
from memory.store.state import State

# For a record whose key is held with other content. By default a file updates only its own.
OnClash = Literal["", "update", "keep_both"]

# What one kind of export of a tool has, and another lacks.
_KEPT_FROM_FULLER_EXPORTS = ("description", "url", "cleared_by_itself")


class _Told(NamedTuple):
    place: str
    record: RecordData
    # The key to use if both it and the record that holds its key are kept.
    spare_key: str
    has_own_key: bool


class Clash(NamedTuple):
    key: str
    title: str
    held_title: str
    held_by: str


@dataclass
class Plan:
    new: list[RecordData] = field(default_factory=list)
    changed: list[RecordData] = field(default_factory=list)
    # Among the unchanged: what only another file has said so far. This one says it too, in case that one goes.
    shared: list[RecordData] = field(default_factory=list)
    unchanged: int = 0
    retracted: int = 0
    # How many records this source gave before and no longer does. They stay in memory.
    dropped: int = 0
    # How many of the new and changed records went to quarantine, and why.
    held: int = 0
    held_because: str = ""
    content_digest: str = ""
    # For a record that was joined to another incident, that incident's key.
    homes: dict[str, str] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)
    # Other files' versions that this one takes the place of.
    replaced: list[Memory] = field(default_factory=list)
    joined: int = 0

    @property
    def records(self) -> list[RecordData]:
        return self.new + self.changed + self.shared


def plan_import(workspace: Workspace, origin: Origin, records: Iterable[tuple[str, IncidentRecord]]) -> Plan:
    return plan_records(workspace, origin, ((place, record.to_data()) for place, record in records))


def plan_records(
    workspace: Workspace,
    origin: Origin,
    records: Iterable[tuple[str, RecordData]],
    *,
    on_clash: OnClash = "",
    refuse: Callable[[RefusedError], None] = refuse_at_once,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Plan:
    """Reads the whole file before anything is written, so that a bad record leaves nothing behind."""
    told, digests = [], []
    for one, content in _keyed(records, refuse):
        told.append(one)
        digests.append(content)
    plan = Plan(content_digest=digest(sorted(digests)))
    same_content = Write.objects.filter(workspace=workspace, content_digest=plan.content_digest)
    if same_content.filter(source__retracted_revision__isnull=False).exists():
        return Plan(retracted=len(told))
    for number, batch in enumerate(chunked(told, BATCH_INCIDENTS)):
        progress(number * BATCH_INCIDENTS, len(told))
        known = _Known(workspace, [key for one in batch for key in (one.record["key"], one.spare_key)])
        plan.homes |= known.homes
        for one in batch:
            try:
                _classify(one, known, origin, plan, on_clash)
            except ConflictError as error:
                refuse(error)
    source = Source.objects.filter(workspace=workspace, locator=origin.locator, retracted_revision=None)
    if any("original" not in one.record for one in told) and source.exists():
        own = State.now(workspace).live().filter(form=Memory.Form.CASE, write__source__in=source)
        given = {key for one in told for key in (one.record["key"], one.spare_key)}
        plan.dropped = len({data["key"] for data in own.values_list("data", flat=True).iterator()} - given)
    return plan


def _keyed(
    records: Iterable[tuple[str, RecordData]], refuse: Callable[[RefusedError], None]
) -> Iterator[tuple[_Told, str]]:
    first_seen: dict[str, tuple[str, RecordData]] = {}
    lookalikes: Counter[str] = Counter()
    generated: set[str] = set()
    for place, record in records:
        spare_key = ""
        if "key" not in record:
            # Made from what an edit is least likely to touch, so that the edit supersedes.
            identity = digest([record.get("service"), record.get("started_at") or record["title"]])
            lookalikes[identity] += 1
            spare_key = f"H-{digest([record, lookalikes[identity]])[:10]}"
            made = digest([identity, lookalikes[identity]])
            # In one of 200 files of 100,000 records, two short keys are the same by chance.
            is_taken = f"H-{made[:10]}" in generated
            record["key"] = f"H-{made[: 16 if is_taken else 10]}"
            generated.add(record["key"])
        first_place, first = first_seen.setdefault(record["key"], (place, record))
        if first is record:
            content = digest(record)
            suffixed = f"{record['key'][: MAX_KEY_CHARACTERS - 7]}-{content[:6]}"
            yield _Told(place, record, spare_key or suffixed, has_own_key=not spare_key), content
        elif first != record:
            problem = f"{record['key']} is also at {first_place}, with other content"
            refuse(InvalidInputError(problem, field="key", place=place))


class _Known:
    """What the workspace holds under some keys."""

    def __init__(self, workspace: Workspace, keys: list[str]) -> None:
        incidents = visible_incidents(workspace).filter(key__in=keys).select_related("merged_into")
        self.incidents = {incident.key: incident for incident in incidents}
        self.homes = {one.key: one.merged_into.key for one in incidents if one.write_id and one.merged_into}
        dismissed = incidents.filter(status=Incident.Status.DISMISSED, events__kind="dismissed")
        self.dismissed = set(dismissed.values_list("key", flat=True)) if self.incidents else set()
        versions = Memory.objects.filter(
            form=Memory.Form.CASE,
            incident_key__in={*self.incidents, *self.homes.values()},
            write__workspace=workspace,
            write__revision__isnull=False,
            write__source__retracted_revision=None,
        ).filter(Q(withdrawn=False) | Q(write__operation="import"))
        # The digest of each tool's record that was ever imported, so that an older export changes nothing.
        self.digests: set[str | None] = set()
        last_words = {}
        for version in versions.select_related("write__source").order_by("write__revision"):
            last_words[version.subject] = version
            self.digests.add(version.data.get("original", {}).get("digest"))
        self.versions: dict[str, list[Memory]] = {key: [] for key in self.incidents}
        for version in last_words.values():
            if not version.withdrawn:
                self.versions.get(version.data["key"], []).append(version)

    @cached_property
    def exported(self) -> dict[str, RecordData]:
        return {
            record["key"]: record for record, stands in history_records([*self.incidents.values()]) if stands
        }


def _classify(told: _Told, known: _Known, origin: Origin, plan: Plan, on_clash: OnClash) -> None:
    record, key = told.record, told.record["key"]
    if key not in known.incidents:
        plan.new.append(record)
        return
    # A postmortem, or an outcome recorded here, adds to a file's record and is no rival to it.
    files = [one for one in known.versions[key] if one.write.source.channel == Channel.HISTORY]
    own = [one for one in files if one.write.source.locator == origin.locator]
    earlier = [one for one in files if _is_same_original(one.data, record)]
    was_opened_here = known.incidents[key].write_id is None
    if earlier and (key in known.dismissed or _is_known_or_older(record, earlier, known)):
        plan.unchanged += 1
    elif any(_same(one.data | {"document": one.document}, record) for one in files):
        plan.unchanged += 1
        if not own:
            plan.shared.append(record)
    elif key in known.exported and _same(known.exported[key], record, about_too=bool(own)):
        plan.unchanged += 1
    elif earlier:
        fuller = {name: earlier[-1].data.get(name) for name in _KEPT_FROM_FULLER_EXPORTS}
        plan.changed.append(without_blanks(fuller) | record)
    elif not files and not was_opened_here:
        plan.changed.append(record)
    else:
        _settle_clash(told, known, origin, plan, on_clash, files)


def _settle_clash(
    told: _Told, known: _Known, origin: Origin, plan: Plan, on_clash: OnClash, files: list[Memory]
) -> None:
    key, title = told.record["key"], told.record["title"]
    incident, rivals = (
        known.incidents[key],
        [one for one in files if one.write.source.locator != origin.locator],
    )
    spare = _Told(told.place, {**told.record, "key": told.spare_key}, "", has_own_key=True)
    is_kept_already = any(_same(one.data, spare.record) for one in known.versions.get(told.spare_key, ()))
    if not is_kept_already:
        holder = (
            _name_of((rivals or files)[0].write.source, origin)
            if files
            else "the incident opened in CausalOps"
        )
        plan.clashes.append(Clash(key, title, incident.title, holder))
    is_contested = bool(rivals) or incident.write_id is None
    wants_spare = is_kept_already or on_clash == "keep_both"
    if not wants_spare and (not is_contested or (on_clash == "update" and incident.write_id)):
        plan.changed.append(told.record)
        plan.replaced += rivals
    elif told.spare_key and (wants_spare or not told.has_own_key):
        _classify(spare, known, origin, plan, "")
    else:
        update = "add --update if this file is a newer version, " if incident.write_id else ""
        raise ConflictError(
            f"{told.place}: key: {key} is already held by {plan.clashes[-1].held_by}, with other content than "
            f"{origin.name} gives. Change the key, {update}or add --keep-both."
        )


def _name_of(source: Source, beside: Origin) -> str:
    return source.locator.partition(":")[2] if source.name == beside.name else source.name


def _is_same_original(held: RecordData, record: RecordData) -> bool:
    if "original" not in held or "original" not in record:
        return False
    first, second = held["original"], record["original"]
    return first["tool"] == second["tool"] or not {*first.get("names", ())}.isdisjoint(
        second.get("names", ())
    )


def _is_known_or_older(record: RecordData, earlier: list[Memory], known: _Known) -> bool:
    original, last = record["original"], max(earlier, key=lambda one: one.write.revision or 0).data
    if "digest" not in original:
        return False
    if original["digest"] in known.digests:
        return True
    if "updated_at" in original and "updated_at" in last["original"]:
        this, held = (datetime.fromisoformat(one["updated_at"]) for one in (original, last["original"]))
        return this < held and bool(last.get("interventions") or "document" not in record)
    return "resolved_at" in last and "resolved_at" not in record


def _same(first: RecordData, second: RecordData, *, about_too: bool = True) -> bool:
    def content(record: RecordData) -> dict[str, object]:
        said = {name: value for name, value in record.items() if value not in ([], "")}
        return said if about_too else {name: said[name] for name in said.keys() - ABOUT_THE_RECORD}

    return content(first) == content(second)
