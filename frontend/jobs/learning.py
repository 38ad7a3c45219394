from django.utils import timezone

from causalops.engine.backtest import backtest
from causalops.models.workspaces import Workspace
from causalops.outbox.registry import job
from causalops.plain import to_data
from frontend.models.learning import StoredBacktest
from incidents.catalogue import dependencies, team_actions
from memory.snapshot import current_snapshot

BACKTEST_JOB = "frontend.backtest"


@job(BACKTEST_JOB, lease_seconds=1_800, max_tries=2)
def store_backtest(workspace: Workspace) -> None:
    snapshot = current_snapshot(workspace)
    result = backtest(snapshot.history, dependencies=dependencies(workspace), actions=team_actions(workspace))
    StoredBacktest.objects.update_or_create(
        workspace=workspace,
        defaults={
            "memory_revision": snapshot.state.revision,
            "finished_at": timezone.now(),
            "result": to_data(result),
        },
    )
