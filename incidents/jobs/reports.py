from django.utils import timezone

from causalops.models.workspaces import Workspace
from causalops.outbox.registry import job
from incidents.models.recurring import StoredReport
from incidents.recurring.report import REPORT_JOB, current_report, inputs_digest, queue_report, report_jobs

# Unasked, reports take at most one part in this many of a worker's time.
REST_FACTOR = 100


@job(REPORT_JOB, lease_seconds=1_800, max_tries=2)
def store_report(workspace: Workspace) -> None:
    current_report(workspace, lambda done, total, _: report_jobs(workspace).update(progress=done / total))


@job("incidents.report_if_due", every_seconds=60)
def report_if_due(workspace: Workspace) -> None:
    """So that an incident links to its group though nobody has opened the report."""
    stored = StoredReport.objects.filter(workspace=workspace).defer("result").first()
    if stored:
        rest = REST_FACTOR * (stored.finished_at - stored.started_at)
        if timezone.now() < stored.finished_at + rest or stored.digest == inputs_digest(workspace):
            return
    queue_report(workspace)
