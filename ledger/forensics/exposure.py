"""The outage minutes spent on some decisions' attempts, and what they cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from incidents.models.catalogue import Service
from incidents.models.incidents import Attempt
from ledger.models.decisions import Decision


@dataclass(frozen=True)
class Spent:
    decision: str
    outage_minutes: float
    cost: float | None


@dataclass(frozen=True)
class Exposure:
    decisions: int = 0
    outage_minutes: float = 0.0
    # Null when none of the services has a cost per minute.
    cost: float | None = None
    minutes_without_cost: float = 0.0
    attempts: tuple[Spent, ...] = ()


def exposure_of(decisions: Sequence[Decision]) -> Exposure:
    if not decisions:
        return Exposure()
    services = Service.objects.filter(workspace_id=decisions[0].workspace_id)
    rates = {name.casefold(): rate for name, rate in services.values_list("name", "cost_per_minute")}
    starts = defaultdict(list)
    for attempt in Attempt.objects.filter(incident__in={made.attempt.incident_id for made in decisions}):
        starts[attempt.incident_id].append(_started_at(attempt))
    spent = []
    for decision in decisions:
        attempt = decision.attempt
        minutes = round(_seconds_spent(attempt, starts[attempt.incident_id]) / 60, 4)
        rate = rates.get(attempt.incident.service.casefold())
        spent.append(Spent(str(decision.pk), minutes, None if rate is None else round(minutes * rate, 2)))
    costs = [one.cost for one in spent if one.cost is not None]
    return Exposure(
        decisions=len(spent),
        outage_minutes=round(sum(one.outage_minutes for one in spent), 4),
        cost=round(sum(costs), 2) if costs else None,
        minutes_without_cost=round(sum((one.outage_minutes for one in spent if one.cost is None), 0.0), 4),
        attempts=tuple(spent),
    )


def _seconds_spent(attempt: Attempt, starts: Sequence[datetime]) -> float:
    """Until its outcome, the next attempt or the incident's end, or as long as its outcome says it took."""
    details, started_at = attempt.details, _started_at(attempt)
    if details["outcome"] == "success" and "recovery_seconds" in details:
        return float(details["recovery_seconds"])
    resolved_at = attempt.incident.details.get("resolved_at")
    ends = [attempt.outcome_at or timezone.now(), *starts]
    ends += [datetime.fromisoformat(resolved_at)] if resolved_at else []
    ended_at = min((end for end in ends if end > started_at), default=started_at)
    reported = details.get("recovery_seconds", 0) + details.get("recurred_after_seconds", 0)
    return float(max((ended_at - started_at).total_seconds(), reported))


def _started_at(attempt: Attempt) -> datetime:
    told = attempt.details.get("started_at")
    return datetime.fromisoformat(told) if told else attempt.created_at
