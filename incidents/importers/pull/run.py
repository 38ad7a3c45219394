"""Storing what a tool gives, batch by batch, and keeping the place."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.utils import timezone

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import RefusedError
from causalops.lib.redaction import clean_text
from causalops.outbox.queue import enqueue
from incidents.importers.items import import_items
from incidents.importers.pull.answers import LimitedError, unreadable
from incidents.importers.pull.batches import Batch, choice_of
from incidents.importers.pull.connections import PULLERS, name_of, pulls_of
from incidents.importers.tools import TOOLS, Export, Item, LeftOut, Options, Problem
from incidents.models.pulls import PULL_JOB, Pull
from memory.models.store import Channel
from memory.store.revisions import Origin

EVERY = timedelta(minutes=15)
TURN_SECONDS = 120
MAX_PROBLEMS_KEPT = 20


@dataclass
class Report:
    # How many records were "new", "changed", "joined" or "unchanged".
    counts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    error: str = ""


def run_pull(pull: Pull, *, actor: Actor, go_on: Callable[[Report], bool] = lambda report: True) -> Report:
    """Until it has caught up, is refused, or `go_on` says no after a batch. The next run takes it from there."""
    actor.require(Ability.CURATE)
    report, now = Report(), timezone.now()
    if pull.limited_until and pull.limited_until > now:
        report.error = str(LimitedError(TOOLS[pull.tool].TITLE, (pull.limited_until - now).total_seconds()))
        return report
    try:
        for batch in _batches(pull):
            if not (_store(pull, batch, report, actor) and go_on(report)):
                return report
    except RefusedError as error:
        report.error = clean_text(str(error).replace(pull.secret, "the token"))
        wait = timedelta(seconds=error.seconds) if isinstance(error, LimitedError) else None
        due_at = timezone.now() + (wait or EVERY)
        _keep(pull, error=report.error, due_at=due_at, limited_until=due_at if wait else None)
    else:
        _keep(pull, error="", caught_up_at=timezone.now(), due_at=timezone.now() + EVERY, limited_until=None)
    return report


def run_due_pulls(*, actor: Actor) -> None:
    """One at a time, so that pulls hold one worker at most, and in turns, so that none starves another."""
    due = pulls_of(actor.workspace).order_by("due_at")
    if pull := due.filter(due_at__lte=timezone.now()).first():
        ends_at = time.monotonic() + TURN_SECONDS
        _keep(pull, due_at=timezone.now())
        run_pull(pull, actor=actor, go_on=lambda report: time.monotonic() < ends_at)
    if due.filter(due_at__lte=timezone.now()).exists():
        enqueue(actor.workspace, PULL_JOB)


def _batches(pull: Pull) -> Iterator[Batch]:
    try:
        yield from PULLERS[pull.tool].batches(pull)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # A proxy's sign-in page, or JSON of another shape.
        raise unreadable(TOOLS[pull.tool].TITLE) from error


def _store(pull: Pull, batch: Batch, report: Report, actor: Actor) -> bool:
    results = list(Export(pull.tool, batch.files).read(Options(choice_of(pull))))
    problems = [result.message for result in results if isinstance(result, Problem)]
    report.problems += problems
    report.left_out.update([*batch.left_out, *(one.reason for one in results if isinstance(one, LeftOut))])
    added = 0
    if items := [result for result in results if isinstance(result, Item)]:
        plan = import_items(Origin(Channel.HISTORY, f"pull:{pull.pk}", name_of(pull)), items, actor=actor)
        added = len(plan.new)
        report.counts.update(new=added, changed=len(plan.changed), unchanged=plan.unchanged)
    return _keep(
        pull,
        cursor=batch.cursor,
        error="",
        brought_in=pull.brought_in + added,
        left_out=sorted({*pull.left_out, *report.left_out}),
        problems=list(dict.fromkeys([*pull.problems, *problems]))[-MAX_PROBLEMS_KEPT:],
    )


def _keep(pull: Pull, **changes: Any) -> bool:
    """False if it was removed or set up anew meanwhile, when this run's place no longer holds."""
    unchanged = Pull.objects.filter(pk=pull.pk, since=pull.since, choice=pull.choice, secret=pull.secret)
    is_kept = bool(unchanged.update(**changes))
    for name, value in changes.items():
        setattr(pull, name, value)
    return is_kept
