"""Importing a file of records: staged in short transactions, then published as one revision."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from more_itertools import chunked

from causalops.auth.permissions import Ability, Actor, system
from causalops.lib.batches import PreparedRows
from causalops.lib.errors import ConflictError
from causalops.lib.validation import parse
from causalops.workspaces import locked
from incidents.catalogue import ActionDefinition, action_names, define_action
from incidents.importers.plan import Plan, plan_import
from incidents.joined_records import work_on
from incidents.lifecycle import incident_changed, status_of
from incidents.models.incidents import Incident
from incidents.records import BATCH_INCIDENTS
from incidents.suspect_changes import name_suspect
from memory.cases import case_memory
from memory.models.store import Memory, Source, Write
from memory.recall.reindex import indexing_if_large
from memory.record import IncidentRecord
from memory.record_data import RecordData
from memory.screening.quarantine import LOW_TRUST_BELOW, Objection, objection_to, raise_notice
from memory.store.derived import withdrawal
from memory.store.revisions import Origin, open_source, publish, stage

ABANDONED_AFTER = timedelta(minutes=5)


def file_origin(path: Path, channel: str, trust: float | None = None) -> Origin:
    # In an ASCII locale, a name with other letters cannot be looked up again.
    whole = path
    with suppress(UnicodeError):
        whole = path.resolve()
    return Origin(channel, f"file:{whole}", path.name, trust)


def import_history(
    origin: Origin,
    records: Iterable[tuple[str, IncidentRecord]],
    *,
    actor: Actor,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Plan:
    """`records` pairs each with its place in the file. Records that an edit dropped stay in memory."""
    actor.require(Ability.CURATE)
    plan = plan_import(actor.workspace, origin, records)
    store_plan(origin, plan, actor=actor, progress=progress)
    return plan


def store_plan(
    origin: Origin,
    plan: Plan,
    *,
    actor: Actor,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    actor.require(Ability.CURATE)
    if not plan.new and not plan.changed:
        return
    definitions = _new_actions(plan, actor)
    source = open_source(actor, origin)
    _discard_abandoned_imports(source)
    write = stage(actor, source, "import")
    try:
        objection = _screen(write, plan, actor)
        _stage_records(write, plan, progress)
        with indexing_if_large(actor.workspace, len(plan.records)), locked(actor.workspace):
            if objection:
                raise_notice(write, objection)
            else:
                update_working_copies(write, plan.changed)
            for definition in definitions:
                define_action(definition, actor=actor)
            publish(write)
    except IntegrityError as error:
        raise ConflictError(
            f"{origin.name}: another writer took one of its keys meanwhile. Nothing was imported; try again."
        ) from error
    finally:
        Write.objects.filter(pk=write.pk, revision=None).delete()


def _new_actions(plan: Plan, actor: Actor) -> list[ActionDefinition]:
    """An export carries the team's own actions. One that is defined here already stays as it is."""
    known = action_names(actor.workspace)
    given = (parse(ActionDefinition, data) for record in plan.records for data in record.get("actions", ()))
    if new := {one.name: one for one in given if one.name not in known}:
        actor.require(Ability.ADMINISTER)
    return list(new.values())


def _versions(write: Write, plan: Plan, records: list[RecordData]) -> list[Memory]:
    memories = [case_memory(write, record) for record in records]
    for memory in memories:
        memory.incident_key = plan.homes.get(memory.incident_key, memory.incident_key)
    return memories


def _withdrawals(write: Write, plan: Plan) -> list[Memory]:
    return [withdrawal(memory, write) for memory in plan.replaced]


def _screen(write: Write, plan: Plan, actor: Actor) -> Objection | None:
    """The file is judged as a whole: records that are harmless one by one can outvote the truth together."""
    if write.trust >= LOW_TRUST_BELOW:
        return None
    objection = objection_to([*_versions(write, plan, plan.records), *_withdrawals(write, plan)], actor=actor)
    if objection:
        plan.held, plan.held_because = len(plan.new + plan.changed), objection.reason
    return objection


def _stage_records(write: Write, plan: Plan, progress: Callable[[int, int], None]) -> None:
    records = plan.records
    for start in range(0, len(records), BATCH_INCIDENTS):
        progress(start, len(records))
        memories = _versions(write, plan, records[start : start + BATCH_INCIDENTS])
        memories += _withdrawals(write, plan) if start == 0 else []
        for memory in memories:
            memory.held = bool(plan.held)
        incidents = [_working_copy(write, record) for record in plan.new[start : start + BATCH_INCIDENTS]]
        ready = PreparedRows(Memory, memories), PreparedRows(Incident, incidents)
        with transaction.atomic():
            for rows in ready:
                rows.insert()
            Write.objects.filter(pk=write.pk).update(at=timezone.now(), content_digest=plan.content_digest)
    progress(len(records), len(records))


def _working_copy(write: Write, record: RecordData) -> Incident:
    incident = Incident(workspace_id=write.workspace_id, write=write, status=status_of(record))
    incident.set_details(record)
    return incident


def update_working_copies(write: Write, records: list[RecordData]) -> None:
    """An incident that people have worked on here keeps their version of its details."""
    for some in chunked(records, BATCH_INCIDENTS):
        batch = {record["key"]: record for record in some}
        untouched = Incident.objects.filter(workspace=write.workspace, key__in=batch, merged_into=None)
        untouched = untouched.exclude(Exists(work_on(OuterRef("pk"))))
        Incident.objects.bulk_create(
            [_working_copy(write, batch[key]) for key in untouched.values_list("key", flat=True)],
            update_conflicts=True,
            unique_fields=["workspace", "key"],
            update_fields=[
                "status",
                "details",
                "title",
                "service",
                "environment",
                "started_at",
                "resolved_at",
                "write",
            ],
        )
        # The file knows nothing of the changes that were attached here.
        for incident in untouched.filter(attached_changes__isnull=False).distinct():
            name_suspect(incident)
            incident_changed(incident, actor=system(write.workspace))


def _discard_abandoned_imports(source: Source) -> None:
    """A killed import leaves staged rows, which nobody can see but which still hold their keys."""
    staged = Write.objects.filter(workspace=source.workspace, revision=None)
    staged.filter(Q(source=source) | Q(at__lt=timezone.now() - ABANDONED_AFTER)).delete()
