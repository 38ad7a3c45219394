"""What is computed from memory. Vectors can be rebuilt; a model is kept for the analyses that used it."""

from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Owned, Public
from memory.models.store import Memory


class Embedding(Owned):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embeddings")
    model = models.TextField()
    passages = models.PositiveIntegerField()
    # One row of little-endian float32 per passage.
    vectors = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "model"], name="one_embedding_per_model")]


class TermEmbedding(Owned):
    term = models.TextField()
    model = models.TextField()
    vector = models.BinaryField()


class FittedModel(Public):
    revision = models.PositiveBigIntegerField()
    engine_version = models.CharField(max_length=40)
    fitted_at = models.DateTimeField(default=timezone.now)
    data = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "revision"])]
