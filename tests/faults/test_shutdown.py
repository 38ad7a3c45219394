"""SIGTERM, with work under way."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support import eventually, leak

pytestmark = pytest.mark.outside


def refuses_connections(url):
    try:
        httpx.get(f"{url}/livez", timeout=1)
    except httpx.TransportError as error:
        return isinstance(error, httpx.ConnectError)


def test_it_finishes_the_job_and_the_request_that_it_has_begun(cluster):
    api = cluster.api()
    api.post("/api/incidents", json=leak("NOW")).raise_for_status()

    with cluster.pausing("INSERT ON incidents_analysis") as until_held:
        worker = cluster.worker()
        until_held()
        worker.terminate()
        eventually(lambda: "Warm shutdown" in worker.log.read_text())
    assert worker.wait(60) == 0
    assert cluster.analyses_made_unasked("NOW") == 1
    assert not cluster.sql("SELECT name FROM causalops_job WHERE state = 'running'")

    with ThreadPoolExecutor() as pool, cluster.pausing("INSERT ON incidents_incident") as until_held:
        # Far more than a socket's buffer takes at once.
        tried = [("restart", "failed", "It leaked again. " * 5_000)] * 100
        answer = pool.submit(api.post, "/api/incidents", json=leak("LAST", *tried))
        until_held()
        cluster.server.terminate()
        eventually(lambda: refuses_connections(cluster.url))
    assert len(answer.result().json()["interventions"]) == 100
    assert cluster.server.wait(60) == 0

    logged = [json.loads(line) for line in cluster.server.log.read_text().splitlines() if line[0] == "{"]
    assert [line["status"] for line in logged if line.get("route") == "/api/incidents"] == [201, 201]
