from django.db import models
from django.utils import timezone

from causalops.models.workspaces import Public

PULL_JOB = "incidents.pull"


class Pull(Public):
    """A tool from which history is fetched again and again. Its token is sent, so a digest would not do."""

    tool = models.CharField(max_length=20)
    url = models.TextField()
    user = models.TextField()
    secret = models.TextField()
    # A repository, or a Jira query.
    scope = models.TextField()
    choice = models.JSONField(default=dict)
    since = models.DateTimeField()
    created_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    # How far it has come, in terms that only its tool's module knows.
    cursor = models.JSONField(default=dict)
    due_at = models.DateTimeField(default=timezone.now)
    # Until then the tool has asked for no requests.
    limited_until = models.DateTimeField(null=True)
    caught_up_at = models.DateTimeField(null=True)
    error = models.TextField()
    # Records that came in, reasons for leaving some out, and the latest that could not be read.
    brought_in = models.PositiveIntegerField(default=0)
    left_out = models.JSONField(default=list)
    problems = models.JSONField(default=list)
