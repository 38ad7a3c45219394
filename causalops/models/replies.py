from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Owned


class Reply(Owned):
    """The answer to a request that carried an Idempotency-Key, kept for the retry."""

    key_digest = models.CharField(max_length=64, unique=True)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    data = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
