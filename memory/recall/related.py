"""The facts, procedures, stated rules and lessons that bear on an incident."""

from typing import Any

from memory.models.store import Memory
from memory.recall.builtin import Search

MAX_RELATED = 5
MIN_SCORES = {"keyword": 0.12, "embedding": 0.4}


def related_memories(search: Search) -> list[dict[str, Any]]:
    snapshot = search.snapshot
    told = snapshot.prose.union(snapshot.rules) - snapshot.archived
    if not told:
        return []
    closeness: dict[int, float] = {}
    for signal, ranking in search.rankings(lambda document: True, among=told).items():
        for document, score in ranking[:MAX_RELATED]:
            if score >= MIN_SCORES[signal]:
                closeness[document.memory_id] = closeness.get(document.memory_id, 0) + score
    if not closeness:
        return []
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
