"""What is stored for analyses, and for how long."""

import json
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import connection
from django.utils import timezone

from causalops.lib.errors import NotFoundError
from causalops.lib.serialization import to_data
from causalops.workspaces import locked
from incidents.analysis import run
from incidents.models.analyses import Analysis, SharedContext
from ledger import retention
from ledger.approvals import Rejection, reject_branch
from ledger.models.chain import LedgerEntry
from ledger.retention import apply_retention
from ledger.verify import verify_ledger
from memory.models.indexes import FittedModel
from tests.support import leak, load


def age_everything(days):
    then = timezone.now() - timedelta(days=days)
    Analysis.objects.update(created_at=then)
    FittedModel.objects.update(fitted_at=then)


def test_it_stores_nothing_for_an_unchanged_analysis(api, actor):
    load(actor, [leak("OLD", ("rollback", "success"))])
    first = api.analyze(leak("NOW"))

    assert api.analyze("NOW")["id"] == first["id"]
    assert Analysis.objects.count() == 1
    load(actor, [leak("LATER", ("rollback", "failed"))], "later.jsonl")
    assert api.analyze("NOW")["id"] != first["id"]


def test_analyses_share_the_catalogue_and_each_replays_with_its_own(api):
    api.post("/api/services", {"name": "cart", "depends_on": ["db"]})
    made = [api.analyze(leak(key)) for key in ("A", "B")]
    api.post("/api/services", {"name": "db", "depends_on": ["disk"]})
    made.append(api.analyze(leak("C")))

    assert SharedContext.objects.count() == 2
    assert [len(Analysis.objects.get(pk=one["id"]).context["dependencies"]) for one in made] == [1, 1, 2]
    assert all(api.post(f"/api/analyses/{one['id']}/replay", status=200)["identical"] for one in made)
    with connection.cursor() as cursor:
        cursor.execute("SELECT max(length(advice)) FROM incidents_analysis")
        assert cursor.fetchone()[0] < len(str(to_data(Analysis.objects.first().advice))) / 3


def test_it_deletes_only_old_analyses_that_no_decision_rests_on(api, actor, signed_in):
    made = {}
    for key in ("APPROVED", "REJECTED", "IGNORED", "OPEN"):
        load(actor, [leak(f"BEFORE-{key}", ("rollback", "success"))], f"{key}.jsonl")
        made[key] = api.analyze(leak(key))["id"]
    api.post(f"/api/analyses/{made['APPROVED']}/approve", {"action": "rollback"})
    api.post(f"/api/analyses/{made['REJECTED']}/reject", {"action": "rollback", "reason": "Unsafe"})
    for key in ("APPROVED", "REJECTED", "IGNORED"):
        api.post(f"/api/incidents/{key}/resolve", status=200)
    age_everything(days=400)

    def kept_with(days):
        assert signed_in.post("/settings/retention", {"days": days}).status_code == 302
        actor.workspace.refresh_from_db()
        apply_retention(actor.workspace)
        return {key for key, pk in made.items() if Analysis.objects.filter(pk=pk).exists()}

    assert kept_with("") == kept_with(401) == set(made)
    models = FittedModel.objects.count()
    assert kept_with(399) == {"APPROVED", "REJECTED", "OPEN"}
    assert FittedModel.objects.count() == models - 1
    for key in ("APPROVED", "REJECTED"):
        assert api.post(f"/api/analyses/{made[key]}/replay", status=200)["identical"]
    assert not verify_ledger(actor.workspace).problem
    assert "greater than or equal to 1" in signed_in.post("/settings/retention", {"days": 0}).text


@pytest.fixture
def expired(api, actor):
    """Three old analyses of closed incidents, each at its own revision."""
    made = []
    for key in "ABC":
        load(actor, [leak(f"BEFORE-{key}", ("rollback", "success"))], f"{key}.jsonl")
        made.append(Analysis.objects.get(pk=api.analyze(leak(key))["id"]))
        api.post(f"/api/incidents/{key}/resolve", status=200)
    age_everything(days=400)
    actor.workspace.retention_days = 90
    return made


def reject(analysis, actor):
    reject_branch(analysis, Rejection(action="rollback", reason="Unsafe"), actor=actor)


def test_it_reads_an_old_rejection_once_and_heeds_one_made_meanwhile(expired, actor, monkeypatch):
    reject(expired[0], actor)
    late, read, loads = [expired[1]], [], json.loads

    def locked_after_a_rejection(workspace):
        if late:
            reject(late.pop(), actor)
        return locked(workspace)

    monkeypatch.setattr(retention, "BATCH_ROWS", 1)
    monkeypatch.setattr(retention, "locked", locked_after_a_rejection)
    monkeypatch.setattr(json, "loads", lambda text, **options: read.append(text) or loads(text, **options))
    apply_retention(actor.workspace)

    assert set(Analysis.objects.all()) == set(expired[:2])
    assert read.count(LedgerEntry.objects.get(sequence=1).canonical) == 1


def test_the_ledger_takes_no_rejection_of_an_analysis_that_was_just_deleted(expired, actor):
    apply_retention(actor.workspace)
    with pytest.raises(NotFoundError):
        reject(expired[0], actor)
    assert not LedgerEntry.objects.exists()


def test_it_spares_what_an_analysis_under_way_has_read(expired, api, actor, monkeypatch):
    api.post("/api/incidents", leak("NOW"))
    api.analyze("C")
    age_everything(days=400)

    def overtaken(**fields):
        newer = FittedModel.objects.get(pk=fields["fitted_model"].pk)
        newer.pk, newer.fitted_at = None, timezone.now()
        newer.save()
        SharedContext.objects.create(workspace=actor.workspace, data={})
        apply_retention(actor.workspace)
        monkeypatch.undo()
        return Analysis(**fields)

    monkeypatch.setattr(run, "Analysis", Mock(Mode=Analysis.Mode, side_effect=overtaken))
    made = api.analyze("NOW")

    assert Analysis.objects.count() == 1
    assert api.post(f"/api/analyses/{made['id']}/replay", status=200)["identical"]


def test_it_deletes_a_shared_context_that_was_replaced_long_ago(expired, api, actor):
    api.post("/api/services", {"name": "cart", "depends_on": ["db"]})
    api.analyze("C")
    age_everything(days=400)
    apply_retention(actor.workspace)
    assert [len(one.data["dependencies"]) for one in SharedContext.objects.all()] == [1]
