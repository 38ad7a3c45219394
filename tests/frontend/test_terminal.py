"""`causalops incident`, on the database and on a real server."""

import io
import json

import httpx
import pytest
from django.core.management import CommandError

from causalops.auth.accounts import issue_token
from tests.support import command, leak, load

HOSTILE = "[bold red]x[/] :fire: \x1b]0;owned\x07 \x9b2J \u202eevil"


def incident(*arguments):
    printed = command("incident", *arguments)
    return json.loads(printed) if "--json" in arguments else printed


@pytest.fixture
def server(live_server, workspace, monkeypatch):
    monkeypatch.setenv("CAUSALOPS_URL", live_server.url)
    monkeypatch.setenv("CAUSALOPS_TOKEN", issue_token(workspace, "ada", "responder"))


@pytest.fixture(params=["workspace", pytest.param("server", marks=pytest.mark.django_db(transaction=True))])
def anywhere(request):
    request.getfixturevalue(request.param)


def test_it_takes_an_incident_from_its_opening_to_its_fix(anywhere, actor, api):
    load(actor, [leak(f"OLD-{n}", ("restart", "temporary"), ("rollback", "success")) for n in range(4)])
    opened = incident("open", "Cart errors after a release, http 5xx", "--severity", "P1", "--json")
    key = opened["key"]
    assert (opened["service"], opened["analysis"]["recommended"]) == ("cart", "rollback")
    assert "owned by bo" in incident("set", key, "--owner", "bo")
    assert [row["key"] for row in incident("list", "--json")["results"]] == [key]
    assert "There are more" in incident("list", "--status", "all", "--limit", "2")

    first = incident("approve", key, "restart", "--note", "Cheap to try", "--json")
    assert incident("approve", key, "restart", "--json")["id"] == first["id"]
    with pytest.raises(CommandError, match="awaits its outcome"):
        incident("approve", key, "scale")
    assert "Recommended: Roll back" in incident("outcome", key, "failed", "--why", "Leaked again")
    incident("note", key, "Only the EU pods leak")
    incident("reject", key, "rollback", "--why", "A migration ran")
    shown = incident("show", key)
    for told in ("severity P1", "Leaked again", "Cheap to try", "Only the EU pods leak", "Stop: "):
        assert told in shown

    with pytest.raises(CommandError, match="A migration ran"):
        incident("approve", key, "rollback")
    assert "Nothing was run" in incident("approve", key, "rollback", "--overrule")
    done = incident("outcome", key, "success", "--step", "helm rollback cart", "--step", "Watch", "--json")
    assert (done["status"], done["steps"]) == ("resolved", ["helm rollback cart", "Watch"])
    kinds = [entry["kind"] for entry in api.get("/api/ledger")["results"]]
    assert kinds == ["approval", "outcome", "rejection", "approval", "outcome"]
    with pytest.raises(CommandError, match="no incident NOPE"):
        incident("show", "NOPE")


def test_an_outcome_goes_to_the_right_attempt_or_nowhere(api):
    analysis = api.analyze(leak("A"))
    with pytest.raises(CommandError, match="Nothing on A awaits"):
        incident("outcome", "A", "success")
    api.approve(analysis, "scale", alongside=api.approve(analysis, "restart")["id"])
    with pytest.raises(CommandError, match="Say which"):
        incident("outcome", "A", "failed")
    incident("outcome", "A", "failed", "--action", "scale", "--json")
    incident("outcome", "A", "temporary", "--action", "failover", "--user", "bo", "--json")
    assert "A is resolved" in incident("resolve", "A")
    told = [(one["action"], one["outcome"]) for one in api.get("/api/incidents/A")["interventions"]]
    assert told == [("restart", "unknown"), ("scale", "failed"), ("failover", "temporary")]
    assert api.get("/api/ledger")["results"][-1]["actor"] == "bo"


def test_it_does_not_tell_a_second_person_to_carry_out_the_same_fix(api):
    api.approve(api.analyze(leak("A")), "restart")
    with pytest.raises(CommandError, match="ada approved the same thing first"):
        incident("approve", "A", "restart", "--user", "bo")


def test_what_people_wrote_is_neither_markup_nor_control(workspace, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(HOSTILE))
    key = incident("open", "-", "--owner", HOSTILE, "--json")["key"]
    incident("note", key, HOSTILE)
    incident("reject", key, "restart", "--why", HOSTILE)
    with pytest.raises(CommandError) as refusal:
        incident("approve", key, "restart")
    for printed in (incident("show", key), incident("list"), str(refusal.value)):
        assert "[bold red]x[/] :fire:" in printed and not set(printed) & set("\x1b\x07\x9b\u202e")


@pytest.mark.django_db(transaction=True)
def test_on_a_server_the_token_decides(server, workspace, live_server):
    viewer = issue_token(workspace, "vi", "viewer")
    for arguments, problem in [
        (("open", "Down", "--token", viewer), "viewer role may not"),
        (("list", "--token", "wrong"), "unknown, expired or revoked"),
        (("list", "--user", "root"), "the token decides"),
        (("list", "--url", "example"), "should start with https"),
        (("list", "--url", f"{live_server.url}/elsewhere"), "Check the address"),
        (("show", ".."), "not an incident's key"),
    ]:
        with pytest.raises(CommandError, match=problem):
            incident(*arguments)


@pytest.mark.parametrize(
    ("fault", "problem"),
    [(httpx.ConnectError, "could not be reached"), (httpx.ReadTimeout, "may have been saved")],
)
def test_it_says_whether_a_lost_request_may_have_counted(monkeypatch, fault, problem):
    def fail(*_, **__):
        raise fault("down")

    monkeypatch.setattr(httpx, "request", fail)
    with pytest.raises(CommandError, match=problem):
        incident("resolve", "A", "--url", "https://causalops.test", "--token", "t")
