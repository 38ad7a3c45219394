"""Opsgenie: the alerts CSV, and the API's alerts and incidents with their notes."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from causalops.lib.validation import MAX_DURATION_SECONDS, Time, parse
from incidents.importers.tools.drafts import Draft, Required, alert_name, finished, keep_latest, place_notes
from incidents.importers.tools.saved import Data, Part, Row, each_row_or_record
from incidents.importers.tools.tickets import labelled
from incidents.importers.tools.values import Entry, File, Options, Result

TITLE = "Opsgenie"
# Jira Service Management's alerts are Opsgenie's, under "values".
LISTS = ("data", "values")


class _Camel(Part):
    model_config = ConfigDict(alias_generator=to_camel)


class _Report(_Camel):
    close_time: int | None = Field(None, ge=0, le=100_000 * MAX_DURATION_SECONDS)
    acknowledged_by: str = ""
    closed_by: str = ""


class _Note(_Camel):
    note: str = ""
    created_at: Time | None = None
    owner: str = ""


class _Links(Part):
    web: str = ""


class _Alert(_Camel):
    id: Required
    message: Required
    description: str = ""
    status: str = ""
    acknowledged: bool | None = None
    created_at: Time
    updated_at: Time | None = None
    impact_start_date: Time | None = None
    impact_end_date: Time | None = None
    priority: str = ""
    entity: str = ""
    tags: list[str] = []
    details: dict[str, object] = {}
    report: _Report = _Report()
    links: _Links = _Links()
    notes: list[_Note] = []


def knows_record(data: Data) -> bool:
    inner = data["data"] if isinstance(data.get("data"), dict) else data
    return (
        inner.keys() >= {"tinyId", "message"}
        or data.keys() >= {"note", "owner", "createdAt"}
        or data.keys() >= {"data", "took", "requestId"}
    )


def knows_header(names: set[str]) -> bool:
    return {"tinyid", "message", "createdat"} <= names


def read(files: Sequence[File], options: Options) -> Iterator[Result]:
    drafts: dict[str, Draft] = {}
    notes: dict[File, list[Entry]] = {}

    def take(file: File, data: Data) -> None:
        data = data["data"] if isinstance(data.get("data"), dict) else data
        if "note" in data and "message" not in data:
            notes.setdefault(file, []).append(_entry(parse(_Note, data)))
        elif data.keys().isdisjoint(LISTS):
            keep_latest(drafts, _from_api(file, parse(_Alert, data), is_incident="impactedServices" in data))

    def take_row(file: File, row: Row) -> None:
        keep_latest(drafts, _from_row(file, row))

    yield from each_row_or_record(files, options, knows_header, LISTS, take_row=take_row, take_record=take)
    yield from place_notes(notes, drafts)
    for draft in drafts.values():
        if draft.cleared_by_itself and any(not entry.by_bot for entry in draft.prose):
            draft.cleared_by_itself = None
    yield from finished("opsgenie", drafts.values())


def _entry(note: _Note) -> Entry:
    return Entry(note.created_at, note.note, note.owner in ("System", "Alert API"))


def _draft(file: File, alert_id: str, message: str, status: str, tags: list[str]) -> Draft:
    is_over = status.lower() in ("closed", "resolved")
    draft = Draft(alert_id, f"OG-{alert_id}", "page", file, message, "resolved" if is_over else "open")
    draft.names, draft.alert_names = {f"opsgenie:{alert_id}"}, [alert_name(message)]
    draft.service, draft.environment = labelled(tags, "service"), labelled(tags, "env", "environment")
    return draft


def _from_api(file: File, alert: _Alert, *, is_incident: bool) -> Draft:
    tags = [*alert.tags, *(f"{name}:{value}" for name, value in alert.details.items())]
    draft = _draft(file, alert.id, alert.message, alert.status, tags)
    draft.description, draft.severity, draft.url = alert.description, alert.priority, alert.links.web
    draft.service = draft.service or alert.entity
    draft.started_at, draft.resolved_at = alert.impact_start_date or alert.created_at, alert.impact_end_date
    draft.updated_at, draft.prose = alert.updated_at, [_entry(note) for note in alert.notes]
    if is_incident:
        draft.alert_names = []
    elif name := labelled(tags, "alertname"):
        draft.alert_names = [name]
    if alert.report.close_time is not None:
        draft.resolved_at = alert.created_at + timedelta(milliseconds=alert.report.close_time)
    # People are named by their address. "System" is a policy that closes whatever is left open.
    closed_by = alert.report.closed_by
    if draft.status == "resolved" and "@" in closed_by:
        draft.cleared_by_itself = False
    elif draft.status == "resolved" and closed_by not in ("", "System") and alert.acknowledged is False:
        draft.cleared_by_itself = None if alert.report.acknowledged_by else True
    return draft


def _from_row(file: File, row: Row) -> Draft:
    tags = [tag.strip() for tag in row.one("tags").split(",")]
    draft = _draft(file, row.required("alert id", "id"), row.required("message"), row.one("status"), tags)
    draft.started_at, draft.updated_at = row.time("createdat"), row.time("updatedat")
    draft.description, draft.severity = row.one("description"), row.one("priority")
    return draft
