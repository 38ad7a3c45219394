"""Searching memory, now or exactly as it stood at a revision or a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StringConstraints

from causalops.auth.permissions import Actor
from causalops.engine.features import terms
from causalops.engine.values import Outcome
from causalops.lib.serialization import to_data
from causalops.lib.validation import Label, Shape
from memory.browse.serializers import Data, memories_data
from memory.models.store import Memory
from memory.notes import KindName
from memory.recall import embedding
from memory.recall.builtin import MODEL_WAIT_SECONDS
from memory.recall.indexing import BATCH_MEMORIES, embed_memories, unembedded
from memory.recall.keywords import SATURATION
from memory.recall.passages import MAX_QUERY_CHARACTERS
from memory.recall.snapshot import Document, Snapshot, snapshot_at
from memory.recall.vectors import vector_index
from memory.store.as_of import Point, point_at
from memory.upkeep.audit import audited
from memory.upkeep.importance import standings

WEIGHTS = {"similarity": 0.7, "importance": 0.2, "recency": 0.1}
MAX_RANKED = 1_000
# Unrelated sentences reach about 0.2 with the default model.
MIN_COSINE = 0.3
COUNTED_AS_RECALLED = 3


class Query(Shape):
    q: Annotated[str, StringConstraints(max_length=MAX_QUERY_CHARACTERS)] = ""
    as_of: Label = Field("", description="A revision, or an ISO 8601 time.")
    kind: Literal["", KindName] = ""
    form: Literal["", "case", "rule", "note", "lesson"] = ""
    service: Label = ""
    outcome: Outcome | Literal[""] = ""
    archived: Literal["", "false", "true", "any"] = Field(
        "", description="Archived ones are left out if unset."
    )


@dataclass(frozen=True)
class Found:
    results: list[Data]
    total: int
    point: Point
    embeddings: Data

    def summary(self) -> Data:
        return {
            "total": self.total,
            "revision": self.point.state.revision,
            "as_of": to_data(self.point.moment) if self.point.is_past else None,
            "embeddings": self.embeddings,
        }


def search_memories(query: Query, *, actor: Actor, limit: int = 20, offset: int = 0) -> Found:
    """Best first. With no words to search for, newest first."""
    with audited(actor, "search" if query.q else "list") as reading:
        point = point_at(actor.workspace, query.as_of)
        snapshot = snapshot_at(point.state)
        wanted = _filter(query, snapshot)
        scores = _ranked(_similarities(query.q, snapshot, wanted), point) if query.q else {}
        ids = list(scores) if query.q else _newest_first(snapshot, wanted)
        shown = ids[offset : offset + limit]
        results = memories_data(shown, point, snapshot.archived)
        for pk, result in zip(shown, results, strict=True):
            result.update(scores.get(pk, {}))
        reading.revision, reading.results = point.state.revision, len(results)
        if query.q and not point.is_past:
            best = Memory.objects.filter(pk__in=shown[:COUNTED_AS_RECALLED] if not offset else [])
            reading.recalled_subjects = list(best.values_list("subject", flat=True))
        return Found(results, len(ids), point, embedding_coverage(snapshot))


class Pages:
    """A search that can be sliced, as the helpers that page lists expect. It reads only that slice."""

    found: Found

    def __init__(self, query: Query, actor: Actor) -> None:
        self._query, self._actor = query, actor

    def __getitem__(self, wanted: slice) -> list[Data]:
        limit = wanted.stop - wanted.start
        self.found = search_memories(self._query, actor=self._actor, limit=limit, offset=wanted.start)
        return self.found.results


def embedding_coverage(snapshot: Snapshot) -> Data:
    """`unsearchable` counts the memories that have no vector from the present model. Keywords still find them."""
    model = embedding.model_name()
    missing = len(unembedded(snapshot, model)) if model else 0
    return {"status": embedding.status(), "model": model, "unsearchable": missing}


def _filter(query: Query, snapshot: Snapshot) -> Callable[[Document], bool]:
    service = terms.name(query.service)
    rules = snapshot.state.live().filter(
        workspace=snapshot.state.workspace, form=Memory.Form.RULE, data__outcome=query.outcome
    )
    rules_with_outcome = set(rules.values_list("pk", flat=True)) if query.outcome else set()

    def has_outcome(document: Document) -> bool:
        case = snapshot.history.get(document.incident_key) if document.form == Memory.Form.CASE else None
        if case is None:
            return document.memory_id in rules_with_outcome
        return any(attempt.outcome == query.outcome for attempt in case.attempts)

    return lambda document: (
        (query.archived == "any" or (document.memory_id in snapshot.archived) == (query.archived == "true"))
        and query.kind in ("", document.kind)
        and query.form in ("", document.form)
        and (not query.service or terms.name(document.service) == service)
        and (not query.outcome or has_outcome(document))
    )


def _newest_first(snapshot: Snapshot, wanted: Callable[[Document], bool]) -> list[int]:
    return sorted((pk for pk, document in snapshot.documents.items() if wanted(document)), reverse=True)


def _similarities(text: str, snapshot: Snapshot, wanted: Callable[[Document], bool]) -> dict[int, float]:
    def matches() -> Iterator[tuple[int, float]]:
        ids, similarity = _similarity_to_all(text, snapshot)
        order = np.lexsort((-ids, -similarity))
        for pk, score in zip(ids[order].tolist(), similarity[order].tolist(), strict=True):
            if (document := snapshot.documents.get(pk)) and wanted(document):
                yield pk, score

    return dict(islice(matches(), MAX_RANKED))


def _similarity_to_all(text: str, snapshot: Snapshot) -> tuple[Any, Any]:
    """The mean of the keyword match and the cosine, or the keyword match alone where there is no vector."""
    matched, shares = snapshot.keywords.search(text)
    owners, cosines = _cosines(text, snapshot)
    ids = np.union1d(matched, owners)
    keyword, cosine = np.zeros(len(ids)), np.full(len(ids), -1.0)
    # A text of ordinary length that has each of the query's words once is a full match.
    keyword[ids.searchsorted(matched)] = np.minimum(1.0, shares * (SATURATION + 1))
    np.maximum.at(cosine, ids.searchsorted(owners), cosines.clip(0, 1))
    similarity = np.where(cosine < 0, keyword, (keyword + cosine) / 2).round(4)
    is_match = (keyword > 0) | (cosine >= MIN_COSINE)
    return ids[is_match], similarity[is_match]


def _cosines(text: str, snapshot: Snapshot) -> tuple[Any, Any]:
    embedder, workspace = embedding.embedder(MODEL_WAIT_SECONDS), snapshot.state.workspace
    if embedder is None:
        return np.empty(0, np.int64), np.empty(0)
    # Filling a small gap now means that the ranking does not depend on when the background job ran.
    if 0 < len(missing := unembedded(snapshot, embedder.name)) <= BATCH_MEMORIES:
        embed_memories(workspace, missing, embedder)
    return vector_index(workspace.pk, embedder.name).search(embedder.embed([text])[0])


def _ranked(similarities: dict[int, float], point: Point) -> dict[int, Data]:
    scores: dict[int, Data] = {}
    for pk, standing in standings(point.state, point.moment, similarities.keys()).items():
        parts = {
            "similarity": similarities[pk],
            "importance": standing.importance,
            "recency": standing.recency,
        }
        score = sum(WEIGHTS[name] * part for name, part in parts.items())
        scores[pk] = {name: round(value, 4) for name, value in {**parts, "score": score}.items()}
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1]["score"], -pair[0])))
