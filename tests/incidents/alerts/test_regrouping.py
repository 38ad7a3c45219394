"""People resolve, dismiss, merge and split, and memory counts each attempt once."""

import pytest

from tests.alerting import alert, incidents, moment, resolved, send
from tests.support import Api, branch, leak, load


def cited(api, action="restart"):
    return [told["incident"] for told in branch(api.analyze(leak("")), action)["evidence"]]


def act(api, key, verb, status=200, **body):
    return api.post(f"/api/incidents/{key}/{verb}", body, status)


def alert_ids(api, key):
    return {told["name"]: told["id"] for told in api.get(f"/api/incidents/{key}/alerts")["results"]}


@pytest.mark.parametrize("is_imported", [False, True])
def test_it_learns_nothing_from_a_dismissed_incident_until_it_is_reopened(api, actor, is_imported):
    record = leak("OLD", ("restart", "failed"))
    load(actor, [record]) if is_imported else api.post("/api/incidents", record)
    assert cited(api) == ["OLD"]

    assert act(api, "OLD", "dismiss", reason="A drill.")["status"] == "dismissed"
    assert cited(api) == []
    assert api.get("/api/memories")["results"] == []

    act(api, "OLD", "reopen")
    assert cited(api) == ["OLD"]


def test_it_merges_alerts_and_attempts_so_that_they_count_once(api):
    here, there = alert(service="cart"), alert("Slow", service="search")
    [kept], [gone] = (send(api, firing)["incidents"] for firing in (here, there))
    api.patch(f"/api/incidents/{gone}", {"symptoms": ["http 5xx"], "conditions": ["db connections climbing"]})
    api.outcome(api.approve(api.analyze(gone), "restart"), "failed")
    waiting = api.approve(api.analyze(gone), "scale")

    merged = act(api, gone, "merge", into=kept)

    assert [told["action"] for told in merged["interventions"]] == ["restart", "scale"]
    assert api.get(f"/api/incidents/{gone}")["merged_into"] == kept
    assert api.get(f"/api/decisions/{waiting['id']}")["incident"] == kept
    act(api, gone, "reopen", 409)
    send(api, resolved(here))
    assert api.get(f"/api/incidents/{kept}")["status"] == "open"
    send(api, resolved(there))
    assert api.get(f"/api/incidents/{kept}")["status"] == "resolved"
    assert cited(api) == [kept]


def test_it_refuses_a_merge_that_makes_no_sense(api, workspace):
    [live], [staged] = (send(api, alert(env=name))["incidents"] for name in ("prod", "staging"))

    assert act(api, live, "merge", 400, into=live)["field"] == "into"
    assert "different environments" in act(api, live, "merge", 409, into=staged)["detail"]
    act(api, live, "merge", 404, into="NOPE")
    for verb in ("merge", "split", "resolve", "reopen", "dismiss"):
        act(Api(workspace, "agent", "bot"), live, verb, 403)


def test_it_splits_alerts_off_with_their_words_and_their_repeats(api):
    errors, disk = (
        alert(),
        alert("DiskFull", annotations={"summary": "Disk is full", "condition": "logs growing"}),
    )
    [key] = send(api, errors, disk)["incidents"]

    new = act(api, key, "split", 201, alerts=[alert_ids(api, key)["DiskFull"]])

    old = api.get(f"/api/incidents/{key}")
    assert (new["title"], new["symptoms"], new["conditions"]) == (
        "Disk is full",
        ["disk full"],
        ["logs growing"],
    )
    assert (old["symptoms"], old.get("conditions"), old.get("description")) == (
        ["high error rate"],
        None,
        None,
    )
    assert send(api, alert(pod="another"))["incidents"] == [key]
    send(api, resolved(disk))
    assert [incident["key"] for incident in incidents(api, "resolved")] == [new["key"]]


def test_it_refuses_to_split_off_everything_or_anothers_alerts(api):
    [key], [other] = (send(api, alert(service=name))["incidents"] for name in ("cart", "search"))

    for owner in (key, other):
        assert act(api, key, "split", 400, alerts=list(alert_ids(api, owner).values()))["field"] == "alerts"


def test_it_sends_a_change_along_with_the_service_that_is_split_off(api):
    api.post("/api/services", {"name": "checkout", "depends_on": ["payments"]})
    release = {
        "service": "checkout",
        "version": "v2",
        "deployed_at": moment(-600),
        "conditions": ["migration"],
    }
    api.post("/api/changes", release, 202)
    [key] = send(api, alert(), alert("Slow", service="payments"))["incidents"]

    new = act(api, key, "split", 201, alerts=[alert_ids(api, key)["HighErrorRate"]])

    old = api.get(f"/api/incidents/{key}")
    assert (new["service"], new["deployment"]["version"], new["conditions"]) == (
        "checkout",
        "v2",
        ["migration"],
    )
    assert (old["service"], old.get("deployment"), old.get("conditions")) == ("payments", None, None)
