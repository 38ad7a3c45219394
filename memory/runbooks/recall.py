"""The runbooks that stand, and those that fit an incident."""

from functools import lru_cache

from django.db.models import QuerySet
from django.dispatch import receiver

from causalops.engine.values import Case, Runbook
from memory.models.store import Memory
from memory.recall import embedding
from memory.recall.snapshot import Snapshot
from memory.runbooks.matcher import RunbookIndex, text_vector
from memory.store.caches import MAX_CACHED_WORKSPACES, purge_noticed
from memory.store.state import State


def live_runbooks(state: State) -> QuerySet[Memory]:
    return state.live_of(Memory.Form.RUNBOOK).select_related("write__source").order_by("text", "pk")


def matching_runbooks(snapshot: Snapshot, incident: Case, *, by_meaning: bool = True) -> tuple[Runbook, ...]:
    if not snapshot.runbooks:
        return ()
    # Of two for one alert, the more trusted comes first, and then the newer.
    order = sorted(snapshot.runbooks.items(), key=lambda item: (-item[1].weight, -item[0]))
    index = _index(tuple(runbook for _, runbook in order if runbook.weight > 0))
    return index.match(incident, embedding.embedder(wait_seconds=0) if by_meaning else None)


_index = lru_cache(maxsize=MAX_CACHED_WORKSPACES)(RunbookIndex)


@receiver(purge_noticed)
def _forget(**_: object) -> None:
    _index.cache_clear()
    text_vector.cache_clear()
