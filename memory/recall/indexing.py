"""Embedding what memory holds, after the write and never as part of it."""

import numpy as np

from causalops.lib.errors import ConflictError
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked, purge_count
from memory.cases import describe_symptoms
from memory.models.indexes import Embedding, TermEmbedding
from memory.models.store import Memory
from memory.recall import embedding
from memory.recall.embedding import Embedder
from memory.recall.passages import passages
from memory.recall.snapshot import Snapshot, current_snapshot
from memory.recall.vectors import STORED_TYPE, vector_index

BATCH_MEMORIES = 64


def require_embeddings() -> None:
    if embedding.model_name() is None:
        raise ConflictError("Embeddings are switched off, since CAUSALOPS_EMBEDDING_MODEL is none.")


def drop_other_models(workspace: Workspace, model_name: str) -> int:
    """Returns how many memories' vectors went."""
    TermEmbedding.objects.filter(workspace=workspace).exclude(model=model_name).delete()
    return Embedding.objects.filter(workspace=workspace).exclude(model=model_name).delete()[0]


def unembedded(snapshot: Snapshot, model_name: str) -> list[int]:
    """Live memories that only keywords can find, newest first."""
    missing = vector_index(snapshot.state.workspace.pk, model_name).missing_from(snapshot.keywords.ids)
    return np.sort(missing)[::-1].tolist()


def embed_memories(workspace: Workspace, memory_ids: list[int], embedder: Embedder) -> None:
    purges = purge_count(workspace.pk)
    rows = Memory.objects.filter(pk__in=memory_ids).values_list("pk", "form", "text", "document", "data")
    texts = {
        pk: passages(text, document, describe_symptoms(data) if form == Memory.Form.CASE and data else "")
        for pk, form, text, document, data in rows
    }
    vectors = iter(embedder.embed([passage for own in texts.values() for passage in own]).astype(STORED_TYPE))
    embeddings = [
        Embedding(
            workspace=workspace,
            memory_id=pk,
            model=embedder.name,
            passages=len(own),
            vectors=b"".join(next(vectors).tobytes() for _ in own),
        )
        for pk, own in texts.items()
    ]
    with locked(workspace):
        # Text can be recovered from its embedding.
        if purges == purge_count(workspace.pk):
            Embedding.objects.bulk_create(embeddings, ignore_conflicts=True)


def embed_terms(workspace: Workspace, embedder: Embedder) -> None:
    purges, common = purge_count(workspace.pk), current_snapshot(workspace).common_terms
    known = vector_index(workspace.pk, embedder.name).term_rows
    if terms := [term for term in common if term not in known]:
        vectors = embedder.embed(terms).astype(STORED_TYPE)
        with locked(workspace):
            if purges == purge_count(workspace.pk):
                TermEmbedding.objects.bulk_create(
                    TermEmbedding(
                        workspace=workspace, term=term, model=embedder.name, vector=vector.tobytes()
                    )
                    for term, vector in zip(terms, vectors, strict=True)
                )
