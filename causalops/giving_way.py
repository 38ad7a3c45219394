"""Background jobs pause for a person who is waiting.

Threads share one interpreter, so with the worker in the server's process, a job that runs beside a
request makes it take twice as long.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

# Work that takes longer is waiting for something else, or will not notice.
RIGHT_OF_WAY_SECONDS = 0.3
# The answer has yet to be written and sent.
SENDING_SECONDS = 0.008
# So that jobs still get on when requests never stop.
FREE_PAUSE_SECONDS, PAUSE_PER_SECOND_WORKED = 1.0, 2.0
# Fewer than the worker has threads, so that there is always one for an analysis.
MAX_PAUSED_JOBS = 10

_changed = threading.Condition()
_deadlines: dict[object, float] = {}
_places = threading.BoundedSemaphore(MAX_PAUSED_JOBS)
_thread = threading.local()


@contextmanager
def right_of_way() -> Iterator[None]:
    claim, now = object(), time.monotonic()
    with _changed:
        for spent in [other for other, deadline in _deadlines.items() if deadline < now]:
            del _deadlines[spent]
        _deadlines[claim] = now + RIGHT_OF_WAY_SECONDS
    try:
        with uninterrupted():
            yield
    finally:
        with _changed:
            _deadlines[claim] = time.monotonic() + SENDING_SECONDS
            _changed.notify_all()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For work under a lock that the one who is waiting may need."""
    before, _thread.is_exempt = has_right_of_way(), True
    try:
        yield
    finally:
        _thread.is_exempt = before


def has_right_of_way() -> bool:
    return getattr(_thread, "is_exempt", False)


@contextmanager
def giving_way() -> Iterator[None]:
    """The thread pauses before any query outside a transaction, while another has right of way."""

    def pause_first(execute: Callable[..., Any], *query: Any) -> Any:
        give_way()
        return execute(*query)

    _thread.began, _thread.paused_seconds = time.monotonic(), 0.0
    try:
        with connection.execute_wrapper(pause_first):
            yield
    finally:
        del _thread.began


def give_way() -> None:
    """One more place at which a thread that is `giving_way` can pause."""
    if hasattr(_thread, "began") and not has_right_of_way() and not connection.in_atomic_block:
        now = time.monotonic()
        worked_seconds = now - _thread.began - _thread.paused_seconds
        _pause(
            until=now + FREE_PAUSE_SECONDS + PAUSE_PER_SECOND_WORKED * worked_seconds - _thread.paused_seconds
        )
        _thread.paused_seconds += time.monotonic() - now


def _pause(until: float) -> None:
    if not _places.acquire(blocking=False):
        return
    try:
        with _changed:
            while (seconds := min(until, max(_deadlines.values(), default=0)) - time.monotonic()) > 0:
                _changed.wait(seconds)
    finally:
        _places.release()
