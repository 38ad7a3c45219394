"""What cannot be done from outside the product. It runs in the installation's environment."""

import os
import sys
from itertools import cycle

import django

REAL_VECTORS = 256


def copy_vectors(workspace_name: str) -> None:
    """Embeds a few memories and gives the rest copies. A search reads every vector, whatever it holds."""
    from causalops.workspaces import workspace_named
    from memory.models.indexes import Embedding
    from memory.models.store import Memory
    from memory.recall.reindex import embed_pending

    workspace = workspace_named(workspace_name)
    embed_pending(workspace, limit=REAL_VECTORS)
    real = Embedding.objects.filter(workspace=workspace).values("model", "passages", "vectors")
    rest = Memory.objects.filter(workspace=workspace, embeddings=None).values_list("pk", flat=True)
    copies = (Embedding(workspace=workspace, memory_id=pk, **one) for pk, one in zip(rest, cycle(real)))
    Embedding.objects.bulk_create(copies, batch_size=1_000)
    # As the job does when it has finished, which saves the index.
    embed_pending(workspace, limit=0)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "causalops.settings")
    django.setup()
    {"copy_vectors": copy_vectors}[sys.argv[1]](sys.argv[2])
