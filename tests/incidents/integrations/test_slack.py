"""What a Slack channel is told, and how seldom."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.utils import timezone

from causalops.models.jobs import Job
from causalops.outbox.queue import enqueue
from incidents.models.incidents import Event
from tests.alerting import adjust, alert, matrix, moment, resolved, send, serving
from tests.remedies import FIX, LAST_TIME, advised, import_document
from tests.support import days_ago, leak, load, run_jobs


@pytest.fixture
def slack(api):
    channel = SimpleNamespace(messages=[], status=200)
    with serving(lambda message: channel.messages.append(message) or (channel.status, "ok")) as url:
        assert adjust(api, slack_url=f"{url}/services/very-secret")["slack_connected"]
        yield channel


def texts(message):
    return [block["text"]["text"] for block in message["blocks"] if "text" in block]


def test_it_posts_the_first_branch_what_to_avoid_and_a_link_once(api, actor, slack):
    load(actor, [leak(f"OLD-{n}", ("restart", "failed"), ("rollback", "success")) for n in range(6)])
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    api.patch("/api/incidents/NOW", {"description": "Still bad."})
    api.analyze("NOW"), api.analyze("NOW", "off"), api.analyze("OLD-1")
    run_jobs()

    [message] = slack.messages
    heading, *advice, link = texts(message)
    assert heading.startswith("NOW (cart)")
    assert any(line.startswith("Recommended: Roll") for line in advice)
    assert any(line.startswith("Avoid: Restart") for line in advice)
    assert "/incidents/NOW?workspace=default|" in link


def test_it_posts_again_when_the_first_branch_changes(api, actor, slack):
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    load(actor, [leak(f"OLD-{n}", ("failover", "success")) for n in range(6)])
    api.analyze("NOW")
    run_jobs()

    before, after = (" ".join(texts(message)[1:]) for message in slack.messages)
    assert before.startswith("Nothing on record looks like this fault. Nothing is recommended")
    assert after.startswith("The advice has changed.")
    assert "Recommended: Fail" in after


def test_it_leads_with_last_time_and_gives_a_command_exactly(api, actor, slack):
    import_document(actor)
    command = "drain <!channel> && echo done"
    advised(api, leak("NOW"), last_time=(replace(LAST_TIME, fixes=(replace(FIX, steps=(command,)),)),))
    run_jobs()

    [message] = slack.messages
    assert "Seen before: Pool outage (2018-10-10" in message["text"]
    [code] = [block["elements"] for block in message["blocks"] if block["type"] == "rich_text"]
    assert code == [{"type": "rich_text_preformatted", "elements": [{"type": "text", "text": command}]}]
    assert any(text.endswith("#passage|Read it>") for text in texts(message))


def test_it_waits_for_the_metrics(api, slack):
    with serving(lambda asked: matrix(asked, [0.4] * 4)) as url:
        adjust(api, prometheus_url=url, queries={"*": {"error_rate": "errors"}})
        send(api, alert())
        Job.objects.filter(name="incidents.measure").update(created_at=moment(60))
        run_jobs()

    assert list(Event.objects.values_list("kind", flat=True)) == ["opened", "metrics", "slack"]


def test_it_keeps_alert_text_as_text(api, slack):
    send(api, alert(service="<@U1>", annotations={"summary": "<!channel> *now* " + "&" * 5000}))
    run_jobs()

    [message] = slack.messages
    assert "&lt;!channel&gt;" in message["text"]
    assert json.dumps(message).count("<") == 1
    assert {block["text"]["type"] for block in message["blocks"][:-1] if "text" in block} == {"plain_text"}
    assert max(map(len, texts(message))) <= 3000


def test_it_posts_a_questioned_success(api, slack):
    firing = alert()
    [key] = send(api, firing)["incidents"]
    decision = api.approve(api.analyze(key), "restart")
    send(api, resolved(firing))
    api.outcome(decision, "success")
    send(api, alert(starts_at=moment(660)))
    run_jobs()

    assert sum("wore off after 11 minutes" in message["text"] for message in slack.messages) == 1


@pytest.mark.parametrize(("status", "posts", "noted"), [(429, 2, "Posted"), (404, 1, "Not posted")])
def test_it_tries_again_only_when_that_can_help_and_never_shows_the_url(
    api, slack, caplog, status, posts, noted
):
    slack.status = status
    send(api, alert())
    run_jobs()
    told = str([api.get("/api/settings/alerts"), *Job.objects.values(), *Event.objects.values(), caplog.text])
    slack.status = 200
    Job.objects.update(due_at=timezone.now())
    run_jobs()

    assert len(slack.messages) == posts
    assert Event.objects.get(kind="slack").text.startswith(noted)
    assert "very-secret" not in told


@pytest.mark.parametrize("status", [403, 404, 410])
def test_it_posts_refused_advice_once_it_can(api, workspace, slack, status):
    slack.status = status
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    for slack.status in (status, 200, 200):
        enqueue(workspace, "incidents.post_refused_advice")
        run_jobs()

    assert len(slack.messages) == 3
    assert "has changed" not in str(slack.messages[-1])
    assert [event.text.split()[0] for event in Event.objects.filter(kind="slack")] == ["Not", "Posted"]


def test_it_posts_refused_advice_to_a_new_webhook_at_once(api, slack):
    slack.status, messages = 404, []
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    with serving(lambda message: messages.append(message) or (200, "ok")) as url:
        adjust(api, slack_url=url)
        run_jobs()

    assert messages == slack.messages


def test_it_waits_as_long_as_slack_asks(api, wait):
    answers = [(200, "ok"), (429, "rate_limited", ("Retry-After", "600"))]
    with serving(lambda _: answers.pop()) as url:
        adjust(api, slack_url=url)
        api.post("/api/incidents", leak("NOW"))
        for seconds, left in ((400, 1), (201, 0)):
            wait(seconds)
            assert len(answers) == left


def test_an_imported_incident_that_was_posted_still_ends_when_its_tool_says_so(api, actor, slack):
    going_on = leak("PD-1", started_at=days_ago(0.01), status="open")
    load(actor, [going_on])
    api.analyze("PD-1")
    run_jobs()
    assert slack.messages
    load(actor, [{**going_on, "status": "resolved", "resolved_at": days_ago(0)}])
    assert api.get("/api/incidents/PD-1")["status"] == "resolved"
