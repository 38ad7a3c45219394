"""Which incidents are one: a page, its channel, its ticket and its postmortem. No database."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from itertools import combinations

from causalops.lib.digests import digest
from memory.recall.words import terms
from memory.record_data import RecordData

# How far apart two may be, by the kind of the later one, for a mention to mean "this incident".
_WRITTEN_WITHIN = {"ticket": timedelta(hours=48), "postmortem": timedelta(hours=36)}
_SAID_WITHIN = timedelta(hours=6)
AT_THE_SAME_TIME = timedelta(hours=1)
# A channel or page can stay open long after anything happens in it.
LONGEST_SPAN = timedelta(hours=6)
# Whose facts lead. A page has the true start, and the words that the next page will have.
_LEADS = ("page", "record", "ticket", "chat", "postmortem")


@dataclass(eq=False, slots=True)
class Lead:
    """An incident, and all that can tie it to another."""

    key: str
    title: str
    service: str
    started_at: datetime | None
    resolved_at: datetime | None
    # Opened or worked on here, so that others join it.
    is_fixed: bool = False
    kind: str = "record"
    # The tool and kind of each of its records.
    tellers: set[tuple[str, str]] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)
    is_of_a_tool: bool = False
    # When it was stored, and when a person last said what it belongs to.
    stored_at: datetime | None = None
    decided_at: datetime | None = None

    @classmethod
    def of(cls, record: RecordData) -> "Lead":
        start, end = (record.get(name) for name in ("started_at", "resolved_at"))
        times = [datetime.fromisoformat(one) if isinstance(one, str) else None for one in (start, end)]
        return cls(record["key"], record["title"], record.get("service", ""), times[0], times[1])

    def add(self, record: RecordData) -> None:
        if not (original := record.get("original")):
            return
        self.is_of_a_tool = True
        self.kind = original["kind"] if record["key"] == self.key else self.kind
        self.tellers.add((original["tool"], original["kind"]))
        self.names.update(original.get("names", ()))
        self.mentions.update(original.get("mentions", ()))
        self.links.update(original.get("links", ()))
        if original["kind"] == "page":
            self.links.add(alert_reference(digest([original["tool"], original["id"]])))

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        if (start := self.started_at) is None:
            return None
        if start.time() == time.min and self.kind in ("postmortem", "record"):
            # Only the day is known.
            return start, start + timedelta(days=1)
        end = self.resolved_at if self.kind != "ticket" else None
        return start, min(max(end or start, start), start + LONGEST_SPAN)


def alert_reference(identity: str) -> str:
    """An alert that came by webhook has a digest of its sender and that sender's id as its identity."""
    return f"alert:{identity}"


def groups_of(leads: Sequence[Lead]) -> list[list[Lead]]:
    """Those that links and ids show to be one. The first of each group is the one that the others join."""
    groups = {lead: [lead] for lead in leads}
    for one, other, gap in _ties(leads):
        first, second = groups[one], groups[other]
        if first is not second and _can_join(first, second, gap):
            first, second = sorted((first, second), key=len, reverse=True)
            first += second
            groups.update(dict.fromkeys(second, first))
    return [sorted(group, key=rank) for lead, group in groups.items() if group[0] is lead and group[1:]]


def rank(lead: Lead) -> tuple[object, ...]:
    return not lead.is_fixed, _LEADS.index(lead.kind), lead.started_at is None, lead.started_at, lead.key


