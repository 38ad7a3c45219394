"""The loop through real processes."""

import json

from tests.support import leak


def test_it_runs_the_loop_on_a_live_server(installation):
    history = installation.folder / "history.jsonl"
    history.write_text("\n".join(json.dumps(leak(f"OLD-{n}", ("failover", "success"))) for n in range(3)))
    api = installation.up().api()
    installation.run("import", history)

    assert api.post("/api/incidents/", json=leak("NOW")).status_code == 201
    analysis = api.post("/api/incidents/NOW/analyze").json()
    decision = api.post(f"/api/analyses/{analysis['id']}/approve", json={"action": "failover"}).json()
    api.post(f"/api/decisions/{decision['id']}/outcome", json={"outcome": "success"}).raise_for_status()

    assert analysis["recommended"] == "failover"
    assert "Entries: 2" in installation.run("verify").stdout
    assert len(installation.run("export").stdout.splitlines()) == 4
    installation.server.terminate()
    assert installation.server.wait(60) == 0
