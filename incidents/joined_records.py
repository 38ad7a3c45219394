"""Moving files' records from one incident to another."""

from collections import defaultdict
from collections.abc import Mapping
from uuid import uuid4

from django.db.models import OuterRef, QuerySet

from causalops.auth.permissions import Actor
from causalops.models.workspaces import Workspace
from incidents.models.incidents import Event, Incident
from incidents.timeline import ASIDES
from memory.models.store import Channel, Memory, Write
from memory.store.revisions import writing
from memory.store.state import State

JOINED, SEPARATED = "joined", "separated"


def work_on(incident: OuterRef) -> QuerySet[Event]:
    """What shows that people have worked on it here. Joining and separating change nothing that it says."""
    return Event.objects.filter(incident=incident).exclude(kind__in=(JOINED, SEPARATED, *ASIDES))


def imported_records(workspace: Workspace) -> QuerySet[Memory]:
    cases = State.now(workspace).live().filter(form=Memory.Form.CASE)
    return cases.filter(write__source__channel=Channel.HISTORY)


def move_incidents(moves: Mapping[Incident, Incident], *, actor: Actor) -> None:
    """Each one's records go to its new home, and so do those that were joined to it. Hold the lock."""
    homes = {incident.key: home.key for incident, home in moves.items()}
    move_records(imported_records(actor.workspace).filter(incident_key__in=homes), homes, actor=actor)
    by_id: dict[int | None, Incident] = {incident.pk: home for incident, home in moves.items()}
    joined = list(Incident.objects.filter(merged_into__in=by_id, write__isnull=False))
    for incident in joined:
        incident.merged_into = by_id[incident.merged_into_id]
    Incident.objects.bulk_update(joined, ["merged_into"])


def move_records(records: QuerySet[Memory], homes: Mapping[str, str], *, actor: Actor) -> None:
    """A new version of each, under its own source and trust, so that retracting that source still removes it."""
    by_source = defaultdict(list)
    for memory in records.select_related("write__source"):
        by_source[memory.write.source, memory.write.trust].append(memory)
    for (source, trust), memories in by_source.items():
        with writing(actor, source, "join") as write:
            Write.objects.filter(pk=write.pk).update(trust=trust)
            for memory in memories:
                memory.pk, memory.public_id, memory.write = None, uuid4(), write
                memory.incident_key = homes[memory.incident_key]
            Memory.objects.bulk_create(memories)
