"""The MCP server as the SDK's own client sees it."""

import subprocess
import sys

import httpx2
import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.test import Client as Browser
from django.utils import timezone
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from causalops.auth.accounts import issue_token, live_token, revoke_token
from causalops.workspaces import workspace_named
from incidents.models.incidents import Incident
from incidents.postmortems.llm_reading import add_second_reading
from memory.models.postmortems import Postmortem
from memory.record import Intervention
from tests.installation import ROOT
from tests.support import leak, load

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


class Agent:
    """The real client, whose requests go to Django in this process."""

    def __init__(self, workspace, role="agent", mode="auto"):
        self.token, self.mode = issue_token(workspace, f"{role}-bot", role), mode

    @async_to_sync
    async def ask(self, question):
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(sync_to_async(self._forward)))
        transport = streamable_http_client("http://testserver/mcp", http_client=http)
        async with http, Client(transport, mode=self.mode) as client:
            return await question(client)

    def call(self, tool, **arguments):
        result = self.ask(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.ask(lambda client: client.call_tool(tool, arguments))
        assert result.is_error
        return result.content[0].text

    def post(self, body=LIST_TOOLS, **headers):
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json", **headers}
        return Browser().post("/mcp", body, content_type="application/json", headers=headers)

    def _forward(self, request):
        headers = {**request.headers, "Authorization": f"Bearer {self.token}"}
        answer = Browser().generic(
            request.method, "/mcp", request.content, "application/json", headers=headers
        )
        return httpx2.Response(answer.status_code, headers=dict(answer.headers), content=answer.content)


@pytest.fixture
def agent(workspace):
    return Agent(workspace)


@pytest.fixture
def history(actor):
    load(actor, [leak(f"OLD-{n}", ("restart", "temporary"), ("rollback", "success")) for n in range(4)])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_it_offers_no_tool_that_decides_or_retracts(workspace, mode):
    listed = Agent(workspace, "admin", mode).ask(lambda client: client.list_tools()).tools

    assert {tool.name: tool.annotations.read_only_hint for tool in listed} == {
        "analyze_incident": True,
        "recall_memories": True,
        "list_incidents": True,
        "get_incident": True,
        "get_handover": True,
        "get_document": True,
        "read_ledger": True,
        "propose_memory": False,
        "list_unread_postmortems": True,
        "get_postmortem": True,
        "submit_reading": False,
    }
    assert not any({"actor", "workspace"} & set(tool.input_schema["properties"]) for tool in listed)


def test_it_analyses_a_stored_incident_for_a_person_to_approve(agent, api, history):
    api.post("/api/incidents", leak("NEW 1"))

    analysis = agent.call("analyze_incident", key="NEW 1")

    assert analysis["recommended"] == "rollback"
    assert analysis["url"].endswith("/incidents/NEW%201")
    assert api.approve(analysis, "rollback")["approved_by"] == "ada"


def test_it_analyses_free_text_without_opening_an_incident(agent, history):
    text = "Cart errors after a release\nhttp 5xx, db connections climbing"

    assert agent.call("analyze_incident", text=text, service="cart")["similar"]
    assert agent.call("analyze_incident", text=text, memory="off")["similar"] == []
    assert Incident.objects.count() == 4


def test_it_recalls_as_of_a_revision_or_a_time(agent, api):
    old = api.post("/api/memories", {"text": "The cart pool holds 20 connections."})
    then = timezone.now().isoformat()
    new = api.post("/api/memories", {"text": "The cart pool holds 50 connections.", "supersedes": old["id"]})

    def recalled(**when):
        return [found["id"] for found in agent.call("recall_memories", query="cart pool", **when)["results"]]

    assert recalled() == [new["id"]]
    assert recalled(as_of=old["revision"]) == recalled(as_of=then) == [old["id"]]


def test_it_reads_open_incidents_and_pages_through_the_ledger(agent, api):
    api.outcome(api.approve(api.analyze(leak("NEW-1")), "restart"), "failed")

    newest = agent.call("read_ledger", limit=1)
    rest = agent.call("read_ledger", offset=newest["next_offset"])

    assert newest["results"] + rest["results"] == api.get("/api/ledger")["results"][::-1]
    assert rest["next_offset"] is None
    assert agent.call("list_incidents")["results"] == [agent.call("get_incident", key="NEW-1")]
    assert agent.call("list_incidents", status="resolved")["results"] == []


@pytest.mark.parametrize("role", ["agent", "admin"])
def test_it_holds_a_proposal_for_a_person_whatever_the_token(workspace, role):
    agent = Agent(workspace, role)

    assert agent.call("propose_memory", text="Never restart the cart service.")["held"]
    assert agent.call("recall_memories", query="restart cart")["results"] == []


def test_it_lets_a_viewer_only_read(workspace):
    viewer = Agent(workspace, "viewer")

    assert viewer.call("list_incidents")["results"] == []
    assert "viewer role may not" in viewer.refusal("propose_memory", text="The cart is slow.")
    assert "viewer role may not" in viewer.refusal("analyze_incident", text="The cart is slow.")


def test_it_shows_only_the_workspace_of_the_token(history):
    stranger = Agent(workspace_named("other"))

    assert "no incident OLD-1" in stranger.refusal("analyze_incident", key="OLD-1", workspace="default")
    assert stranger.call("recall_memories", query="cart")["results"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("analyze_incident", {}, "either `key` or `text`"),
        ("analyze_incident", {"text": "x" * 100_001}, "at most 100000 characters"),
        ("recall_memories", {"as_of": "yesterday"}, "as_of: should be a revision"),
        ("read_ledger", {"limit": 10_000}, "limit"),
        ("get_incident", {"key": "a\0b"}, "There is no incident"),
        ("propose_memory", {"text": " "}, "text: should not be blank"),
    ],
)
def test_it_names_the_cause_of_a_refusal(agent, tool, arguments, cause):
    refusal = agent.refusal(tool, **arguments)
    assert cause in refusal
    assert "\n" not in refusal and "pydantic" not in refusal


