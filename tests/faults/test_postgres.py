"""PostgreSQL crashes and restarts under a live server and worker."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.alerting import alert, group
from tests.faults.load import Responder
from tests.support import eventually, leak

pytestmark = pytest.mark.outside


def test_it_says_so_while_the_database_is_away_and_recovers_by_itself(cluster):
    api, browser = cluster.api(), cluster.browser()
    api.post("/api/incidents", json=leak("NOW")).raise_for_status()

    with Responder(api) as responder:
        with cluster.pausing(*cluster.storing_analysis_of("NOW")) as until_held:
            worker = cluster.worker()
            until_held()
            responder.wait_for_more()
            cluster.postgres.stop("immediate")
        eventually(lambda: responder.refusals)
        answers = [
            api.get("/api/incidents"),
            api.post("/api/incidents/NOW/analyze"),
            api.post("/api/webhooks/alertmanager", json=group(alert())),
            api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
            api.get("/readyz"),
            browser.get("/"),
            browser.get("/incidents/NOW"),
            browser.get("/signin/still-works"),
        ]
        assert [(answer.status_code, "database" in answer.text) for answer in answers] == [(503, True)] * 8
        assert api.get("/livez").status_code == 200

        cluster.postgres.start()
        responder.wait_for_more()
        cluster.postgres.stop("fast")
        cluster.postgres.start()

    # A job that was claimed just as the database stopped waits out its lease.
    cluster.end_leases()
    eventually(lambda: cluster.analyses_made_unasked("NOW"))
    assert [browser.get(path).status_code for path in ("/", "/readyz")] == [200, 200]
    assert cluster.analyses_made_unasked("NOW") == 1
    responder.check(cluster)
    assert "still-works" not in cluster.server.log.read_text()
    assert "Traceback" not in cluster.server.log.read_text() + worker.log.read_text()


def test_it_says_so_while_the_database_hangs_and_recovers_by_itself(cluster):
    api = cluster.api()
    with ThreadPoolExecutor(20) as pool:
        # So that every thread of the server has a connection open.
        assert {answer.status_code for answer in pool.map(api.get, ["/api/incidents"] * 100)} == {200}

    with cluster.postgres.hanging():
        answer = api.post("/api/incidents", json=leak("LOST"))
        assert (answer.status_code, "database" in answer.text) == (503, True)
        assert api.get("/livez").status_code == 200

    eventually(lambda: api.get("/readyz").status_code == 200)
    assert api.post("/api/incidents", json=leak("LOST")).status_code == 201
    assert api.post("/api/incidents/LOST/analyze").status_code == 201
    assert "does not answer" in cluster.server.log.read_text()
