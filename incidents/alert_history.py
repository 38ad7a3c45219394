"""What pages with no notes still teach: how often an alert fired, for how long, and whether it needed anyone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from statistics import median
from typing import NamedTuple

from django.db.models import Max, Min, Q

from causalops.engine.wording import counted, duration
from incidents.models.alerts import Alert
from incidents.models.incidents import Incident
from incidents.records import sourced_incidents
from incidents.topology import service_key
from memory.record_data import RecordData

WINDOW_DAYS = 90
MAX_NAMES = 3
MIN_FIRINGS, MAX_NOISY = 3, 20
# What differs from one firing to the next: a count of alerts, or a measured value.
_PASSING = re.compile(r"\[firing:\d+\]|\b\d+(?:\.\d+)? ?(?:%|m?s\b|[kmg]i?b\b)|(?<![\w.-])\d+\.\d+(?![\w.-])")


class _Firing(NamedTuple):
    seconds: float | None
    cleared_by_itself: bool


@dataclass(frozen=True)
class AlertHistory:
    name: str
    days: int
    fired: int
    # Only by the tool's own word. An alert that ended may have been fixed by someone.
    cleared_by_itself: int
    usually_cleared_in_seconds: float | None
    usually_lasted_seconds: float | None
    text: str


def alert_history(incident: Incident, record: RecordData) -> list[AlertHistory]:
    """For each of its alerts that had fired before, up to this incident's start."""
    alerts = (
        Alert.objects.filter(incident=incident).order_by("name").values_list("name", flat=True).distinct()
    )
    # A pasted page has only its title.
    names = [*record.get("alert_names", ()), *alerts[:MAX_NAMES]] or [incident.title]
    histories = []
    for name in list({plain_name(name): name for name in names}.values())[:MAX_NAMES]:
        firings = _firings(incident, name)
        if firings.keys() - {incident.pk}:
            histories.append(_history(name, list(firings.values())))
    return histories


def self_clearing(records: Iterable[RecordData]) -> list[AlertHistory]:
    """The alerts that mostly need nobody, the noisiest first. Takes the newest record first."""
    found: dict[tuple[str, str], list[tuple[str, RecordData]]] = defaultdict(list)
    for record in records:
        for name in record.get("alert_names") or [record["title"]]:
            found[plain_name(name), service_key(record.get("service", ""))].append((name, record))
    histories = [_history_of(named) for named in found.values() if len(named) >= MIN_FIRINGS]
    noisy = (history for history in histories if history.cleared_by_itself > history.fired / 2)
    return sorted(noisy, key=lambda history: -history.cleared_by_itself)[:MAX_NOISY]


def _history_of(named: list[tuple[str, RecordData]]) -> AlertHistory:
    firings, starts = [], []
    for _, record in named:
        start, end = (
            datetime.fromisoformat(time) if time else None
            for time in (record.get("started_at"), record.get("resolved_at"))
        )
        starts += [start] if start else []
        fixes = {one["action"] for one in record["interventions"] if one["outcome"] == "success"}
        cleared = record.get("cleared_by_itself", fixes == {"do_nothing"})
        firings.append(_Firing(_seconds(start, end) if start else None, cleared))
    return _history(named[0][0], firings, (max(starts) - min(starts)).days + 1 if starts else 0)


def plain_name(name: str) -> str:
    return " ".join(_PASSING.sub(" ", name.casefold()).split())


def _firings(incident: Incident, name: str) -> dict[int, _Firing]:
    """By incident. One that came both by webhook and in an export fired once."""
    plain, since = plain_name(name), incident.started_at - timedelta(days=WINDOW_DAYS)
    word = max(re.findall(r"[a-z0-9]+", plain), key=len, default="")
    pages = sourced_incidents(incident.workspace).filter(
        ~Q(status=Incident.Status.DISMISSED) | Q(merged_into__isnull=False, write__isnull=False),
        details__alert_names__icontains=word,
    )
    # Asked for apart, since no index serves both and the whole workspace would be read.
    parts = pages.filter(started_at__range=(since, incident.started_at)), pages.filter(merged_into=incident)
    columns = ("pk", "merged_into", "service", "details", "started_at", "resolved_at")
    firings, told_of = {}, set()
    for pk, home, service, details, start, end in chain(*(part.values_list(*columns) for part in parts)):
        if _is_same_service(incident, service) and plain in map(plain_name, details["alert_names"]):
            firing = _Firing(_seconds(start, end), details.get("cleared_by_itself", False))
            firings[incident.pk if home == incident.pk else pk] = firing
            told_of.add(home or pk)
    heard = Alert.objects.filter(
        workspace=incident.workspace_id,
        incident__started_at__range=(since, incident.started_at),
        name__icontains=word,
    )
    spells = heard.values_list("incident", "name", "service").annotate(
        Min("starts_at"), end=Max("ends_at", filter=Q(end_reason="", stale_at=None))
    )
    for pk, other, service, start, end in spells:
        if pk not in told_of and _is_same_service(incident, service) and plain_name(other) == plain:
            firings[pk] = _Firing(_seconds(start, end), cleared_by_itself=False)
    return firings


def _is_same_service(incident: Incident, service: str) -> bool:
    return not (incident.service and service) or service_key(incident.service) == service_key(service)


def _seconds(start: datetime, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if end and end > start else None


def _history(name: str, firings: list[_Firing], days: int = WINDOW_DAYS) -> AlertHistory:
    cleared = [firing for firing in firings if firing.cleared_by_itself]
    cleared_in, lasted = _usually(cleared), _usually(firings)
    parts = [f"fired {_times(len(firings))}" + (f" in {counted(days, 'day')}" if days else "")]
    if cleared:
        usually = f", usually in {_in_words(cleared_in)}" if cleared_in else ""
        parts.append(f"cleared by itself {_times(len(cleared))}{usually}")
    elif lasted:
        parts.append(f"usually lasted {_in_words(lasted)}")
    return AlertHistory(name, days, len(firings), len(cleared), cleared_in, lasted, "; ".join(parts))


def _usually(firings: list[_Firing]) -> float | None:
    known = [firing.seconds for firing in firings if firing.seconds]
    return median(known) if known else None


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _in_words(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{minutes} minutes" if 1 < minutes < 90 else duration(minutes * 60 or seconds)
