"""Which changes an incident gets, and which becomes its deployment."""

from itertools import permutations

import pytest

from memory.cases import source_records_of
from memory.store.state import State
from tests.alerting import alert, deployment, moment, only_incident, send
from tests.support import days_ago, leak, load


def change(api, service="checkout", version="v2", seconds=-600, **fields):
    body = {"service": service, "version": version, "deployed_at": moment(seconds), **fields}
    return api.post("/api/changes", body, 202)


@pytest.mark.parametrize("alert_first", [True, False])
@pytest.mark.parametrize(
    ("told", "is_attached"),
    [
        ({"environment": "production"}, True),
        ({"service": "payments"}, True),
        ({"service": "storefront"}, False),
        ({"service": "search"}, False),
        ({"environment": "staging"}, False),
        ({"seconds": -3 * 86_400}, False),
    ],
)
def test_it_attaches_recent_changes_to_the_service_or_what_it_needs(api, alert_first, told, is_attached):
    api.post("/api/services", {"name": "checkout", "depends_on": ["payments"]})
    api.post("/api/services", {"name": "storefront", "depends_on": ["checkout"]})
    steps = [lambda: send(api, alert()), lambda: change(api, **told)]
    for step in steps if alert_first else reversed(steps):
        step()

    deployment = only_incident(api).get("deployment", {})
    assert deployment.get("version") == ("v2" if is_attached else None)
    assert deployment.get("service") == (told.get("service") if is_attached else None)


def test_it_suspects_the_last_change_before_the_start_and_not_the_rollback(api):
    change(api, version="v1", seconds=-3000, conditions=["flag flipped"])
    send(api, alert())
    change(api, version="v2", conditions=["schema migration"])
    change(api, version="v1", seconds=0)

    incident = only_incident(api)
    assert (incident["deployment"]["version"], incident["conditions"]) == ("v2", ["schema migration"])
    assert len(api.get(f"/api/incidents/{incident['key']}/changes")["results"]) == 3


def test_it_does_not_suspect_a_change_made_as_a_remedy(api):
    [key] = send(api, alert())["incidents"]
    api.approve(api.analyze(key), "rollback")
    change(api, seconds=5)

    assert "deployment" not in only_incident(api)


def test_it_attaches_to_a_typed_incident_but_keeps_a_typed_deployment(api):
    change(api)
    bare = api.post("/api/incidents", {"title": "Errors", "service": "checkout"})
    told = api.post(
        "/api/incidents", {"title": "Errors", "service": "checkout", "deployment": {"version": "v9"}}
    )

    assert [incident["deployment"]["version"] for incident in (bare, told)] == ["v2", "v9"]


def test_it_stores_a_repeated_change_once_and_names_a_missing_field(api):
    change(api, id="sync-1")
    change(api, id="sync-1", seconds=-500, state="Failed")

    assert [stored["state"] for stored in api.get("/api/changes")["results"]] == ["Failed"]
    assert api.post("/api/changes", {"version": "v3"}, 400)["field"] == "service"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_it_takes_an_unchanged_version_for_no_release_in_any_order(api, order):
    steps = [
        lambda: change(api, seconds=-2 * 86_400, environment="prod"),
        lambda: change(api),
        lambda: send(api, alert()),
    ]
    for index in order:
        steps[index]()

    assert "deployment" not in only_incident(api)


def test_it_dates_a_release_from_its_first_report_however_often_it_is_repeated(api):
    for seconds in range(-3000, -100, 100):
        change(api, seconds=seconds)
    send(api, alert())

    assert only_incident(api)["deployment"]["deployed_at"] < moment(-2990)


@pytest.mark.parametrize(
    ("earlier", "again"),
    [
        ([{"state": "Failed"}], {}),
        ([{"environment": "staging"}], {}),
        ([{}, {"version": "v3"}], {}),
        ([{"version": "latest"}], {"version": "latest"}),
        ([{}], {"conditions": ["flag flipped"]}),
    ],
)
def test_it_still_suspects_the_same_version_when_something_did_change(api, earlier, again):
    for index, told in enumerate(earlier):
        change(api, seconds=index - 2 * 86_400, **told)
    change(api, **again)
    send(api, alert())

    assert "deployment" in only_incident(api)


def deploy(api, state="success", environment="production", **fields):
    body = deployment(state, **{"payload": {"service": "checkout"}, **fields})
    body["deployment_status"]["environment"] = environment
    api.post("/api/webhooks/github", body, 202)


@pytest.mark.parametrize(
    ("states", "has_run"),
    [
        (["waiting"], False),
        (["waiting", "failure"], False),
        (["failure", "waiting"], False),
        (["queued", "error"], False),
        (["failure"], True),
        (["waiting", "in_progress", "failure"], True),
        (["success", "waiting"], True),
    ],
)
def test_it_suspects_no_github_deployment_that_never_ran(api, states, has_run):
    send(api, alert())
    for state in states:
        deploy(api, state)

    assert ("deployment" in only_incident(api), len(api.get("/api/changes")["results"])) == (has_run, has_run)


@pytest.mark.parametrize(
    ("fields", "version"),
    [
        ({"payload": '{"service": "checkout"}'}, "a1b2c3d4a1b2"),
        ({"payload": "[" * 5000}, None),
        ({"environment": "eu-live", "production_environment": True}, "a1b2c3d4a1b2"),
        ({"environment": "eu-live"}, None),
        *(({"ref": ref}, "a1b2c3d4a1b2") for ref in ("develop", "release/2.4.1", "release-2.4", "fix-1234")),
        *(({"ref": ref}, ref) for ref in ("v2.4", "2.4.1-rc.1", "checkout@2.4.1", "checkout/v2.4.1")),
    ],
)
def test_it_reads_a_github_deployment_as_its_schema_means_it(api, fields, version):
    deploy(api, **fields)
    send(api, alert())

    assert only_incident(api).get("deployment", {}).get("version") == version


def test_an_imported_incident_that_took_a_change_still_ends_when_its_tool_says_so(api, actor):
    going_on = leak("PD-1", started_at=days_ago(0.01), status="open")
    load(actor, [going_on])
    api.post("/api/changes", {"service": "cart", "version": "v2"}, 202)
    assert api.get("/api/incidents/PD-1")["deployment"]["version"] == "v2"

    load(actor, [{**going_on, "title": "Cart is down", "status": "resolved", "resolved_at": days_ago(0)}])

    ended = api.get("/api/incidents/PD-1")
    assert (ended["status"], ended["title"]) == ("resolved", "Cart is down")


def test_an_imported_incident_keeps_its_suspect_and_memory_takes_its_tools_news(api, actor):
    going_on = leak("PD-1", started_at=days_ago(0.01), status="open")
    load(actor, [going_on])
    change(api, "cart")

    load(actor, [{**going_on, "title": "Cart is down"}])

    told = source_records_of(State.now(actor.workspace), ["PD-1"])["PD-1"]
    assert {one.record["title"] for one in told} == {"Cart is down"}
    assert api.get("/api/incidents/PD-1")["deployment"]["version"] == "v2"
