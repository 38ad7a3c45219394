"""When a success says that its incident ended."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from incidents.models.incidents import Incident
from tests.support import days_ago, leak


def resolved_by(api, **fields):
    api.post("/api/incidents", leak("INC-1", started_at=days_ago(4)))
    api.post("/api/incidents/INC-1/interventions", {"action": "restart", "outcome": "success", **fields})
    return Incident.objects.get().resolved_at


@pytest.mark.parametrize("seconds", [0, 300])
def test_it_resolves_as_of_the_recovery(api, seconds):
    started_at = days_ago(3)
    resolved_at = resolved_by(api, started_at=started_at, recovery_seconds=seconds)

    assert resolved_at == datetime.fromisoformat(started_at) + timedelta(seconds=seconds)


@pytest.mark.parametrize("fields", [{"started_at": days_ago(3)}, {"recovery_seconds": 3600}])
def test_it_resolves_now_if_the_recovery_is_undated_or_yet_to_come(api, fields):
    before = timezone.now()

    assert before <= resolved_by(api, **fields) <= timezone.now()
