import json
import re

import pytest
from django.db import OperationalError
from django.test import Client

from incidents.models.alerts import Integration
from incidents.models.incidents import Attempt, Incident
from tests.installation import Installation
from tests.support import Api, leak


def send(api, path, body, key="k-1"):
    return api.client.post(path, body, content_type="application/json", headers={"Idempotency-Key": key})


@pytest.mark.parametrize(
    ("path", "body", "model"),
    [
        ("/api/incidents", {"title": "Slow"}, Incident),
        ("/api/incidents/NOW/interventions", {"action": "scale", "outcome": "failed"}, Attempt),
        ("/api/integrations", {"sender": "github"}, Integration),
    ],
)
def test_it_does_a_retried_request_once(api, path, body, model):
    api.post("/api/incidents", leak("NOW"))
    before = model.objects.count()

    first, retry = send(api, path, body), send(api, path, body)

    assert (retry.status_code, retry.json()) == (201, first.json())
    assert model.objects.count() == before + 1


def test_it_refuses_a_key_reused_for_another_request_but_keeps_people_apart(api, workspace):
    send(api, "/api/incidents", {"title": "One"})

    assert send(api, "/api/incidents", {"title": "Two"}).status_code == 409
    assert send(Api(workspace, user="grace"), "/api/incidents", {"title": "Two"}).status_code == 201


def test_it_is_alive_but_not_ready_without_its_database(db, monkeypatch):
    def refuse():
        raise OperationalError

    assert Client().get("/healthz").json()["status"] == "ok"
    monkeypatch.setattr("frontend.api.health.Workspace.objects.exists", refuse)

    assert [Client().get(path).status_code for path in ("/healthz", "/readyz", "/livez")] == [503, 503, 200]


def test_it_gives_metrics_by_route_to_a_token(api):
    api.analyze(leak("SECRET-KEY"))

    metrics = api.client.get("/metrics").text

    assert "causalops_open_incidents 1.0" in metrics
    assert 'route="/api/incidents/<str:key>/analyze",status="201"' in metrics
    assert "SECRET-KEY" not in metrics
    assert Client().get("/metrics").status_code == 401


def test_it_documents_the_api_with_nothing_from_another_host(db):
    schema = json.loads(Client().get("/api/schema").content)

    assert "title" in schema["components"]["schemas"]["IncidentRecord"]["required"]
    assert "/api/analyses/{analysis_id}/approve" in schema["paths"]
    links = re.findall(r'(?:src|href)="([^"]+)"', Client().get("/api/docs").text)
    assert links
    assert all(Client().get(link).status_code == 200 for link in links if link.startswith("/"))
    assert not [link for link in links if "//" in link]


def test_it_passes_the_deployment_checks_behind_tls(tmp_path):
    with Installation(tmp_path, CAUSALOPS_PUBLIC_URL="https://causalops.example.com") as installation:
        assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout
