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
    claim = object()
    with _changed:
        _deadlines[claim] = time.monotonic() + RIGHT_OF_WAY_SECONDS
    try:
        with uninterrupted():
            yield
    finally:
        with _changed:
            del _deadlines[claim]
            _changed.notify_all()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For work under a lock that the one who is waiting may need."""
    before, _thread.is_exempt = getattr(_thread, "is_exempt", False), True
    try:
        yield
    finally:
        _thread.is_exempt = before


@contextmanager
def giving_way() -> Iterator[None]:
    """Pauses before any query outside a transaction, while another thread has right of way."""
    began, paused_seconds = time.monotonic(), 0.0

    def pause_first(execute: Callable[..., Any], *query: Any) -> Any:
        nonlocal paused_seconds
        if _deadlines and not connection.in_atomic_block and not getattr(_thread, "is_exempt", False):
            now = time.monotonic()
            earned_seconds = FREE_PAUSE_SECONDS + PAUSE_PER_SECOND_WORKED * (now - began - paused_seconds)
            _pause(until=now + earned_seconds - paused_seconds)
            paused_seconds += time.monotonic() - now
        return execute(*query)

    with connection.execute_wrapper(pause_first):
        yield


def _pause(until: float) -> None:
    if not _places.acquire(blocking=False):
        return
    try:
        with _changed:
            while (seconds := min(until, max(_deadlines.values(), default=0)) - time.monotonic()) > 0:
                _changed.wait(seconds)
    finally:
        _places.release()
