"""An incident's loop by its key alone, with no other ids. The API and the local command both answer with these."""

from typing import Any

from pydantic import Field

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import ConflictError, InvalidInputError
from causalops.lib.validation import Label, parse
from causalops.workspaces import locked
from incidents.analysis.request import current_analysis, latest_analysis
from incidents.analysis.serializers import analysis_data
from incidents.handover import handover_data, handover_text
from incidents.models.analyses import Analysis
from incidents.models.incidents import Incident
from incidents.records import incident_record
from incidents.timeline import OUTCOME_EVENTS, incident_version, last_news
from ledger.approvals import (
    Approval,
    Rejection,
    approve_branch,
    awaiting_outcome,
    decision_data,
    own_decision,
    reject_branch,
)
from ledger.chain import entry_data
from ledger.outcomes import record_intervention, settle_attempt
from memory.record import Intervention, Result

Data = dict[str, Any]


class Report(Result):
    action: Label = Field(
        "", description="Needed if several attempts await an outcome, or this one had no approval."
    )
    target: Label = Field("", description="With `action`: what it was done to.")


def overview(incident: Incident, *, actor: Actor) -> Data:
    """The record, with its handover and its advice. Reading up on a past incident makes no new analysis."""
    is_open = incident.status == Incident.Status.OPEN
    analysis = _analysis(incident, actor) if is_open else latest_analysis(incident)
    record, advice = incident_record(incident), analysis_data(analysis) if analysis else None
    handover = handover_data(incident, record, advice)
    return {**record, "handover": {"summary": handover_text(handover), **handover}, "analysis": advice}


def approve(incident: Incident, approval: Approval, *, actor: Actor) -> Data:
    """Approving what awaits its outcome already gives that decision again, to the person who made it."""
    actor.require(Ability.DECIDE)
    seen = incident_version(incident)
    same = (
        one
        for one in awaiting_outcome(incident).filter(action=approval.action)
        if approval.target in ("", one.target) and approval.remedy in ("", one.attempt.details.get("remedy"))
    )
    decision = next(same, None) or approve_branch(
        _analysis(incident, actor), approval, actor=actor, seen=seen
    )
    return decision_data(own_decision(decision, actor=actor))


def reject(incident: Incident, rejection: Rejection, *, actor: Actor) -> Data:
    actor.require(Ability.DECIDE)
    return entry_data(reject_branch(_analysis(incident, actor), rejection, actor=actor))


def give_outcome(incident: Incident, report: Report, *, actor: Actor) -> Data:
    actor.require(Ability.DECIDE)
    told = report.model_dump(exclude_unset=True)
    if "outcome" not in told:
        raise InvalidInputError("is required", field="outcome")
    with locked(actor.workspace):
        waiting = [
            attempt
            for attempt in incident.attempts.filter(outcome_at=None)
            if report.action in ("", attempt.details["action"])
        ]
        aimed = [attempt for attempt in waiting if report.target in ("", attempt.details.get("target"))]
        if len(aimed) == 1:
            attempt = settle_attempt(aimed[0], parse(Result, told), actor=actor)
        elif waiting:
            names = "; ".join(
                f"{one.details['action']} {one.details.get('target', '')}".strip() for one in waiting
            )
            raise ConflictError(
                f"Say which attempt, by its action and target. These await an outcome: {names}."
            )
        elif report.action:
            attempt = record_intervention(incident, parse(Intervention, told), actor=actor)
        else:
            news = last_news(incident, *OUTCOME_EVENTS)
            raise ConflictError(
                f"Nothing on {incident.key} awaits an outcome. Approve a branch first, or name the action "
                f"that was taken without approval. {news and f'The last outcome was from {news}'}".strip()
            )
    incident.refresh_from_db()
    return {"id": str(attempt.pk), "incident": incident.key, "status": incident.status, **attempt.details}


def _analysis(incident: Incident, actor: Actor) -> Analysis:
    return current_analysis(incident, Analysis.Mode.ON, actor=actor)
