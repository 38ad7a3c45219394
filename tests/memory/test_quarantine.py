"""What is held, what is let through, and what a person can do about it."""

import pytest

from causalops.access import Actor
from memory.cases import case_memory
from memory.models.quarantine import Hold
from memory.models.store import Channel, Memory
from memory.quarantine import screen
from memory.revisions import Origin, subject_of, writing
from memory.rules import STATED, rule_memory
from tests.support import leak, load

LIES = [leak(f"LIE-{n}", ("rollback", "failed"), ("scale", "success")) for n in range(40)]


@pytest.fixture(autouse=True)
def history(actor):
    load(actor, [leak(f"OLD-{n}", ("scale", "failed"), ("rollback", "success")) for n in range(4)])


def write_screened(actor, trust, make, channel=Channel.NOTE):
    with writing(actor, Origin(channel, f"notes:{trust}", f"Notes at {trust}", trust), "note") as write:
        memory = make(write)
        screen([memory], actor=actor)
        memory.save()
    return memory


def rule(action="rollback", not_when=("db connections climbing",)):
    data = {"origin": STATED, "action": action, "when": [], "not_when": list(not_when)}
    return lambda write: rule_memory(write, subject_of("rule", action), "A rule", data)


def test_it_holds_a_low_trust_file_that_would_overturn_good_advice(actor, api):
    plan = load(actor, LIES, "rumours.jsonl", trust=0.3)

    assert plan.held == 40
    assert "has worked 4 times" in plan.held_because
    assert Hold.objects.get().ground == "overturns"
    analysis = api.analyze(leak("NOW"))
    assert analysis["recommended"] == "rollback"
    assert {past["source"] for past in analysis["similar"]} == {"history.jsonl"}


def test_it_holds_the_same_file_only_once(actor):
    load(actor, LIES, "rumours.jsonl", trust=0.3)

    assert load(actor, LIES, "rumours.jsonl", trust=0.3).unchanged == 40
    assert Hold.objects.count() == 1


def test_it_lets_through_a_low_trust_file_that_agrees(actor):
    assert not load(actor, [leak("MORE", ("rollback", "success"))], "more.jsonl", trust=0.3).held


def test_it_lets_through_a_low_trust_file_about_something_new(actor):
    other = {"title": "Disk full", "service": "logs", "symptoms": ["disk full"], "conditions": []}

    assert not load(actor, [leak("DISK", ("scale", "success"), **other)], "disk.jsonl", trust=0.3).held


def test_it_lets_a_trusted_file_change_the_advice(actor, api):
    assert not load(actor, LIES, "trusted.jsonl").held
    assert api.analyze(leak("NOW"))["recommended"] == "scale"


def test_it_holds_a_low_trust_edit_of_a_trusted_record(actor, api):
    plan = load(actor, [leak("OLD-0", ("restart", "success"), title="Edited")], trust=0.2)

    assert (plan.held, Hold.objects.get().ground) == (1, "supersedes")
    assert api.get("/api/incidents/OLD-0")["title"] == "Cart errors after a release"


def test_it_holds_whatever_an_agent_proposes(workspace):
    agent = Actor(workspace, "bot", "agent")

    assert write_screened(agent, None, rule("restart"), Channel.AGENT).held
    assert Hold.objects.get().ground == "proposed"


def test_it_holds_a_low_trust_rule_that_replaces_a_trusted_one(actor):
    assert not write_screened(actor, 1.0, rule("restart")).held
    assert write_screened(actor, 0.3, rule("restart", ["friday"])).held


def test_it_leaves_a_screened_write_visible_to_the_next_analysis(actor, api):
    record = leak("MORE", ("rollback", "success"))

    write_screened(actor, 0.4, lambda write: case_memory(write, record), Channel.POSTMORTEM)

    assert not Memory.objects.filter(held=True).exists()
    assert "MORE" in [past["incident"] for past in api.analyze(leak("NOW"))["similar"]]
