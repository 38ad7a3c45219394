"""A person approves or rejects one branch of one analysis. Nothing is executed, and nothing is learned yet."""

from dataclasses import replace
from typing import Annotated, Any, cast

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, field_validator

from causalops.auth.permissions import Ability, Actor
from causalops.engine.advice import Advice, Branch, Remedy
from causalops.lib.digests import digest
from causalops.lib.errors import ConflictError, InvalidInputError
from causalops.lib.serialization import to_data
from causalops.lib.validation import Label, Labels, NotBlank, Shape, Text
from causalops.lib.versions import StaleError, has_changed
from causalops.outbox.queue import announce
from causalops.workspaces import find, locked
from incidents.analysis.inputs import recorded_advice, recorded_inputs
from incidents.catalogue import action_label
from incidents.lifecycle import INCIDENT_CHANGED, add_attempt, incident_changed, log_event, refuse_merged
from incidents.models.analyses import Analysis
from incidents.models.incidents import Incident
from incidents.records import has_changed_since, incident_case, observed_data
from incidents.timeline import incident_fields, last_news, refuse_new_outcome, refuse_new_status
from ledger import chain
from ledger.models.chain import LedgerEntry
from ledger.models.decisions import Decision
from memory.record import ActionName
from memory.record_data import AttemptData, without_blanks

DECISION_APPROVED = "decision.approved"


