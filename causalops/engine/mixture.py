"""A mixture of mechanisms over a table, with every parameter integrated out.

Each sign has its own prior strength, fitted to the data. A noise tag earns a strong prior, so that no
mechanism's rate for it strays from the common one, and it stops counting.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from causalops.engine.model import METRIC, Floats, log_density, softmax
from causalops.engine.profile import CAUSE, RESULT, TAG, WORD
from causalops.engine.table import Table

Labels = NDArray[np.intp]

STRENGTHS = np.array([0.4, 1.2, 3.5, 12.0, 60.0, 600.0])
_STRENGTH_PRIORS = {
    TAG: [0.1, 0.25, 0.2, 0.1, 0.1, 0.25],
    WORD: [0.04, 0.1, 0.1, 0.1, 0.16, 0.5],
    CAUSE: [0.9, 0.07, 0.02, 0.005, 0.003, 0.002],
    RESULT: [0.1, 0.7, 0.2, 1e-9, 1e-9, 1e-9],
}
_EVEN_PRIOR = [1 / 6] * 6
# The share of a metric's variance that lies within mechanisms.
WITHIN_SHARES = np.array([0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.87, 0.995])
WRONG_CAUSE_RATE = 0.05
# Words come in phrases, so they are far from independent.
WORD_WEIGHT = 0.6


@dataclass(frozen=True)
class Tally:
    """Sufficient statistics, with one row per group of cases."""

    sizes: Floats
    counts: Floats
    measured: Floats
    sums: Floats
    squares: Floats

    def __getitem__(self, rows: Labels) -> "Tally":
        return Tally(*(part[rows] for part in vars(self).values()))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


class Mixture:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.block_kinds = table.kinds[table.starts]
        self.block_weights = np.where(self.block_kinds == WORD, WORD_WEIGHT, 1.0)
        self._strength_priors = np.log([_STRENGTH_PRIORS.get(kind, _EVEN_PRIOR) for kind in self.block_kinds])
        self.strengths = np.where(np.isin(self.block_kinds, (CAUSE, RESULT)), 1.0, 4.0)
        self.within = np.full(len(table.metrics), 0.6)
        self._causes = np.flatnonzero(table.kinds == CAUSE)

    def tally(self, shares: np.ndarray) -> Tally:
        """`shares` is cases by groups."""
        table = self.table
        counts = (shares.T.astype(np.float32) @ table.cells).astype(np.float64)
        metrics = (shares.T @ part for part in (table.measured, table.values, table.values**2))
        return Tally(shares.sum(axis=0), counts, *metrics)

    def tally_of(self, labels: Labels) -> Tally:
        return self.tally(np.eye(labels.max() + 1)[labels])

    def tune(self, tally: Tally) -> None:
        """Fits each sign's prior strength to the present groups."""
        shape = self.strengths.shape
        evidence = np.array([self._blocks(tally, np.full(shape, s)).sum(axis=0) for s in STRENGTHS]).T
        self.strengths = np.exp(softmax(evidence + self._strength_priors) @ np.log(STRENGTHS))
        if len(self.within):
            evidence = np.array([self._metrics(tally, share).sum(axis=0) for share in WITHIN_SHARES]).T
            self.within = softmax(evidence + 0.7 * np.log(WITHIN_SHARES)) @ WITHIN_SHARES

    def evidence(self, tally: Tally) -> Floats:
        """Groups by signs (blocks, then metrics): the log marginal likelihood."""
        blocks = self._blocks(tally, self.strengths) * self.block_weights
        return np.hstack([blocks, self._metrics(tally, self.within)])

    def _blocks(self, tally: Tally, strengths: Floats) -> Floats:
        table = self.table
        prior = strengths[table.blocks] * table.base_rates
        cells = table.by_block(gammaln(tally.counts + prior) - gammaln(prior))
        return cells + gammaln(strengths) - gammaln(table.by_block(tally.counts) + strengths)

    def _metrics(self, tally: Tally, within: Floats | float) -> Floats:
        between, count = 1 - within, tally.measured
        pooled = within + count * between
        misfit = (tally.squares - between * tally.sums**2 / pooled) / within
        return -0.5 * (misfit + (count - 1) * np.log(within) + np.log(pooled))

    def rates(self, tally: Tally, held_out: int = 0) -> Floats:
        """Groups by columns. With `held_out`, as a member that filled the column would see them without itself."""
        table = self.table
        strengths = self.strengths[table.blocks]
        totals = np.maximum(table.by_block(tally.counts)[:, table.blocks] - held_out, 0)
        rates = (np.maximum(tally.counts - held_out, 0) + strengths * table.base_rates) / (totals + strengths)
        causes = self._causes
        rates[:, causes] += WRONG_CAUSE_RATE * (table.base_rates[causes] - rates[:, causes])
        return rates

    def normals(self, measured: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """The mean and spread of a further reading of each metric."""
        between = 1 - self.within
        pooled = self.within + measured * between
        return between * sums / pooled, np.sqrt(self.within * (1 + between / pooled))

    def held_out(self, labels: Labels, tally: Tally, kinds: str) -> Floats:
        """Cases by groups: the log likelihood ratio of these kinds of sign, with each case left out of its own."""
        table, rows = self.table, np.arange(len(labels))
        weights = np.isin(table.kinds, list(kinds)) * self.block_weights[table.blocks]
        both = np.vstack([self.rates(tally), self.rates(tally, held_out=1)])
        ratios = (np.log(both / table.base_rates) * weights).astype(np.float32)
        groups = len(tally.sizes)
        scores = (table.cells @ ratios[:groups].T).astype(np.float64)
        scores[rows, labels] = np.einsum("ij,ij->i", table.cells, ratios[groups:][labels])
        if METRIC in kinds and table.metrics:
            means, spreads = (part.astype(np.float32) for part in self.normals(tally.measured, tally.sums))
            values = table.values.astype(np.float32)
            metrics = np.einsum("igm,im->ig", log_density(values[:, None], means, spreads), table.measured)
            own = self.normals(tally.measured[labels] - table.measured, tally.sums[labels] - table.values)
            metrics[rows, labels] = (log_density(table.values, *own) * table.measured).sum(axis=1)
            scores += metrics - (log_density(table.values, 0.0, 1.0) * table.measured).sum(axis=1)[:, None]
        return scores
