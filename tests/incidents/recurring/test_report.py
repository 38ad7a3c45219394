"""What keeps coming back, and a person's corrections to it."""

import json
from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from causalops.models.jobs import Job
from incidents.jobs.reports import report_if_due
from incidents.lifecycle import change_status
from incidents.models.recurring import StoredReport
from incidents.records import find_incident
from incidents.recurring import grouping, report
from incidents.recurring.corrections import Chosen, merge_groups
from tests.support import Api, command, days_ago, leak, load, run_jobs

RUNBOOK = """# CartErrorsHigh

## Mitigation

1. Restart the cart pods:

```
kubectl rollout restart deploy/cart
```
"""


def past(key, days, title, service, cause="", *attempts, hours=1, **fields):
    told = [dict(zip(("action", "outcome", "target"), one, strict=False)) for one in attempts]
    times = {"started_at": days_ago(days), "resolved_at": days_ago(days - hours / 24)}
    return {
        "key": key,
        "title": title,
        "service": service,
        "cause": cause,
        "interventions": told,
        **times,
        **fields,
    }


def groups(result):
    return [fault["incidents"] for fault in result["recurring"]]


@pytest.fixture
def history(actor):
    disk, full = ("free_resources", "success", "old segments"), "archiving of WAL segments stalled"
    restart, cert = ("restart", "failed", "postgres"), ("rotate_credentials", "success")
    follow_ups = [{"text": "Alert on archiver lag"}, {"text": "Grow the volume"}]
    late = [{"text": "Grow the volume", "done": True}, {"text": "Write a runbook"}]
    records = [
        past(
            "DISK-1",
            50,
            "Disk full on the ledger database",
            "ledger",
            full,
            restart,
            disk,
            follow_ups=follow_ups,
        ),
        past("DISK-2", 30, "Ledger database disk at 100%", "ledger", f"{full} again", restart, disk),
        past("DISK-3", 10, "Ledger writes fail, disk full", "ledger", full, disk, follow_ups=late),
        past("CERT-1", 40, "Partners cannot connect", "edge", "expired certificate", cert, hours=5),
        past("CERT-2", 20, "Partners cannot connect", "edge", "expired certificate", cert, hours=5),
        past("MAIL-1", 35, "Receipts are not being mailed", "mailer", "", ("restart", "success")),
        past("ROWS-1", 25, "Outbox table keeps growing", "relay", "", ("kill_workload", "success")),
    ]
    return load(actor, records)


def test_it_groups_repeats_in_other_words_with_the_costliest_first(history):
    result = json.loads(command("report", "--json"))
    assert groups(result) == [["CERT-1", "CERT-2"], ["DISK-1", "DISK-2", "DISK-3"]]
    disk = result["recurring"][1]
    assert disk["time_lost_seconds"] == pytest.approx(3 * 3600, abs=5)
    assert [(fix["action"], fix["worked"]) for fix in disk["band_aids"]] == [("free_resources", 3)]
    assert [(fix["action"], fix["failed"]) for fix in disk["failing_fixes"]] == [("restart", 2)]
    assert disk["open_follow_ups"] == [{"text": "Alert on archiver lag", "incident": "DISK-1", "repeats": 2}]


def test_it_counts_open_incidents_and_not_dismissed_or_retracted_ones(history, actor, api):
    api.post(
        "/api/incidents", {"key": "NOW-1", "title": "Receipts are not being mailed", "service": "mailer"}
    )
    api.post("/api/incidents", {"key": "NOW-2", "title": "Outbox table keeps growing", "service": "relay"})
    change_status(find_incident(actor.workspace, "NOW-2"), "dismissed", actor=actor)
    faults = api.get("/api/report")["recurring"]
    assert [(fault["incidents"], fault["open"]) for fault in faults[2:]] == [(["MAIL-1", "NOW-1"], ["NOW-1"])]
    source = next(one for one in api.get("/api/sources")["results"] if one["name"] == "history.jsonl")
    api.client.post(
        f"/api/sources/{source['id']}/retract", {"reason": "Invented"}, content_type="application/json"
    )
    assert api.get("/api/report")["recurring"] == []


def test_it_groups_documents_by_their_prose(api, tmp_path):
    bodies = {
        "PM-1": "The pgbouncer_pool ran dry when nightly_export held every slot, so sign-ins queued behind the export.",
        "PM-2": "A registrar lock lapsed and the zone stopped resolving until the domain was renewed.",
        "PM-3": "Thumbnails were blank because a bucket policy denied reads from the resizer.",
        "PM-4": "Sign-ins queued again: nightly_export held every slot of the pgbouncer_pool, as in PM-1.",
        "PM-5": "A clock drifted on one broker, and tokens that it signed were refused as premature.",
    }
    records = [
        past(key, 9 - n, f"Review {n}", "", document=text) for n, (key, text) in enumerate(bodies.items())
    ]
    (path := tmp_path / "reviews.json").write_text(json.dumps(records))
    command("import", path)
    assert groups(api.get("/api/report")) == [["PM-1", "PM-4"]]


