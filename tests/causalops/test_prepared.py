from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from causalops.models.jobs import Job
from causalops.prepared import MAX_LISTED_VALUES, prepared
from causalops.workspaces import workspace_named

NOON = timezone.now()
ODD_NAME = "50% of it's '%s'"


def due(workspace, names, by, *, state="waiting"):
    jobs = Job.objects.filter(workspace=workspace, name__in=names, due_at__lte=by, state=state)
    return jobs.select_related("workspace").order_by("name")


prepared_due = prepared(due)


@pytest.fixture
def jobs(workspace):
    for hours, name in enumerate(["a", "b", "c", ODD_NAME]):
        for space, state in (
            (workspace, "waiting"),
            (workspace, "failed"),
            (workspace_named("other"), "waiting"),
        ):
            at = NOON + timedelta(hours=hours)
            Job.objects.create(workspace=space, name=name, state=state, due_at=at, arguments={"n": hours})


@pytest.mark.parametrize(
    "names", [[], ["a"], ["c"], {"a", "c"}, ["b", ODD_NAME], ["b", *map(str, range(MAX_LISTED_VALUES))]]
)
def test_it_gives_the_rows_that_the_queryset_gives(workspace, jobs, names):
    def seen(rows):
        return [(job.pk, job.due_at, job.arguments, job.workspace.name) for job in rows]

    for space in (workspace, workspace_named("other")):
        for hours in (0, 3):
            for state in ("waiting", "failed"):
                asked = space, names, NOON + timedelta(hours=hours)
                assert seen(prepared_due(*asked, state=state)) == seen(due(*asked, state=state))
    assert bool(prepared_due(workspace, names, NOON + timedelta(days=1))) == bool(names)


def test_it_builds_once_and_reads_every_time(workspace):
    built = []

    @prepared
    def names(space):
        built.append(space)
        return Job.objects.filter(workspace=space).values_list("name", flat=True)

    assert names(workspace) == []
    Job.objects.create(workspace=workspace, name="new")
    assert (names(workspace), len(built)) == (["new"], 1)


@pytest.mark.django_db(transaction=True)
def test_each_thread_uses_its_own_connection(workspace, jobs):
    def ask(name):
        try:
            return [job.name for job in prepared_due(workspace, [name], NOON + timedelta(days=1))]
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(ask, "abc" * 10)) == [[name] for name in "abc" * 10]
