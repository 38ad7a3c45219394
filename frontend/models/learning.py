from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Owned


class StoredBacktest(Owned):
    """The latest backtest, kept because one can take minutes. It can always be made again."""

    memory_revision = models.PositiveBigIntegerField()
    finished_at = models.DateTimeField(default=timezone.now)
    result = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_stored_backtest")]
