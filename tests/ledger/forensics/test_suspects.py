"""Which disagreements between sources end in blame."""

import pytest

from tests.ledger.forensics.scenes import follow, investigate, lies, state_rule, truths
from tests.support import Api, leak, load

CLIMBING = "db connections climbing"


def fixed_by(action, count, **fields):
    return [leak(f"{action}-{n}", (action, "success"), **fields) for n in range(count)]


def blamed(api, decision):
    culprit = investigate(api, decision)["culprit"]
    return culprit and culprit["source"]["name"]


def test_it_blames_invented_successes_once_the_usual_fix_has_worked_again(actor, api):
    load(actor, fixed_by("rollback", 4))
    load(actor, fixed_by("restart", 12), "poison.jsonl")
    decision = follow(api, leak("NOW"), "restart")

    untested = investigate(api, decision)
    assert untested["verdict"] == "bad_luck" and "all come from poison.jsonl" in untested["reason"]

    api.post("/api/incidents/NOW/interventions", {"action": "rollback", "outcome": "success"})
    assert blamed(api, decision) == "poison.jsonl"


def test_it_does_not_blame_the_earlier_source_when_a_false_one_lost_the_argument(actor, api):
    load(actor, truths(8))
    load(actor, lies(3), "poison.jsonl")

    assert blamed(api, follow(api, leak("NOW"), "rollback")) is None


def test_it_holds_other_services_records_against_a_source(actor, api):
    load(actor, [{**record, "service": f"service-{n % 3}"} for n, record in enumerate(truths(6))])
    load(actor, lies(10), "poison.jsonl")

    assert blamed(api, follow(api, leak("NOW"), "scale")) == "poison.jsonl"


def test_it_does_not_blame_a_source_whose_incidents_had_a_condition_of_their_own(actor, api):
    migrating = {"conditions": [CLIMBING, "schema migration"]}
    load(actor, truths(8))
    load(actor, [record | migrating for record in lies(4)], "migrations.jsonl")

    assert blamed(api, follow(api, leak("NOW", **migrating), "scale")) is None


@pytest.mark.parametrize(("folder", "is_blamed"), [("vendor/", True), ("", False)])
def test_it_groups_single_incidents_by_their_folder_and_never_by_what_they_say(actor, api, folder, is_blamed):
    load(actor, truths(3))
    for n, record in enumerate(lies(6)):
        load(actor, [record], f"{folder}{n}.json")

    assert bool(blamed(api, follow(api, leak("NOW"), "scale"))) == is_blamed


def test_it_blames_a_rule_that_a_second_person_repeated(actor, api, workspace):
    load(actor, truths(3))
    rule = {"text": f"Never roll back when {CLIMBING}"}
    api.post("/api/memories", rule)
    Api(workspace, "responder", "bo").post("/api/memories", rule, 200)

    culprit = investigate(api, follow(api, leak("NOW"), None))["culprit"]

    assert [culprit["source"]["name"], culprit["together_with"][0]["name"]] == ["Notes by ada", "Notes by bo"]
    assert [found["text"] for found in culprit["rules"]] == [rule["text"]]


def test_it_blames_an_untested_ban_once_the_banned_action_has_worked(actor, api):
    load(actor, truths(5))
    state_rule(actor, "rollback", not_when=["ledger frozen"])
    decision = follow(api, leak("NOW", conditions=[CLIMBING, "ledger frozen"]), None)
    untested = investigate(api, decision)
    assert untested["verdict"] == "thin_evidence" and untested["reason"].startswith("Rules by mallory")

    api.post("/api/incidents/NOW/interventions", {"action": "rollback", "outcome": "success"})

    assert blamed(api, decision) == "Rules by mallory"
