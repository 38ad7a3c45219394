"""What upkeep records beside the memories themselves."""

from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Owned, Workspace
from memory.models.store import Link, Memory, Write


class Mark(Owned):
    """Something done to a version that leaves its text alone. It belongs to a write, so it has a revision."""

    class Kind(models.TextChoices):
        REINFORCED = "reinforced"
        ARCHIVED = "archived"
        RESTORED = "restored"
        # A person found that the two ends of `link` do not contradict each other.
        RECONCILED = "reconciled"

    write = models.ForeignKey(Write, models.CASCADE, related_name="marks")
    kind = models.CharField(max_length=12, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="marks")
    link = models.ForeignKey(Link, models.CASCADE, related_name="marks", null=True)


class Use(Owned):
    """The first recall of a subject on one day. Rows never change, so importance can be read as of any time."""

    # Every analysis adds ten of these, and they are only ever found by subject.
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    subject = models.CharField(max_length=64)
    day = models.DateField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "workspace", "day"], name="one_use_a_day")]


class Read(Owned):
    """The audit of one read. A write is its own audit row."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    operation = models.CharField(max_length=30)
    # The id of the memory or analysis, if there is one. A query is never kept, as it may hold a secret.
    about = models.CharField(max_length=64, blank=True)
    revision = models.PositiveBigIntegerField()
    results = models.PositiveIntegerField()
    latency_ms = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "at"]), models.Index(fields=["about"])]


class Episode(Owned):
    """Which lesson an incident or an episodic note belongs to. An index: it can be rebuilt."""

    name = models.CharField(max_length=64)
    topic = models.CharField(max_length=64, db_index=True)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    happened_at = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "workspace"], name="one_topic_per_episode")]


class ChangedTopic(Owned):
    """A topic whose lesson may be out of date."""

    topic = models.CharField(max_length=64)
    # An episode was corrected or lost, so the lesson may be wrong and cannot wait for the schedule.
    urgent = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "topic"], name="one_change_per_topic")]


class Progress(Owned):
    """How far a job has read: all of `revision`, and up to `memory_id` of what changed between it and `goal`."""

    job = models.CharField(max_length=30)
    revision = models.PositiveBigIntegerField(default=0)
    goal = models.PositiveBigIntegerField(default=0)
    memory_id = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "job"], name="one_progress_per_job")]
