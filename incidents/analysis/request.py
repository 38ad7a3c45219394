"""Asking for an analysis: with Redis a worker makes it, unless the queue is down or slow."""

from typing import Any
from uuid import UUID, uuid4

from django.conf import settings

from causalops import engine
from causalops.auth.permissions import Ability, Actor
from causalops.clients.breaker import Breaker
from causalops.lib.errors import InvalidInputError
from causalops.lib.serialization import to_data
from causalops.models.workspaces import Workspace
from causalops.outbox.queue import cancel, enqueue
from causalops.outbox.wait import wait_for
from causalops.workspaces import purge_count
from incidents.analysis.narrative.queue import insist_on_narrative
from incidents.analysis.run import analyze_case, latest_analysis
from incidents.catalogue import dependencies, team_actions
from incidents.models.afterwards import LateRecall
from incidents.models.analyses import Analysis
from incidents.models.incidents import Incident
from incidents.records import has_changed_since, incident_case
from memory.hindsight import client as hindsight
from memory.recall import embedding
from memory.recall.indexing import unembedded
from memory.recall.snapshot import ready_snapshot
from memory.store.revisions import head_revision

QUEUE_WAIT_SECONDS = 0.3
WORKER_WAIT_SECONDS = 10.0


def memory_mode(name: str | None) -> str:
    mode = (name or Analysis.Mode.ON).lower()
    if mode not in Analysis.Mode.values:
        raise InvalidInputError(f"should be one of {', '.join(Analysis.Mode.values)}", field="memory")
    return mode


def request_analysis(incident: Incident, mode: str, *, actor: Actor) -> Analysis:
    actor.require(Ability.ANALYZE)
    analysis = _make(incident, mode, actor)
    insist_on_narrative(analysis)
    return analysis


def current_analysis(incident: Incident, mode: str, *, actor: Actor) -> Analysis:
    """The stored analysis while its inputs are unchanged, and otherwise a new one. Any reader may ask."""
    return standing_analysis(incident, mode) or _make(incident, mode, actor)


def standing_analysis(incident: Incident, mode: str) -> Analysis | None:
    latest, workspace = latest_analysis(incident, mode), incident.workspace
    if latest is None:
        return None
    is_current = (
        latest.engine_version == engine.VERSION
        and (mode == Analysis.Mode.OFF or latest.memory_revision == head_revision(workspace))
        and not has_changed_since(incident, latest)
        and latest.context["dependencies"] == to_data(dependencies(workspace))
        and latest.context["actions"] == [to_data(action) for action in team_actions(workspace)]
        and (mode != Analysis.Mode.ON or "hindsight" in latest.report or not hindsight.is_enabled())
        and not _recall_has_caught_up(latest)
        and not _hindsight_is_back(latest)
        and not _purged_since_its_opinion(latest, workspace)
    )
    return latest if is_current else None


def _purged_since_its_opinion(analysis: Analysis, workspace: Workspace) -> bool:
    """A purge takes no revision, but may have changed what the model was shown."""
    weighed = analysis.report.get("second_opinion")
    return weighed is not None and weighed["purges"] < purge_count(workspace.pk)


def _recall_has_caught_up(analysis: Analysis) -> bool:
    """It was made while the model was loading or embeddings were pending, and neither is so now."""
    recall = analysis.report.get("recall", {})
    if recall.get("embeddings") != "loading" and not recall.get("pending_embeddings"):
        return False
    embedder = embedding.embedder(wait_seconds=0)
    if embedder is None:
        return False
    return recall["embeddings"] == "loading" or not unembedded(
        ready_snapshot(analysis.workspace), embedder.name
    )


def _hindsight_is_back(analysis: Analysis) -> bool:
    """It was made without Hindsight, which has answered since. Its own late answer is offered as a refresh."""
    if analysis.report.get("hindsight", {}).get("status", "ok") == "ok" or not hindsight.is_enabled():
        return False
    is_down = Breaker(analysis.workspace, hindsight.service()).outage()
    return not is_down and not LateRecall.objects.filter(analysis=analysis).exists()


def _make(incident: Incident, mode: str, actor: Actor) -> Analysis:
    analysis_id = uuid4()
    if mode == Analysis.Mode.ON:
        cancel(actor.workspace, "incidents.refresh", key=incident.key)
    if settings.REDIS_URL and (made := _from_a_worker(analysis_id, incident, mode, actor)):
        return made
    # It replaces the job that was cancelled, so it must see every change that the job would have.
    incident.refresh_from_db()
    return analyze_case(
        incident_case(incident),
        mode,
        actor=actor,
        incident=incident,
        analysis_id=analysis_id,
        reuse_unchanged=True,
    )


def _from_a_worker(analysis_id: UUID, incident: Incident, mode: str, actor: Actor) -> Analysis | None:
    asked: dict[str, Any] = {"key": incident.key, "mode": mode, "requested_by": actor.name}
    job = enqueue(actor.workspace, "incidents.analyze", analysis_id=str(analysis_id), **asked)
    recall_seconds = hindsight.service().deadline_seconds if hindsight.is_enabled() else 0
    is_done = wait_for(
        job, queue_seconds=QUEUE_WAIT_SECONDS, work_seconds=WORKER_WAIT_SECONDS + recall_seconds
    )
    made = Analysis.objects.filter(pk=analysis_id).first()
    # A worker stores nothing when it would only repeat the latest.
    return made or (latest_analysis(incident, mode) if is_done else None)
