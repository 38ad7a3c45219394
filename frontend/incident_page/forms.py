"""The incident page's forms. Each reads its fields, makes one write, and says what happened."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from django.contrib import messages
from django.http import HttpRequest

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import InvalidInputError, NotFoundError
from causalops.lib.validation import Label, NotBlank, Shape, parse
from causalops.lib.versions import StaleError
from causalops.workspaces import find, locked
from frontend.web.forms import Minutes, filled, lines, seen_version, typed_steps
from incidents.analysis.request import current_analysis, latest_analysis, request_analysis
from incidents.lifecycle import answer_question, change_status, edit_incident
from incidents.models.analyses import Analysis
from incidents.models.incidents import Attempt, Incident
from incidents.notes import IncidentNote, add_note, leave_unanswered, note_symptom
from incidents.timeline import last_news
from ledger.approvals import (
    Approval,
    Rejection,
    approve_branch,
    awaiting_outcome,
    own_decision,
    reject_branch,
)
from ledger.outcomes import record_intervention, settle_attempt, withdraw_attempt
from memory.browse.serializers import outcome_of
from memory.record import Intervention, Result

EDITABLE = ("title", "service", "environment", "description", "cause", "url")


class Timings(Shape):
    recovery_minutes: Minutes | None = None
    recurred_after_minutes: Minutes | None = None


class Observation(Shape):
    term: Annotated[Label, NotBlank]
    state: Literal["yes", "no", "unknown", "forget", "symptom", "no_symptom"]


class StatusChange(Shape):
    status: Incident.Status
    reason: Label = ""


def approve(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    given = {
        **filled(request, "action", "remedy", "target", "note", "overrule"),
        "alongside": request.POST.getlist("alongside"),
    }
    decision = approve_branch(
        _analysis(request, incident), parse(Approval, given), actor=actor, seen=seen_version(request)
    )
    own_decision(decision, actor=actor)
    return ""


def reject(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    rejection = parse(Rejection, filled(request, "action", "reason"))
    reject_branch(_analysis(request, incident), rejection, actor=actor)
    if approved := awaiting_outcome(incident).filter(action=rejection.action).last():
        messages.warning(
            request,
            f"{approved.approved_by} has already approved this, and may be carrying it out. "
            "Your reason now shows on that approval. Tell them directly too.",
        )
    return "Your rejection is in the ledger."


def intervene(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    done = _intervention(request, {"steps": typed_steps(request.POST.get("steps", "")), **_result(request)})
    attempt = record_intervention(incident, done, actor=actor, seen=request.POST.get("seen"))
    return _learned(attempt) if attempt.outcome_at else ""


def settle(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    with locked(actor.workspace):
        attempt = _attempt(request, incident)
        credit = {"shared_credit": True} if attempt.details.get("shared_credit") else {}
        steps = typed_steps(request.POST.get("steps", ""), attempt.details.get("steps", ()))
        told = {**credit, "steps": steps, **_result(request)}
        may_rename = "action" in request.POST and not hasattr(attempt, "decision")
        result = _intervention(request, told) if may_rename else parse(Result, told)
        return _learned(
            settle_attempt(
                attempt, result, actor=actor, clear_steps="steps" in request.POST, seen=seen_version(request)
            )
        )


def withdraw(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    with locked(actor.workspace):
        withdraw_attempt(_attempt(request, incident), actor=actor, seen=seen_version(request))
    return "Withdrawn. It no longer counts in advice."


def observe(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    seen, before = parse(Observation, filled(request, "term", "state")), latest_analysis(incident)
    if seen.state == "unknown":
        leave_unanswered(incident, seen.term, actor=actor)
        return f"Noted. You will not be asked about “{seen.term}” again."
    if seen.state in ("symptom", "no_symptom"):
        note_symptom(incident, seen.term, seen.state == "symptom", actor=actor)
    else:
        answer_question(
            incident,
            seen.term,
            {"yes": True, "no": False}.get(seen.state),
            actor=actor,
            seen=seen_version(request),
        )
    if before is None or incident.status != Incident.Status.OPEN:
        return "Saved."
    first = current_analysis(incident, Analysis.Mode.ON, actor=actor).advice["branches"][0]
    is_same = first["action"] == before.advice["branches"][0]["action"]
    return f"Analysed again: “{first['label']}” {'stays' if is_same else 'now comes'} first."


def edit(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    sent: dict[str, Any] = {
        name: request.POST[name].replace("\r\n", "\n") for name in EDITABLE if name in request.POST
    }
    if "version" in request.POST:
        sent["deployment"] = _with_version(
            incident.details.get("deployment", {}), request.POST["version"].strip()
        )
    edit_incident(incident, sent, actor=actor, seen=request.POST.get("seen"))
    return "Saved."


def assign(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    sent = {name: request.POST[name] for name in ("owner", "severity") if name in request.POST}
    edit_incident(incident, sent, actor=actor, seen=request.POST.get("seen"))
    return "Saved."


def note(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    return outcome_of(add_note(incident, parse(IncidentNote, filled(request, "text")), actor=actor))


def _with_version(release: dict[str, Any], version: str) -> dict[str, Any] | None:
    if version == release.get("version", ""):
        return release or None
    return {**release, "version": version} if version else None


def set_status(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    change = parse(StatusChange, filled(request, "status", "reason"))
    change_status(incident, change.status, actor=actor, reason=change.reason, seen=request.POST.get("seen"))
    return ""


def analyse(request: HttpRequest, incident: Incident, actor: Actor) -> str:
    request_analysis(incident, Analysis.Mode.ON, actor=actor)
    return "Analysed again."


def ability_for(intent: str) -> Ability:
    return Ability.ANALYZE if intent == "analyse" else Ability.DECIDE


INTENTS: dict[str, Callable[[HttpRequest, Incident, Actor], str]] = {
    intent.__name__: intent
    for intent in (
        approve,
        reject,
        intervene,
        settle,
        withdraw,
        observe,
        edit,
        assign,
        note,
        set_status,
        analyse,
    )
}


def _analysis(request: HttpRequest, incident: Incident) -> Analysis:
    return find(Analysis, incident.workspace, pk=request.POST.get("analysis", ""), incident=incident)


def _attempt(request: HttpRequest, incident: Incident) -> Attempt:
    try:
        return find(Attempt, incident.workspace, pk=request.POST.get("attempt", ""), incident=incident)
    except NotFoundError:
        news = last_news(incident, "withdrawn", "dismissed")
        raise StaleError(f"That attempt is no longer on this incident. {news}".strip()) from None


def _intervention(request: HttpRequest, told: dict[str, Any]) -> Intervention:
    done = parse(Intervention, {**filled(request, "action", "target"), **told})
    if done.action == "other" and not (done.target or done.steps or done.why):
        raise InvalidInputError("Say what you did: choose an action, or write what you ran or on what.")
    return done


def _result(request: HttpRequest) -> dict[str, Any]:
    timings = parse(Timings, filled(request, *Timings.model_fields)).model_dump(exclude_none=True)
    return {
        **filled(request, "outcome", "why", "side_effects", "made_worse"),
        **{name.replace("minutes", "seconds"): round(minutes * 60) for name, minutes in timings.items()},
        **{name: lines(request, name) for name in ("conditions", "not_when")},
    }


def _learned(attempt: Attempt) -> str:
    if attempt.details["outcome"] in ("not_run", "unknown"):
        return "Recorded in the ledger. It does not count for or against the action."
    return "Recorded in the ledger and in memory. The next analysis knows it."
