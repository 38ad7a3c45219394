"""BM25 over an index that is cheap to extend and never changes in place.

The BM25 libraries rebuild to add one document; here a new outcome must count in the very next analysis.
"""

import math
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memory.recall.index_files import Arrays, nested, unnested
from memory.recall.words import terms

SATURATION = 1.2
LENGTH_NORMALISATION = 0.75
MAX_QUERY_TERMS = 200

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]


@dataclass(frozen=True)
class _Segment:
    """Postings sorted by term, over documents that were added together."""

    ids: Ids
    lengths: NDArray[np.int32]
    alive: NDArray[np.bool_]
    terms: NDArray[np.int32]
    rows: NDArray[np.int32]
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, documents: Iterable[tuple[int, str]]) -> "_Segment":
        ids, lengths = [], []
        postings = held, rows, counts = array("i"), array("i"), array("i")
        for row, (document_id, text) in enumerate(documents):
            found = Counter(terms(text))
            ids.append(document_id)
            lengths.append(found.total())
            held.extend(found)
            rows.extend([row] * len(found))
            counts.extend(found.values())
        return cls._sorted(np.array(ids, np.int64), np.array(lengths, np.int32), np.array(postings, np.int32))

    @classmethod
    def _sorted(cls, ids: Ids, lengths: NDArray[np.int32], postings: NDArray[np.int32]) -> "_Segment":
        order = np.argsort(postings[0], kind="stable")
        return cls(ids, lengths, np.ones(len(ids), bool), *(column[order] for column in postings))

    def joined(self, other: "_Segment") -> "_Segment":
        alive = np.concatenate([self.alive, other.alive])
        rows = np.concatenate([self.rows, other.rows + len(self.ids)])
        postings = np.array(
            [
                np.concatenate([self.terms, other.terms]),
                (np.cumsum(alive) - 1)[rows],
                np.concatenate([self.counts, other.counts]),
            ],
            np.int32,
        )
        ids, lengths = np.concatenate([self.ids, other.ids]), np.concatenate([self.lengths, other.lengths])
        return self._sorted(ids[alive], lengths[alive], postings[:, alive[rows]])

    def without(self, gone: Ids) -> "_Segment":
        dead = np.isin(self.ids, gone) if len(gone) else None
        return replace(self, alive=self.alive & ~dead) if dead is not None and dead.any() else self

    @cached_property
    def living(self) -> int:
        return int(np.count_nonzero(self.alive))

    @cached_property
    def total_length(self) -> int:
        return int(self.lengths[self.alive].sum())

    def postings(self, term: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
        needle = np.int32(term)
        found = slice(self.terms.searchsorted(needle, "left"), self.terms.searchsorted(needle, "right"))
        rows, counts = self.rows[found].astype(np.intp), self.counts[found]
        if self.living == len(self.ids):
            return rows, counts
        alive = self.alive[rows]
        return rows[alive], counts[alive]


@dataclass(frozen=True)
class KeywordIndex:
    _segments: tuple[_Segment, ...] = ()

    def updated(self, added: Iterable[tuple[int, str]], removed: Collection[int] = ()) -> "KeywordIndex":
        gone = np.array(list(removed), np.int64)
        segments = [*(old.without(gone) for old in self._segments), _Segment.of(added)]
        # Joining segments of like size keeps their number logarithmic, and a small write cheap.
        while len(segments) > 1 and len(segments[-2].ids) <= 2 * len(segments[-1].ids):
            segments[-2:] = [segments[-2].joined(segments[-1])]
        return KeywordIndex(tuple(segment for segment in segments if len(segment.ids)))

    def arrays(self) -> Arrays:
        names = [column.name for column in fields(_Segment)]
        return nested(
            {at: {name: getattr(one, name) for name in names} for at, one in enumerate(self._segments)}
        )

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> "KeywordIndex":
        return cls(tuple(_Segment(**own) for own in unnested(arrays).values()))

    @cached_property
    def ids(self) -> Ids:
        """Of every document that it holds."""
        return np.concatenate([np.empty(0, np.int64), *(one.ids[one.alive] for one in self._segments)])

    @cached_property
    def _damping(self) -> list[Scores]:
        mean_length = max(1, sum(segment.total_length for segment in self._segments)) / len(self.ids)
        return [
            SATURATION * (1 - LENGTH_NORMALISATION)
            + SATURATION * LENGTH_NORMALISATION / mean_length * one.lengths
            for one in self._segments
        ]

    def search(self, query: str) -> tuple[Ids, Scores]:
        """Every document that matches, with the share of the query's weight that it earned."""
        total = sum(segment.living for segment in self._segments)
        wanted = list(dict.fromkeys(terms(query)))[:MAX_QUERY_TERMS]
        if not total or not wanted:
            return np.empty(0, np.int64), np.empty(0)
        scores = [np.zeros(len(segment.ids)) for segment in self._segments]
        attainable = 0.0
        for term in wanted:
            postings = [segment.postings(term) for segment in self._segments]
            rarity = _rarity(sum(len(rows) for rows, _ in postings), total)
            attainable += rarity
            for damped, earned, (rows, counts) in zip(self._damping, scores, postings, strict=True):
                if len(rows):
                    np.add.at(earned, rows, rarity * counts / (counts + damped.take(rows)))
        ids, shares = np.concatenate([segment.ids for segment in self._segments]), np.concatenate(scores)
        matched = np.flatnonzero(shares)
        return ids[matched], shares[matched] / attainable

    def coverage(self, query: str, ids: Sequence[int]) -> Scores:
        """The share of the query's weight that each document holds at all, however long it is."""
        total, held, attainable = len(self.ids), np.zeros(len(ids)), 1e-9
        places = [
            (one, [(at, row) for at, pk in enumerate(ids) for row in np.flatnonzero(one.ids == pk)])
            for one in self._segments
        ]
        for term in list(dict.fromkeys(terms(query)))[:MAX_QUERY_TERMS]:
            postings = [(segment.postings(term)[0], rows) for segment, rows in places]
            rarity = _rarity(sum(len(holders) for holders, _ in postings), total)
            attainable += rarity
            held[[at for holders, rows in postings for at, row in rows if row in holders]] += rarity
        return held / attainable


def _rarity(holders: int, total: int) -> float:
    # A word that memory has never seen counts against every match, as much as its rarest word.
    holders = max(1, holders)
    return math.log1p((total - holders + 0.5) / (holders + 0.5))
