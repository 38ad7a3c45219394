"""Who may act through the Slack app, and what it accepts from Slack."""

import re

from django.test import Client

from causalops.auth.accounts import add_member, end_membership, set_role
from causalops.models.jobs import Job
from frontend.models.slack import SlackApp
from incidents.models.incidents import Incident
from tests.frontend.slack.people import act, attempts, code_for, link


def test_it_acts_only_as_a_linked_member_in_their_present_role(slack, message, workspace):
    for label in ("Approve", "Reject"):
        assert "not linked" in act(slack, slack.click(message, label, "U0BO"))
    assert "not linked" in act(slack, slack.command("cart errors", "U0BO"))
    link(slack, workspace, "bo", "responder")
    set_role(member := add_member(workspace, "bo", "responder"), "viewer")
    for label in ("Approve", "Reject"):
        assert "viewer role may not" in act(slack, slack.click(message, label, "U0BO"))
    end_membership(member)
    assert "not linked" in act(slack, slack.click(message, "Approve", "U0BO"))
    assert act(slack, slack.command("unlink")) == "Unlinked."
    assert "not linked" in act(slack, slack.click(message, "Approve"))
    assert (attempts(), slack.views) == ([], [])


def test_a_code_works_once_and_not_for_long(slack, workspace, wait):
    used, old = code_for(workspace, "bo", "responder"), code_for(workspace, "cy", "responder")
    assert "Linked" in act(slack, slack.command(used, "U0BO"))
    assert "unknown, used or expired" in act(slack, slack.command(used, "U0CY"))
    wait(16 * 60)
    assert "unknown, used or expired" in act(slack, slack.command(old, "U0CY"))


def test_only_an_admin_unlinks_someone_else(slack, workspace, post):
    client, account = Client(), SlackApp.objects.get().accounts.get()
    client.force_login(add_member(workspace, "bo", "responder").user)
    assert "Manifest" not in client.get("/settings/slack").text
    post("/settings/slack/account", 403, client, unlink=account.pk)
    assert "Nobody has linked" in post("/settings/slack/account", unlink=account.pk)


def test_it_refuses_what_slack_did_not_sign_or_would_not_send(slack):
    for wrong in ({"secret": "another"}, {"age_seconds": 400}, {"workspace": "other"}):
        assert slack.deliver(slack.command("help"), **wrong).status_code == 401
    for payload in (
        [],
        {"type": "block_actions"},
        {"command": "/causalops"},
        {"type": "view_submission", "view": 1},
    ):
        assert slack.deliver(payload).status_code == 400
    assert not Job.objects.filter(name="frontend.slack_answer")


def test_the_command_answers_any_text_once_and_opens_no_incident(slack, message):
    command = slack.command("link down? cart errors after a release, http 5xx, db connections climbing")
    assert re.search(r"(?s)You asked: link down.*OLD-\d.*Roll", act(slack, command))
    assert act(slack, command) == ""
    assert Incident.objects.filter(status="open").count() == 1
    slack.trouble["respond"] = "expired"
    assert "/settings/slack" in act(slack, slack.command(""))


def test_it_keeps_a_pasted_secret_out_of_its_jobs(slack):
    slack.deliver(slack.command("cart fails with password=hunter2hunter2"))
    assert "hunter2" not in str(Job.objects.get(name="frontend.slack_answer").arguments)
