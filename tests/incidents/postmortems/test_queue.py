from unittest.mock import patch

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from incidents.postmortems.intake import import_postmortem
from memory.models.store import Channel
from memory.store.revisions import Origin

FIX = "We restarted the {0} workers, and the errors stopped."
STORIES = {
    "empty": "# Überlastung\n\nThe office printer was unreachable for an hour. Nobody found out why.",
    "lone": "# Avatar outage\n\nAvatars returned blank thumbnails after lunch. " + FIX.format("avatar"),
    "mail-1": "# Mail relay backlog\n\nThe mail relay spool filled with bounces. " + FIX.format("relay"),
    "mail-2": "# Bounces again\n\nOn Friday bounces clogged the spool of our mail relay, so we rebooted it.",
    "invoices": "# Invoice exports timing out\n\nInvoice exports timed out. " + FIX.format("export"),
}


@pytest.fixture(autouse=True)
def stories(actor):
    for name, text in STORIES.items():
        import_postmortem(Origin(Channel.POSTMORTEM, f"file:/{name}", name), text, actor=actor)


def rows(api, query=""):
    return {row["name"]: row for row in api.get(f"/api/postmortems?{query}")["results"]}


def test_it_puts_the_cited_first_then_repeats_and_those_with_no_attempts_last(api):
    api.analyze({"title": "Invoice exports are timing out"})

    first, *repeats, lone, last = rows(api)

    assert (first, sorted(repeats), lone, last) == ("invoices", ["mail-1", "mail-2"], "lone", "empty")
    assert rows(api)["invoices"]["cited"] == 1


def test_it_searches_and_filters(api):
    assert list(rows(api, "q=überlastung")) == ["empty"]
    assert list(rows(api, "q=spool+friday")) == ["mail-2"]
    assert rows(api, "q=.*") == {}
    assert sorted(rows(api, "only=repeats")) == ["mail-1", "mail-2"]
    assert api.get("/api/postmortems?only=best", 400)["field"] == "only"


def test_bulk_accept_leaves_what_has_changed_or_might_count_twice(api):
    again = api.post("/api/postmortems", {"text": STORIES["lone"].replace("lunch", "noon"), "name": "again"})
    seen = rows(api)
    chosen = [seen["mail-1"], {**seen["mail-2"], "version": "older"}, again]

    answer = api.post("/api/postmortems/accept", {"postmortems": chosen}, 200)

    assert answer["accepted"] == [seen["mail-1"]["id"]]
    changed, twice = (one["reason"] for one in answer["left"])
    assert "changed while" in changed
    assert twice == "It is nearly the same as lone."
    assert seen.keys() - rows(api).keys() == {"mail-1"}


def test_it_compares_texts_again_only_when_they_change(api):
    before = rows(api)
    with patch.object(TfidfVectorizer, "fit_transform") as fit:
        api.post(f"/api/postmortems/{before['lone']['id']}/accept", status=200)
        assert sorted(rows(api, "only=repeats")) == ["mail-1", "mail-2"]
    assert not fit.called

    api.post(f"/api/postmortems/{before['mail-2']['id']}/discard", status=200)
    assert rows(api, "only=repeats") == {}
