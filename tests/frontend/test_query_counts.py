import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import leak, load, run_jobs

PAGES = [
    *(
        "/",
        "/?status=all",
        "/incidents/NOW-0",
        "/ledger",
        "/memory",
        "/memory?q=connections",
        "/memory/rules",
    ),
    *("/memory/graph", "/memory/sources", "/memory/changes?from=1", "/memory/audit", "/settings/status"),
]


@pytest.fixture
def grow(api, actor):
    def add(numbers):
        for number in numbers:
            past = leak(f"OLD-{number}", ("scale", "failed", "It ate the pods."), ("rollback", "success"))
            load(actor, [past], name=f"{number}.jsonl")
            decision = api.approve(api.analyze(leak(f"NOW-{number}")), "restart")
            api.outcome(decision, "temporary")
            api.post("/api/memories", {"text": f"Shard {number} holds its own connections."})
        run_jobs()

    return add


def test_no_page_asks_more_of_the_database_as_its_rows_grow(signed_in, grow):
    def queries(page):
        # The first view may bring an analysis or a cache up to date.
        signed_in.get(page)
        with CaptureQueriesContext(connection) as captured:
            assert signed_in.get(page).status_code == 200
        return len(captured)

    grow(range(4))
    few = {page: queries(page) for page in PAGES}
    grow(range(4, 8))

    assert {page: queries(page) for page in PAGES} == few
