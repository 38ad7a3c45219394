"""Alerts become incidents, whatever shape and order they come in."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from causalops.models.jobs import Job
from causalops.workspaces import workspace_named
from incidents.models.alerts import Alert
from incidents.models.analyses import Analysis
from memory.models.store import Memory
from tests.alerting import adjust, alert, group, incidents, moment, only_incident, resolved, send
from tests.support import Api, run_jobs


def test_it_opens_an_incident_from_labels_and_has_the_analysis_waiting(api, workspace):
    notes = {
        "summary": "Checkout is failing",
        "description": "31% fail.",
        "conditions": "pool full, cache cold",
    }
    labels = {
        "env": "prod",
        "pod": "checkout-7d9f8c6b5d-x2x9z",
        "reason": "OOMKilled",
        "queue": "jobs-8841237",
    }

    delivery = send(Api(workspace, "agent", "bot"), alert("HighHTTP5xxRate", annotations=notes, **labels))

    incident = only_incident(api)
    assert delivery["incidents"] == [incident["key"]]
    assert (incident["title"], incident["service"], incident["environment"]) == (
        notes["summary"],
        "checkout",
        "prod",
    )
    assert incident["symptoms"] == ["high http 5xx rate"]
    assert incident["conditions"] == ["pool full", "cache cold", "reason OOMKilled"]
    assert "31% fail." in incident["description"]
    assert not Analysis.objects.exists()
    run_jobs()
    assert Analysis.objects.get().incident.key == incident["key"]
    assert not Job.objects.exclude(last_error="").exists()


def test_it_maps_labels_as_the_workspace_says(api):
    adjust(api, service_labels=["team_app"], condition_labels=["tier"], service_aliases={"co": "checkout"})
    send(api, alert(service="wrong", team_app="co", tier="gold"), alert("Watchdog", team_app="monitoring"))

    incident = only_incident(api)
    assert (incident["service"], incident["conditions"]) == ("checkout", ["tier gold"])


def test_it_resolves_once_every_alert_has_and_records_no_outcome(api):
    first, second = alert(), alert("SlowRequests")
    send(api, first, second)
    send(api, resolved(first), second)
    assert only_incident(api)["status"] == "open"

    send(api, resolved(second))

    assert only_incident(api)["status"] == "resolved"
    assert [memory.data["interventions"] for memory in Memory.objects.all()] == [[]]


def test_it_joins_services_through_dependencies_in_any_order(api):
    api.post("/api/services", {"name": "checkout", "depends_on": ["payments"]})
    api.post("/api/services", {"name": "payments", "depends_on": ["ledger"]})

    send(
        api,
        alert(service="checkout"),
        alert(service="ledger"),
        alert(service="search"),
        alert(service="Payments"),
    )

    assert sorted(incident["service"] for incident in incidents(api)) == ["checkout", "search"]


def test_it_keeps_environments_and_workspaces_apart(api):
    firing = alert(env="prod")
    send(api, firing, alert("Slow"), alert(environment="staging"))
    other = Api(workspace_named("other"))
    send(other, resolved(firing))

    assert sorted(incident["environment"] for incident in incidents(api, "open")) == ["prod", "staging"]
    assert incidents(other) == []


def test_it_joins_an_incident_that_a_person_opened_and_respects_what_they_ruled_out(api):
    api.post(
        "/api/incidents", {"title": "Checkout is odd", "service": "checkout", "ruled_out": ["pool full"]}
    )
    send(api, alert(annotations={"condition": "pool full"}))

    incident = only_incident(api)
    assert (incident["symptoms"], incident.get("conditions")) == (["high error rate"], None)


@pytest.mark.parametrize(
    "odd",
    [
        {"annotations": {"summary": "nul\x00here \ud800"}},
        {"generatorURL": "?orgId=1", "values": None, "fingerprint": ""},
        {"generatorURL": "javascript:alert(1)", "values": {"A": float("nan"), "B": None}},
        {"annotations": None, "startsAt": None, "endsAt": None},
        {"startsAt": "2026-08-03T14:02:00.123456789-04:00"},
        {"labels": {f"label{n}": "v" * 900 for n in range(60)}, "annotations": {"summary": "word " * 1000}},
    ],
)
def test_it_takes_what_broke_other_tools(api, odd):
    with timezone.override("America/New_York"):
        assert send(api, {**alert(), **odd})["problems"] == []
        [stored] = api.get(f"/api/incidents/{only_incident(api)['key']}/alerts")["results"]

    assert (stored["status"], stored["ends_at"], stored["url"]) == ("firing", None, "")
    assert api.analyze(only_incident(api)["key"])["branches"]


def test_it_redacts_secrets_in_labels_and_annotations(api):
    secret = "postgres://app:hunter2hunter2@db:5432/shop"
    send(api, alert(annotations={"summary": f"Cannot reach {secret}"}, dsn=secret))

    assert "hunter2" not in str([only_incident(api), *Alert.objects.values()])


def test_it_keeps_the_rest_of_a_batch_and_names_the_bad_alerts(api):
    delivery = send(api, "nonsense", {**alert("Other"), "startsAt": "yesterday"}, alert())

    assert only_incident(api)["symptoms"] == ["high error rate"]
    assert [problem.split(":")[0] for problem in delivery["problems"]] == ["alerts[0]", "alerts[1]"]


def test_it_takes_a_repeat_or_a_replica_as_the_same_alert(api):
    firing = alert()
    for repeat in (firing, firing, {**firing, "startsAt": moment(-55)}):
        send(api, repeat)
    send(api, resolved(firing))

    assert (only_incident(api)["status"], Alert.objects.count()) == ("resolved", 1)


def test_it_opens_one_incident_for_two_senders_at_once(transactional_db):
    workspace, body, gate = workspace_named(), group(alert(), alert("Slow")), threading.Barrier(2)
    apis = {sender: Api(workspace, user=sender) for sender in ("alertmanager", "grafana")}

    def deliver(sender):
        gate.wait()
        try:
            apis[sender].post(f"/api/webhooks/{sender}", body, 202)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        list(pool.map(deliver, apis))

    assert (len(incidents(apis["grafana"])), Alert.objects.count()) == (1, 2)


def test_it_opens_nothing_for_a_resolve_alone_or_the_firing_that_it_overtook(api):
    firing = alert()
    send(api, resolved(firing))
    send(api, firing)

    assert incidents(api) == []


def test_it_ignores_a_late_resolve_of_an_earlier_spell(api):
    first = alert(starts_at=moment(-600))
    send(api, first)
    send(api, alert(starts_at=moment(-60)))
    send(api, resolved(first, moment(-300)))

    assert only_incident(api)["status"] == "open"


def test_it_never_closes_on_a_truncated_group(api):
    firing = alert()
    send(api, firing)
    send(api, resolved(firing), status="resolved", truncatedAlerts=3)
    assert only_incident(api)["status"] == "open"

    send(api, resolved(alert(pod="hidden")), status="resolved")

    assert only_incident(api)["status"] == "resolved"


@pytest.mark.parametrize(("quiet_seconds", "statuses"), [(600, ["open"]), (3000, ["open", "resolved"])])
def test_it_reopens_only_within_the_recurrence_window(api, quiet_seconds, statuses):
    first = alert(starts_at=moment(-4000), pod="a")
    send(api, first)
    send(api, resolved(first, moment(-quiet_seconds)))

    send(api, alert(starts_at=moment(), pod="b"))

    assert [incident["status"] for incident in incidents(api)] == statuses


@pytest.mark.parametrize("closing", ["resolve", "dismiss"])
def test_it_leaves_closed_what_a_person_closed_while_the_alert_repeats(api, closing):
    firing = alert()
    send(api, firing)
    api.post(f"/api/incidents/{only_incident(api)['key']}/{closing}", status=200)
    send(api, firing)
    assert incidents(api, "open") == []

    send(api, alert(starts_at=moment(5)))

    assert len(incidents(api, "open")) == 1


def test_it_takes_a_storm_as_one_incident_without_a_query_for_each_alert(api):
    storm = [alert(f"Rule{n % 70}", pod=f"checkout-{n}") for n in range(1000)]

    with CaptureQueriesContext(connection) as queries:
        send(api, *storm)
    send(api, *map(resolved, storm))

    assert (only_incident(api)["status"], Alert.objects.count()) == ("resolved", 1000)
    assert len(queries) < 100


def test_it_opens_and_resolves_a_thousand_incidents_in_one_delivery_each(api):
    storm = [alert(service=f"service-{n}") for n in range(1000)]
    send(api, *storm)
    assert len(incidents(api, "open")) == 1000

    send(api, *map(resolved, storm))

    assert len(incidents(api, "resolved")) == 1000


def test_it_remembers_a_wide_storm_after_answering(api, monkeypatch):
    monkeypatch.setattr("incidents.alerts.intake.INCIDENTS_AT_ONCE", 2)
    storm = [alert(service=name) for name in "abc"]
    send(api, *storm)
    run_jobs()
    assert Analysis.objects.count() == 3
    send(api, *map(resolved, storm))
    assert not Memory.objects.exists()

    run_jobs()

    assert Memory.objects.filter(form="case").count() == 3
