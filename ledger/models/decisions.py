from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Public
from incidents.models.analyses import Analysis
from incidents.models.incidents import Attempt
from ledger.models.chain import LedgerEntry


class Decision(Public):
    """A named person's approval of one branch of one analysis."""

    analysis = models.ForeignKey(Analysis, models.RESTRICT, related_name="decisions")
    attempt = models.OneToOneField(Attempt, models.RESTRICT, related_name="decision")
    entry = models.OneToOneField(LedgerEntry, models.RESTRICT, related_name="decision")
    action = models.CharField(max_length=60)
    target = models.TextField(blank=True)
    note = models.TextField(blank=True)
    approved_by = models.TextField()
    approved_at = models.DateTimeField(default=timezone.now)
