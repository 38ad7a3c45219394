"""Telling what is new about an alert from what is repeated, late or out of order."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet

from causalops.models.workspaces import Workspace
from causalops.prepared import prepared
from incidents.models.alerts import Alert
from incidents.models.incidents import Incident
from incidents.records import incidents_by_id

# No retry comes this late. A sender that lost sight of an alert resolves it, then resumes with the old start.
LONGEST_RETRY = timedelta(minutes=15)
_CHANGING = (
    "is_latest",
    "last_start_at",
    "ends_at",
    "heard_at",
    "truncated_group",
    "labels",
    "service",
    "service_key",
)


@dataclass
class Episodes:
    """The spells of firing that one delivery touches. Nothing is stored until `save`."""

    latest: dict[str, Alert]
    begun: list[Alert] = field(default_factory=list)
    ended: list[Alert] = field(default_factory=list)
    # Those that now name another service, each with the one that it named before.
    moved: list[tuple[Alert, str]] = field(default_factory=list)
    _unsaved: dict[object, Alert] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, heard: Collection[Alert]) -> "Episodes":
        own = _latest(workspace, {alert.identity for alert in heard})
        # Not `prefetch_related`, whose query SQLite refuses at a thousand incidents.
        incidents = incidents_by_id({alert.incident_id for alert in own if alert.incident_id})
        for alert in own:
            alert.incident = incidents.get(alert.incident_id or 0)
        return cls({alert.identity: alert for alert in own})

    def hear(self, heard: Alert) -> None:
        known = self.latest.get(heard.identity)
        if known is None:
            self._add(heard)
        elif known.ends_at is None:
            self._while_firing(known, heard)
        elif heard.starts_at > known.last_start_at:
            self._add(heard)
        elif heard.ends_at is not None:
            self._update(known, truncated_group=heard.truncated_group)
        elif heard.heard_at - known.heard_at > LONGEST_RETRY:
            heard.starts_at = heard.heard_at
            self._add(heard)

    def save(self) -> None:
        Alert.objects.bulk_create(
            self._unsaved.values(), update_conflicts=True, unique_fields=["id"], update_fields=_CHANGING
        )

    def _while_firing(self, known: Alert, heard: Alert) -> None:
        incident = known.incident
        if heard.ends_at is not None:
            if heard.starts_at >= known.last_start_at or heard.ends_at > known.last_start_at:
                news = {"heard_at": heard.heard_at, "truncated_group": heard.truncated_group}
                self._update(known, ends_at=max(heard.ends_at, known.starts_at), **news)
                self.ended.append(known)
        elif heard.starts_at > known.last_start_at and incident and incident.status != Incident.Status.OPEN:
            # Its end never reached us, and a person closed the incident.
            ends_at = min(incident.resolved_at or heard.starts_at, heard.starts_at)
            self._update(known, ends_at=max(ends_at, known.starts_at))
            self._add(heard)
        else:
            if heard.labels != known.labels and heard.service != known.service:
                self.moved.append((known, known.service))
                self._update(known, service=heard.service, service_key=heard.service_key)
            last_start_at = max(known.last_start_at, heard.starts_at)
            self._update(
                known, last_start_at=last_start_at, truncated_group=heard.truncated_group, labels=heard.labels
            )

    def _add(self, heard: Alert) -> None:
        if earlier := self.latest.get(heard.identity):
            self._update(earlier, is_latest=False)
        self.latest[heard.identity] = self._unsaved[heard.pk] = heard
        if heard.ends_at is None:
            self.begun.append(heard)

    def _update(self, alert: Alert, **values: object) -> None:
        for name, value in values.items():
            if getattr(alert, name) != value:
                setattr(alert, name, value)
                self._unsaved[alert.pk] = alert


@prepared
def _latest(workspace: Workspace, identities: set[str]) -> QuerySet[Alert]:
    return Alert.objects.filter(workspace=workspace, identity__in=identities, is_latest=True)


def may_be_firing(incident_ids: Collection[int]) -> set[int]:
    """Those with an alert that has not ended, or with a group whose hidden alerts may not have."""
    alerts = Alert.objects.filter(incident=OuterRef("pk"))
    unsettled = Exists(alerts.filter(ends_at=None)) | Exists(
        alerts.filter(is_latest=True, truncated_group__gt="")
    )
    return set(Incident.objects.filter(unsettled, pk__in=incident_ids).values_list("pk", flat=True))
