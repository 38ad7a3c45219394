"""An incident's message in Slack: its buttons, and keeping it up to date."""

import html
import re
from dataclasses import replace

import pytest
from django.utils import timezone

from causalops.models.jobs import Job
from causalops.outbox.queue import announce
from frontend.models.slack import SlackApp
from incidents.integrations.slack import ATTENTION_NEEDED
from incidents.models.incidents import Event, Incident
from incidents.timeline import log_event
from ledger.models.decisions import Decision
from tests.frontend.slack.people import act, attempts, link
from tests.frontend.slack.stand_in import CHANNEL, labels, words
from tests.remedies import FIX, LAST_TIME, advised, import_document
from tests.support import leak, run_jobs


def test_it_runs_the_loop_in_one_message(slack, message):
    assert re.search(r"(?s)NOW \(cart\).*OLD-\d.*Recommended: Roll.*Avoid: Restart", words(message))
    assert [label[:13] for label in labels(message)] == ["Approve: Roll", "Reject…"]

    assert act(slack, slack.click(message, "Approve")) == ""
    assert Decision.objects.get().approved_by == "ada"
    assert labels(message) == ["Worked", "Helped for a while", "Failed"]

    act(slack, slack.click(message, "Worked"))
    assert attempts() == [("rollback", "success")]
    assert "This incident is resolved" in words(message)
    assert slack.messages == [message]


@pytest.mark.parametrize(("label", "outcome"), [("Helped", "temporary"), ("Failed", "failed")])
def test_it_offers_something_else_after_a_setback(slack, message, label, outcome):
    act(slack, slack.click(message, "Approve"))
    act(slack, slack.click(message, label))

    assert attempts() == [("rollback", outcome)]
    assert "Tried: Rollback" in words(message)
    assert labels(message)[0].startswith("Approve")


def test_it_follows_what_is_done_on_the_page(slack, message, api):
    analysis = api.analyze("NOW")
    run_jobs()
    api.post(f"/api/analyses/{analysis['id']}/reject", {"action": "rollback", "reason": "It migrated."})
    run_jobs()
    assert "It migrated. (ada)" in words(message)
    assert not any("Roll" in label for label in labels(message))


def test_it_asks_why_before_rejecting_and_refuses_an_approval_from_before(slack, message):
    late, click = slack.click(message, "Approve"), slack.click(message, "Reject")
    assert act(slack, click) == act(slack, click) == ""
    assert len(slack.views) == 1
    assert "blank" in act(slack, slack.submission(reason=" "))
    act(slack, slack.click(message, "Reject"))
    submission = slack.submission(reason="It ran a migration.")
    act(slack, submission), act(slack, submission)

    assert Event.objects.filter(kind="rejected").count() == 1
    assert "This branch was rejected" in act(slack, late)
    assert attempts() == []


def test_it_refuses_stale_clicks_and_says_who_was_first(slack, message, workspace):
    link(slack, workspace, "bo", "responder")
    approvals = [slack.click(message, "Approve", user) for user in ("U0ADA", "U0BO", "U0BO")]
    act(slack, approvals[0])
    assert "ada approved the same thing first" in act(slack, approvals[1])
    worked = slack.click(message, "Worked", "U0BO")
    act(slack, slack.click(message, "Failed"))

    assert "An outcome was recorded first. ada" in act(slack, worked)
    assert "This was tried and failed" in act(slack, approvals[2])
    assert attempts() == [("rollback", "failed")]


def test_it_acknowledges_before_it_works_or_calls_slack(slack, message):
    slack.calls.clear()
    assert slack.deliver(slack.click(message, "Approve")).status_code == 200
    assert (slack.calls, attempts()) == ([], [])
    run_jobs()
    assert attempts() == [("rollback", "unknown")]


def test_it_keeps_long_and_hostile_text_as_text_within_the_limits(slack, api, actor):
    hostile = "<!channel> <@U0BO> <https://x.example|here> *&* " * 9
    import_document(actor)
    fix = replace(FIX, quote=hostile * 9, steps=tuple(f"drain --node {n} {'x' * 900}" for n in range(60)))
    record = leak("NOW", title=hostile, service=hostile, conditions=[f"condition {n}" for n in range(199)])
    analysis = advised(api, record, last_time=(replace(LAST_TIME, cause=hostile * 9, fixes=(fix,) * 5),))
    run_jobs()
    [message] = slack.posted
    assert "&lt;!channel&gt;" in words(message)
    assert labels(message)[0].startswith("Approve")
    for branch in analysis["branches"][:3]:
        api.post(
            f"/api/analyses/{analysis['id']}/reject", {"action": branch["action"], "reason": hostile * 9}
        )
        told = {"action": branch["action"], "target": hostile, "steps": [hostile]}
        api.post("/api/incidents/NOW/interventions", told)
        api.post("/api/incidents/NOW/interventions", {**told, "outcome": "failed", "why": hostile * 9})
    run_jobs()
    act(slack, slack.shortcut(slack.reply(html.escape(hostile))))
    assert len(slack.views) == 1
    assert "Worked" in labels(message)


def test_it_waits_as_slack_asks_and_never_posts_twice(slack, api, wait):
    slack.trouble["chat.postMessage"] = 429
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    job = Job.objects.get(name="frontend.slack_show")
    assert (job.due_at - timezone.now()).total_seconds() > 60
    slack.trouble["chat.postMessage"] = "lost"
    wait(100), wait(100)
    assert len(slack.posted) == 1
    assert not Job.objects.filter(name="frontend.slack_show")


def test_it_shows_a_refusal_and_catches_up_once_mended(slack, api, post, signed_in):
    SlackApp.objects.update(channel="C0ELSEWHERE")
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    assert "Invite the app" in signed_in.get("/settings/slack").text
    post("/settings/slack", channel=f"https://acme.slack.com/archives/{CHANNEL}")
    run_jobs()
    assert len(slack.posted) == 1


def test_it_posts_again_if_its_message_was_deleted_and_never_for_history(slack, message, api):
    slack.messages.clear()
    api.patch("/api/incidents/NOW", {"title": "Cart is down"})
    api.analyze("OLD-1")
    run_jobs()
    assert [one["text"] for one in slack.posted] == ["NOW (cart): Cart is down"]


def test_a_reminder_is_a_reply_since_an_edit_notifies_nobody(slack, message, actor):
    event = log_event(Incident.objects.get(key="NOW"), "reminder", "No outcome yet.", actor=actor)
    announce(actor.workspace, ATTENTION_NEEDED, event_id=event.pk)
    run_jobs()
    assert (slack.messages[-1]["thread_ts"], words(slack.messages[-1])) == (message["ts"], "No outcome yet.")
