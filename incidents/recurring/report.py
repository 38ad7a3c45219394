"""Making the report, and keeping the latest one."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import cache, partial
from statistics import median

import numpy as np
from django.db.models import Count, Max, QuerySet
from django.utils import timezone
from more_itertools import chunked

from causalops import engine
from causalops.engine.knowledge.actions import describe
from causalops.engine.wording import clipped
from causalops.lib.digests import digest
from causalops.lib.serialization import to_data
from causalops.models.jobs import Job
from causalops.models.workspaces import Workspace
from causalops.outbox.queue import enqueue
from causalops.workspaces import locked, purge_count
from incidents.alert_history import self_clearing
from incidents.catalogue import team_actions
from incidents.models.incidents import Event, Incident
from incidents.models.recurring import Fault, Placement, Recurrence, StoredReport
from incidents.records import BATCH_INCIDENTS, history_records, listed_incidents
from incidents.recurring.grouping import group
from incidents.recurring.likeness import MAX_READ_CHARACTERS, Embed, Matrix, Story, shipped_weights
from incidents.recurring.runbook_gaps import runbook_gaps
from incidents.recurring.summary import MAX_TITLE_CHARACTERS, Data, lasted_seconds, summarise
from memory.recall import embedding
from memory.record_data import RecordData
from memory.store.revisions import head_revision

REPORT_JOB = "incidents.report"
MAX_INCIDENTS = 20_000
MAX_DOCUMENTS = 2_000
# Up to this many incidents, a request makes the report while its sender waits.
MADE_ON_THE_SPOT = 200
EMBEDDED_AT_ONCE = 64
REST_AFTER_FAILURE = timedelta(hours=1)

Progress = Callable[[int, int, str], object]


def _unwatched(done: int, total: int, label: str) -> None:
    return


def current_report(workspace: Workspace, progress: Progress = _unwatched) -> Data:
    """Made here and now, unless nothing has changed since the stored one."""
    stored, now = StoredReport.objects.filter(workspace=workspace), timezone.now()
    purges, made_from = purge_count(workspace.pk), inputs_digest(workspace)
    if fresh := stored.filter(digest=made_from).first():
        return dict(fresh.result)
    report, ids = _make(workspace, progress)
    with locked(workspace):
        is_overtaken = purge_count(workspace.pk) != purges or stored.filter(started_at__gt=now).exists()
        # An empty workspace stays empty, so that a backup can be restored into it.
        if not is_overtaken and (ids or stored.exists()):
            stored.delete()
            _failed_jobs(workspace).delete()
            StoredReport.objects.create(workspace=workspace, digest=made_from, started_at=now, result=report)
            counts = {
                ids[key]: len(one["incidents"]) for one in report["recurring"] for key in one["incidents"]
            }
            _store_counts(workspace, counts)
    return report


def latest_report(workspace: Workspace) -> tuple[Data | None, Job | None]:
    """For a request: a long history's is left to a job, which is returned with the last report, if any."""
    stored = StoredReport.objects.filter(workspace=workspace).first()
    if stored and stored.digest == inputs_digest(workspace):
        return stored.result, None
    if not _incidents(workspace)[MADE_ON_THE_SPOT:].exists():
        return current_report(workspace), None
    return stored.result if stored else None, queue_report(workspace)


def queue_report(workspace: Workspace) -> Job:
    """Returns the job under way, or one that has only just failed, since another would likely fail too."""
    failed = _failed_jobs(workspace)
    recent = failed.filter(due_at__gt=timezone.now() - REST_AFTER_FAILURE)
    if job := report_jobs(workspace).first() or recent.first():
        return job
    failed.delete()
    return enqueue(workspace, REPORT_JOB)


def report_jobs(workspace: Workspace) -> QuerySet[Job]:
    return Job.objects.filter(workspace=workspace, name=REPORT_JOB).exclude(state=Job.State.FAILED)


def _failed_jobs(workspace: Workspace) -> QuerySet[Job]:
    return Job.objects.filter(workspace=workspace, name=REPORT_JOB, state=Job.State.FAILED)


def inputs_digest(workspace: Workspace) -> str:
    """Every change to an incident, a correction of its group too, is a revision or an event."""
    events = Event.objects.filter(workspace=workspace).aggregate(Max("pk"))
    faults = Fault.objects.filter(workspace=workspace).aggregate(Max("pk"), Count("pk"))
    settings = engine.VERSION, shipped_weights(), embedding.model_name(), to_data(team_actions(workspace))
    return digest([head_revision(workspace), purge_count(workspace.pk), events, faults, settings])


