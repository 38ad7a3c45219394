"""What a responder does, over HTTP, with incidents drawn from a simulated world."""

import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import count

import numpy as np

from benchmarks.engine import records
from benchmarks.engine.world import NOW, World
from benchmarks.speed.server import Server, seconds_for

# By then the server has made the analysis unasked.
READ_AFTER_SECONDS = 0.5


class Trial:
    def __init__(self, server: Server, world: World, prefix: str = "NEW") -> None:
        self.server, self._world = server, world
        self._random, self._lock = np.random.default_rng(0), threading.Lock()
        self._keys = (f"{prefix}-{number}" for number in count())

    def incident(self) -> records.Record:
        with self._lock:
            sighting = self._world.draw(self._random, NOW)
            return records.at_first_sight(self._world, sighting, next(self._keys), self._random)

    def post(self, path: str, body: records.Record | None = None) -> records.Record:
        answer: records.Record = self.server.api.post(f"/api/{path}", json=body).raise_for_status().json()
        return answer

    def analyze(self, after_outcome: bool = False) -> float:
        """Every analysis is of an incident that has not been analysed before."""
        key = self.post("incidents", self.incident())["key"]
        if after_outcome:
            other = self.post("incidents", self.incident())["key"]
            self.post(f"incidents/{other}/interventions", {"action": "restart", "outcome": "success"})
        return seconds_for(partial(self.post, f"incidents/{key}/analyze"))

    def page(self) -> None:
        """An alert that opens an incident of its own, whose advice is then read."""
        incident = self.incident()
        labels = {
            "alertname": incident["title"].partition(": ")[2].title().replace(" ", ""),
            "service": incident["service"],
            # Alerts of one service in one environment would share an incident.
            "environment": incident["key"],
            "severity": "critical",
        }
        alert = {
            "status": "firing",
            "labels": labels,
            "annotations": {"summary": incident["title"], "description": ", ".join(incident["symptoms"])},
            "startsAt": datetime.now(UTC).isoformat(),
        }
        opened = self.post("webhooks/alertmanager", {"version": "4", "status": "firing", "alerts": [alert]})
        time.sleep(READ_AFTER_SECONDS)
        self.view(f"/incidents/{opened['incidents'][0]}")

    def pending_embeddings(self) -> int:
        key = self.post("incidents", self.incident())["key"]
        return int(self.post(f"incidents/{key}/analyze")["recall"]["pending_embeddings"])

    def view(self, page: str) -> float:
        return seconds_for(lambda: self.server.browser.get(page).raise_for_status())


def spread(seconds: Sequence[float]) -> str:
    return f"median {1000 * np.median(seconds):.0f} ms, p95 {1000 * np.quantile(seconds, 0.95):.0f} ms"
