"""The responder: one policy, whatever the fault and whether memory is on or off."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from benchmarks.lab.product import Api, ChangedError, Data
from benchmarks.lab.remedies import REMEDIES
from benchmarks.lab.shop import Shop

# The product's windows, in seconds where a team would have minutes or hours.
SETTLE_SECONDS = 15
HOLD_SECONDS = 12
WINDOWS = {
    "settle_seconds": SETTLE_SECONDS,
    "recurrence_window_seconds": HOLD_SECONDS,
    "change_window_seconds": 18,
    "trend_window_seconds": 14,
}
LIMIT_SECONDS = 120
VERDICT_SECONDS = SETTLE_SECONDS + HOLD_SECONDS + 5
# Between the page and the first look, the other alerts and the metrics arrive.
PICK_UP_SECONDS = 2
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Attempt:
    action: str
    outcome: str
    analysis: Data


@dataclass
class Response:
    key: str
    attempts: list[Attempt] = field(default_factory=list)
    # From the first alert until customers stopped failing for good. None if they never did.
    recovery_seconds: float | None = None


class Responder:
    def __init__(self, api: Api, shop: Shop, memory: str) -> None:
        self._api, self._shop, self._memory = api, shop, memory

    def respond(self) -> Response:
        """Waits to be paged, then tries one branch after another until recovery lasts or time is up."""
        supervisor = self._shop.supervisor
        incident = supervisor.wait_for(self._api.open_incidents, "an incident to open", POLL_SECONDS)[0]
        began, response = (
            datetime.fromisoformat(incident["started_at"]).timestamp(),
            Response(incident["key"]),
        )
        supervisor.pause(PICK_UP_SECONDS)
        while True:
            is_open = self._api.call("GET", f"/incidents/{response.key}")["status"] == "open"
            if not is_open and self._has_held():
                response.recovery_seconds = max(self._shop.traffic.last_bad_at - began, 0)
                return response
            if time.time() > began + LIMIT_SECONDS:
                return response
            if is_open and (attempt := self._try_next(response)):
                response.attempts.append(attempt)
            else:
                supervisor.pause(POLL_SECONDS)

    def _has_held(self) -> bool:
        """By the customers' account, not the product's."""
        return time.time() - self._shop.traffic.last_bad_at >= HOLD_SECONDS

    def _try_next(self, response: Response) -> Attempt | None:
        analysis = self._api.call("POST", f"/incidents/{response.key}/analyze?memory={self._memory}")
        tried = {attempt.action for attempt in response.attempts}
        action = next((each["action"] for each in analysis["branches"] if each["action"] not in tried), None)
        if action is None:
            self._shop.supervisor.pause(SETTLE_SECONDS)
            return None
        try:
            decision = self._api.call("POST", f"/analyses/{analysis['id']}/approve", {"action": action})
        except ChangedError:
            return None
        path = f"/decisions/{decision['id']}"
        if action not in REMEDIES:
            return Attempt(action, self._record(path, "not_run"), analysis)
        REMEDIES[action](self._shop)
        return Attempt(action, self._confirm(path), analysis)

    def _confirm(self, path: str) -> str:
        """The outcome is always the product's own. The responder only waits to see that a success holds."""
        deadline = time.monotonic() + VERDICT_SECONDS
        while time.monotonic() < deadline:
            seen = self._api.call("GET", path).get("observed") or {}
            outcome = seen.get("outcome")
            if outcome in ("failed", "temporary") or (
                outcome == "success" and seen["final"] and self._has_held()
            ):
                with suppress(ChangedError):
                    return self._api.call("POST", f"{path}/confirm", {"outcome": outcome})["outcome"]
            self._shop.supervisor.pause(POLL_SECONDS)
        return self._record(path, "unknown")

    def _record(self, path: str, outcome: str) -> str:
        return self._api.call("POST", f"{path}/outcome", {"outcome": outcome})["outcome"]
