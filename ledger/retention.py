"""Deleting old analyses that no decision rests on. Memory, incidents, alerts and the ledger are always kept."""

import json
from datetime import timedelta

from django.db.models import Exists, Max, OuterRef
from django.utils import timezone
from more_itertools import chunked
from pydantic import Field

from causalops.auth.permissions import Ability, Actor
from causalops.lib.validation import Shape
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked
from incidents.models.analyses import Analysis, SharedContext
from incidents.models.incidents import Incident
from ledger.chain import next_sequence
from ledger.models.chain import LedgerEntry
from memory.models.indexes import FittedModel
from memory.models.recalls import FirstRecall
from memory.recall.track_record import MAX_RECALLS_FITTED

BATCH_ROWS = 200


class Retention(Shape):
    days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="How long to keep analyses that no decision rests on. Null keeps them all.",
    )


def set_retention(retention: Retention, *, actor: Actor) -> None:
    actor.require(Ability.ADMINISTER)
    actor.workspace.retention_days = retention.days
    actor.workspace.save(update_fields=["retention_days"])


def apply_retention(workspace: Workspace) -> None:
    if workspace.retention_days is None:
        return
    cutoff = timezone.now() - timedelta(days=workspace.retention_days)
    analyses = Analysis.objects.filter(workspace=workspace)
    old = analyses.filter(created_at__lt=cutoff, decisions=None).exclude(
        incident__status=Incident.Status.OPEN
    )
    # An analysis under way may have read a context or a model that has just been replaced, and it takes no lock.
    # So each is kept until the one that replaced it is old too.
    old_context = analyses.filter(created_at__lt=cutoff).aggregate(pk=Max("shared_context", default=0))["pk"]
    unread = next_sequence(workspace)
    rejected = _revisions_of_rejections(workspace, since=0)
    for batch in chunked(list(old.values_list("pk", "memory_revision")), BATCH_ROWS):
        # Someone may be deciding on one of them just now.
        with locked(workspace):
            rejected |= _revisions_of_rejections(workspace, since=unread)
            old.filter(pk__in=[pk for pk, revision in batch if revision not in rejected]).only("pk").delete()

    models = FittedModel.objects.filter(workspace=workspace, fitted_at__lt=cutoff)
    latest = models.order_by("-revision", "-fitted_at").values("pk")[:1]
    is_used = Exists(analyses.filter(fitted_model=OuterRef("pk")))
    models.filter(~is_used).exclude(pk__in=latest).only("pk").delete()
    is_used = Exists(analyses.filter(shared_context=OuterRef("pk")))
    SharedContext.objects.filter(~is_used, workspace=workspace, pk__lt=old_context).delete()
    _delete_recalls_that_no_fit_reads(workspace)


def _delete_recalls_that_no_fit_reads(workspace: Workspace) -> None:
    """An investigation fits the model again as of an analysis, from the recalls just before it."""
    recalls = FirstRecall.objects.filter(workspace=workspace)
    kept = Analysis.objects.filter(workspace=workspace).order_by("memory_revision")
    if (oldest := kept.values_list("memory_revision", flat=True).first()) is not None:
        earlier = recalls.filter(revision__lt=oldest)
        read = earlier.order_by("-revision", "incident_key").values("pk")[:MAX_RECALLS_FITTED]
        earlier.exclude(pk__in=read).delete()


def _revisions_of_rejections(workspace: Workspace, *, since: int) -> set[int]:
    """A rejection names its analysis only by a digest, so all that read the same revision are kept."""
    entries = LedgerEntry.objects.filter(
        workspace=workspace, sequence__gte=since, canonical__contains='"kind":"rejection"'
    )
    return {
        json.loads(body)["facts"]["memory_revision"] for body in entries.values_list("canonical", flat=True)
    }
