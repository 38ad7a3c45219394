from causalops.access import system
from causalops.models.workspaces import Workspace
from causalops.outbox.registry import job
from incidents.alerts.deliveries import forget_old_deliveries
from incidents.metrics.readings import measure_start
from incidents.records import find_incident


@job("incidents.measure", lease_seconds=120)
def read_metrics_at_start(workspace: Workspace, key: str) -> None:
    measure_start(find_incident(workspace, key), actor=system(workspace))


@job("incidents.forget_deliveries", every_seconds=3600)
def keep_deliveries_bounded(workspace: Workspace) -> None:
    forget_old_deliveries(workspace)
