"""Which changes an incident gets, and which becomes its deployment."""

import pytest

from tests.alerting import alert, moment, only_incident, send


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