def _incidents(workspace: Workspace) -> QuerySet[Incident]:
    return listed_incidents(workspace).exclude(status=Incident.Status.DISMISSED)


def _make(workspace: Workspace, progress: Progress) -> tuple[Data, dict[str, int]]:
    """With each incident's id, by its key."""
    ids = dict(_incidents(workspace).order_by("-started_at", "-pk").values_list("key", "pk")[:MAX_INCIDENTS])
    stories = list(_stories(list(ids.values()), progress))
    placements = Placement.objects.filter(workspace=workspace)
    placed = dict(placements.values_list("incident__key", "fault"))
    names = dict(Fault.objects.filter(workspace=workspace).values_list("pk", "name"))
    embedder = embedding.embedder() if stories[1:] else None
    grouping = group(stories, _remembering(embedder.embed, progress) if embedder else None, placed)

    records, actions = [story.record for story in stories], team_actions(workspace)
    label = cache(lambda action: describe(action, actions).label)
    faults = []
    for members in ([records[at] for at in reversed(one)] for one in grouping.groups if one[1:]):
        confirmed = [placed[record["key"]] for record in members if record["key"] in placed]
        name = names.get(confirmed[0], "") if confirmed else ""
        faults.append({**summarise(members, name, label), "confirmed": len(confirmed)})
    usual = median([seconds for record in records if (seconds := lasted_seconds(record))] or [1])
    faults.sort(key=partial(_cost, usual), reverse=True)
    report = {
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "incidents_read": len(records),
        "incidents_left_out": _incidents(workspace)[MAX_INCIDENTS:].count(),
        "incidents_uncompared": grouping.uncompared,
        "recurring": faults,
        "possible": [
            {"incidents": [_brief(records[other]), _brief(records[one])], "chance": chance}
            for one, other, chance in grouping.possible
        ],
        "self_clearing_alerts": to_data(self_clearing(records)),
        "runbook_gaps": runbook_gaps(workspace, faults, {record["key"]: record for record in records}),
    }
    return report, ids


def _stories(ids: list[int], progress: Progress) -> Iterator[Story]:
    documents = 0
    for done, batch in enumerate(chunked(ids, BATCH_INCIDENTS)):
        progress(done * BATCH_INCIDENTS, len(ids), "Reading incidents")
        found = Incident.objects.in_bulk(batch)
        incidents = [found[pk] for pk in batch if pk in found]
        for incident, (record, stands) in zip(incidents, history_records(incidents), strict=True):
            document = record.pop("document", "")[: MAX_READ_CHARACTERS if documents < MAX_DOCUMENTS else 0]
            documents += bool(document)
            record["status"] = incident.status
            if stands:
                yield Story(record, document)


def _remembering(embed: Embed, progress: Progress) -> Embed:
    known: dict[str, Matrix] = {}

    def vectors(texts: Sequence[str]) -> Matrix:
        new = sorted(set(texts) - known.keys(), key=lambda text: (len(text), text))
        for done, batch in enumerate(chunked(new, EMBEDDED_AT_ONCE)):
            progress(done * EMBEDDED_AT_ONCE, len(new), "Comparing incidents")
            known.update(zip(batch, embed(batch), strict=True))
        return np.array([known[text] for text in texts])

    return vectors


def _cost(usual_seconds: float, fault: Data) -> float:
    """An incident of unknown length counts as a usual one."""
    return float(
        (fault["time_lost_seconds"] or 0) + usual_seconds * (len(fault["incidents"]) - fault["timed"])
    )


def _brief(record: RecordData) -> Data:
    return {"key": record["key"], "title": clipped(record["title"], MAX_TITLE_CHARACTERS)}


def _store_counts(workspace: Workspace, counts: dict[int, int]) -> None:
    """Writes only what differs, since it holds the workspace's lock."""
    rows = Recurrence.objects.filter(workspace=workspace)
    before = set(rows.values_list("incident", "count"))
    for batch in chunked((pk for pk, _ in before - counts.items()), BATCH_INCIDENTS):
        rows.filter(incident__in=batch).delete()
    new = (
        Recurrence(workspace=workspace, incident_id=pk, count=count) for pk, count in counts.items() - before
    )
    Recurrence.objects.bulk_create(new, BATCH_INCIDENTS)
