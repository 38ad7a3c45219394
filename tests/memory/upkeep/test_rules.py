import pytest

from tests.memory.upkeep.support import act, retract
from tests.support import Api, branch, leak, load, run_jobs

MIGRATED = ["db connections climbing", "schema migration"]
BAN = {"action": "rollback", "not_when": ["schema migration"]}


@pytest.fixture
def history(actor):
    load(actor, [leak(f"OK{n}", ("rollback", "success"), cause="leak") for n in range(12)])
    spoiled = [leak(f"BAD{n}", ("rollback", "failed"), conditions=MIGRATED, cause="leak") for n in range(6)]
    load(actor, spoiled, "spoiled.jsonl")
    run_jobs()


def rules(api, origin):
    return [one for one in api.get("/api/rules")["results"] if one["rule"]["origin"] == origin]


def is_ruled_out(api):
    return branch(api.analyze(leak("", conditions=MIGRATED)), "rollback")["ruled_out"]


def test_a_written_rule_counts_until_it_is_withdrawn_and_shows_its_support(api, history):
    rule = api.post("/api/rules", BAN)
    assert is_ruled_out(api)
    assert api.post("/api/rules", BAN, 200)["id"] == rule["id"]
    figures = rules(api, "stated")[0]["rule"]
    assert (figures["with_condition"]["failed"], figures["without_condition"]["success"]) == (6, 12)
    assert (len(figures["support"]), figures["counter_examples"]) == (6, [])
    act(api, rule, "withdraw", reason="Migrations are reversible now")
    assert not is_ruled_out(api)


def test_an_accepted_rule_rules_out_and_goes_with_the_source_it_was_learned_from(api, workspace, history):
    (learned,) = rules(api, "learned")
    assert not learned["rule"]["accepted"] and not is_ruled_out(api)
    Api(workspace, "agent", "bot").post(f"/api/rules/{learned['id']}/accept", status=403)
    accepted = api.post(f"/api/rules/{learned['id']}/accept")
    assert rules(api, "learned")[0]["rule"]["accepted"] and is_ruled_out(api)
    assert "BAD0" in [one["incident"] for one in api.get(f"/api/memories/{accepted['id']}")["origins"]]
    retract(api, "spoiled.jsonl")
    assert api.get("/api/rules")["results"] == []
    run_jobs()
    assert api.get("/api/rules")["results"] == []


def test_a_learned_rule_goes_when_its_outcomes_are_corrected(api, actor, history):
    mended = [leak(f"BAD{n}", ("rollback", "success"), conditions=MIGRATED, cause="leak") for n in range(6)]
    load(actor, mended, "spoiled.jsonl")
    run_jobs()
    assert rules(api, "learned") == []


def test_an_agents_rule_has_no_effect(api, workspace):
    assert Api(workspace, "agent", "bot").post("/api/rules", BAN)["held"]
    assert not is_ruled_out(api)


def test_two_rules_that_disagree_are_a_contradiction(api):
    api.post("/api/rules", BAN)
    assert api.post("/api/rules", {"action": "rollback", "when": ["Schema migrations"]})["contradicts"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({**BAN, "action": "pray"}, "action"),
        ({"action": "rollback"}, "not_when"),
        ({**BAN, "when": ["schema migrations"]}, "not_when"),
        ({**BAN, "when": [f"sign {n}" for n in range(21)]}, "when"),
    ],
)
def test_it_names_what_is_wrong_with_a_rule(api, body, field):
    assert api.post("/api/rules", body, 400)["field"] == field