def test_it_follows_a_responders_verdict(history, api):
    same = {"title": "Partners cannot connect", "service": "edge", "cause": "expired certificate"}
    api.post("/api/incidents", {"key": "NOW-1", **same, "ruled_out": ["same cause as CERT-2"]})
    api.post(
        "/api/incidents", {"key": "NOW-2", "title": "Odd graphs", "conditions": ["same cause as ROWS-1"]}
    )
    found = groups(api.get("/api/report"))
    assert ["CERT-1", "CERT-2"] in found
    assert ["ROWS-1", "NOW-2"] in found


def test_it_keeps_merges_splits_and_names(history, api, workspace):
    api.get("/api/report")
    api.post("/api/report/name", {"incident": "DISK-1", "name": "Stalled archiver"}, 200)
    api.post("/api/report/split", {"incidents": ["CERT-2"]}, 200)
    result = api.post("/api/report/merge", {"incidents": ["ROWS-1", "DISK-3"]}, 200)
    assert groups(result) == [["DISK-1", "DISK-2", "ROWS-1", "DISK-3"]]
    assert result["recurring"][0]["name"] == "Stalled archiver"
    api.post("/api/report/split", {"incidents": ["DISK-1", "MAIL-1"]}, 400)
    api.post("/api/report/merge", {"incidents": ["DISK-1", "NONE-1"]}, 404)
    Api(workspace, "viewer", "vic").post("/api/report/merge", {"incidents": ["DISK-1", "MAIL-1"]}, 403)


def test_it_teaches_recall_and_still_replays(history, api):
    def recalled(analysis):
        return [one["incident"] for one in analysis["last_time"]]

    before = api.analyze({"key": "NOW-1", "title": "Receipts are not being mailed", "service": "mailer"})
    api.post("/api/report/merge", {"incidents": ["MAIL-1", "ROWS-1"]}, 200)
    after = api.analyze("NOW-1")
    assert (recalled(before), recalled(after)) == (["MAIL-1"], ["MAIL-1", "ROWS-1"])
    api.post("/api/report/split", {"incidents": ["NOW-1"]}, 200)
    assert "MAIL-1" not in recalled(api.analyze("NOW-1"))
    for analysis in (before, after):
        assert api.post(f"/api/analyses/{analysis['id']}/replay", status=200)["identical"]


def test_it_lists_alerts_that_mostly_clear_by_themselves(actor, api):
    pages = [
        past(f"{name}-{n}", 9 - n, name, "cart", alert_names=[name], cleared_by_itself=n < cleared)
        for name, cleared in (("CpuHigh", 3), ("DiskFull", 1))
        for n in range(4)
    ]
    load(actor, pages)
    alerts = api.get("/api/report")["self_clearing_alerts"]
    assert [(one["name"], one["fired"], one["cleared_by_itself"]) for one in alerts] == [("CpuHigh", 4, 3)]


def test_it_finds_runbook_steps_that_fail_or_are_missing(actor, api):
    api.post("/api/runbooks", {"name": "CartErrorsHigh.md", "text": RUNBOOK})
    restart = {"action": "restart", "outcome": "failed", "steps": ["kubectl rollout restart deploy/cart"]}
    told = {
        "title": "CartErrorsHigh",
        "interventions": [restart, {"action": "rollback", "outcome": "success"}],
    }
    load(actor, [leak(f"OLD-{n}", started_at=days_ago(9 - n), **told) for n in range(2)])
    failing, missing = api.get("/api/report")["runbook_gaps"]
    assert (failing["kind"], missing["kind"]) == ("failing", "missing")
    assert "failed 2 times" in failing["text"]
    assert "worked 2 times" in missing["text"]


def test_it_leaves_a_long_history_to_a_job_and_says_what_it_left_out(history, api, signed_in, monkeypatch):
    monkeypatch.setattr(report, "MADE_ON_THE_SPOT", 3)
    monkeypatch.setattr(report, "MAX_INCIDENTS", 6)
    monkeypatch.setattr(grouping, "MAX_COMPARED", 2)
    assert api.get("/api/report") == {"recurring": [], "pending": True}
    assert "waiting for a worker" in signed_in.get("/report").text
    run_jobs()
    result = api.get("/api/report")
    assert (result["pending"], result["incidents_left_out"], result["incidents_uncompared"]) == (False, 1, 3)
    assert groups(result) == [["CERT-1", "CERT-2"]]


