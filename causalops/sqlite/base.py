"""SQLite makes a waiting writer sleep and try again, for up to 100 ms at a time, and a newcomer may get in first.

So the threads of one process queue here. Other processes are still left to SQLite.
"""

import threading
from collections import defaultdict
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from causalops.giving_way import give_way, has_right_of_way, uninterrupted


class _Turn:
    """First come, first served, except that a thread with right of way goes ahead of those without."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._is_taken = False
        self._waiting: list[tuple[bool, threading.Event]] = []

    def take(self, seconds: float) -> None:
        place = not has_right_of_way(), threading.Event()
        with self._guard:
            if not self._is_taken:
                self._is_taken = True
                return
            self._waiting.append(place)
        if not place[1].wait(seconds):
            with self._guard:
                if place in self._waiting:
                    self._waiting.remove(place)
                    raise OperationalError("database is locked")

    def pass_on(self) -> None:
        with self._guard:
            self._is_taken = bool(self._waiting)
            if self._waiting:
                following = min(self._waiting, key=lambda place: place[0])
                self._waiting.remove(following)
                following[1].set()


_turns: dict[str, _Turn] = defaultdict(_Turn)


class DatabaseWrapper(base.DatabaseWrapper):
    _turn: _Turn | None = None

    def _start_transaction_under_autocommit(self) -> None:
        give_way()
        turn = _turns[self.settings_dict["NAME"]]
        turn.take(self.settings_dict["OPTIONS"]["timeout"])
        self._turn = turn
        try:
            with uninterrupted():
                super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        """`atomic` ends with this, after a commit or a rollback and before the hooks that follow a commit."""
        if autocommit:
            self._end_turn()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> Any:
        try:
            return super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            turn.pass_on()
