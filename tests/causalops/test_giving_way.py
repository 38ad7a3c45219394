"""The order of events shows who waited for whom. Nothing here is timed."""

import threading
from contextlib import contextmanager, nullcontext

import pytest
from django.db import connection, transaction

from causalops import giving_way as module
from causalops.giving_way import giving_way, right_of_way, uninterrupted
from causalops.models.jobs import Job
from tests.support import eventually

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(module, "RIGHT_OF_WAY_SECONDS", 600)
    monkeypatch.setattr(module, "FREE_PAUSE_SECONDS", 600)


@contextmanager
def job_with_a_query(within=nullcontext):
    finished = threading.Event()

    def work():
        with within(), giving_way():
            Job.objects.exists()
        connection.close()
        finished.set()

    threading.Thread(target=work, daemon=True).start()
    yield finished


def test_a_job_pauses_until_the_person_has_their_answer():
    with right_of_way(), job_with_a_query() as finished:
        eventually(lambda: module._places._value < module.MAX_PAUSED_JOBS)
        assert not finished.is_set()

    assert finished.wait(60)


@pytest.mark.parametrize("holding", [transaction.atomic, uninterrupted])
def test_a_job_never_pauses_with_a_lock(holding):
    with right_of_way(), job_with_a_query(holding) as finished:
        assert finished.wait(60)


@pytest.mark.parametrize("limit", ["RIGHT_OF_WAY_SECONDS", "FREE_PAUSE_SECONDS"])
def test_a_request_that_never_ends_cannot_stop_jobs(monkeypatch, limit):
    monkeypatch.setattr(module, limit, 0.01)

    with right_of_way(), job_with_a_query() as finished:
        assert finished.wait(60)
