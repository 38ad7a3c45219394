"""The facts, procedures and lessons that bear on an incident."""

from itertools import islice
from typing import Any

from memory.models.store import Memory
from memory.recall.builtin import Search

MAX_RELATED = 5
MIN_SCORES = {"keyword": 0.12, "embedding": 0.4}


def related_memories(search: Search) -> list[dict[str, Any]]:
    closeness: dict[int, float] = {}
    rankings = search.rankings(lambda document: document.form in (Memory.Form.NOTE, Memory.Form.LESSON))
    for signal, ranking in rankings.items():
        for document, score in islice(ranking, MAX_RELATED):
            if score >= MIN_SCORES[signal]:
                closeness[document.memory_id] = closeness.get(document.memory_id, 0) + score
    memories = Memory.objects.select_related("write__source").in_bulk(closeness)
    return [
        {
            "id": str(memory.public_id),
            "kind": memory.kind,
            "text": memory.text,
            "source": memory.write.source.name,
        }
        for memory in sorted(memories.values(), key=lambda memory: -closeness[memory.pk])[:MAX_RELATED]
    ]
