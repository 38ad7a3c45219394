"""The review queue, with what matters most to advice first."""

import re
from collections import Counter
from collections.abc import Sequence
from threading import Lock
from typing import Any, Literal, NamedTuple
from uuid import UUID

from cachetools import LRUCache, cached
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Left
from pydantic import Field

from causalops.lib.digests import digest
from causalops.lib.validation import Label, Shape
from causalops.models.workspaces import Workspace
from incidents.models.analyses import Analysis
from incidents.models.incidents import Incident
from incidents.postmortems.readings import standing_postmortems, with_held_readings
from incidents.postmortems.review import postmortem_summary, review_queue
from memory.models.postmortems import Postmortem
from memory.store.caches import MAX_CACHED_WORKSPACES

MAX_SEARCH_WORDS = 12
RECENT_INCIDENTS = 200
MAX_COMPARED = 2_000
OPENING_CHARACTERS = 1_500
REPEAT_COSINE = 0.3
DOUBTFUL = 0.5


class QueueQuery(Shape):
    q: Label = Field("", description="Words that its text, name, title or service must all have.")
    show: Literal["", "all"] = Field("", description="`all` adds those that need no review, newest first.")
    only: Literal["", "cited", "repeats", "doubtful", "sure", "no_attempts", "held", "drafts"] = ""


class Place(NamedTuple):
    pk: UUID
    # How many recent incidents had it as "last time", and how many other postmortems look like it.
    cited: int
    repeats: int
    doubt: float
    has_attempts: bool
    is_draft: bool
    is_held: bool

    @property
    def priority(self) -> tuple[bool, int, float]:
        """What has no effect until someone answers, then what responders are shown, then what they may be."""
        stake = (1 + min(self.repeats, 3)) * (0.5 + self.doubt)
        # With no attempts it gives no wrong advice, however doubtful it is.
        return self.is_draft or self.is_held, self.cited, stake if self.has_attempts else stake / 20

    def fits(self, only: str) -> bool:
        return {
            "": True,
            "cited": self.cited > 0,
            "repeats": self.repeats > 0,
            "doubtful": self.has_attempts and self.doubt >= DOUBTFUL,
            "sure": self.has_attempts and self.doubt < DOUBTFUL,
            "no_attempts": not self.has_attempts,
            "held": self.is_held,
            "drafts": self.is_draft,
        }[only]


def ranked(workspace: Workspace, query: QueueQuery) -> list[Place]:
    everything = Postmortem.objects.filter(workspace=workspace).order_by("-updated_at", "pk")
    rows = everything if query.show else review_queue(workspace)
    for word in query.q.split()[:MAX_SEARCH_WORDS]:
        # SQLite's `icontains` ignores case only in ASCII.
        columns = ("text", "name", "own_key", "attached_to", "record__title", "record__service")
        rows = rows.filter(Q(*((f"{name}__iregex", re.escape(word)) for name in columns), _connector=Q.OR))
    cited, repeats = _citations(workspace), _repeats(workspace)
    held = set(with_held_readings(workspace).values_list("pk", flat=True))
    places = [
        Place(
            pk,
            cited[attached or own],
            repeats.get(pk, 0),
            doubt,
            bool(read_as),
            status == "draft",
            pk in held,
        )
        for pk, attached, own, doubt, read_as, status in rows.values_list(
            "pk", "attached_to", "own_key", "doubt", "read_as", "status"
        )
    ]
    wanted = [place for place in places if place.fits(query.only)]
    return wanted if query.show else sorted(wanted, key=lambda place: place.priority, reverse=True)


def queue_rows(places: Sequence[Place]) -> list[tuple[Postmortem, dict[str, Any]]]:
    """Each postmortem with its summary, and the reasons for its place."""
    found = Postmortem.objects.select_related("source").defer("text").in_bulk([one.pk for one in places])
    return [
        (
            found[one.pk],
            {
                **postmortem_summary(found[one.pk]),
                "cited": one.cited,
                "repeats": one.repeats,
                "held": one.is_held,
            },
        )
        for one in places
    ]


def _citations(workspace: Workspace) -> Counter[str]:
    analyses = Analysis.objects.filter(workspace=workspace, mode=Analysis.Mode.ON)
    latest = analyses.filter(incident=OuterRef("pk")).order_by("-created_at").values("pk")[:1]
    recent = Incident.objects.filter(pk__in=analyses.values("incident")).order_by("-started_at")
    ids = list(recent.annotate(last=Subquery(latest)).values_list("last", flat=True)[:RECENT_INCIDENTS])
    shown = analyses.filter(pk__in=ids).values_list("advice", flat=True)
    return Counter(past["incident"] for advice in shown for past in advice.get("last_time", ()))


def _repeats(workspace: Workspace) -> dict[UUID, int]:
    """By their openings, which tell what broke. The rest is mostly the team's template."""
    newest = standing_postmortems(workspace).order_by("-updated_at")[:MAX_COMPARED]
    # In an order that a review does not change.
    openings = dict(sorted(newest.values_list("pk", Left("text", OPENING_CHARACTERS))))
    return dict(zip(openings, _count_alike(list(openings.values())), strict=True))


# Keyed by a digest, so that no text stays here after a purge.
@cached(LRUCache(MAX_CACHED_WORKSPACES), key=digest, lock=Lock())
def _count_alike(openings: list[str]) -> list[int]:
    if len(openings) < 2:
        return [0] * len(openings)
    # Slow to load, and no other page needs it.
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(
        token_pattern=r"[^\W\d_]{2,}",
        stop_words="english",
        sublinear_tf=True,
        max_df=max(10, len(openings) // 2),
    )
    try:
        vectors = words.fit_transform(openings)
    except ValueError:
        # No word tells one from another.
        return [0] * len(openings)
    alike = (vectors @ vectors.T > REPEAT_COSINE).getnnz(axis=1)
    return [max(0, int(count) - 1) for count in alike]
