"""The kinds of job. Each app's `jobs` package registers its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Literal

from django.conf import settings

from causalops.lib.discovery import import_submodules

Work = Callable[..., object]
Pace = Literal["prompt", "unhurried"]


@dataclass(frozen=True)
class JobKind:
    name: str
    work: Work
    events: tuple[str, ...]
    every_seconds: float | None
    lease_seconds: float
    max_tries: int | None
    enabled: Callable[[], bool]
    pace: Pace
    wanted: Callable[..., object]


_kinds: dict[str, JobKind] = {}


def job(
    name: str,
    *,
    on: tuple[str, ...] = (),
    every_seconds: float | None = None,
    lease_seconds: float = 60,
    max_tries: int | None = 8,
    enabled: Callable[[], bool] = lambda: True,
    pace: Pace = "prompt",
    wanted: Callable[..., object] = lambda workspace, **arguments: True,
) -> Callable[[Work], Work]:
    """Registers `work(workspace, **arguments)`, which may run twice and so must be idempotent.

    It is queued by name, by any of the events in `on` for which it is `wanted`, or for each workspace
    `every_seconds`. An unhurried one waits up to two seconds, so that one run serves a burst of writes.
    """

    def register(work: Work) -> Work:
        _kinds[name] = JobKind(name, work, on, every_seconds, lease_seconds, max_tries, enabled, pace, wanted)
        return work

    return register


@cache
def job_kinds() -> dict[str, JobKind]:
    for app in settings.PRODUCT_APPS:
        if find_spec(f"{app}.jobs"):
            import_submodules(f"{app}.jobs")
    return _kinds
