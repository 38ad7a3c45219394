"""What is set up and what is waiting, read from the database alone."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from causalops.auth import oidc
from causalops.auth.permissions import Ability, Actor
from causalops.clients import llm
from causalops.clients.base import OutsideError
from causalops.clients.breaker import Breaker
from causalops.models.jobs import Job
from causalops.models.workspaces import Membership, Workspace
from causalops.outbox.queue import enqueue
from causalops.outbox.runner import due_jobs
from frontend.models.slack import SlackApp
from incidents.analysis.narrative.worker import pending
from incidents.models.alerts import AlertSettings
from incidents.postmortems.llm_reading import Status, llm_runs, retry_readings
from memory.hindsight import client as hindsight
from memory.hindsight.backlog import backlog_size, bank_of, delivered
from memory.hindsight.recall import SYNC_JOB
from memory.hindsight.reset import banks_to_discard
from memory.hindsight.sync import hurry
from memory.recall import embedding
from memory.recall.indexing import unembedded
from memory.recall.snapshot import ready_snapshot

MAX_LISTED_JOBS = 50
STALLED_AFTER_SECONDS = 60


def recipients() -> list[str]:
    """Each outside service that will be sent data, and what it gets."""
    lines = []
    if hindsight.is_enabled():
        lines.append(f"Hindsight at {hindsight.service().address}: all of memory, and each analysed incident")
    if llm.is_enabled():
        model = f"{llm.model_name()} at {llm.service().address}"
        lines.append(f"The language model {model}: each analysed incident with its evidence, and postmortems")
    for stored in AlertSettings.objects.select_related("workspace").order_by("workspace__name"):
        own = f"for the workspace {stored.workspace}"
        # The path of a Slack address is its secret.
        if host := urlsplit(stored.values.get("slack_url", "")).hostname:
            lines.append(f"Slack at {host}, {own}: incident titles and advice")
        if host := urlsplit(stored.values.get("prometheus_url", "")).hostname:
            lines.append(f"Prometheus at {host}, {own}: metric queries")
    for url, name in SlackApp.objects.order_by("workspace__name").values_list("url", "workspace__name"):
        lines.append(
            f"The Slack app at {urlsplit(url).hostname}, for the workspace {name}: advice and attempts"
        )
    return lines


def overview(workspace: Workspace) -> dict[str, Any]:
    return {
        "hindsight": _hindsight(workspace) if hindsight.is_enabled() else None,
        "model": _language_model(workspace) if llm.is_enabled() else None,
        "sso": _single_sign_on(workspace) if oidc.is_enabled() else None,
        "old_banks": banks_to_discard(workspace),
        "embeddings": _embeddings(workspace),
        "jobs": job_overview(workspace),
    }


def job_overview(workspace: Workspace) -> dict[str, Any]:
    own, due = Job.objects.filter(workspace=workspace), due_jobs().filter(workspace=workspace)
    counts = dict(own.values_list("state").annotate(Count("pk")))
    oldest = due.order_by("due_at").values_list("due_at", flat=True).first()
    return {
        "due": due.count(),
        "running": counts.get(Job.State.RUNNING, 0),
        "failed": counts.get(Job.State.FAILED, 0),
        "is_stalled": bool(oldest and (timezone.now() - oldest).total_seconds() > STALLED_AFTER_SECONDS),
        "failures": own.filter(state=Job.State.FAILED).order_by("-created_at")[:MAX_LISTED_JOBS],
    }


def retry_jobs(job: Job | None = None, *, actor: Actor) -> int:
    """That failed job, or all of the workspace's. The sweeper sends them."""
    actor.require(Ability.ADMINISTER)
    failed = Job.objects.filter(workspace=actor.workspace, state=Job.State.FAILED)
    chosen = failed.filter(pk=job.pk) if job else failed
    return chosen.update(state=Job.State.WAITING, tries=0, due_at=timezone.now(), sent_at=None)


def retry_services(*, actor: Actor) -> None:
    """Ends every pause, for someone who has just fixed the cause."""
    actor.require(Ability.ADMINISTER)
    with transaction.atomic():
        for service in (hindsight.service(), llm.service()):
            Breaker(actor.workspace, service).reset()
        retry_readings(actor.workspace)
        if hindsight.is_enabled():
            hurry(actor.workspace)
            enqueue(actor.workspace, SYNC_JOB)


def _hindsight(workspace: Workspace) -> dict[str, Any]:
    bank, service = bank_of(workspace), hindsight.service()
    return {
        "address": service.address,
        "deadline_seconds": service.deadline_seconds,
        "bank": bank.name,
        "delivered": delivered(workspace).count(),
        "backlog": backlog_size(workspace),
        "sending_problem": bank.problem,
        "outage": Breaker(workspace, service).outage(),
    }


def _language_model(workspace: Workspace) -> dict[str, Any]:
    service, failed = llm.service(), llm_runs(workspace, Status.FAILED)
    return {
        "address": service.address,
        "deadline_seconds": service.deadline_seconds,
        "name": llm.model_name(),
        "analyses": pending(workspace).count(),
        "postmortems": llm_runs(workspace, Status.PENDING).count(),
        "unread": failed.count(),
        "unread_because": failed.order_by("-due_at").values_list("problem", flat=True).first(),
        "outage": Breaker(workspace, service).outage(),
    }


def _single_sign_on(workspace: Workspace) -> dict[str, Any]:
    problem = ""
    try:
        oidc.check_settings()
    except OutsideError as error:
        problem = f"{error} {error.fix}"
    connected = Membership.objects.filter(workspace=workspace, user__identity__isnull=False)
    return {
        "issuer": oidc.issuer(),
        "redirect_uri": oidc.redirect_uri(),
        "problem": problem,
        "connected": connected.count(),
        "without_password": connected.filter(user__password__startswith=UNUSABLE_PASSWORD_PREFIX).count(),
    }


def _embeddings(workspace: Workspace) -> dict[str, Any]:
    name = embedding.model_name()
    waiting = len(unembedded(ready_snapshot(workspace), name)) if name else 0
    return {"model": name, "status": embedding.status(), "pending": waiting}
