"""A person merges, splits and names groups. Each also confirms the groups that it touches."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from more_itertools import chunked
from pydantic import Field

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import MAX_LIST_ITEMS, Label, Shape
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked
from incidents.models.incidents import Incident
from incidents.models.recurring import Fault, Placement, StoredReport
from incidents.records import BATCH_INCIDENTS, find_incident
from incidents.timeline import GROUPED, log_event

MAX_RECALLED_PER_FAULT = 5


class Chosen(Shape):
    incidents: Annotated[list[Label], Field(min_length=1, max_length=MAX_LIST_ITEMS)]


class Naming(Shape):
    incident: Label
    name: Label


class _Groups:
    """As the report shows them, with any corrections that it has yet to take in. Read once, under the lock."""

    def __init__(self, workspace: Workspace) -> None:
        stored = StoredReport.objects.filter(workspace=workspace).first()
        groups = (fault["incidents"] for fault in (stored.result["recurring"] if stored else ()))
        self._shown = {key: keys for keys in groups for key in keys}
        self._placed = dict(
            Placement.objects.filter(workspace=workspace).values_list("incident__key", "fault")
        )
        self._names = dict(Fault.objects.filter(workspace=workspace).values_list("pk", "name"))

    def members(self, incident: Incident) -> set[str]:
        own, shown = self._fault(incident), self._shown.get(incident.key, [incident.key])
        return (set(shown) - self._placed.keys()) | {
            key for key, fault in self._placed.items() if fault == own
        }

    def name(self, incident: Incident) -> str:
        return self._names.get(self._fault(incident) or 0, "")

    def _fault(self, incident: Incident) -> int | None:
        keys = (incident.key, *self._shown.get(incident.key, ()))
        return next((self._placed[key] for key in keys if key in self._placed), None)


def merge_groups(chosen: Chosen, *, actor: Actor) -> None:
    """The groups of these incidents become one, with the first name that any has."""
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incidents, known = _found(actor.workspace, chosen.incidents), _Groups(actor.workspace)
        if len(incidents) < 2:
            raise InvalidInputError("name at least two different incidents", field="incidents")
        name = next(filter(None, map(known.name, incidents)), "")
        _place(actor.workspace, set().union(*map(known.members, incidents)), name)
        _log(incidents, f"Grouped as one fault: {', '.join(one.key for one in incidents)}", actor)


def split_group(chosen: Chosen, *, actor: Actor) -> None:
    """These incidents leave their group, as a fault of their own."""
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incidents, known = _found(actor.workspace, chosen.incidents), _Groups(actor.workspace)
        members, leaving = known.members(incidents[0]), {incident.key for incident in incidents}
        if not leaving < members:
            raise InvalidInputError("choose some, but not all, of one group", field="incidents")
        _place(actor.workspace, members - leaving, known.name(incidents[0]))
        _place(actor.workspace, leaving, "")
        _log(incidents, "Split from its group, as another fault", actor)


def tell_apart(chosen: Chosen, *, actor: Actor) -> None:
    """The groups of these incidents are different faults."""
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incidents, known = _found(actor.workspace, chosen.incidents), _Groups(actor.workspace)
        groups = [known.members(incident) for incident in incidents]
        if len(groups) < 2 or len(set().union(*groups)) < sum(map(len, groups)):
            raise InvalidInputError("name one incident from each of two groups", field="incidents")
        for incident, members in zip(incidents, groups, strict=True):
            _place(actor.workspace, members, known.name(incident))
        _log(incidents, f"Told apart as different faults: {', '.join(one.key for one in incidents)}", actor)


def name_group(naming: Naming, *, actor: Actor) -> None:
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incident = find_incident(actor.workspace, naming.incident)
        _place(actor.workspace, _Groups(actor.workspace).members(incident), naming.name)
        _log([incident], f"Named its fault “{naming.name}”", actor)


def reset_groups(chosen: Chosen, *, actor: Actor) -> None:
    """Forgets what people said of these incidents' groups."""
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incidents, known = _found(actor.workspace, chosen.incidents), _Groups(actor.workspace)
        keys = set().union(*map(known.members, incidents))
        for batch in chunked(keys, BATCH_INCIDENTS):
            Fault.objects.filter(workspace=actor.workspace, placements__incident__key__in=batch).delete()
        _log(incidents, "Undid the corrections to its group", actor)


def confirmed_faults(workspace: Workspace, keys: Iterable[str]) -> tuple[tuple[str, ...], ...]:
    """For an analysis: each fault that holds any of these incidents, as those and its latest few."""
    placements = Placement.objects.filter(workspace=workspace)
    faults: dict[int, set[str]] = {}
    for fault, key in placements.filter(incident__key__in=set(keys)).values_list("fault", "incident__key"):
        faults.setdefault(fault, set()).add(key)
    for fault, members in faults.items():
        latest = placements.filter(fault=fault).order_by("-incident__started_at", "incident__key")
        members.update(latest.values_list("incident__key", flat=True)[:MAX_RECALLED_PER_FAULT])
    return tuple(sorted(tuple(sorted(members)) for members in faults.values()))


CORRECTIONS = {"merge": merge_groups, "split": split_group, "apart": tell_apart, "reset": reset_groups}


def _found(workspace: Workspace, keys: Sequence[str]) -> list[Incident]:
    return [find_incident(workspace, key) for key in dict.fromkeys(keys)]


def _place(workspace: Workspace, keys: set[str], name: str) -> None:
    fault = Fault.objects.create(workspace=workspace, name=name)
    for batch in chunked(keys, BATCH_INCIDENTS):
        ids = list(Incident.objects.filter(workspace=workspace, key__in=batch).values_list("pk", flat=True))
        Placement.objects.filter(incident__in=ids).delete()
        Placement.objects.bulk_create(
            Placement(workspace=workspace, fault=fault, incident_id=pk) for pk in ids
        )
    Fault.objects.filter(workspace=workspace, placements=None).delete()


def _log(incidents: Sequence[Incident], text: str, actor: Actor) -> None:
    for incident in incidents:
        log_event(incident, GROUPED, text, actor=actor)
