"""Choosing the incident that each new alert belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone

from causalops.auth.permissions import Actor
from causalops.lib.serialization import to_data
from causalops.models.workspaces import Workspace
from incidents.alerts.active import RECENT, incidents_in_reach
from incidents.alerts.events import line
from incidents.alerts.mapping import in_words
from incidents.lifecycle import free_keys
from incidents.models.alerts import Alert
from incidents.models.incidents import Incident
from incidents.records import incidents_by_id
from incidents.topology import Surroundings, service_key
from memory.record_data import without_blanks

# An environment and a service. An alert that names no service stands for itself.
Place = tuple[str, str]
# An alert that has been firing for days is no part of a new outage.
LONGEST_LULL = timedelta(hours=12)


def title_of(alert: Alert) -> str:
    name = in_words(alert.name)
    fallback = f"{name[:1].upper()}{name[1:]}" + (f" on {alert.service}" if alert.service else "")
    return line(alert.summary or fallback)


def incident_for(alert: Alert, key: str, *, actor: Actor) -> Incident:
    """Unsaved."""
    record = {
        "key": key,
        "title": title_of(alert),
        "service": alert.service,
        "environment": alert.environment,
        "started_at": to_data(alert.starts_at),
    }
    incident = Incident(workspace=actor.workspace)
    incident.set_details(without_blanks(record))
    return incident


class Grouping:
    """Reads the incidents that are in reach once, then places any number of alerts."""

    def __init__(self, alerts: Sequence[Alert], surroundings: Surroundings, actor: Actor) -> None:
        self._alerts = sorted(alerts, key=lambda alert: alert.starts_at)
        self._surroundings, self._actor = surroundings, actor
        self._window = timedelta(seconds=surroundings.settings.recurrence_window_seconds)
        # Later entries win.
        self._open_at: dict[Place, list[Incident]] = defaultdict(list)
        # By key, the first and last start among each incident's alerts.
        self._starts: dict[str, tuple[datetime, datetime]] = {}
        self._had: dict[tuple[Place, str], Incident] = {}
        self._read_incidents()

    def assign(self) -> None:
        """Sets each alert's incident: an open one, a resolved one that it returns to, or an unsaved one."""
        waves: list[list[Alert]] = []
        for alert in self._alerts:
            if not waves or alert.starts_at - waves[-1][-1].starts_at > LONGEST_LULL:
                waves.append([])
            waves[-1].append(alert)
        for wave in waves:
            self._assign(wave)

    def _assign(self, wave: Sequence[Alert]) -> None:
        waiting = defaultdict(list)
        for alert in wave:
            place = self._place_of(alert)
            if incident := self._that_had(alert, place):
                self._join(incident, place, [alert])
            else:
                waiting[place].append(alert)
        # Places near an open incident go first, and each draws in its neighbours, so order does not matter.
        for first in sorted(waiting, key=lambda place: self._near(place, waiting[place]) is None):
            reached = [first]
            while reached:
                place = reached.pop()
                if alerts := waiting.pop(place, None):
                    near = self._near(place, alerts)
                    self._join(
                        near or incident_for(alerts[0], next(self._keys), actor=self._actor), place, alerts
                    )
                    reached += self._neighbours(place)

    def _join(self, incident: Incident, place: Place, alerts: Sequence[Alert]) -> None:
        for alert in alerts:
            alert.incident = incident
        starts = (alerts[0].starts_at, alerts[-1].starts_at, *self._starts.get(incident.key, ()))
        self._starts[incident.key] = min(starts), max(starts)
        if all(known.key != incident.key for known in self._open_at[place]):
            self._open_at[place].insert(0, incident)

    @cached_property
    def _keys(self) -> Iterator[str]:
        return free_keys(self._actor)

    def _that_had(self, alert: Alert, place: Place) -> Incident | None:
        incident = self._had.get((place, alert.name))
        if incident and incident.resolved_at and alert.starts_at - incident.resolved_at > self._window:
            return None
        return incident

    def _near(self, place: Place, alerts: Sequence[Alert]) -> Incident | None:
        for near in (place, *self._neighbours(place)):
            for incident in reversed(self._open_at[near]):
                first, last = self._starts.get(incident.key, (alerts[0].starts_at,) * 2)
                if (
                    first - LONGEST_LULL <= alerts[-1].starts_at
                    and alerts[0].starts_at <= last + LONGEST_LULL
                ):
                    return incident
        return None

    def _neighbours(self, place: Place) -> list[Place]:
        return [(place[0], service) for service in sorted(self._surroundings.neighbours(place[1]))]

    def _place_of(self, alert: Alert) -> Place:
        return self._place(alert.environment, alert.service_key, alert.name)

    def _place(self, environment: str, service: str, alert_name: str = "") -> Place:
        return self._surroundings.environment_key(environment), service or f"\n{alert_name}"

    def _read_incidents(self) -> None:
        services = {alert.service_key for alert in self._alerts}
        services |= {near for service in services for near in self._surroundings.neighbours(service)}
        workspace = self._actor.workspace
        still_open = sorted(_still_open(workspace, services))
        had = {(service, name) for _, service, name in still_open}
        if all((alert.service_key, alert.name) in had for alert in self._alerts):
            # As in a storm. An open incident that had the same alert wins, so no other need be read.
            self._note([], still_open)
            if all(self._that_had(alert, self._place_of(alert)) for alert in self._alerts):
                return
        resolved = sorted(_lately_resolved(workspace, services, self._alerts[0].starts_at - self._window))
        recent = _recent(workspace, timezone.now() - RECENT)
        self._note([pk for pk, service in recent if service_key(service) in services], resolved + still_open)

    def _note(self, typed: list[int], alerted: list[tuple[int, str, str]]) -> None:
        """`alerted` holds an incident, and the service and name of an alert in it."""
        self._open_at.clear()
        incidents = incidents_by_id({*typed, *(pk for pk, _, _ in alerted)})
        for pk, first, last, stale, firing in _spans(set(incidents), timezone.now()) if incidents else ():
            self._starts[incidents[pk].key] = first, last
            if stale and not firing and incidents[pk].status == Incident.Status.OPEN:
                del incidents[pk]

        # An open incident wins over a resolved one, and a newer over an older.
        for incident in (incidents[pk] for pk in sorted(typed) if pk in incidents):
            self._open_at[self._place(incident.environment, service_key(incident.service))].append(incident)
        for pk, service, name in (row for row in alerted if row[0] in incidents):
            incident = incidents[pk]
            place = self._place(incident.environment, service, name)
            self._had[place, name] = incident
            if incident.status == Incident.Status.OPEN:
                self._open_at[place].append(incident)


