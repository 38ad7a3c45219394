"""What a workspace says about itself."""

from django.db import models

from causalops.models.workspaces import Public


class Service(Public):
    name = models.CharField(max_length=500)
    depends_on = models.JSONField(default=list)
    cost_per_minute = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_service_per_name")]


class Action(Public):
    """An action that the team defined, or its own steps and runbook for a built-in one."""

    name = models.CharField(max_length=60)
    label = models.TextField(blank=True)
    risk = models.CharField(max_length=10, blank=True)
    reversibility = models.CharField(max_length=10, blank=True)
    steps = models.JSONField(default=list)
    runbook_url = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_action_per_name")]
