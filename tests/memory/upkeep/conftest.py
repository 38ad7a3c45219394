from datetime import timedelta

import pytest
from django.utils import timezone


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        earlier = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: earlier() + timedelta(days=days))

    return advance
