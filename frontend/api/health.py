"""For whatever watches CausalOps itself."""

from collections.abc import Iterator

from django.db import DatabaseError
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily

from causalops.access import Ability, Actor
from causalops.models.jobs import Job
from causalops.models.workspaces import Workspace
from causalops.outbox.queueing import broker_is_up
from causalops.outbox.running import due_jobs
from frontend.endpoint import Endpoint, operation
from incidents.models.incidents import Incident
from incidents.records import listed_incidents
from memory import embedding
from memory.revisions import head_revision


def health(request: HttpRequest) -> JsonResponse:
    """Only the database is needed to serve. The rest is reported, and never takes us out of rotation."""
    try:
        Workspace.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "unavailable", "detail": "The database does not answer."}, status=503)
    broker = "ok" if broker_is_up() else "unavailable"
    return JsonResponse({"status": "ok", "broker": broker, "embeddings": embedding.status()})


def liveness(request: HttpRequest) -> JsonResponse:
    """Restarting this process would not mend a database, so this asks nothing of one."""
    return JsonResponse({"status": "ok"})


class _WorkspaceGauges:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterator[GaugeMetricFamily]:
        workspace, now = self._workspace, timezone.now()
        counts = dict(Job.objects.filter(workspace=workspace).values_list("state").annotate(Count("pk")))
        jobs = GaugeMetricFamily("causalops_jobs", "Jobs in the outbox.", labels=["state"])
        for state in Job.State.values:
            jobs.add_metric([state], counts.get(state, 0))
        yield jobs
        oldest = due_jobs().filter(workspace=workspace).aggregate(at=Min("due_at"))["at"] or now
        open_incidents = listed_incidents(workspace).filter(status=Incident.Status.OPEN).count()
        for name, meaning, value in (
            ("job_delay_seconds", "How long the oldest due job has waited.", (now - oldest).total_seconds()),
            ("open_incidents", "Incidents that are open.", open_incidents),
            ("memory_revision", "The latest revision of memory.", head_revision(workspace)),
        ):
            yield GaugeMetricFamily(f"causalops_{name}", meaning, value)


class Metrics(Endpoint):
    @operation(Ability.READ)
    def get(self, actor: Actor) -> HttpResponse:
        """Prometheus metrics of this process and of the token's workspace."""
        body = generate_latest(REGISTRY) + generate_latest(_WorkspaceGauges(actor.workspace))
        return HttpResponse(body, content_type=CONTENT_TYPE_LATEST)


urlpatterns = [
    path("healthz", health),
    path("readyz", health),
    path("livez", liveness),
    path("metrics", Metrics.as_view()),
]
