"""BM25 over an index that is cheap to extend and never changes in place.

The BM25 libraries rebuild to add one document; here a new outcome must count in the very next analysis.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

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
        ids, lengths, postings = [], [], [np.empty((3, 0), np.int32)]
        for row, (document_id, text) in enumerate(documents):
            counts = Counter(terms(text))
            ids.append(document_id)
            lengths.append(counts.total())
            postings.append(np.array([list(counts), [row] * len(counts), list(counts.values())], np.int32))
        return cls._sorted(np.array(ids, np.int64), np.array(lengths, np.int32), np.hstack(postings))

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

    def postings(self, term: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        needle = np.int32(term)
        found = slice(self.terms.searchsorted(needle, "left"), self.terms.searchsorted(needle, "right"))
        alive = self.alive[self.rows[found]]
        return self.rows[found][alive], self.counts[found][alive]


@dataclass(frozen=True)
class KeywordIndex:
    _segments: tuple[_Segment, ...] = ()

    def updated(self, added: Iterable[tuple[int, str]], removed: Collection[int] = ()) -> "KeywordIndex":
        gone = np.array(list(removed), np.int64)
        segments = [replace(old, alive=old.alive & ~np.isin(old.ids, gone)) for old in self._segments]
        segments.append(_Segment.of(added))
        # Joining segments of like size keeps their number logarithmic, and a small write cheap.
        while len(segments) > 1 and len(segments[-2].ids) <= 2 * len(segments[-1].ids):
            segments[-2:] = [segments[-2].joined(segments[-1])]
        return KeywordIndex(tuple(segment for segment in segments if len(segment.ids)))

    def search(self, query: str) -> tuple[Ids, Scores]:
        """Every document that matches, with the share of the query's weight that it earned."""
        total = sum(int(segment.alive.sum()) for segment in self._segments)
        wanted = list(dict.fromkeys(terms(query)))[:MAX_QUERY_TERMS]
        if not total or not wanted:
            return np.empty(0, np.int64), np.empty(0)
        mean_length = sum(int(segment.lengths[segment.alive].sum()) for segment in self._segments) / total
        scores = [np.zeros(len(segment.ids)) for segment in self._segments]
        attainable = 0.0
        for term in wanted:
            postings = [segment.postings(term) for segment in self._segments]
            holders = sum(len(rows) for rows, _ in postings)
            # A word that memory has never seen counts against every match, as much as its rarest word.
            rarity = np.log1p((total - max(holders, 1) + 0.5) / (max(holders, 1) + 0.5))
            attainable += rarity * (SATURATION + 1)
            for segment, earned, (rows, counts) in zip(self._segments, scores, postings, strict=True):
                length = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * segment.lengths[rows] / mean_length
                earned[rows] += rarity * counts * (SATURATION + 1) / (counts + SATURATION * length)
        ids, shares = np.concatenate([segment.ids for segment in self._segments]), np.concatenate(scores)
        return ids[shares > 0], shares[shares > 0] / attainable