def _spans(incident_ids: set[int], now: datetime) -> QuerySet[Alert, Any]:
    """For each incident: its alerts' first and last start, and how many are stale and firing."""
    is_stale = Q(stale_at__lte=now)
    alerts = Alert.objects.filter(incident__pk__in=incident_ids).values_list("incident")
    return alerts.annotate(
        first=Min("starts_at"),
        last=Max("starts_at"),
        stale=Count("pk", filter=is_stale),
        firing=Count("pk", filter=Q(ends_at=None) & (Q(stale_at=None) | Q(stale_at__gt=now))),
    )


def _lately_resolved(workspace: Workspace, services: set[str], since: datetime) -> QuerySet[Alert, Any]:
    return _alerted(Incident.objects.filter(workspace=workspace, resolved_at__gte=since), services)


def _still_open(workspace: Workspace, services: set[str]) -> QuerySet[Alert, Any]:
    return _alerted(Incident.objects.filter(workspace=workspace, status=Incident.Status.OPEN), services)


def _alerted(incidents: QuerySet[Incident], services: set[str]) -> QuerySet[Alert, Any]:
    alerts = Alert.objects.filter(incident__in=incidents, service_key__in=services)
    return alerts.values_list("incident", "service_key", "name").distinct()


def _recent(workspace: Workspace, since: datetime) -> QuerySet[Incident, Any]:
    begun = incidents_in_reach(workspace, since).filter(status=Incident.Status.OPEN, started_at__gte=since)
    return begun.exclude(service="").values_list("pk", "service")
