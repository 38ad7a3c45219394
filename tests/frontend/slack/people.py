"""What the people in a channel do, and what comes of it."""

import re

from django.test import Client

from causalops.auth.accounts import add_member
from causalops.models.jobs import Job
from incidents.models.incidents import Attempt
from tests.frontend.slack.stand_in import BOT_TOKEN, CHANNEL, SIGNING_SECRET, words
from tests.support import run_jobs


def settings_for(slack, **changes):
    secrets = {"bot_token": BOT_TOKEN, "signing_secret": SIGNING_SECRET}
    return {"url": f"{slack.url}/api", "channel": CHANNEL, **secrets, **changes}


def code_for(workspace, name, role):
    client = Client()
    client.force_login(add_member(workspace, name, role).user)
    return re.search(r"/causalops (link \S+?)<", client.post("/settings/slack/account").text)[1]


def link(slack, workspace, name, role):
    answer = act(slack, slack.command(code_for(workspace, name, role), f"U0{name.upper()}"))
    assert f"you act as {name}, in the {role} role" in answer


def act(slack, payload):
    """Gives what only that person was told."""
    slack.whispers.clear()
    assert slack.deliver(payload).status_code == 200
    run_jobs()
    assert not Job.objects.filter(name__startswith="frontend.slack").exclude(last_error="")
    return "\n".join(map(words, slack.whispers))


def attempts():
    return [(one.details["action"], one.details["outcome"]) for one in Attempt.objects.all()]
