"""A worker that is killed or stopped in the middle of a job."""

import pytest

from tests.faults.load import Responder
from tests.support import eventually, leak

pytestmark = pytest.mark.outside

IS_THE_JOB = "OLD.name = 'incidents.refresh' AND OLD.arguments->>'key' = 'NOW'"
THE_JOB = "SELECT state, tries FROM causalops_job WHERE " + IS_THE_JOB.replace("OLD.", "")
SETTLING = ("DELETE ON causalops_job", IS_THE_JOB)


def test_it_does_a_job_once_though_its_workers_are_killed(cluster):
    api = cluster.api()
    api.post("/api/incidents", json=leak("NOW")).raise_for_status()

    with Responder(api) as responder:
        # First before the job's work is committed, and then after it.
        for tries, (moment, made) in enumerate([(cluster.storing_analysis_of("NOW"), 0), (SETTLING, 1)], 1):
            with cluster.pausing(*moment) as until_held:
                worker = cluster.worker()
                until_held()
                worker.kill()
                worker.wait()
            assert (cluster.sql(THE_JOB), cluster.analyses_made_unasked("NOW")) == (
                [("running", tries)],
                made,
            )
            cluster.end_leases()
        cluster.worker()
        eventually(lambda: not cluster.sql(THE_JOB))

    assert cluster.analyses_made_unasked("NOW") == 1
    responder.check(cluster)


def test_it_shows_a_job_that_keeps_failing_and_does_the_others(cluster):
    api = cluster.api()
    for key in ("BROKEN", "NOW"):
        api.post("/api/incidents", json=leak(key)).raise_for_status()
    broken = cluster.incident_id("BROKEN")
    cluster.sql(f"ALTER TABLE incidents_analysis ADD CONSTRAINT fault CHECK (incident_id <> {broken})")
    cluster.worker()

    def is_set_aside():
        cluster.sql("UPDATE causalops_job SET due_at = now() WHERE state = 'waiting' AND tries > 0")
        return 'causalops_jobs{state="failed"} 1.0' in api.get("/metrics").text

    eventually(lambda: cluster.analyses_made_unasked("NOW"))
    eventually(is_set_aside)

    assert "IntegrityError" in cluster.browser().get("/settings/status").text
    assert api.get("/readyz").status_code == 200
