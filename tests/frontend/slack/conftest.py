"""A stand-in for Slack, the app connected to it, and an incident's message."""

import pytest

from tests.frontend.slack.people import link, settings_for
from tests.frontend.slack.stand_in import Slack
from tests.support import leak, load, run_jobs


@pytest.fixture
def unconnected():
    with Slack() as stand_in:
        yield stand_in
    assert stand_in.faults == []


@pytest.fixture
def slack(unconnected, post, workspace):
    assert "Connected to Acme" in post("/settings/slack", **settings_for(unconnected))
    link(unconnected, workspace, "ada", "admin")
    return unconnected


@pytest.fixture
def message(slack, api, actor):
    load(actor, [leak(f"OLD-{n}", ("restart", "failed"), ("rollback", "success")) for n in range(6)])
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    [posted] = slack.posted
    return posted
