"""A process's copy of one workspace's vectors from one model. Vectors of different models never meet."""

import threading
from collections.abc import Iterable
from uuid import UUID

import numpy as np
from django.dispatch import receiver
from numpy.typing import NDArray

from causalops.engine.values import NearTerms
from memory.caches import purge_noticed
from memory.embedding import Embedder, Vectors
from memory.models.indexes import Embedding, TermEmbedding

NEAR_SIMILARITY = 0.7
MAX_NEIGHBOURS_PER_TERM = 5
STORED_TYPE = "<f4"


class _Matrix:
    """Rows are only appended, so a reader's view stays sound while another thread adds more."""

    def __init__(self) -> None:
        self._buffer: Vectors = np.empty((0, 0), np.float32)
        self.rows: Vectors = self._buffer

    def append(self, rows: Vectors) -> None:
        start, end = len(self.rows), len(self.rows) + len(rows)
        if end > len(self._buffer):
            self._buffer = np.empty((end + end // 4 + 64, rows.shape[1]), np.float32)
            self._buffer[:start] = self.rows.reshape(start, rows.shape[1])
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]


class VectorIndex:
    def __init__(self, workspace_id: UUID, model_name: str) -> None:
        self._stored = {"workspace_id": workspace_id, "model": model_name}
        self._lock = threading.Lock()
        self._passages, self._terms = _Matrix(), _Matrix()
        self._owners: NDArray[np.int64] = np.empty(0, np.int64)
        self._last_embedding = self._last_term = 0
        self._rows_of: dict[int, range] = {}
        self.embedded: set[int] = set()
        self.term_rows: dict[str, int] = {}

    def refresh(self) -> None:
        """Vectors are stored under the workspace's lock, so their ids arrive in order."""
        with self._lock:
            owners: list[int] = []
            new = Embedding.objects.filter(**self._stored, pk__gt=self._last_embedding).order_by("pk")
            for pk, memory_id, count, blob in new.values_list(
                "pk", "memory", "passages", "vectors"
            ).iterator():
                self._passages.append(np.frombuffer(blob, STORED_TYPE).reshape(count, -1))
                self._rows_of[memory_id] = range(len(self._passages.rows) - count, len(self._passages.rows))
                owners += [memory_id] * count
                self._last_embedding = pk
            self._owners = np.concatenate([self._owners, np.array(owners, np.int64)])
            self.embedded.update(owners)
            terms = TermEmbedding.objects.filter(**self._stored, pk__gt=self._last_term).order_by("pk")
            for pk, term, blob in terms.values_list("pk", "term", "vector"):
                self._terms.append(np.frombuffer(blob, STORED_TYPE).reshape(1, -1))
                self.term_rows[term] = len(self._terms.rows) - 1
                self._last_term = pk

    def search(self, query: Vectors) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The memory behind every passage, live or not, and the passage's cosine."""
        owners = self._owners
        if not len(owners):
            return owners, np.empty(0)
        return owners, (self._passages.rows[: len(owners)] @ query).astype(np.float64)

    def is_long(self, memory_id: int) -> bool:
        return len(self._rows_of.get(memory_id, ())) > 1

    def likeness(self, first_id: int, second_id: int) -> float:
        """The cosine of two whole memories, each as the mean of its passages."""
        first, second = (self._passages.rows[self._rows_of[pk]].mean(axis=0) for pk in (first_id, second_id))
        return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))

    def near_terms(self, terms: Iterable[str], known: Iterable[str], embedder: Embedder) -> list[NearTerms]:
        """For each of `terms`, those among `known` that read most like it."""
        wanted = sorted(set(terms))
        candidates = sorted(term for term in known if term in self.term_rows)
        if not wanted or not candidates:
            return []
        unseen = [term for term in wanted if term not in self.term_rows]
        fresh = dict(zip(unseen, embedder.embed(unseen), strict=True))
        vectors = np.array(
            [fresh[term] if term in fresh else self._terms.rows[self.term_rows[term]] for term in wanted]
        )
        cosines = vectors @ self._terms.rows[[self.term_rows[term] for term in candidates]].T
        return [
            NearTerms(term, candidates[column], round(float(row[column]), 3))
            for term, row in zip(wanted, cosines, strict=True)
            for column in np.argsort(-row, kind="stable")[: MAX_NEIGHBOURS_PER_TERM + 1]
            if row[column] >= NEAR_SIMILARITY and candidates[column] != term
        ]


_indexes: dict[tuple[UUID, str], VectorIndex] = {}


def vector_index(workspace_id: UUID, model_name: str) -> VectorIndex:
    index = _indexes.setdefault((workspace_id, model_name), VectorIndex(workspace_id, model_name))
    index.refresh()
    return index


@receiver(purge_noticed)
def _drop_indexes(workspace_id: UUID, **_: object) -> None:
    for key in list(_indexes):
        if key[0] == workspace_id:
            _indexes.pop(key, None)
