"""Reading memory exactly as it stood at a revision, with or without some sources."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Greatest, Least

from causalops.models.workspaces import Workspace
from memory.models.store import Link, Memory, Source, Write
from memory.models.upkeep import Mark
from memory.store.revisions import head_revision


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
        return _live(self).all()

    def live_of(self, form: str) -> QuerySet[Memory]:
        """For a rare form. They are found apart, or SQLite looks for them among all that every import wrote."""
        return self.live().filter(pk__in=Memory.objects.filter(workspace=self.workspace, form=form))

    def latest(self) -> QuerySet[Memory]:
        """The last word on each subject, even where that is a withdrawal."""
        later = self._with_effect.filter(
            subject=OuterRef("subject"), write__revision__gt=OuterRef("write__revision")
        )
        return self._with_effect.filter(~Exists(later))

    def versions(self) -> QuerySet[Memory]:
        """All that had been written, with effect or without."""
        return Memory.objects.filter(self._is_written())

    def marks(self) -> QuerySet[Mark]:
        return Mark.objects.filter(self._is_written(), self._source_stands())

    def repeats(self) -> QuerySet[Mark]:
        return self.marks().filter(kind=Mark.Kind.REINFORCED)

    def archived_among(self, memory_ids: Iterable[Any]) -> set[int]:
        """Restoring a memory brings it back, and so does saying it again."""
        marks = self.marks().filter(memory__in=memory_ids).exclude(kind=Mark.Kind.RECONCILED)
        last = dict(marks.order_by("write__revision").values_list("memory", "kind"))
        return {pk for pk, kind in last.items() if kind == Mark.Kind.ARCHIVED}

    def links(self) -> QuerySet[Link]:
        """Every link made so far. Those of a retracted source stay, since they tell what happened."""
        return Link.objects.filter(self._is_written())

    def contradictions(self) -> QuerySet[Link]:
        """Those between two live memories, which nobody has settled."""
        return self.links().filter(
            Exists(self.live().filter(pk=OuterRef("origin"))),
            Exists(self.live().filter(pk=OuterRef("target"))),
            ~Exists(self.marks().filter(link=OuterRef("pk"))),
            kind=Link.Kind.CONTRADICTS,
        )

    def disputed_among(self, memory_ids: Collection[int]) -> set[int]:
        at_either_end = Q(origin__in=memory_ids) | Q(target__in=memory_ids)
        # Rarely true, and far quicker to ask.
        if not Link.objects.filter(at_either_end, kind=Link.Kind.CONTRADICTS).exists():
            return set()
        links = self.contradictions().filter(at_either_end)
        return {pk for ends in links.values_list("origin", "target") for pk in ends}.intersection(memory_ids)

    def touched_since(self, other: "State") -> QuerySet[Memory]:
        """Every version that has effect in one of the two states and may not in the other."""
        recent, of_sources = self._writes_between(other)
        repeated = (
            writes.filter(marks__kind=Mark.Kind.REINFORCED).values("marks__memory__write")
            for writes in (recent, of_sources)
        )
        writes = recent.values("pk").union(of_sources.values("pk"), *repeated)
        return Memory.objects.filter(write__in=writes, held=False)

    def marked_since(self, other: "State") -> QuerySet[Mark]:
        """Likewise for marks."""
        recent, of_sources = self._writes_between(other)
        return Mark.objects.filter(write__in=recent.values("pk").union(of_sources.values("pk")))

    def _writes_between(self, other: "State") -> tuple[QuerySet[Write], QuerySet[Write]]:
        """Those made between the two, and those of sources that stand in only one."""
        first, last = Least(self.revision, other.revision), Greatest(self.revision, other.revision)
        sources = Source.objects.filter(workspace=self.workspace).filter(
            Q(retracted_revision__gt=first, retracted_revision__lte=last)
            | Q(pk__in=self.excluded_sources ^ other.excluded_sources)
        )
        writes = Write.objects.filter(workspace=self.workspace, revision__lte=last)
        return writes.filter(revision__gt=first), writes.filter(source__in=sources)

    @cached_property
    def _with_effect(self) -> QuerySet[Memory]:
        """What several sources said stays live until all of them are retracted."""
        is_repeated = Exists(self.repeats().filter(memory=OuterRef("pk")))
        return Memory.objects.filter(self._is_written(), self._source_stands() | is_repeated, held=False)

    def _source_stands(self) -> Q:
        retracted = Q(write__source__retracted_revision__lte=self.revision)
        counts = ~retracted & ~Q(write__source__in=self.excluded_sources)
        # A retraction is written in its source's name, yet what it withdraws must stay withdrawn.
        is_retraction = Q(write__source__retracted_revision=F("write__revision"))
        return counts | is_retraction

    def _is_written(self) -> Q:
        return Q(write__workspace=self.workspace, write__revision__lte=self.revision)


@lru_cache(maxsize=32)
def _live(state: State) -> QuerySet[Memory]:
    """The query and never its rows. Building it takes twenty times as long as running it."""
    return state.latest().filter(withdrawn=False)
