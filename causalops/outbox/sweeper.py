"""Sends the jobs that no worker has heard of, and keeps the periodic ones queued."""

import logging
import threading
import time
from datetime import timedelta
from functools import cache
from itertools import count

from django.db import OperationalError, close_old_connections, connection
from django.db.models import Q
from django.utils import timezone

from causalops.models.jobs import Job
from causalops.models.workspaces import Workspace
from causalops.outbox.queue import broker_is_up, enqueue, send
from causalops.outbox.registry import job_kinds
from causalops.outbox.runner import due_jobs
from causalops.planner import update_statistics

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.5
SWEEPS_BETWEEN_UNHURRIED = 4
SWEEPS_BETWEEN_SCHEDULES = 10
SWEEPS_BETWEEN_STATISTICS = 120
RESEND_AFTER = timedelta(seconds=10)
MAX_JOBS_PER_SWEEP = 200
DATABASE_REST_SECONDS = 2


def sweep(*, with_unhurried: bool = True) -> None:
    now = timezone.now()
    unheard = due_jobs().filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER))
    if not with_unhurried:
        unheard = unheard.exclude(name__in=[k.name for k in job_kinds().values() if k.pace == "unhurried"])
    for job in unheard.order_by("due_at")[:MAX_JOBS_PER_SWEEP]:
        # Several sweepers may run: the one whose update lands sends it.
        if broker_is_up() and unheard.filter(pk=job.pk).update(sent_at=now):
            send(job)


def schedule_periodic_jobs() -> None:
    for kind in job_kinds().values():
        if kind.every_seconds and kind.enabled():
            queued = Job.objects.filter(name=kind.name, arguments={}).exclude(state=Job.State.FAILED)
            for workspace in Workspace.objects.exclude(pk__in=queued.values("workspace")):
                enqueue(workspace, kind.name, delay_seconds=kind.every_seconds)


@cache
def start_sweeper() -> None:
    threading.Thread(target=_sweep_for_ever, name="sweeper", daemon=True).start()


def _sweep_for_ever() -> None:
    for sweeps in count():
        try:
            close_old_connections()
            sweep(with_unhurried=sweeps % SWEEPS_BETWEEN_UNHURRIED == 0)
            if sweeps % SWEEPS_BETWEEN_SCHEDULES == 0:
                schedule_periodic_jobs()
            if sweeps % SWEEPS_BETWEEN_STATISTICS == 0 and connection.vendor == "sqlite":
                update_statistics()
        except OperationalError as error:
            logger.warning("Jobs wait for the database: %s", error)
            time.sleep(DATABASE_REST_SECONDS)
        except Exception:
            logger.exception("Sweeping the outbox failed, and will be tried again")
            time.sleep(RESEND_AFTER.total_seconds())
        time.sleep(SWEEP_SECONDS)
