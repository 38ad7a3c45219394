"""From an accepted postmortem into memory."""

import re
from pathlib import PurePath

from causalops.auth.permissions import Actor
from incidents.models.incidents import Event, Incident
from incidents.timeline import ASIDES
from memory.cases import case_memory
from memory.models.postmortems import Postmortem
from memory.models.store import Channel, Memory, Write
from memory.record_data import RecordData
from memory.rules import write_outcome_rule
from memory.screening.quarantine import screen
from memory.store.derived import withdrawal
from memory.store.revisions import Origin, writing
from memory.store.state import State

MAX_STEM_CHARACTERS = 60


def remember_postmortem(postmortem: Postmortem, *, actor: Actor, trust: float | None = None) -> None:
    """Makes its source say what the postmortem now does, and nothing else. Call it under the lock."""
    origin = Origin(Channel.POSTMORTEM, postmortem.locator, postmortem.name, trust)
    earlier = list(State.now(actor.workspace).live().filter(write__source__locator=origin.locator))
    with writing(actor, origin, "postmortem") as write:
        if postmortem.status != Postmortem.Status.DISCARDED and not _was_dismissed(postmortem):
            postmortem.own_key = postmortem.own_key or (
                "" if postmortem.attached_to else _free_key(postmortem)
            )
            _write_case(write, postmortem, actor)
        if not write.memories.filter(held=True).exists():
            rewritten = set(write.memories.values_list("subject", flat=True))
            Memory.objects.bulk_create(
                withdrawal(old, write) for old in earlier if old.subject not in rewritten
            )
        _update_own_incident(write, postmortem)
        postmortem.source = write.source
        postmortem.save()


def _write_case(write: Write, postmortem: Postmortem, actor: Actor) -> None:
    record = _keyed_record(postmortem, postmortem.incident_key)
    if postmortem.replaces_cause:
        record["replaces_cause"] = postmortem.replaces_cause
    is_reviewed = postmortem.status == Postmortem.Status.REVIEWED
    case = case_memory(write, record, document=postmortem.text, reviewed=is_reviewed)
    screen([case], actor=actor)
    case.save()
    for index, attempt in enumerate(record["interventions"]):
        if attempt.get("not_when") and not case.held:
            write_outcome_rule(case, attempt, f"{postmortem.pk}:{index}")


def _update_own_incident(write: Write, postmortem: Postmortem) -> None:
    """The incident that it made is dismissed once it tells of another, so that one event counts once."""
    if not postmortem.own_key:
        return
    incident = Incident.objects.filter(workspace=write.workspace, key=postmortem.own_key).first()
    if incident and not _follows(incident, postmortem):
        return
    incident = incident or Incident(workspace=write.workspace)
    stands = not postmortem.attached_to and postmortem.status != Postmortem.Status.DISCARDED
    incident.write, incident.status = write, Incident.Status.RESOLVED if stands else Incident.Status.DISMISSED
    incident.set_details(_keyed_record(postmortem, postmortem.own_key))
    incident.save()


def _follows(incident: Incident, postmortem: Postmortem) -> bool:
    """Once people have worked on it, or a history file has told of it, it is no longer the postmortem's."""
    is_ours = incident.write is not None and incident.write.source.locator == postmortem.locator
    return is_ours and not incident.events.exclude(kind__in=ASIDES).exists()


def _was_dismissed(postmortem: Postmortem) -> bool:
    incidents = Incident.objects.filter(workspace=postmortem.workspace, key=postmortem.incident_key)
    dismissed = incidents.filter(status=Incident.Status.DISMISSED)
    return Event.objects.filter(incident__in=dismissed).exclude(kind__in=ASIDES).exists()


def _keyed_record(postmortem: Postmortem, key: str) -> RecordData:
    return {"interventions": [], **postmortem.record, "key": key, "source": postmortem.name}


def _free_key(postmortem: Postmortem) -> str:
    is_file = postmortem.locator.startswith("file:")
    stem = (
        re.sub(r"[^\w.]+", "-", PurePath(postmortem.name).stem)[:MAX_STEM_CHARACTERS].strip("-.")
        if is_file
        else ""
    )
    if stem and not Incident.objects.filter(workspace=postmortem.workspace, key=stem).exists():
        return stem
    return f"{stem or 'PM'}-{postmortem.pk.hex[:8]}"
