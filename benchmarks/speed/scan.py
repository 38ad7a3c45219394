"""The yardstick: the relevance formula in plain Python, over every past incident."""

import heapq
import math
from collections.abc import Sequence
from datetime import datetime

from benchmarks.engine.records import Record


def ten_most_relevant(incident: Record, history: Sequence[Record], now: float) -> list[Record]:
    conditions, symptoms = set(incident["conditions"]), set(incident["symptoms"])

    def relevance(past: Record) -> float:
        age_days = (now - datetime.fromisoformat(past["started_at"]).timestamp()) / 86_400
        return (
            0.35 * _overlap(conditions, set(past["conditions"]))
            + 0.20 * (past["service"] == incident["service"])
            + 0.15 * (("deployment" in past) == ("deployment" in incident))
            + 0.20 * _overlap(symptoms, set(past["symptoms"]))
            + 0.10 * math.exp(-age_days / 90)
        )

    return heapq.nlargest(10, history, key=relevance)


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(1, len(first | second))
