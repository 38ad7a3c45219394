from django.db import models

from causalops.models.workspaces import Owned


class Outage(Owned):
    """A run of failed calls to an outside service. The next success deletes it."""

    # Covers the address and the key, so that correcting either starts afresh.
    service = models.CharField(max_length=16)
    failures = models.PositiveIntegerField(default=0)
    rests_until = models.DateTimeField()
    problem = models.TextField()
    fix = models.TextField(blank=True)
    timed_out = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "service"], name="one_outage_per_service")
        ]
