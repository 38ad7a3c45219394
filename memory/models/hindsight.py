"""What Hindsight has been sent. Like the bank itself, this can be rebuilt from memory."""

from django.db import models
from django.utils import timezone
from django.utils.text import slugify

from causalops.models.workspaces import Owned, Public
from memory.models.store import Memory


class Bank(Public):
    # Memory up to this revision has been turned into documents.
    revision = models.PositiveBigIntegerField(default=0)
    # The server that they went to. Another one needs them all again.
    address = models.TextField(blank=True)
    # One sender at a time, or an older version of a document could arrive last.
    leased_until = models.DateTimeField(default=timezone.now)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_bank_per_workspace")]

    @property
    def name(self) -> str:
        """The random part keeps apart installations that share a server."""
        return f"causalops-{slugify(self.workspace.name)[:30]}-{self.pk.hex[:16]}"


class BankDocument(Owned):
    document_id = models.CharField(max_length=300)
    subject = models.CharField(max_length=64, db_index=True)
    # The version that it is written from. Null when it is to be deleted.
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64)
    # The revision at which it last changed, and so its place in the queue.
    revision = models.PositiveBigIntegerField()
    # Null once Hindsight has this version.
    due_at = models.DateTimeField(null=True)
    tries = models.PositiveIntegerField(default=0)
    # True from the first try on, since a call that failed may still have arrived.
    was_sent = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "document_id"], name="one_document_per_id")
        ]
        indexes = [
            models.Index(
                fields=["workspace", "tries", "revision", "id"],
                condition=models.Q(due_at__isnull=False),
                name="bank_backlog",
            )
        ]
