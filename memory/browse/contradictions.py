"""Likely contradictions, which only a person settles."""

from collections.abc import Sequence
from typing import Literal

from django.db.models import Q, QuerySet

from causalops.auth.permissions import Ability, Actor, system
from causalops.lib.errors import ConflictError
from causalops.lib.validation import Label, Shape, Text
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked
from memory.browse.serializers import Data, version_data
from memory.models.store import Channel, Link, Memory
from memory.models.upkeep import Mark
from memory.notes import NOTE_OPERATIONS, find_memory, own_origin
from memory.recall.snapshot import current_snapshot
from memory.statements.relations import Relation, conflict_between, link, relations_of
from memory.store.revisions import Origin, writing
from memory.store.state import State
from memory.upkeep.archive import withdraw
from memory.upkeep.progress import next_batch

LINKS = Origin(Channel.DERIVED, "upkeep:links", "Links between notes")
BATCH_NOTES = 50


class Settlement(Shape):
    other: Label
    keep: Literal["this", "other", "both"]
    reason: Text = ""


def open_contradictions(state: State) -> QuerySet[Link]:
    return (
        state.contradictions()
        .select_related("origin__write__source", "target__write__source")
        .order_by("-pk")
    )


def contradictions_data(links: Sequence[Link]) -> list[Data]:
    return [
        {
            "this": version_data(found.origin),
            "other": version_data(found.target),
            "why": conflict_between(found.origin, found.target),
        }
        for found in links
    ]


def settle(memory: Memory, settlement: Settlement, *, actor: Actor) -> bool:
    """The one that is not kept is withdrawn, and stays readable in the past. False if that was held."""
    actor.require(Ability.CURATE)
    other = find_memory(actor.workspace, settlement.other)
    with locked(actor.workspace):
        between = Q(origin=memory, target=other) | Q(origin=other, target=memory)
        links = list(open_contradictions(State.now(actor.workspace)).filter(between))
        if not links:
            raise ConflictError("There is no open contradiction between these two. It may have been settled.")
        if settlement.keep == "both":
            with writing(actor, own_origin(actor), "reconcile", reason=settlement.reason) as write:
                for found in links:
                    fields = {"kind": Mark.Kind.RECONCILED, "memory": found.origin, "link": found}
                    Mark.objects.create(workspace=actor.workspace, write=write, **fields)
            return True
        kept, dropped = (memory, other) if settlement.keep == "this" else (other, memory)
        withdrawal = withdraw(dropped, settlement.reason, actor=actor)
        if not withdrawal.held:
            link(withdrawal.write, kept, [(Link.Kind.SUPERSEDES, dropped)])
        return not withdrawal.held


def relate_accepted_notes(workspace: Workspace) -> bool:
    """A note is compared with the rest as it is written, but one that leaves quarantine must be compared again."""
    accepted = Q(fingerprint__isnull=False, withdrawn=False) & ~Q(write__operation__in=NOTE_OPERATIONS)
    batch = next_batch(workspace, "relations", accepted, BATCH_NOTES)
    if batch is None:
        return False
    notes = batch.state.live().filter(pk__in=[version.pk for version in batch.versions])
    found = {note: _unlinked_relations(note) for note in notes}
    with batch.finishing() as is_ours:
        if is_ours and any(found.values()):
            with writing(system(workspace), LINKS, "relate") as write:
                for note, relations in found.items():
                    link(write, note, relations)
    # A batch that began at the head and was the last has seen everything. A later write queues this again.
    return not batch.is_last or bool(batch.progress.memory_id)


def _unlinked_relations(note: Memory) -> list[Relation]:
    linked = set(note.links_out.values_list("target", flat=True))
    relations = relations_of(note, current_snapshot(note.workspace))
    # Of two notes, the later one makes the link.
    return [(kind, other) for kind, other in relations if other.pk < note.pk and other.pk not in linked]
