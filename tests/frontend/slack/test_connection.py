"""Connecting the Slack app, over HTTP or Socket Mode."""

import html
import re

import pytest
import yaml

from frontend.models.slack import SlackApp
from frontend.slack.socket_mode import Sockets
from ledger.models.decisions import Decision
from tests.frontend.slack.people import settings_for
from tests.frontend.slack.stand_in import APP_TOKEN, BOT_TOKEN, CHANNEL, SIGNING_SECRET
from tests.support import eventually, run_jobs


def test_it_saves_only_a_connection_that_works_and_never_shows_its_secrets(unconnected, post):
    for change, problem in (
        ({"bot_token": "xoxb-wrong"}, "invalid_auth"),
        ({"bot_token": APP_TOKEN}, "should start with xoxb-"),
        ({"channel": "#incidents"}, "should be an ID"),
        ({"channel": "C0ELSEWHERE"}, "Invite the app"),
        ({"signing_secret": ""}, "Give a signing secret"),
    ):
        assert problem in post("/settings/slack", 400, **settings_for(unconnected, **change))
    assert not SlackApp.objects.exists()
    page = post("/settings/slack", **settings_for(unconnected))
    assert BOT_TOKEN not in page
    assert SIGNING_SECRET not in page
    assert "Bot token should" in post("/settings/slack", 400, channel=CHANNEL, url=f"{unconnected.url}/other")
    post("/settings/slack", disconnect="1")
    assert not SlackApp.objects.exists()


def test_the_manifest_names_this_server_unless_it_is_for_socket_mode(signed_in, monkeypatch):
    monkeypatch.setenv("CAUSALOPS_PUBLIC_URL", "https://ops.example")
    by_http, by_socket = (
        yaml.safe_load(
            html.unescape(re.search(r"(?s)<pre><code>(.*?)</code>", signed_in.get(address).text)[1])
        )
        for address in ("/settings/slack", "/settings/slack?by=socket")
    )
    url = "https://ops.example/slack/requests?workspace=default"
    assert by_http["settings"]["interactivity"]["request_url"] == url
    assert by_http["features"]["slash_commands"][0]["url"] == url
    assert by_socket["settings"] == {"interactivity": {"is_enabled": True}, "socket_mode_enabled": True}


@pytest.mark.django_db(transaction=True)
def test_it_takes_clicks_by_socket_mode(slack, message, post):
    post("/settings/slack", channel=CHANNEL, app_token=APP_TOKEN)
    assert slack.deliver(slack.command("help")).status_code == 401
    sockets = Sockets()
    try:
        slack.trouble["apps.connections.open"] = "token_revoked"
        sockets.follow_settings()
        assert "token_revoked" in SlackApp.objects.get().socket_error
        sockets.follow_settings()
        assert SlackApp.objects.get().socket_error == ""
        eventually(lambda: slack.socket is not None)
        slack.push(slack.click(message, "Approve"), "first")
        eventually(lambda: slack.acknowledged == ["first"])
        run_jobs()
        assert Decision.objects.get().approved_by == "ada"
    finally:
        post("/settings/slack", disconnect="1")
        sockets.follow_settings()
    eventually(lambda: slack.socket.closed)
