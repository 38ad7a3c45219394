"""An incident's timeline, and the version by which a write tells whether its author was up to date."""

from typing import Any

from causalops.auth.permissions import Actor
from causalops.engine.wording import clipped
from causalops.lib.versions import StaleError, has_changed, version_of
from incidents.models.incidents import Attempt, Event, Incident

DETAILS = (
    "title",
    "service",
    "environment",
    "description",
    "cause",
    "url",
    "deployment",
    "owner",
    "severity",
)
STATUS_EVENTS = ("resolved", "dismissed", "reopened")
OUTCOME_EVENTS = ("outcome", "correction", "intervention")
GROUPED = "grouped"
# With only these, nobody has worked on the incident, so it follows the file or postmortem that it came from.
ASIDES = (GROUPED, "change", "slack", "slack_refused")


def log_event(incident: Incident, kind: str, text: str, *, actor: Actor, **data: Any) -> Event:
    return Event.objects.create(
        workspace=actor.workspace, incident=incident, kind=kind, text=text, actor=actor.name, data=data
    )


def last_news(incident: Incident, *kinds: str, **data: Any) -> str:
    """The latest event of those kinds, as a sentence that says who did what."""
    lookups = {f"data__{name}": value for name, value in data.items()}
    event = Event.objects.filter(incident=incident, kind__in=kinds, **lookups).last()
    return f"{event.actor}: “{clipped(event.text).rstrip('.')}”." if event else ""


def incident_version(incident: Incident) -> str:
    """What a form, a button or a prompt carries, for the incident's write functions to take as `seen`."""
    return version_of(incident_fields(incident))


def incident_fields(incident: Incident) -> dict[str, Any]:
    """All that a person's decision on the incident can rest on."""
    details = incident.details
    fields = {
        **{name: details.get(name) for name in DETAILS},
        "status": incident.status != Incident.Status.OPEN and incident.status,
        **{term_field(term): "absent" for term in details.get("ruled_out", ())},
        **{term_field(term): "present" for term in details.get("conditions", ())},
    }
    settled = Attempt.objects.filter(incident=incident).exclude(outcome_at=None)
    for action, outcome in settled.values_list("details__action", "details__outcome"):
        fields.setdefault(f"tried {action}", []).append(outcome)
    rejections = Event.objects.filter(incident=incident, kind="rejected")
    for action, text in rejections.values_list("data__action", "text"):
        fields.setdefault(f"rejected {action}", []).append(text)
    return fields


def term_field(condition: str) -> str:
    return f"“{condition.casefold()}”"


def refuse_new_status(incident: Incident, seen: str | None) -> None:
    if has_changed(seen, incident_fields(incident), "status"):
        became = "reopened" if incident.status == Incident.Status.OPEN else incident.status
        raise StaleError(f"This incident was {became} meanwhile. {last_news(incident, *STATUS_EVENTS)}")


def refuse_new_outcome(incident: Incident, seen: str | None, action: str) -> None:
    fields, name = incident_fields(incident), f"tried {action}"
    if name in fields and has_changed(seen, fields, name):
        verdict = {
            "success": "This was tried and worked.",
            "temporary": "This was tried and helped only for a while.",
            "failed": "This was tried and failed.",
            "not_run": "This could not be carried out.",
        }.get(fields[name][-1], "This was tried.")
        raise StaleError(f"{verdict} {last_news(incident, *OUTCOME_EVENTS, action=action)}".strip())