class Approval(Shape):
    action: ActionName
    remedy: Label = Field("", description="The id of one of the branch's remedies; by default, its best.")
    target: Label = Field(
        "", description="By default the remedy's or the branch's. Another target takes no remedy's steps."
    )
    note: Text = ""
    alongside: Labels = Field([], description="Every other decision on the incident that awaits its outcome.")
    overrule: bool = Field(
        False, description="You have read why this branch was rejected, and approve it anyway."
    )

    @field_validator("alongside", mode="before")
    @classmethod
    def _accept_one(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class Rejection(Shape):
    action: ActionName
    reason: Annotated[Text, NotBlank]


def approve_branch(
    analysis: Analysis, approval: Approval, *, actor: Actor, seen: str | None = None
) -> Decision:
    """Approving the same remedy or branch of the same analysis again returns the first decision.

    With `seen`, from `incident_version`, it is refused if the incident has since ended or this branch has since
    been tried, and a rejection of the branch must have been seen and be overruled.
    """
    actor.require(Ability.DECIDE)
    incident, branch = _incident_of(analysis), _branch(analysis, approval.action)
    target, remedy = _what_is_approved(branch, approval)
    remedy_id, steps = (remedy.id, list(remedy.steps)) if remedy else ("", [])
    with locked(actor.workspace):
        incident.refresh_from_db()
        if seen is not None:
            refuse_merged(incident)
            refuse_new_outcome(incident, seen, branch.action)
            refuse_new_status(incident, seen)
            _refuse_rejected(incident, seen, approval)
        for earlier in analysis.decisions.filter(action=branch.action).select_related("attempt"):
            is_same_target = earlier.target == target or remedy or not approval.target
            if is_same_target and earlier.attempt.details.get("remedy", "") == remedy_id:
                return earlier
        refuse_merged(incident)
        if incident.status == Incident.Status.DISMISSED:
            raise ConflictError(f"{incident.key} was dismissed. Reopen it first.", reason="dismissed")
        _refuse_overlap(incident, approval.alongside)
        _refuse_stale(analysis, incident, branch)

        now = timezone.now()
        details = {
            "action": branch.action,
            "target": target,
            "remedy": remedy_id,
            "steps": steps,
            "started_at": to_data(now),
            "outcome": "unknown",
        }
        texts = {
            "incident": incident.key,
            "target": target,
            "remedy": remedy_id,
            "steps": "\n".join(steps),
            "note": approval.note,
        }
        facts = _facts(analysis, branch) | ({"overrule": True} if approval.overrule else {})
        decision = Decision.objects.create(
            workspace=actor.workspace,
            analysis=analysis,
            attempt=add_attempt(
                incident, cast(AttemptData, without_blanks(details)), actor=actor, outcome_at=None
            ),
            entry=chain.append("approval", facts, texts, actor=actor),
            action=branch.action,
            target=target,
            note=approval.note,
            approved_by=actor.name,
            approved_at=now,
        )
        verb = "Approved, overruling a rejection" if approval.overrule else "Approved"
        log_event(incident, "approved", f"{verb}: {branch.label}", actor=actor, decision=str(decision.pk))
        incident_changed(incident, actor=actor)
        announce(actor.workspace, DECISION_APPROVED, decision_id=str(decision.pk))
    return decision


def own_decision(decision: Decision, *, actor: Actor) -> Decision:
    """Refuses one that a colleague made first, so that two people do not both carry it out."""
    if decision.approved_by != actor.name:
        raise ConflictError(f"{decision.approved_by} approved the same thing first, and it is recorded once.")
    return decision


def reject_branch(analysis: Analysis, rejection: Rejection, *, actor: Actor) -> LedgerEntry:
    """An objection overwrites nothing, so it is recorded however late it comes."""
    actor.require(Ability.DECIDE)
    incident, branch = _incident_of(analysis), _branch(analysis, rejection.action)
    with locked(actor.workspace):
        # Retention may have deleted it meanwhile, and no foreign key ties a rejection to it.
        find(Analysis, actor.workspace, pk=analysis.pk)
        text = f"Rejected: {branch.label}. {rejection.reason}"
        log_event(incident, "rejected", text, actor=actor, action=branch.action)
        announce(actor.workspace, INCIDENT_CHANGED, key=incident.key)
        texts = {"incident": incident.key, "reason": rejection.reason}
        return chain.append("rejection", _facts(analysis, branch), texts, actor=actor)


def default_remedy(branch: Branch) -> Remedy | None:
    """The remedy that the branch itself stands for: its best, if the branch shows that one's steps or target."""
    for best in branch.remedies[:1]:
        if best.steps == branch.steps if best.steps else _is_same(best.target, branch.target):
            return best
    return None


def awaiting_outcome(incident: Incident) -> QuerySet[Decision]:
    return Decision.objects.filter(attempt__incident=incident, attempt__outcome_at=None).order_by(
        "approved_at"
    )


def decision_data(decision: Decision) -> dict[str, Any]:
    attempt = decision.attempt
    return {
        **attempt.details,
        "id": str(decision.pk),
        "analysis": str(decision.analysis_id),
        "incident": attempt.incident.key,
        "target": decision.target,
        "note": decision.note,
        "approved_by": decision.approved_by,
        "approved_at": to_data(decision.approved_at),
        "awaiting_outcome": attempt.outcome_at is None,
        "observed": observed_data(attempt),
    }


def _incident_of(analysis: Analysis) -> Incident:
    if analysis.incident is None:
        raise ConflictError("This analysis is of a file. Open the incident, and decide on its analysis.")
    return analysis.incident


def _branch(analysis: Analysis, action: str) -> Branch:
    branches = {branch.action: branch for branch in recorded_advice(analysis).branches}
    if action not in branches:
        raise InvalidInputError(
            f"{action!r} is not a branch of this analysis ({', '.join(branches)}); "
            "record anything else as an intervention on the incident",
            field="action",
        )
    return branches[action]


def _what_is_approved(branch: Branch, approval: Approval) -> tuple[str, Remedy | None]:
    """A remedy's steps and record are of its own target, so approving another leaves the remedy behind."""
    default = default_remedy(branch)
    remedy = _remedy(branch, approval.remedy) if approval.remedy else default
    if remedy is None:
        return approval.target or branch.target, None
    own_targets = [remedy.target, branch.target] if remedy is default else [remedy.target]
    usual = (approval.remedy and remedy.target) or own_targets[-1] or remedy.target
    target = approval.target or usual
    return target, remedy if any(_is_same(target, own) for own in own_targets) else None


def _remedy(branch: Branch, remedy_id: str) -> Remedy:
    remedies = {remedy.id: remedy for remedy in branch.remedies}
    if remedy_id not in remedies:
        known = ", ".join(remedies) or "it has none"
        raise InvalidInputError(f"{remedy_id!r} is not a remedy of this branch ({known})", field="remedy")
    return remedies[remedy_id]


def _is_same(target: str, other: str) -> bool:
    return target.casefold() == other.casefold()


def _refuse_overlap(incident: Incident, alongside: list[str]) -> None:
    waiting = list(awaiting_outcome(incident))
    if unnamed := [decision for decision in waiting if str(decision.pk) not in alongside]:
        labels = {other.action: action_label(incident.workspace, other.action) for other in waiting}
        told = ", and ".join(
            f"{other.approved_by} approved {labels[other.action] or other.action.replace('_', ' ')}"
            for other in waiting
        )
        advice = (
            "which awaits its outcome. Record that first, or approve this alongside it."
            if len(waiting) == 1
            else "which await their outcomes. Record those first, or approve this alongside all of them."
        )
        raise ConflictError(
            f"{told}, {advice}",
            reason="awaiting_outcome",
            decision=str(unnamed[-1].pk),
            decisions=[str(decision.pk) for decision in waiting],
        )


def _refuse_rejected(incident: Incident, seen: str, approval: Approval) -> None:
    fields, name = incident_fields(incident), f"rejected {approval.action}"
    if name in fields and (not approval.overrule or has_changed(seen, fields, name)):
        news = last_news(incident, "rejected", action=approval.action)
        raise StaleError(f"This branch was rejected. {news} To approve it anyway, overrule the rejection.")


def _refuse_stale(analysis: Analysis, incident: Incident, branch: Branch) -> None:
    """Only the incident's own news counts, so both sides are judged on the memory that the analysis read."""
    if not has_changed_since(incident, analysis):
        return
    inputs = recorded_inputs(analysis)
    then, now = inputs.advice(), replace(inputs, incident=incident_case(incident)).advice()
    if against := _rules_against(now, branch.action) - _rules_against(then, branch.action):
        news = f"a rule now speaks against “{branch.label}” ({', '.join(sorted(against))})"
    elif now.branches[0].action != then.branches[0].action:
        news = f"“{now.branches[0].label}” now comes first"
    else:
        return
    raise ConflictError(
        f"The incident has changed since this analysis: {news}. Analyse it again.", reason="stale"
    )


def _rules_against(advice: Advice, action: str) -> set[str]:
    rules = (rule for branch in advice.branches if branch.action == action for rule in branch.not_when)
    return {rule.condition for rule in rules if rule.applies}


def _facts(analysis: Analysis, branch: Branch) -> dict[str, Any]:
    return {
        "action": branch.action,
        "p_success": branch.p_success,
        "recommended": analysis.advice["recommended"],
        "memory": str(analysis.mode),
        "memory_revision": analysis.memory_revision,
        "analysis_digest": digest([str(analysis.pk), to_data(recorded_advice(analysis))]),
    }
