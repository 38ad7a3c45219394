"""What a Slack channel is told, and how seldom."""

import json
from types import SimpleNamespace

import pytest
from django.utils import timezone

from causalops.models.jobs import Job
from incidents.models.incidents import Event
from tests.alerting import adjust, alert, matrix, moment, resolved, send, serving
from tests.support import leak, load, run_jobs


@pytest.fixture
def slack(api):
    channel = SimpleNamespace(messages=[], status=200)
    with serving(lambda message: channel.messages.append(message) or (channel.status, "ok")) as url:
        assert adjust(api, slack_url=f"{url}/services/very-secret")["slack_connected"]
        yield channel


def texts(message):
    return [block["text"]["text"] for block in message["blocks"]]


def test_it_posts_the_first_branch_what_to_avoid_and_a_link_once(api, actor, slack):
    load(actor, [leak(f"OLD-{n}", ("restart", "failed"), ("rollback", "success")) for n in range(6)])
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    api.patch("/api/incidents/NOW", {"description": "Still bad."})
    api.analyze("NOW"), api.analyze("NOW", "off"), api.analyze("OLD-1")
    run_jobs()

    [message] = slack.messages
    heading, first, *avoid, link = texts(message)
    assert heading.startswith("NOW (cart)")
    assert first.startswith("Recommended: Roll")
    assert any(line.startswith("Avoid: Restart") for line in avoid)
    assert "/incidents/NOW?workspace=default|" in link


def test_it_posts_again_when_the_first_branch_changes(api, actor, slack):
    api.post("/api/incidents", leak("NOW"))
    run_jobs()
    load(actor, [leak(f"OLD-{n}", ("failover", "success")) for n in range(6)])
    api.analyze("NOW")
    run_jobs()

    before, after = (texts(message)[1] for message in slack.messages)
    assert before.startswith("Nothing is recommended")
    assert after.startswith("The advice has changed. Recommended: Fail")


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
    assert {block["text"]["type"] for block in message["blocks"][:-1]} == {"plain_text"}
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
