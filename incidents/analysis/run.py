"""Making an analysis: read memory, recall, ask the engine, and store the advice with its inputs."""

import threading
from contextlib import nullcontext
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone

from causalops import engine
from causalops.auth.permissions import Actor, system
from causalops.engine.inference.testimony import keys_named_in
from causalops.engine.values import Case, Context, Recall
from causalops.lib.serialization import to_data
from causalops.models.workspaces import Workspace
from causalops.outbox.queue import announce
from incidents.analysis.audit import audit_analysis
from incidents.analysis.hindsight import Consultation
from incidents.analysis.inputs import Inputs
from incidents.analysis.narrative.queue import queue_narrative
from incidents.analysis.opinion.queue import queue_opinion, went_without_opinion
from incidents.analysis.opinion.reuse import provenance, reusable_answer, with_opinion
from incidents.catalogue import dependencies, team_actions
from incidents.models.analyses import Analysis, SharedContext
from incidents.models.incidents import Incident
from incidents.models.opinions import SecondOpinion
from incidents.recurring.corrections import confirmed_faults
from memory.recall.builtin import Search, recall_cases
from memory.recall.fitted_model import load_model, model_for_analysis
from memory.recall.passages import query_for
from memory.recall.playbook import playbook_hits
from memory.recall.queries import embed_ahead
from memory.recall.related import related_memories
from memory.recall.snapshot import Snapshot, ready_snapshot
from memory.recall.track_record import note_first_recall
from memory.runbooks.recall import matching_runbooks
from memory.store.revisions import head_revision
from memory.store.state import State

ANALYSIS_STORED = "analysis.stored"
_SHARED = ("rules", "dependencies", "actions")
# For analyses that nobody asked for. Threads share one interpreter, so together they would only slow people's own.
_one_at_a_time = threading.Lock()


def analyze_case(
    case: Case,
    mode: str,
    *,
    actor: Actor,
    incident: Incident | None = None,
    analysis_id: UUID | None = None,
    second_opinion: SecondOpinion | None = None,
    reuse_unchanged: bool = False,
) -> Analysis:
    """Runs here and now. Of two runs with one `analysis_id`, the first to finish is kept.

    It weighs `second_opinion`, and raises `StaleOpinionError` if that no longer holds. Given none, it weighs
    any earlier one that still does. With `reuse_unchanged`, the incident's latest analysis is returned if the
    new one would only repeat it.
    """
    workspace, now = actor.workspace, timezone.now()
    hindsight = Consultation(workspace, case, mode, incident)
    if mode == Analysis.Mode.ON:
        embed_ahead(query_for(case))
    head = head_revision(workspace)
    snapshot = Snapshot(State(workspace, head)) if mode == Analysis.Mode.OFF else ready_snapshot(workspace)
    fitted = None if mode == Analysis.Mode.OFF else model_for_analysis(snapshot)
    recall, report = _recall(snapshot, case) if mode == Analysis.Mode.ON else (Recall(), {})
    if snapshot.state.revision < head:
        report["is_behind_an_import"] = True
    in_view = {case.key, *keys_named_in(case.conditions), *(hit.key for hit in recall.hits)}
    context = replace(
        standing_context(snapshot, now.timestamp()),
        recall=recall,
        faults=confirmed_faults(workspace, in_view) if mode != Analysis.Mode.OFF else (),
        playbook_hits=playbook_hits(case),
        runbooks=matching_runbooks(snapshot, case, by_meaning=mode == Analysis.Mode.ON),
    )
    local = Inputs(case, snapshot.history, load_model(fitted.pk) if fitted else None, context)
    inputs = hindsight.added_to(local, snapshot)
    with _one_at_a_time if actor == system(workspace) else nullcontext():
        advice = inputs.advice()
    if (
        incident
        and mode == Analysis.Mode.ON
        and (answer := second_opinion or reusable_answer(incident, inputs, advice))
    ):
        inputs = with_opinion(inputs, answer, advice)
        advice = inputs.advice()
        report["second_opinion"] = provenance(answer)
    latency_ms = 1_000 * (timezone.now() - now).total_seconds()

    own_context = to_data(inputs.context)
    shared = _shared_context(workspace, {name: own_context.pop(name) for name in _SHARED})
    analysis = Analysis(
        pk=analysis_id or uuid4(),
        workspace=workspace,
        incident=incident,
        mode=mode,
        created_at=now,
        requested_by=actor.name,
        memory_revision=snapshot.state.revision,
        fitted_model=fitted,
        engine_version=engine.VERSION,
        case=to_data(case),
        own_context=own_context,
        shared_context=shared,
        advice=to_data(advice),
        report={**report, **hindsight.report},
    )
    if (
        reuse_unchanged
        and incident
        and (latest := latest_analysis(incident, mode))
        and _repeats(analysis, latest)
    ):
        # Whoever has not heard of it yet, such as a channel that was just set up, does now.
        announce(workspace, ANALYSIS_STORED, analysis_id=str(latest.pk))
        return latest
    try:
        with transaction.atomic():
            analysis.save(force_insert=True)
            if incident:
                note_first_recall(snapshot, incident.key, inputs.context.recall.hits)
            if mode != Analysis.Mode.OFF:
                audit_analysis(analysis, latency_ms, actor=actor)
            queue_opinion(analysis)
            queue_narrative(analysis)
            announce(workspace, ANALYSIS_STORED, analysis_id=str(analysis.pk))
    except IntegrityError:
        if first := Analysis.objects.filter(pk=analysis.pk, workspace=workspace).first():
            return first
        raise
    hindsight.keep_listening(analysis, local, snapshot)
    return analysis


def latest_analysis(incident: Incident, mode: str = Analysis.Mode.ON) -> Analysis | None:
    analyses = Analysis.objects.filter(incident=incident, mode=mode).select_related("shared_context")
    return analyses.order_by("-created_at").first()


def _shared_context(workspace: Workspace, data: dict[str, Any]) -> SharedContext:
    latest = SharedContext.objects.filter(workspace=workspace).order_by("-pk").first()
    return (
        latest
        if latest and latest.data == data
        else SharedContext.objects.create(workspace=workspace, data=data)
    )


def _repeats(new: Analysis, stored: Analysis) -> bool:
    def substance(one: Analysis) -> tuple[object, ...]:
        memory = (one.memory_revision, one.fitted_model_id) if one.mode != Analysis.Mode.OFF else ()
        report = {**one.report, "hindsight": one.report.get("hindsight", {}).get("status")}
        return *memory, one.engine_version, one.case, {**one.context, "now": None}, one.advice, report

    # One that is still waiting for Hindsight has an answer to come.
    is_complete = new.report.get("hindsight", {}).get("status", "ok") == "ok"
    return is_complete and substance(new) == substance(stored) and not went_without_opinion(stored)


def standing_context(snapshot: Snapshot, now: float) -> Context:
    """The part of the context that is the same for any incident."""
    workspace = snapshot.state.workspace
    return Context(
        now=now,
        rules=tuple(sorted(snapshot.rules.values(), key=lambda rule: rule.id)),
        dependencies=dependencies(workspace),
        actions=team_actions(workspace),
    )


def _recall(snapshot: Snapshot, case: Case) -> tuple[Recall, dict[str, Any]]:
    search = Search(snapshot, query_for(case))
    report = {"recall": to_data(search.status), "related": related_memories(search)}
    return recall_cases(search, snapshot, case), report
