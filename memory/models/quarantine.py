from django.db import models

from causalops.models.workspaces import Public
from memory.models.store import Write


class Hold(Public):
    """The notice that a write is in quarantine, and what a person did about it."""

    class Ground(models.TextChoices):
        PROPOSED = "proposed"
        OVERTURNS = "overturns"
        SUPERSEDES = "supersedes"

    class Status(models.TextChoices):
        WAITING = "waiting"
        PROMOTED = "promoted"
        REJECTED = "rejected"

    write = models.OneToOneField(Write, models.CASCADE, related_name="hold")
    ground = models.CharField(max_length=12, choices=Ground)
    reason = models.TextField()
    status = models.CharField(max_length=12, choices=Status, default=Status.WAITING)
    settled_by = models.TextField(blank=True)
    settled_at = models.DateTimeField(null=True)
    promoted_revision = models.PositiveBigIntegerField(null=True)
