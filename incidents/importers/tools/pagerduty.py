"""PagerDuty: the incidents CSV, and the REST API's incidents with their notes and log entries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from causalops.lib.validation import Time, parse
from incidents.importers.tools.drafts import Draft, Required, alert_name, finished, keep_latest, place_notes
from incidents.importers.tools.references import references_in
from incidents.importers.tools.saved import Data, Part, Row, each_row_or_record
from incidents.importers.tools.values import Entry, File, LeftOut, Options, Result

TITLE = "PagerDuty"
LISTS = ("incidents", "log_entries")
_BY_A_PERSON = ("acknowledge_log_entry", "annotate_log_entry", "snooze_log_entry")


class _Reference(Part):
    id: str = ""
    type: str = ""
    summary: str = ""


class _Channel(Part):
    type: str = ""
    summary: str = ""
    details: Any = None


class _LogEntry(Part):
    type: str = ""
    created_at: Time | None = None
    agent: _Reference = _Reference()
    channel: _Channel = _Channel()
    incident: _Reference = _Reference()
    note: str = ""


class _Note(Part):
    content: str = ""
    created_at: Time | None = None


class _Body(Part):
    details: Any = None


class _Outside(Part):
    external_url: str = ""


class _Incident(Part):
    id: Required
    title: str = ""
    description: str = ""
    status: Required
    created_at: Time
    resolved_at: Time | None = None
    updated_at: Time | None = None
    last_status_change_at: Time | None = None
    last_status_change_by: _Reference = _Reference()
    resolve_reason: dict[str, Any] = {}
    urgency: str = ""
    priority: _Reference = _Reference()
    service: _Reference = _Reference()
    html_url: str = ""
    body: _Body = _Body()
    first_trigger_log_entry: _LogEntry = _LogEntry()
    external_references: list[_Outside] = []
    notes: list[_Note] = []
    log_entries: list[_LogEntry] = []


class _Notes(Part):
    notes: list[_Note]


def knows_record(data: Data) -> bool:
    inner = data.get("incident")
    return (
        data.keys() >= {"id", "incident_number", "created_at", "status"}
        or str(data.get("type")).endswith("_log_entry")
        or (isinstance(inner, dict) and "incident_number" in inner)
        or (data.keys() == {"notes"} and isinstance(data["notes"], list))
        or ("more" in data and not data.keys().isdisjoint(LISTS))
    )


def knows_header(names: set[str]) -> bool:
    return {"id", "incident number", "service name"} <= names


def read(files: Sequence[File], options: Options) -> Iterator[Result]:
    export = _Export()
    yield from each_row_or_record(
        files, options, knows_header, LISTS, take_row=export.take_row, take_record=export.take
    )
    yield from export.join()
    yield from finished("pagerduty", export.drafts.values())


class _Export:
    def __init__(self) -> None:
        self.drafts: dict[str, Draft] = {}
        self._notes: defaultdict[str, list[Entry]] = defaultdict(list)
        # For each incident, the kinds of thing that its log tells of.
        self._logged: defaultdict[str, set[str]] = defaultdict(set)
        self._log_files: dict[str, File] = {}
        self._loose_notes: dict[File, list[Entry]] = {}

    def take_row(self, file: File, row: Row) -> None:
        keep_latest(self.drafts, _from_row(file, row))

    def take(self, file: File, data: Data) -> None:
        if str(data.get("type")).endswith("_log_entry"):
            entry = parse(_LogEntry, data)
            self._log_files[entry.incident.id] = file
            self._log(entry.incident.id, entry)
        elif data.keys() == {"notes"}:
            self._loose_notes.setdefault(file, []).extend(_entries(parse(_Notes, data).notes))
        elif "id" in data or "incident" in data or data.keys().isdisjoint(LISTS):
            inner = data.get("incident")
            incident = parse(_Incident, {**data, **inner} if isinstance(inner, dict) else data)
            keep_latest(self.drafts, _from_api(file, incident))
            self._notes[incident.id] += _entries(incident.notes)
            for entry in incident.log_entries:
                self._log(incident.id, entry)

    def _log(self, incident_id: str, entry: _LogEntry) -> None:
        self._logged[incident_id].add(_meaning(entry))
        if entry.type == "annotate_log_entry":
            self._notes[incident_id].append(Entry(entry.created_at, entry.note or entry.channel.summary))

    def join(self) -> Iterator[LeftOut]:
        yield from place_notes(self._loose_notes, self.drafts)
        for incident_id, file in self._log_files.items():
            if incident_id not in self.drafts:
                yield LeftOut(file.path, incident_id, "log entries of an incident that is not in the export")
        for draft in self.drafts.values():
            # A note is in the log too, a moment apart.
            notes = [*self._notes.pop(draft.id, ()), *draft.prose]
            draft.prose = list({note.text.strip(): note for note in notes}.values())
            logged = self._logged.pop(draft.id, set())
            if draft.status != "resolved" or draft.prose or logged & {"attended", "timed out"}:
                draft.cleared_by_itself = False if draft.cleared_by_itself is False else None
            elif {"triggered", "cleared"} <= logged:
                draft.cleared_by_itself = True


def _meaning(entry: _LogEntry) -> str:
    if entry.type == "trigger_log_entry":
        return "triggered"
    if entry.type in _BY_A_PERSON or entry.agent.type.startswith("user"):
        return "attended"
    if entry.type == "resolve_log_entry":
        return "timed out" if entry.channel.type == "timeout" else "cleared"
    return ""


def _entries(notes: list[_Note]) -> list[Entry]:
    return [Entry(note.created_at, note.content) for note in notes]


def _draft(file: File, incident_id: str, title: str, is_resolved: bool) -> Draft:
    draft = Draft(
        incident_id, f"PD-{incident_id}", "page", file, title, "resolved" if is_resolved else "open"
    )
    draft.alert_names, draft.names = [alert_name(title)], {f"pagerduty:{incident_id}"}
    return draft


def _from_api(file: File, incident: _Incident) -> Draft:
    draft = _draft(file, incident.id, incident.title or incident.description, incident.status == "resolved")
    triggers = [entry for entry in incident.log_entries if entry.type == "trigger_log_entry"]
    details = [one.channel.details for one in (incident.first_trigger_log_entry, *triggers)]
    told = [incident.description, *map(_in_words, [incident.body.details, *details])]
    draft.description = "\n".join(text for text in dict.fromkeys(told) if text and text != draft.title)
    draft.service, draft.url = incident.service.summary, incident.html_url
    draft.severity = incident.priority.summary or incident.urgency
    draft.started_at = incident.created_at
    draft.resolved_at = incident.resolved_at or incident.last_status_change_at
    draft.updated_at = incident.updated_at or incident.last_status_change_at
    draft.links = set(references_in(*(one.external_url for one in incident.external_references)))
    if draft.status == "resolved" and incident.last_status_change_by.type.startswith("user"):
        draft.cleared_by_itself = False
    if merged_into := parse(_LogEntry, incident.resolve_reason).incident.id:
        draft.status = "dismissed"
        draft.links.add(f"pagerduty:{merged_into}")
    return draft


def _in_words(details: Any) -> str:
    if isinstance(details, dict):
        return "\n".join(
            f"{name}: {value}" for name, value in details.items() if value and isinstance(value, str)
        )
    return details if isinstance(details, str) else ""


def _from_row(file: File, row: Row) -> Draft:
    resolved_at = row.time("resolved on", "resolved at")
    is_resolved = bool(resolved_at) or row.one("status").lower() == "resolved"
    draft = _draft(file, row.required("id"), row.required("description", "title"), is_resolved)
    draft.started_at, draft.resolved_at = row.time("created on", "created at"), resolved_at
    draft.service, draft.severity = row.one("service name"), row.one("priority name", "priority", "urgency")
    draft.url = row.one("html url", "url")
    seen = row.all("acknowledge count", "acknowledgement count", "seconds to first ack")
    if row.one("resolved by user id", "resolved by user name"):
        draft.cleared_by_itself = False
    elif row.one("auto resolved").lower() in ("1", "true", "yes") and not any(n.strip("0.,") for n in seen):
        draft.cleared_by_itself = True
    return draft
