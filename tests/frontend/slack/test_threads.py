"""Recording attempts from what was said in Slack: the shortcut, and a thread's draft."""

import re

from incidents.models.incidents import Attempt, Incident
from tests.frontend.slack.people import act, attempts
from tests.frontend.slack.stand_in import labels, words
from tests.support import leak, load, run_jobs

THREAD = (
    "Should we fail over the database?",
    "I restarted the cart pods, but it did not help.",
    "We rolled back the release and the errors stopped.",
    "The root cause was a connection leak in the new release.",
)


def ended(slack, api, *thread):
    for text in thread:
        slack.reply(text)
    api.post("/api/incidents/NOW/resolve", status=200)
    run_jobs()
    return slack.messages[-1]


def test_the_shortcut_adds_steps_to_the_attempt_under_way(slack, api, actor):
    tried = {"action": "rollback", "outcome": "success", "steps": ["deploy --to v1"]}
    load(actor, [leak(f"OLD-{n}", interventions=[tried]) for n in range(6)])
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    [message] = slack.posted
    act(slack, slack.click(message, "Approve"))
    assert Attempt.objects.get().details["steps"] == ["deploy --to v1"]
    for text in (
        "ran this:\n```deploy --to v7 &amp;&amp; echo ok```",
        "curl <http://cart.internal|cart.internal>",
    ):
        act(slack, slack.shortcut(slack.reply(text)))
        assert "Recorded on NOW" in act(slack, slack.submission())
    act(slack, slack.click(message, "Worked"))
    act(slack, slack.shortcut(slack.reply("cache flush --all")))
    act(slack, slack.submission(place="Roll"))

    steps = ["deploy --to v7 && echo ok", "curl cart.internal", "cache flush --all"]
    assert Attempt.objects.get().details["steps"] == steps
    assert attempts() == [("rollback", "success")]


def test_the_shortcut_records_a_new_attempt_and_asks_how_it_went(slack, message):
    assert "over 3,000" in act(slack, slack.shortcut(slack.reply("x " * 2_000)))
    act(slack, slack.shortcut(slack.reply("kubectl scale deploy/cart --replicas=9")))
    act(slack, slack.submission(action="Scale"))
    act(slack, slack.click(message, "Helped"))
    assert attempts() == [("scale", "temporary")]


def test_it_reads_the_thread_into_a_draft_that_one_click_confirms(slack, message, api):
    act(slack, slack.click(message, "Approve"))
    draft = ended(slack, api, *THREAD)
    assert re.search(r"(?s)Failed: Restart.*Worked: Roll.*The cause: .*leak", words(draft))
    assert "ail over" not in words(draft)
    assert attempts() == [("rollback", "unknown")]

    first, second = slack.click(draft, "Confirm"), slack.click(draft, "Confirm")
    act(slack, first)
    assert "ada confirmed the draft" in act(slack, second)
    act(slack, slack.click(message, "Read the thread again"))
    assert attempts() == [("rollback", "success"), ("restart", "failed")]
    assert "leak" in Incident.objects.get(key="NOW").details["cause"]
    assert (slack.messages[-1], labels(draft)) == (draft, [])


def test_a_draft_can_be_trimmed_discarded_and_read_again(slack, message, api):
    draft = ended(slack, api, *THREAD)
    act(slack, slack.click(draft, "Discard"))
    assert (labels(draft), attempts()) == ([], [])
    act(slack, slack.click(message, "Read the thread again"))
    act(slack, slack.click(draft, "Leave out"))
    act(slack, slack.click(draft, "Confirm"))
    assert attempts() == [("rollback", "success")]


def test_a_draft_does_not_count_what_was_recorded_meanwhile(slack, message, api):
    draft = ended(slack, api, *THREAD)
    late = slack.click(draft, "Confirm")
    api.post("/api/incidents/NOW/interventions", {"action": "restart", "outcome": "failed"})
    assert "has changed since you read it" in act(slack, late)
    assert "Restart" not in words(draft)
    late = slack.click(draft, "Confirm")
    api.post("/api/incidents/NOW/reopen", status=200)
    assert "has changed since you read it" in act(slack, late)
    assert attempts() == [("restart", "failed")]


def test_it_says_when_it_may_not_read_the_thread(slack, message, api):
    slack.trouble["conversations.replies"] = "missing_scope"
    assert "could not be read. Slack declined: missing_scope" in words(ended(slack, api, *THREAD))
