from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from causalops.auth.permissions import Ability, Actor
from causalops.engine.knowledge.actions import describe
from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import parse
from frontend.pages.memory_search import RESULTS_PER_PAGE, filled, show_written
from frontend.web.page import page
from frontend.web.pagination import paged
from incidents.catalogue import action_names, team_actions
from incidents.team_rules import (
    RuleDraft,
    accept_rule,
    live_rules,
    reason_of,
    rule_from_runbook,
    rules_data,
    write_rule,
)
from memory.models.quarantine import Hold
from memory.models.store import Memory
from memory.notes import correctable, find_memory
from memory.recall.snapshot import ready_snapshot
from memory.store.state import State

MAX_SUGGESTIONS = 200


@page(get=Ability.READ, post=Ability.CURATE)
def rules(request: HttpRequest, actor: Actor) -> HttpResponse:
    workspace, error = actor.workspace, None
    if learned_id := request.POST.get("accept"):
        return show_written(request, accept_rule(find_memory(workspace, learned_id), actor=actor))
    if request.method == "POST":
        conditions = {name: request.POST.get(name, "").split(";") for name in ("when", "not_when")}
        try:
            typed = parse(RuleDraft, {**filled(request), **conditions})
            inputs = [find_memory(workspace, one) for one in request.POST.getlist("runbook")[:1]]
            return show_written(request, write_rule(typed, actor=actor, inputs=inputs))
        except InvalidInputError as refusal:
            error = refusal
    state, own = State.now(workspace), team_actions(workspace)
    shown = paged(request, live_rules(state), RESULTS_PER_PAGE)
    proposed = Hold.objects.filter(workspace=workspace, status=Hold.Status.WAITING)
    draft = _offered(request, actor) or _draft_of(correctable(workspace, request.GET.get("correct", "")))
    favours = "when" in request.POST or bool(draft.get("when"))
    context = {
        "page": shown,
        "rows": rules_data(shown.rows, state, actor=actor),
        "proposed": proposed.filter(write__memories__form=Memory.Form.RULE).count(),
        "actions": [(name, describe(name, own).label) for name in action_names(workspace) if name != "other"],
        "suggestions": ready_snapshot(workspace).common_terms[:MAX_SUGGESTIONS],
        "draft": draft,
        "favours": favours,
        "favour_error" if favours else "ban_error": error,
    }
    return render(request, "memory/rules.html", context, status=400 if error else 200)


def _offered(request: HttpRequest, actor: Actor) -> dict[str, str]:
    """A runbook's warning is named by its place, so that no log or browser history holds its words."""
    if not (runbook_id := request.GET.get("runbook")):
        return {}
    draft = rule_from_runbook(find_memory(actor.workspace, runbook_id), request.GET.get("warning", ""))
    return {
        "action": draft.action,
        "not_when": "; ".join(draft.not_when),
        "text": draft.text,
        "runbook": runbook_id,
    }


def _draft_of(rule: Memory | None) -> dict[str, str]:
    if rule is None:
        return {}
    return {
        **{name: "; ".join(rule.data.get(name, ())) for name in ("when", "not_when")},
        "action": rule.data.get("action", ""),
        "service": rule.service,
        "text": reason_of(rule) if rule.form == Memory.Form.RULE else rule.text,
        "supersedes": str(rule.public_id),
    }


urlpatterns = [path("memory/rules", rules)]
