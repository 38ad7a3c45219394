import json

import pytest
from django.core.management import CommandError

from incidents.importers import history
from incidents.models.incidents import Incident
from incidents.records import visible_incidents
from memory.models.store import Memory
from memory.store.revisions import head_revision
from tests.support import branch, command, leak, load


def exported(*arguments):
    return [json.loads(line) for line in command("export", *arguments).splitlines()]


@pytest.fixture
def write(tmp_path, db):
    def write(*records, name="history.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(map(json.dumps, records)))
        return path

    return write


def retract_first_source(api):
    api.post(f"/api/sources/{api.get('/api/sources')['results'][0]['id']}/retract", {"reason": "wrong"}, 200)


def test_it_changes_nothing_the_second_time(write, workspace):
    records = [leak("A", ("rollback", "success")), {"title": "No key"}, {"title": "No key"}]
    assert "3 new" in command("import", write(*records))
    revision = head_revision(workspace)

    assert "3 unchanged" in command("import", write(*records))
    assert "3 unchanged" in command("import", write(*records, name="copy.jsonl"))
    assert (head_revision(workspace), len(exported())) == (revision, 3)


def test_it_keeps_retracted_content_out(write, api):
    command("import", write(leak("A", ("rollback", "success"))))
    retract_first_source(api)

    assert "retracted" in command("import", write(leak("A", ("rollback", "success"))))
    assert api.analyze(leak("NOW"))["similar"] == []
    assert [record["key"] for record in exported()] == ["NOW"]


def test_it_frees_a_key_when_its_source_is_retracted(write, api):
    command("import", write(leak("A", ("rollback", "success"))))
    retract_first_source(api)
    command("import", write(leak("A", ("scale", "success"), title="Corrected"), name="better.jsonl"))

    record = api.get("/api/incidents/A")
    assert (record["title"], [told["action"] for told in record["interventions"]]) == ("Corrected", ["scale"])


def test_it_supersedes_an_edited_record_and_keeps_a_dropped_one(write, api):
    command("import", write(leak("A", ("rollback", "success")), leak("B", ("restart", "failed"))))
    assert "1 changed" in command("import", write(leak("A", ("rollback", "failed"))))

    analysis = api.analyze(leak("NOW"))
    assert [told["outcome"] for told in branch(analysis, "rollback")["evidence"]] == ["failed"]
    assert {past["incident"] for past in analysis["similar"]} == {"A", "B"}


def test_it_refuses_a_key_that_another_source_holds(write):
    command("import", write(leak("A"), name="first.jsonl"))

    with pytest.raises(CommandError, match=r"second\.jsonl, line 2: key: A is already held by first\.jsonl"):
        command("import", write(leak("B"), leak("A", title="Other"), name="second.jsonl"))
    assert [record["key"] for record in exported()] == ["A"]


def test_it_writes_nothing_of_a_file_with_a_bad_record_and_goes_on(write):
    bad, good = write(leak("A"), leak("B", ("scale", "meh")), name="bad.jsonl"), write(leak("C"))

    with pytest.raises(CommandError, match=r"bad\.jsonl, line 2: interventions\[0\]\.outcome"):
        command("import", bad, good)
    assert list(Incident.objects.values_list("key", flat=True)) == ["C"]


def test_it_shows_nothing_of_an_import_until_it_is_published(write, workspace, monkeypatch):
    def interrupted(staged):
        assert Incident.objects.count() == 2
        assert not visible_incidents(workspace).exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(history, "publish", interrupted)
    with pytest.raises(KeyboardInterrupt):
        command("import", write(leak("A"), leak("B")))

    assert not Incident.objects.exists()
    assert not Memory.objects.exists()


def test_it_exports_every_field_and_reads_its_own_export(write, api):
    attempt = {
        "action": "restart",
        "target": "pods",
        "started_at": "2026-08-03T14:10:00Z",
        "outcome": "temporary",
        "recovery_seconds": 45,
        "recurred_after_seconds": 660,
        "why": "Leaked again.",
        "side_effects": "Carts dropped.",
        "steps": ["Roll it"],
        "quote": "we restarted",
        "conditions": ["peak traffic"],
        "not_when": ["mid migration"],
        "made_worse": True,
    }
    record = leak(
        "A",
        interventions=[attempt],
        environment="production",
        description="Errors.",
        started_at="2026-08-03T14:02:00Z",
        resolved_at="2026-08-03T14:51:00Z",
        metrics={"error_rate": 0.31},
        deployment={"version": "v4", "deployed_at": "2026-08-03T13:48:00Z"},
        cause="leak",
        causal_chain=["release", "leak"],
    )
    command("import", write(record))
    assert exported() == [record]

    api.outcome(api.approve(api.analyze("A"), "rollback"), "success")
    api.outcome(api.approve(api.analyze(leak("LIVE")), "scale"), "failed")
    again = write(*exported(), name="export.jsonl")

    assert "2 unchanged" in command("import", again)
    command("import", again, "--workspace", "copy")
    assert exported("--workspace", "copy") == exported()


def test_it_records_a_files_trust_and_name(write, api):
    command("import", write(leak("A", ("rollback", "success"))), "--trust", "0.6")

    assert api.get("/api/sources")["results"][0]["trust"] == 0.6
    assert api.analyze(leak("NOW"))["similar"][0]["source"] == "history.jsonl"
    with pytest.raises(CommandError, match="--trust"):
        command("import", write(leak("B")), "--trust", "2")


def test_it_takes_an_action_once_the_team_defines_it(write, api):
    path = write(leak("A", ("drain_the_queue", "success")))
    with pytest.raises(CommandError, match="drain_the_queue"):
        command("import", path)

    api.post("/api/actions", {"name": "drain_the_queue", "runbook_url": "https://wiki.example.com/drain"})
    command("import", path)

    assert branch(api.analyze(leak("NOW")), "drain_the_queue")["runbook_url"].endswith("/drain")


def restarts_cited(api):
    return [told["incident"] for told in branch(api.analyze(leak("")), "restart")["evidence"]]


def test_it_loads_a_cleaned_copy_of_a_retracted_file_but_no_version_of_the_file(write, api):
    good, bad = leak("GOOD", ("restart", "success")), leak("BAD", ("restart", "failed"))
    command("import", write(good, bad))
    command("import", write(good, {**bad, "cause": "edited"}))
    retract_first_source(api)

    assert "retracted" in command("import", write(good, bad))
    command("import", write(good, name="clean.jsonl"))
    assert restarts_cited(api) == ["GOOD"]


def test_it_counts_a_record_of_two_files_once_and_keeps_it_while_either_stands(write, api):
    shared = leak("A", ("restart", "success"))
    command("import", write(shared), write(shared, leak("B"), name="later.jsonl"))
    assert restarts_cited(api) == ["A"]

    retract_first_source(api)

    assert restarts_cited(api) == ["A"]


def test_it_does_not_launder_a_files_findings_through_an_edit(write, api):
    command("import", write(leak("A", cause="a false cause", resolved_at="2026-01-01T00:00Z")))
    api.patch("/api/incidents/A", {"title": "A better title"})
    assert api.analyze(leak(""))["similar"][0]["cause"] == "a false cause"

    retract_first_source(api)

    assert api.analyze(leak(""))["similar"] == []


def test_it_does_not_relearn_a_retracted_outcome_with_the_next_edit(api):
    api.post("/api/incidents", leak("A", ("restart", "success")))
    retract_first_source(api)
    api.patch("/api/incidents/A", {"title": "A better title"})

    assert restarts_cited(api) == []


def test_it_counts_an_attempt_once_when_its_edited_export_comes_back(write, api):
    command("import", write(leak("A")))
    api.outcome(api.approve(api.analyze("A"), "restart"), "failed")
    command("import", write({**exported()[0], "cause": "a leak"}))

    assert restarts_cited(api) == ["A"]


def test_it_supersedes_a_record_with_no_key_when_its_title_is_corrected(write):
    record = {"title": "Chekout down", "service": "checkout", "started_at": "2026-01-01T10:00Z"}
    command("import", write(record))

    assert "1 changed" in command("import", write({**record, "title": "Checkout down"}))


def test_it_says_what_an_import_left_as_it_was(write):
    command("import", write(leak("A"), leak("B")))

    assert "1 no longer in the file" in command("import", write(leak("A")))
    assert "trust stays 1" in command("import", write(leak("A")), "--trust", "0.6")


def test_two_records_whose_made_up_keys_collide_are_both_kept(actor):
    records = [{"title": "Outage 1222709"}, {"title": "Outage 1530589"}]

    first, second = (record["key"] for record in load(actor, records).new)

    assert second != first
    assert second.startswith(first)
    assert load(actor, records).unchanged == 2