def _ties(leads: Sequence[Lead]) -> Iterator[tuple[Lead, Lead, timedelta | None]]:
    """The tools' own links first, with no gap. Then mentions, the nearest in time first."""
    wanted = {reference for lead in leads for reference in (*lead.links, *lead.mentions)}
    named = defaultdict(list)
    for lead in leads:
        for name in wanted & {*lead.names, f"key:{lead.key}"}:
            named[name].append(lead)
    mentions = []
    for lead in leads:
        for reference in sorted(lead.links | lead.mentions):
            # A name that several share, such as a dashboard's link, says nothing of which is meant.
            others = [other for other in named.get(reference, ())[:3] if other is not lead]
            if len(others) != 1 or not _may_tie(lead, other := others[0], reference):
                continue
            if reference in lead.links:
                yield lead, other, None
            elif (gap := _gap(lead, other)) is not None and gap <= _allowed_gap(lead, other):
                mentions.append((lead, other, gap))
    yield from sorted(mentions, key=lambda tie: tie[2])


def _may_tie(lead: Lead, other: Lead, reference: str) -> bool:
    for one, another in ((lead, other), (other, lead)):
        if one.decided_at and another.stored_at and another.stored_at < one.decided_at:
            return False
    return lead.is_of_a_tool or other.is_of_a_tool or not reference.startswith("key:")


def _gap(one: Lead, other: Lead) -> timedelta | None:
    first, second = one.span, other.span
    return max(first[0] - second[1], second[0] - first[1], timedelta(0)) if first and second else None


def _allowed_gap(one: Lead, other: Lead) -> timedelta:
    if one.service and other.service and not _is_same_service(one, other):
        return AT_THE_SAME_TIME
    later = max(one, other, key=lambda lead: lead.started_at or datetime.min)  # noqa: DTZ901
    return _WRITTEN_WITHIN.get(later.kind, _SAID_WITHIN)


def _can_join(first: list[Lead], second: list[Lead], gap: timedelta | None) -> bool:
    if all(any(lead.is_fixed for lead in group) for group in (first, second)):
        return False
    if gap is None:
        return True
    # An incident has one ticket and one channel, so a second that is mentioned is "like that one".
    ours, theirs = ({teller for lead in group for teller in lead.tellers} for group in (first, second))
    shared = {kind for _, kind in ours & theirs}
    is_several_pages = gap <= AT_THE_SAME_TIME and any(
        lead.kind in ("chat", "ticket", "postmortem") or len(lead.tellers) > 1 for lead in (*first, *second)
    )
    return not shared or (shared == {"page"} and is_several_pages)


def likely_pairs(leads: Iterable[Lead]) -> Iterator[tuple[Lead, Lead]]:
    """Different tools' records of one service at one time. Only a person can say that they are one."""
    by_tellers = defaultdict(list)
    for lead in sorted((lead for lead in leads if lead.started_at), key=_start):
        by_tellers[frozenset(lead.tellers)].append(lead)
    reach = timedelta(days=1) + AT_THE_SAME_TIME
    for (ours, these), (theirs, those) in combinations(by_tellers.items(), 2):
        for one in these if ours.isdisjoint(theirs) else ():
            first = bisect_left(those, _start(one) - reach, key=_start)
            for other in those[first : bisect_right(those, _start(one) + reach, key=_start)]:
                if _is_likely(one, other):
                    yield one, other


def likely_partners(one: Lead, leads: Iterable[Lead]) -> Iterator[Lead]:
    """Those that `likely_pairs` would pair with this one, the earliest first."""
    for other in sorted((lead for lead in leads if lead.started_at), key=_start):
        if one.tellers.isdisjoint(other.tellers) and _is_likely(one, other):
            yield other


def _is_likely(one: Lead, other: Lead) -> bool:
    is_open = (one.is_of_a_tool or other.is_of_a_tool) and not (one.is_fixed and other.is_fixed)
    gap = _gap(one, other)
    return is_open and gap is not None and gap <= AT_THE_SAME_TIME and _is_same_service(one, other)


def _start(lead: Lead) -> datetime:
    assert lead.started_at
    return lead.started_at


def _is_same_service(one: Lead, other: Lead) -> bool:
    """A channel names its service only in its title."""
    return any(
        (words := set(terms(first.service))) and words <= set(terms(second.service or second.title))
        for first, second in ((one, other), (other, one))
    )
