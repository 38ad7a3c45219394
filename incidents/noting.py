"""Small things that a responder notes on an incident, each safe beside a colleague's edits."""

from causalops.access import Ability, Actor
from causalops.workspaces import locked
from incidents.lifecycle import edit_incident, log_event
from incidents.models.incidents import Event, Incident

UNANSWERED = "unanswered"


def note_symptom(incident: Incident, symptom: str, seen: bool, *, actor: Actor) -> Incident:
    with locked(actor.workspace):
        incident.refresh_from_db()
        others = [
            known for known in incident.details.get("symptoms", ()) if known.casefold() != symptom.casefold()
        ]
        return edit_incident(incident, {"symptoms": [*others, symptom] if seen else others}, actor=actor)


def leave_unanswered(incident: Incident, condition: str, *, actor: Actor) -> None:
    """The advice stays as it is, and colleagues see that someone has been asked."""
    actor.require(Ability.DECIDE)
    with locked(actor.workspace):
        if not is_unanswered(incident, condition):
            log_event(incident, UNANSWERED, _not_known(condition), actor=actor)


def is_unanswered(incident: Incident, condition: str) -> bool:
    return Event.objects.filter(incident=incident, kind=UNANSWERED, text=_not_known(condition)).exists()


def _not_known(condition: str) -> str:
    return f"Not known whether “{condition}” applies"
