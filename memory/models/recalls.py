from django.db import models

from causalops.models.fields import CompressedJSONField
from causalops.models.workspaces import Owned


class FirstRecall(Owned):
    """What recall returned while an incident was new. Its outcome later shows how far to believe recall."""

    incident_key = models.CharField(max_length=200)
    revision = models.PositiveBigIntegerField()
    # Each is a key, a signal, a rank and a score.
    hits = CompressedJSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "incident_key"], name="one_first_recall")]
        indexes = [models.Index(fields=["workspace", "-revision"])]
