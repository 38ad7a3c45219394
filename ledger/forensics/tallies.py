"""Counts of yes and no, and the odds that two of them come from different rates."""

import math
from collections.abc import Iterable
from typing import NamedTuple

# Beta priors on a rate.
Prior = tuple[float, float]
UNKNOWN: Prior = (0.5, 0.5)


class Tally(NamedTuple):
    worked: int = 0
    tried: int = 0

    @classmethod
    def of(cls, results: Iterable[bool | None]) -> "Tally":
        known = [result for result in results if result is not None]
        return cls(sum(known), len(known))

    @property
    def rate(self) -> float:
        return self.worked / self.tried if self.tried else math.nan

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.worked + other.worked, self.tried + other.tried)

    def log_evidence(self, prior: Prior = UNKNOWN) -> float:
        yes, no = prior
        return _log_beta(yes + self.worked, no + self.tried - self.worked) - _log_beta(yes, no)

    def __str__(self) -> str:
        return f"{self.worked} of {self.tried}"


def log_odds_of_differing(first: Tally, second: Tally) -> float:
    """The log of the Bayes factor for two rates against one."""
    return first.log_evidence() + second.log_evidence() - first.plus(second).log_evidence()


def _log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)
