from typing import Any

from django.db import models
from django.utils import timezone

from causalops.models.fields import CompressedJSONField
from causalops.models.workspaces import Owned, Public
from incidents.models.incidents import Incident
from memory.models.indexes import FittedModel


class SharedContext(Owned):
    """The part of an analysis's context that is the same for any incident: rules, services and actions."""

    data = models.JSONField()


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
    case = CompressedJSONField()
    own_context = CompressedJSONField()
    shared_context = models.ForeignKey(SharedContext, models.RESTRICT, null=True, related_name="+")

    advice = CompressedJSONField()
    # How recall went, and what else it found: shown with the advice, but no input to it.
    report = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["incident", "mode", "-created_at"])]

    @property
    def context(self) -> dict[str, Any]:
        return {**(self.shared_context.data if self.shared_context else {}), **self.own_context}
