"""What arrives after an analysis is stored, and so cannot be part of it."""

from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Public
from incidents.models.analyses import Analysis


class Narrative(Public):
    """The language model's words about one analysis, as far as they passed the checks."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"
        # Never asked for, because the analysis was outdated by the time its turn came.
        OFF = "off"

    analysis = models.OneToOneField(Analysis, models.CASCADE, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    # Someone asked for this very analysis, so it is written even if a newer one exists.
    requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    passages = models.JSONField(default=dict)
    # Which passages were thrown away and why, without their text.
    discarded = models.JSONField(default=list)
    problem = models.TextField(blank=True)

    model = models.TextField(blank=True)
    prompt_hash = models.CharField(max_length=64, blank=True, db_index=True)
    prompt_tokens = models.PositiveIntegerField(null=True)
    completion_tokens = models.PositiveIntegerField(null=True)
    latency_ms = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "status", "-created_at"])]


class LateRecall(Public):
    """What Hindsight returned after an analysis had stopped waiting for it."""

    analysis = models.OneToOneField(Analysis, models.CASCADE, related_name="+")
    arrived_at = models.DateTimeField(default=timezone.now)
    latency_ms = models.PositiveIntegerField(null=True)
    results = models.JSONField()
    changes_advice = models.BooleanField()
