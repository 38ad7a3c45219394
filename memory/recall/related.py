"""The facts, procedures, stated rules and lessons that bear on an incident."""

from itertools import islice
from typing import Any

from memory.models.store import Memory
from memory.recall.builtin import Search
from memory.snapshot import Document

MAX_RELATED = 5
MIN_SCORES = {"keyword": 0.12, "embedding": 0.4}


def related_memories(search: Search) -> list[dict[str, Any]]:
    snapshot = search._snapshot

    def is_wanted(document: Document) -> bool:
        is_told = (
            document.form in (Memory.Form.NOTE, Memory.Form.LESSON) or document.memory_id in snapshot.rules
        )
        return is_told and document.memory_id not in snapshot.archived

    closeness: dict[int, float] = {}
    for signal, ranking in search.rankings(is_wanted).items():
        for document, score in islice(ranking, MAX_RELATED):
            if score >= MIN_SCORES[signal]:
                closeness[document.memory_id] = closeness.get(document.memory_id, 0) + score
    memories = Memory.objects.select_related("write__source").in_bulk(closeness)
    disputed = snapshot.state.disputed_among(closeness.keys())
    return [
        {
            "id": str(memory.public_id),
            "kind": memory.kind,
            "form": memory.form,
            "text": memory.text,
            "source": memory.write.source.name,
            "disputed": memory.pk in disputed,
        }
        for memory in sorted(memories.values(), key=lambda memory: -closeness[memory.pk])[:MAX_RELATED]
    ]
