"""Bringing embeddings and the fitted model up to date with what has been written."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from more_itertools import chunked

from causalops.engine.model import Model
from causalops.models.workspaces import Workspace
from causalops.planner import update_statistics
from memory.models.store import Memory
from memory.recall import embedding
from memory.recall.fitted_model import latest_model, load_model, refit_if_due
from memory.recall.indexing import BATCH_MEMORIES, embed_memories, embed_terms, unembedded
from memory.recall.snapshot import LARGE_WRITE_MEMORIES, current_snapshot, indexing_large_write, save_snapshot
from memory.recall.vectors import vector_index
from memory.store.state import State

MAX_EMBEDDED_WHILE_WAITING = 1_000

Progress = Callable[[int, int], None]


def embed_pending(
    workspace: Workspace, *, limit: int, progress: Progress = lambda done, total: None, newest: bool = False
) -> int:
    """Embeds up to `limit` memories, and returns how many more could be.

    Unless it is to take the `newest`, incidents go first, since advice rests on them.
    """
    embedder = embedding.embedder()
    if embedder is None:
        return 0
    embed_terms(workspace, embedder)
    snapshot = current_snapshot(workspace)
    pending = unembedded(snapshot, embedder.name)
    if not newest:
        pending.sort(key=lambda pk: snapshot.documents[pk].form != Memory.Form.CASE)
    chosen = pending[:limit]
    for done, batch in enumerate(chunked(chosen, BATCH_MEMORIES)):
        progress(done * BATCH_MEMORIES, len(chosen))
        embed_memories(workspace, batch, embedder)
    vector_index(workspace.pk, embedder.name).save()
    return len(pending) - len(chosen)


def save_indexes(workspace: Workspace) -> None:
    save_snapshot(workspace, _present_model(workspace))


def indexing_if_large(workspace: Workspace, memories: int) -> AbstractContextManager[None]:
    """Around the publication of a write."""
    if memories < LARGE_WRITE_MEMORIES:
        return nullcontext()
    # The index is built by queries that are slow without them.
    update_statistics()
    return indexing_large_write(workspace, _present_model(workspace))


def _present_model(workspace: Workspace) -> Model | None:
    fitted = latest_model(State.now(workspace))
    return load_model(fitted.pk) if fitted else None


def catch_up(workspace: Workspace, new_records: int, progress: Progress = lambda done, total: None) -> int:
    """For the end of an import. Returns how many embeddings are left to follow in the background."""
    is_large = new_records > MAX_EMBEDDED_WHILE_WAITING
    update_statistics()
    snapshot = current_snapshot(workspace)
    if embedder := embedding.embedder():
        embed_terms(workspace, embedder)
    refit_if_due(snapshot, any_change=True)
    save_indexes(workspace)
    # The newest go first: these records, and the rules that the fit has just written. An older backlog waits.
    new_rules = current_snapshot(workspace).documents.keys() - snapshot.documents.keys()
    limit = 0 if is_large else new_records + len(new_rules)
    return embed_pending(workspace, limit=limit, progress=progress, newest=True)
