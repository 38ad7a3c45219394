"""An import indexes itself, and no analysis waits for that."""

import pytest

from causalops.lib import environment
from memory.recall import reindex, snapshot
from tests.support import leak, load

CAVEAT = "A large import was still being indexed"
IMPORTED = [leak(f"NEW-{number}", ("rollback", "success")) for number in range(6)]


@pytest.fixture(autouse=True)
def small_history(actor, api, monkeypatch):
    monkeypatch.setattr(reindex, "LARGE_WRITE_MEMORIES", 5)
    monkeypatch.setattr(snapshot, "SAVED_FROM_DOCUMENTS", 2)
    load(actor, [leak("OLD", ("restart", "failed"))], "old.jsonl")
    api.post("/api/incidents", leak("NOW"))


def seen(analysis):
    is_warned = any(CAVEAT in line for line in analysis["uncertainties"])
    return {one["incident"].partition("-")[0] for one in analysis["similar"]}, is_warned


def test_an_analysis_meanwhile_uses_memory_as_it_was_and_says_so(actor, api, monkeypatch):
    meanwhile, history_arrays = [], snapshot.history_arrays

    def analyse_in_the_middle(*arguments):
        meanwhile.append(api.analyze("NOW"))
        return history_arrays(*arguments)

    monkeypatch.setattr(snapshot, "history_arrays", analyse_in_the_middle)

    load(actor, IMPORTED)

    assert list(map(seen, meanwhile)) == [({"OLD"}, True)]
    assert "NEW" in seen(api.analyze("NOW"))[0]
    assert not seen(api.analyze("NOW"))[1]


def test_another_process_reads_the_importers_index_and_not_its_records(actor, monkeypatch):
    load(actor, IMPORTED)
    snapshot._latest.clear()
    monkeypatch.setattr(snapshot, "to_case", lambda told: pytest.fail("It read a record."))

    assert snapshot.ready_snapshot(actor.workspace).history.get("NEW-5")


def test_a_killed_importers_notice_holds_nothing_back(actor, api):
    load(actor, IMPORTED)
    notice = environment.home() / "indexes" / f"{actor.workspace.pk}.indexing"
    notice.write_text("1")
    snapshot._latest.clear()

    similar, is_warned = seen(api.analyze("NOW"))

    assert "NEW" in similar
    assert not is_warned
    assert not notice.exists()