def test_it_refuses_a_missing_or_revoked_token(agent):
    assert agent.post().status_code == 200
    assert agent.post(Authorization="").status_code == 401
    revoke_token(live_token(agent.token))
    assert agent.post().status_code == 401


def test_it_applies_the_rate_limit(agent, settings):
    settings.RATE_LIMIT_PER_MINUTE = 1

    assert 429 in [agent.post().status_code for _ in range(3)]


def test_it_refuses_streams_other_origins_and_broken_json(agent):
    headers = {"Authorization": f"Bearer {agent.token}", "Accept": "text/event-stream"}

    assert Browser().get("/mcp", headers=headers).status_code == 405
    assert agent.post(Origin="https://elsewhere.example").status_code == 403
    assert agent.post("{").status_code == 400
    assert agent.post("[" * 100_000).status_code == 400


def test_it_serves_a_live_server_and_standard_input(installation):
    api = installation.up().api("agent")
    api.post("/api/incidents", json=leak("NEW-1")).raise_for_status()
    token = api.headers["Authorization"].split()[1]
    environment = {**installation.environment, "CAUSALOPS_TOKEN": token}
    stdio = StdioServerParameters(
        command=sys.executable, args=[str(ROOT / "manage.py"), "mcp"], env=environment
    )
    revoke = "from causalops.accounts import *; revoke_token(Token.objects.get())"

    @async_to_sync
    async def converse():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60)
        remote = Client(streamable_http_client(f"{installation.url}/mcp", http_client=http))
        async with http, remote, Client(stdio) as local:
            answers = [await each.call_tool("analyze_incident", {"key": "NEW-1"}) for each in (remote, local)]
            installation.run("shell", "-c", revoke)
            return answers, await local.call_tool("list_incidents")

    answers, after_revocation = converse()

    assert [answer.structured_content["incident"] for answer in answers] == ["NEW-1", "NEW-1"]
    assert after_revocation.is_error
    assert "revoked" in after_revocation.content[0].text
    assert "CAUSALOPS_TOKEN is unset" in installation.run("mcp", succeeds=False).stderr


def test_it_loads_the_sdk_only_when_it_is_used(installation):
    script = "import sys, django; django.setup(); import frontend.urls; sys.exit('mcp' in sys.modules)"
    environment = {**installation.environment, "DJANGO_SETTINGS_MODULE": "causalops.settings"}

    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment).returncode == 0


def test_an_agents_reading_needs_exact_quotes_and_waits_for_a_person(agent, api, workspace):
    fix = "We bled the old queue dry, and the site came back."
    draft = api.post("/api/postmortems", {"text": f"# Site outage\n\nThe site was down. {fix}"})
    own = {"postmortem_id": draft["id"]}
    told = {"quote": fix, "action": "free_resources", "target": "old queue", "outcome": "success"}
    assert [row["id"] for row in agent.call("list_unread_postmortems")["results"]] == [draft["id"]]
    assert agent.call("get_postmortem", **own)["text"] == draft["text"]
    assert "attempts[0].steps[0]" in agent.refusal(
        "submit_reading", **own, attempts=[{**told, "steps": ["rm x"]}]
    )
    assert "may not" in Agent(workspace, "viewer").refusal("submit_reading", **own, attempts=[told])

    assert agent.call("submit_reading", **own, attempts=[told])["held"]

    assert agent.call("list_unread_postmortems")["results"] == []
    assert api.get(f"/api/postmortems/{draft['id']}")["record"] == draft["record"]
    api.post("/api/postmortems/accept", {"postmortems": [{"id": draft["id"]}], "adopt": True}, 200)
    adopted = api.get(f"/api/postmortems/{draft['id']}")
    assert (adopted["reader"], adopted["record"]["interventions"]) == ("agent/agent-bot", [told])


def test_an_agents_reading_does_not_replace_the_models_waiting_one(agent, api):
    fix = "We bled the old queue dry, and the site came back."
    draft = api.post("/api/postmortems", {"text": f"# Site outage\n\nThe site was down. {fix}"})
    api.post(f"/api/postmortems/{draft['id']}/accept", status=200)
    told = {"quote": fix, "action": "failover", "target": "old queue", "outcome": "temporary"}
    add_second_reading(Postmortem.objects.get(), [Intervention(**told)], model="big")

    assert "already" in agent.refusal("submit_reading", postmortem_id=draft["id"], attempts=[])

    assert api.get(f"/api/postmortems/{draft['id']}")["held_reading"]["reader"].startswith("llm/big")
