"""A client that goes on writing through a fault, and knows afterwards what must be there."""

import random
import threading
from itertools import count

import httpx

from tests.support import eventually, leak

KEY = "BUSY"
PAUSE_SECONDS = 0.05
UNPACED_WRITES = 25


class Responder:
    """Records attempts one after another, sending each with one `Idempotency-Key` until it is acknowledged."""

    def __init__(self, api):
        self.api, self.acknowledged, self.refusals = api, [], []
        self._seeded = random.Random(7)
        self._stop, self._gave_up = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._write, daemon=True)

    def wait_for_more(self):
        enough = len(self.acknowledged) + self._seeded.randrange(2, 8)
        eventually(lambda: len(self.acknowledged) >= enough)

    def check(self, installation):
        ledger = self.api.get("/api/ledger?limit=1000").json()["results"]
        attempts = self.api.get(f"/api/incidents/{KEY}").json()["interventions"]
        assert [attempt["why"] for attempt in attempts] == self.acknowledged
        assert [entry["why"] for entry in ledger] == self.acknowledged
        assert {refusal.status_code for refusal in self.refusals} <= {503}
        assert "intact" in installation.run("verify").stdout

    def _write(self):
        for why in map(str, count()):
            while not self._send(why):
                if self._gave_up.wait(PAUSE_SECONDS):
                    return
            self.acknowledged.append(why)
            # An incident holds only so many attempts, and on a loaded machine a test takes long.
            if self._stop.wait(PAUSE_SECONDS * max(len(self.acknowledged) - UNPACED_WRITES, 0)):
                return

    def _send(self, why):
        tried = {"action": "restart", "outcome": "failed", "why": why}
        try:
            answer = self.api.post(
                f"/api/incidents/{KEY}/interventions", json=tried, headers={"Idempotency-Key": why}
            )
        except httpx.TransportError:
            return False
        if answer.status_code != 201:
            self.refusals.append(answer)
        return answer.status_code == 201

    def __enter__(self):
        self.api.post("/api/incidents", json=leak(KEY)).raise_for_status()
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.wait_for_more()
                self._stop.set()
                eventually(lambda: not self._thread.is_alive())
        finally:
            self._gave_up.set()
            self._stop.set()
