"""Reading memory exactly as it stood at a revision, with or without some sources."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from causalops.models.workspaces import Workspace
from memory.models.store import Memory, Source, Write
from memory.revisions import head_revision


@dataclass(frozen=True)
class State:
    workspace: Workspace
    revision: int
    excluded_sources: frozenset[UUID] = frozenset()

    @classmethod
    def now(cls, workspace: Workspace) -> "State":
        return cls(workspace, head_revision(workspace))

    def without(self, source_ids: Collection[UUID]) -> "State":
        return State(self.workspace, self.revision, self.excluded_sources | frozenset(source_ids))

    def live(self) -> QuerySet[Memory]:
        """A retracted version supersedes nothing, so what it had replaced comes back."""
        later = self._with_effect().filter(
            subject=OuterRef("subject"), write__revision__gt=OuterRef("write__revision")
        )
        return self._with_effect().filter(~Exists(later), withdrawn=False)

    def touched_since(self, other: "State") -> QuerySet[Memory]:
        """Every version that has effect in one of the two states and may not in the other."""
        first, last = sorted((self.revision, other.revision))
        sources = Source.objects.filter(workspace=self.workspace).filter(
            Q(retracted_revision__range=(first + 1, last))
            | Q(pk__in=self.excluded_sources ^ other.excluded_sources)
        )
        writes = Write.objects.filter(workspace=self.workspace, revision__lte=last)
        touched = (
            writes.filter(revision__gt=first)
            .values("pk")
            .union(writes.filter(source__in=sources).values("pk"))
        )
        return Memory.objects.filter(write__in=touched, held=False)

    def _with_effect(self) -> QuerySet[Memory]:
        return (
            Memory.objects.filter(
                write__workspace=self.workspace, write__revision__lte=self.revision, held=False
            )
            .exclude(write__source__retracted_revision__lte=self.revision)
            .exclude(write__source__in=self.excluded_sources)
        )
