"""Making one incident of those that are one, so that each attempt counts once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import chunked

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import ConflictError, InvalidInputError
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked
from incidents.importers.related import Lead, alert_reference, groups_of, likely_pairs, likely_partners, rank
from incidents.importers.tools import references_in
from incidents.joined_records import (
    JOINED,
    SEPARATED,
    imported_records,
    move_incidents,
    move_records,
    work_on,
)
from incidents.lifecycle import announce_change, status_of
from incidents.models.alerts import Alert
from incidents.models.incidents import Event, Incident
from incidents.postmortems.memory_sync import remember_postmortem
from incidents.records import BATCH_INCIDENTS, listed_incidents
from incidents.timeline import log_event
from memory.models.postmortems import Postmortem
from memory.models.store import Channel
from memory.record_data import RecordData

# How far from a batch's own dates the other end of a link is looked for.
LINKED_WITHIN = timedelta(days=60)
PROPOSED_WITHIN = timedelta(hours=25)
MAX_PROPOSALS = 3
_ACCEPTED = (Postmortem.Status.UNREVIEWED, Postmortem.Status.REVIEWED)


@dataclass(frozen=True)
class Joins:
    # How many incidents became a part of another.
    joined: int
    proposed: list[tuple[Lead, Lead]]


def join_related(actor: Actor, span: tuple[datetime, datetime] | None = None) -> Joins:
    """Joins by links and ids, and proposes by time and service."""
    actor.require(Ability.CURATE)
    incidents = _standing(actor.workspace)
    if span:
        incidents = incidents.filter(started_at__range=(span[0] - LINKED_WITHIN, span[1] + LINKED_WITHIN))
    leads = _leads(actor.workspace, incidents)
    homes, joins = _grouped(actor.workspace, leads)
    for batch in chunked(homes.items(), BATCH_INCIDENTS):
        with locked(actor.workspace):
            _join(dict(batch), actor)
    return joins


def joins_after(workspace: Workspace, records: Iterable[RecordData]) -> Joins:
    """What `join_related` would do once these were stored. Writes nothing."""
    leads = _leads(workspace, _standing(workspace))
    for record in records:
        if record.get("status") != "dismissed":
            leads.setdefault(record["key"], Lead.of(record)).add(record)
    return _grouped(workspace, leads)[1]


def proposed_joins(incident: Incident) -> list[Lead]:
    around = (incident.started_at - PROPOSED_WITHIN, incident.started_at + PROPOSED_WITHIN)
    near = _standing(incident.workspace).filter(started_at__range=around)
    if not near.exclude(write=None).exists():
        return []
    if incident.write_id is None:
        # Two that were opened here are never proposed, so the rest of an alert storm need not be read.
        near = near.filter(Q(write__isnull=False) | Q(pk=incident.pk))
    leads = _leads(incident.workspace, near.exclude(events__kind=SEPARATED))
    own = leads.pop(incident.key, None)
    return list(islice(likely_partners(own, leads.values()), MAX_PROPOSALS)) if own else []


def join_incidents(one: Incident, other: Incident, *, actor: Actor) -> Incident:
    """A person says that they are one. Returns the one that now tells of both."""
    actor.require(Ability.CURATE)
    if one == other:
        raise InvalidInputError("should be another incident", field="other")
    with locked(actor.workspace):
        leads = _leads(actor.workspace, _standing(actor.workspace).filter(pk__in=(one.pk, other.pk)))
        if len(leads) < 2:
            raise ConflictError("One of them has been joined, dismissed or retracted meanwhile.")
        first, second = sorted(leads.values(), key=rank)
        if second.is_fixed:
            raise ConflictError("People have worked on both here, so neither can become a part of the other.")
        _join({second.key: first.key}, actor)
        home = one if one.key == first.key else other
        log_event(home, JOINED, f"Joined {second.key}: {second.title}", actor=actor, key=second.key)
        announce_change(home, actor=actor)
    return home


def separate_incident(incident: Incident, *, actor: Actor) -> Incident:
    """Undoes its join. No import joins it again."""
    actor.require(Ability.CURATE)
    with locked(actor.workspace):
        incident.refresh_from_db()
        if not (incident.write_id and (home := incident.merged_into)):
            raise ConflictError(f"{incident.key} is not joined to another incident.")
        together = imported_records(actor.workspace).filter(incident_key=home.key)
        own = {pk: data for pk, data in together.values_list("pk", "data") if data["key"] == incident.key}
        move_records(together.filter(pk__in=own), {home.key: incident.key}, actor=actor)
        incident.merged_into, incident.status = None, status_of(own[max(own)] if own else incident.details)
        incident.save()
        log_event(incident, SEPARATED, f"Separated from {home.key}", actor=actor, key=home.key)
        announce_change(home, actor=actor)
    return incident


def _standing(workspace: Workspace) -> QuerySet[Incident]:
    return listed_incidents(workspace).exclude(status=Incident.Status.DISMISSED)


def _grouped(workspace: Workspace, leads: Mapping[str, Lead]) -> tuple[dict[str, str], Joins]:
    apart = set(
        Event.objects.filter(workspace=workspace, kind=SEPARATED).values_list("incident__key", flat=True)
    )
    free = [lead for lead in leads.values() if lead.key not in apart]
    homes = {}
    for first, *others in groups_of(free):
        for other in others:
            homes[other.key] = first.key
            first.tellers |= other.tellers
    return homes, Joins(len(homes), list(likely_pairs(lead for lead in free if lead.key not in homes)))


def _leads(workspace: Workspace, incidents: QuerySet[Incident]) -> dict[str, Lead]:
    leads = {}
    rows = incidents.annotate(is_worked_on=Exists(work_on(OuterRef("pk"))))
    columns = ("details", "started_at", "is_worked_on", "write__at", "write__source__channel")
    for details, started_at, is_worked_on, stored_at, channel in rows.values_list(*columns).iterator():
        lead = leads[details["key"]] = Lead.of(details)
        lead.is_fixed, lead.stored_at = is_worked_on or channel is None, stored_at or started_at
        lead.kind = "postmortem" if channel == Channel.POSTMORTEM else "record" if channel else "page"
        lead.mentions.update(references_in(details.get("url", "")))
    keys = incidents.values("key")
    records = imported_records(workspace).filter(incident_key__in=keys, data__has_key="original")
    for key, record in records.values_list("incident_key", "data").iterator():
        if key in leads:
            leads[key].add(record)
    alerts = Alert.objects.filter(incident__in=incidents.values("pk"))
    for key, sender, identity, url in alerts.values_list(
        "incident__key", "sender", "identity", "url"
    ).iterator():
        if key in leads:
            leads[key].tellers.add((sender, "page"))
            leads[key].names.update({alert_reference(identity), *references_in(url)})
    for postmortem in (
        _postmortems(workspace, keys)
        .only("own_key", "attached_to", "name", "locator", "text", "status", "updated_at")
        .iterator()
    ):
        if found := leads.get(postmortem.incident_key):
            _add_postmortem(found, postmortem.name, postmortem.text)
            found.names.add(postmortem.locator)
            if postmortem.status == Postmortem.Status.REVIEWED and not postmortem.attached_to:
                found.decided_at = postmortem.updated_at
    return leads


def _add_postmortem(lead: Lead, name: str, text: str) -> None:
    lead.tellers.add(("", "postmortem"))
    lead.links.update(references_in(name.upper().replace("_", " ")))
    lead.mentions.update(references_in(text))


def _postmortems(workspace: Workspace, keys: Iterable[object]) -> QuerySet[Postmortem]:
    accepted = Postmortem.objects.filter(
        workspace=workspace, status__in=_ACCEPTED, source__retracted_revision=None
    )
    return accepted.filter(Q(attached_to__in=keys) | Q(attached_to="", own_key__in=keys))


def _join(homes: Mapping[str, str], actor: Actor) -> None:
    standing = _standing(actor.workspace).filter(key__in={*homes, *homes.values()})
    incidents = {incident.key: incident for incident in standing.select_related("write__source")}
    # Another writer may have joined or dismissed one since they were read.
    moves = {
        incidents[key]: incidents[home] for key, home in homes.items() if incidents.keys() >= {key, home}
    }
    move_incidents(moves, actor=actor)
    for postmortem in _postmortems(actor.workspace, [incident.key for incident in moves]):
        postmortem.attached_to = homes[postmortem.incident_key]
        remember_postmortem(postmortem, actor=actor)
    # A postmortem's own incident follows the postmortem, which a reviewer can detach.
    parts = [one for one in moves if one.write and one.write.source.channel != Channel.POSTMORTEM]
    for incident in parts:
        incident.merged_into, incident.status = moves[incident], Incident.Status.DISMISSED
    Incident.objects.bulk_update(parts, ["merged_into", "status"])
