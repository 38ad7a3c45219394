from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Public
from incidents.models.incidents import Incident
from memory.models.indexes import FittedModel


class Analysis(Public):
    """The engine's advice with everything that it read. Never changed once stored."""

    class Mode(models.TextChoices):
        ON = "on"
        STRUCTURED = "structured"
        OFF = "off"

    # Null for an incident that was analysed from a file and not stored.
    incident = models.ForeignKey(Incident, models.CASCADE, null=True, related_name="analyses")
    mode = models.CharField(max_length=12, choices=Mode)
    created_at = models.DateTimeField(default=timezone.now)
    requested_by = models.TextField()

    memory_revision = models.PositiveBigIntegerField()
    fitted_model = models.ForeignKey(FittedModel, models.RESTRICT, null=True, related_name="+")
    engine_version = models.CharField(max_length=40)
    case = models.JSONField()
    context = models.JSONField()

    advice = models.JSONField()
    # How recall went, and what else it found: shown with the advice, but no input to it.
    report = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["incident", "mode", "-created_at"])]
