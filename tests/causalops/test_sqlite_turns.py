"""Writers in one process queue for SQLite in order, and always pass the turn on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from django.db import OperationalError, connection, transaction

from causalops.giving_way import right_of_way
from causalops.models.workspaces import Workspace
from causalops.sqlite.base import _Turn
from tests.support import eventually


def test_they_go_in_order_of_arrival_after_any_with_right_of_way():
    turn, order, threads = _Turn(), [], []

    def write(name):
        with right_of_way() if name == "analysis" else nullcontext():
            turn.take(60)
        order.append(name)
        turn.pass_on()

    turn.take(60)
    for name in ("first job", "second job", "analysis", "third job"):
        threads.append(threading.Thread(target=write, args=[name]))
        threads[-1].start()
        eventually(lambda: len(turn._waiting) == len(threads))
    turn.pass_on()
    for thread in threads:
        thread.join()

    assert order == ["analysis", "first job", "second job", "third job"]


def test_one_that_gives_up_leaves_the_line():
    turn = _Turn()
    turn.take(0)
    with pytest.raises(OperationalError, match="locked"):
        turn.take(0)
    turn.pass_on()

    assert not turn._is_taken


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ending", ["commit", "error", "close"])
def test_the_next_writer_gets_in_however_a_transaction_ends(ending):
    def write(name):
        with transaction.atomic():
            Workspace.objects.create(name=name)
        connection.close()

    with pytest.raises(ValueError) if ending == "error" else nullcontext(), transaction.atomic():
        Workspace.objects.create(name="first")
        if ending == "error":
            raise ValueError
        if ending == "close":
            connection.close()
    with ThreadPoolExecutor(1) as other:
        other.submit(write, "second").result()

    assert {*Workspace.objects.values_list("name", flat=True)} == {
        "second",
        *["first"] * (ending == "commit"),
    }
