"""Redis flushed, frozen and killed."""

import signal
import sys

import pytest

from tests.faults.load import Responder
from tests.installation import ROOT
from tests.support import eventually, leak

pytestmark = pytest.mark.outside

QUEUED = "SELECT id FROM causalops_job WHERE sent_at IS NOT NULL"


def health(api):
    answer = api.get("/readyz")
    return answer.status_code, answer.json()["broker"]


def test_it_sends_jobs_again_that_were_flushed_from_the_queue(cluster):
    api = cluster.api()
    with Responder(api) as responder:
        api.post("/api/incidents", json=leak("NOW")).raise_for_status()
    lost = set(cluster.sql(QUEUED))
    assert lost
    assert cluster.redis.client.llen("causalops:postgres:celery")

    cluster.redis.client.flushall()
    # Any Celery worker will do, including the default one, which forks.
    celery = [sys.executable, "-m", "celery", "--workdir", str(ROOT), "-A", "causalops"]
    worker, _ = cluster.start("worker", "--concurrency=1", command=celery, until="celery@")

    eventually(lambda: lost.isdisjoint(cluster.sql("SELECT id FROM causalops_job")))
    eventually(lambda: cluster.analyses_made_unasked("NOW"))
    worker.terminate()
    assert worker.wait(60) == 0
    assert cluster.analyses_made_unasked("NOW") == 1
    responder.check(cluster)


def test_it_answers_without_a_broker_and_its_worker_catches_up(cluster):
    api = cluster.api()
    cluster.worker()
    api.post("/api/incidents", json=leak("BEFORE")).raise_for_status()
    eventually(lambda: cluster.analyses_made_unasked("BEFORE"))

    cluster.redis.process.send_signal(signal.SIGSTOP)
    assert health(api) == (200, "unavailable")
    api.post("/api/incidents", json=leak("FROZEN")).raise_for_status()
    cluster.redis.stop()
    with Responder(api) as responder:
        api.post("/api/incidents", json=leak("DEAD")).raise_for_status()
        assert api.post("/api/incidents/DEAD/analyze?memory=off").status_code == 201
    assert health(api) == (200, "unavailable")
    cluster.redis.start()

    eventually(lambda: health(api) == (200, "ok"))
    eventually(lambda: cluster.analyses_made_unasked("FROZEN") and cluster.analyses_made_unasked("DEAD"))
    assert responder.refusals == []
    responder.check(cluster)
