"""From an incident's working copy into memory."""

from causalops.access import Actor
from incidents.models.incidents import Attempt, Incident
from memory.cases import Account, case_memory, is_precedent
from memory.models.store import Channel, Memory
from memory.revisions import Origin, writing
from memory.rules import rule_memory, write_outcome_rule
from memory.state import State


def remember_incident(incident: Incident, *, actor: Actor, settled: Attempt | None = None) -> None:
    """Brings memory's account up to date, with a rule from the attempt whose outcome was just `settled`.

    Call it under the workspace's lock. An approval that awaits its outcome teaches nothing.
    """
    origin = Origin(Channel.RESPONDER, f"incident:{incident.key}", f"Responders on {incident.key}")
    own = (
        State.now(actor.workspace)
        .live()
        .filter(incident_key=incident.key, write__source__locator=origin.locator)
    )
    previous = own.filter(form=Memory.Form.CASE).first()
    attempts = Attempt.objects.filter(incident=incident, outcome_at__isnull=False)
    record = {**incident.details, "interventions": [attempt.details for attempt in attempts]}

    if incident.status == Incident.Status.DISMISSED:
        if previous:
            rules = list(own.filter(form=Memory.Form.RULE))
            with writing(actor, origin, "dismiss") as write:
                case = case_memory(write, record)
                case.withdrawn = True
                case.save()
                for rule in rules:
                    rule_memory(write, rule.subject, rule.text, rule.data, withdrawn=True).save()
    elif previous.data != record if previous else incident.write_id or is_precedent([Account(record)]):
        with writing(actor, origin, "outcome" if settled else "update") as write:
            case = case_memory(write, record)
            case.save()
            for attempt in [settled] if settled else [] if previous else attempts:
                write_outcome_rule(case, attempt.details, attempt.pk)
