from causalops.auth.permissions import system
from causalops.models.workspaces import Workspace
from causalops.outbox.registry import job
from incidents.models.pulls import PULL_JOB


# A turn ends only between batches, and one batch may have to wait out several limits.
@job(PULL_JOB, every_seconds=300, lease_seconds=900)
def pull_history(workspace: Workspace) -> None:
    # Every command that writes loads the jobs, and the importers take a tenth of its time.
    from incidents.importers.pull.run import run_due_pulls

    run_due_pulls(actor=system(workspace))
