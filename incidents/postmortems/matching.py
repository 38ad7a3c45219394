"""Finding the incident that a postmortem tells of, among those held already."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet

from causalops.models.workspaces import Workspace
from incidents.models.incidents import Incident
from incidents.records import listed_incidents
from memory.models.postmortems import Postmortem
from memory.models.store import Channel
from memory.recall.words import terms

# Documents often give a date with no time or zone.
NEAR_IN_TIME = timedelta(hours=36)
MAX_CANDIDATES = 200
MAX_PROPOSALS = 3
MIN_LIKENESS = 0.2


def match_by_name(postmortem: Postmortem, mentioned_keys: Iterable[str]) -> None:
    """Attaches it to the one held incident that its name or heading gives.

    Failing that, it takes the one key that they give, so that history imported later joins it.
    """
    spelt = set(re.findall(r"\b[A-Z][A-Z0-9]{1,15}-\d+(?![-.]?\d)", postmortem.name)) or set(mentioned_keys)
    keys = {*mentioned_keys, *re.findall(r"[A-Z][A-Z0-9]{1,15}-\d+", postmortem.name.upper())}
    held = list(_held(postmortem.workspace).filter(key__in=keys).values_list("key", flat=True))
    is_taken = Incident.objects.filter(workspace=postmortem.workspace, key__in=spelt).exists()
    if len(held) == 1:
        postmortem.attached_to = held[0]
    elif len(spelt) == 1 and not is_taken and postmortem.status != Postmortem.Status.DRAFT:
        postmortem.own_key = spelt.pop()


def proposed_incidents(postmortem: Postmortem) -> list[Incident]:
    """Incidents of about that time on that service or with a like title, the likeliest first."""
    record = postmortem.record
    if "started_at" not in record:
        return []
    started_at = datetime.fromisoformat(record["started_at"])
    near = _held(postmortem.workspace).filter(
        started_at__range=(started_at - NEAR_IN_TIME, started_at + NEAR_IN_TIME)
    )
    told = set(terms(" ".join(record.get(name, "") for name in ("title", "service", "description"))))

    def likeness(incident: Incident) -> float:
        title, service = set(terms(incident.title)), set(terms(incident.service))
        return len(title & told) / max(1, len(title)) + 0.5 * bool(service and service <= told)

    ranked = sorted(near[:MAX_CANDIDATES], key=likeness, reverse=True)
    return [incident for incident in ranked if likeness(incident) >= MIN_LIKENESS][:MAX_PROPOSALS]


def _held(workspace: Workspace) -> QuerySet[Incident]:
    incidents = listed_incidents(workspace).exclude(status=Incident.Status.DISMISSED)
    return incidents.exclude(write__source__channel=Channel.POSTMORTEM)