def test_it_links_an_incident_to_its_group_unasked(history, workspace, signed_in):
    report_if_due(workspace)
    run_jobs()
    assert "/incidents/DISK-2/fault" in signed_in.get("/incidents/DISK-2").text
    assert "/fault" not in signed_in.get("/incidents/MAIL-1").text


def test_it_takes_and_undoes_corrections_on_the_page(history, signed_in, api):
    assert "Alert on archiver lag" in signed_in.get("/report").text
    form = {"incident": "CERT-1", "incidents": ["CERT-1", "MAIL-1"]}
    assert "Receipts are not" in signed_in.post("/report", {**form, "intent": "merge"}, follow=True).text
    assert "Receipts are not" not in signed_in.post("/report", {**form, "intent": "reset"}, follow=True).text
    signed_in.post("/report", {**form, "intent": "apart"})
    assert api.get("/api/report")["recurring"][0]["confirmed"] == 2


def test_it_keeps_a_teams_words_as_text_in_markdown(actor, signed_in):
    title = "![x](http://a.example) <img src=x> \x1b[2J"
    load(actor, [past(f"OLD-{n}", 9 - n, title, "cart") for n in range(2)])
    assert r"## 1. !\[x\](http://a.example) \<img src=x\>" in (text := signed_in.get("/report.md").text)
    assert "\x1b" not in text
    assert command("report") == text


def test_it_stores_nothing_for_an_empty_workspace(workspace):
    assert json.loads(command("report", "--json"))["recurring"] == []
    assert not StoredReport.objects.exists()


def test_a_named_incident_still_follows_its_file(actor, api):
    records = [past(f"OLD-{n}", 9 - n, "Cart errors", "cart") for n in range(2)]
    load(actor, records)
    api.post("/api/report/name", {"incident": "OLD-0", "name": "The cart leak"}, 200)
    load(actor, [{**records[0], "title": "Cart errors in the EU"}, records[1]])
    assert find_incident(actor.workspace, "OLD-0").title == "Cart errors in the EU"


def test_a_named_incident_still_follows_its_postmortem(api):
    text = "# Site outage\n\nThe site was down. We restarted the workers, and the errors stopped."
    own = f"/api/postmortems/{api.post('/api/postmortems', {'text': text})['id']}"
    key = api.post(f"{own}/accept", status=200)["incident"]
    api.post("/api/report/name", {"incident": key, "name": "Stuck workers"}, 200)
    assert "Stuck workers" not in api.client.get(f"/api/incidents/{key}/postmortem").text
    api.post(f"{own}/discard", status=200)
    assert api.get(f"/api/incidents/{key}")["status"] == "dismissed"
    api.post(f"{own}/accept", status=200)
    restored = api.get(f"/api/incidents/{key}")
    assert (restored["status"], len(restored["interventions"])) == ("resolved", 1)


def test_a_correction_reads_the_stored_report_once(history, actor, api):
    api.get("/api/report")
    with CaptureQueriesContext(connection) as queries:
        merge_groups(Chosen(incidents=["DISK-1", "CERT-1", "MAIL-1", "ROWS-1"]), actor=actor)
    assert sum("incidents_storedreport" in query["sql"] for query in queries) == 1


@pytest.fixture
def failed(history, api, wait, monkeypatch):
    """The grouping, which broke both of the job's tries and works from now on."""
    broken = Mock(wraps=grouping.group, side_effect=MemoryError("no room"))
    monkeypatch.setattr(report, "MADE_ON_THE_SPOT", 3)
    monkeypatch.setattr(report, "group", broken)
    api.get("/api/report")
    wait(60)
    broken.side_effect = None
    return broken


def test_it_shows_a_failure_and_rests_before_it_tries_again(failed, workspace, api, signed_in, wait):
    for path in ("/report", "/incidents/DISK-1/fault"):
        shown = signed_in.get(path).text
        assert "MemoryError: no room" in shown and 'hx-get="/report"' not in shown
    assert "could not be made" in signed_in.get("/report.md").text
    assert api.get("/api/report") == {"recurring": [], "pending": False, "failed": True}
    report_if_due(workspace)
    run_jobs()
    assert failed.call_count == 2

    wait(3_660)
    report_if_due(workspace)
    assert Job.objects.get(name=report.REPORT_JOB).state == "waiting"
    run_jobs()
    assert groups(api.get("/api/report"))


def test_it_forgets_a_failure_once_a_report_is_made(failed, actor, api):
    command("report")
    load(actor, [leak("NEW")], "new.jsonl")
    assert api.get("/api/report")["pending"]
