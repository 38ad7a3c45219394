"""History from a spreadsheet: gathers rows into incidents, each with its attempts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import time, timedelta
from typing import Any, NamedTuple

from causalops.lib.errors import InvalidInputError, refuse_at_once
from causalops.lib.redaction import clean_text
from causalops.lib.validation import parse
from memory.files.cells import Cells
from memory.files.columns import Column
from memory.files.options import ReadOptions
from memory.files.table import ROWS_PER_REPORT, Row, read_table
from memory.files.text import at_line, shown
from memory.files.times import TimeOfDay, Times
from memory.files.words import Actions
from memory.record import HistoryRecord, IncidentRecord

# How long before the incident's start a bare time of day may fall.
_EARLIEST = {"deployed_at": timedelta(hours=-23), "started_at": timedelta(hours=-1)}


class Entry(NamedTuple):
    """A value, and the cell that it came from."""

    value: Any
    text: str
    line: int
    column: Column


Entries = dict[str, Entry]


@dataclass
class Incident:
    line: int
    # Named as in the record: "title", "deployment.version", "metrics.error_rate".
    entries: Entries = field(default_factory=dict)
    attempts: list[Entries] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_csv(
    name: str,
    text: str,
    options: ReadOptions,
    actions: Actions,
    warn: Callable[[str], None],
    refuse: Callable[[InvalidInputError], None] = refuse_at_once,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[tuple[str, IncidentRecord]]:
    """An incident with a bad row is left out whole, since the rest of it could teach the opposite."""
    columns, rows = read_table(name, text, warn, progress)
    cells = Cells.settle(columns, rows, options, actions)
    groups = _rows_by_incident(columns, rows)
    del rows
    for done, group in enumerate(groups):
        if done % ROWS_PER_REPORT == 0:
            progress(done, len(groups))
        incident, is_sound = Incident(group[0].line), True
        for row in group:
            try:
                _add_row(name, incident, row, columns, cells)
            except InvalidInputError as error:
                is_sound = False
                refuse(error)
        # Read rows are let go, or a large file is held twice.
        group.clear()
        try:
            if is_sound:
                _complete_times(name, incident, cells.times)
                yield at_line(name, incident.line), _record(name, incident)
        except InvalidInputError as error:
            refuse(error)


def _rows_by_incident(columns: list[Column], rows: list[Row]) -> list[list[Row]]:
    """Rows join by key. One with no key joins the row above, if it has no title or only repeats that row."""
    own = [
        column for column in columns if column.part != "attempt" and column.field not in ("notes", "status")
    ]
    named = {column.field: column for column in own if column.part == "incident"}
    groups: dict[str | int, list[Row]] = {}
    current: list[Row] = []
    for row in rows:
        key = row.cell(named["key"]) if "key" in named else ""
        continues = current and (
            not row.cell(named["title"]) or all(row.cell(c) in ("", current[0].cell(c)) for c in own)
        )
        if key or not continues:
            current = groups.setdefault(key or row.line, [])
        current.append(row)
    return list(groups.values())


def _refusal(name: str, line: int, column: Column, problem: str) -> InvalidInputError:
    return InvalidInputError(problem, field=shown(column.header).strip('"'), place=at_line(name, line))


def _add_row(name: str, incident: Incident, row: Row, columns: list[Column], cells: Cells) -> None:
    if row.problem:
        raise InvalidInputError(row.problem, place=at_line(name, row.line))
    attempts: dict[int, Entries] = {}
    note = ""
    for column, text in row.filled(columns):
        if column.part == "incident" and column.field == "notes":
            note = text
            continue
        try:
            values = cells.read(column, text)
        except InvalidInputError as error:
            raise _refusal(name, row.line, column, error.problem) from None
        entries = attempts.setdefault(column.attempt_number, {}) if column.part == "attempt" else None
        for field_name, value in values.items():
            entry = Entry(value, text, row.line, column)
            if entries is None:
                _add_entry(name, incident.entries, _prefix(column) + field_name, entry)
            else:
                _add_attempt_entry(name, entries, field_name, entry)
    # Spreadsheets fill a column of tick boxes with FALSE all the way down.
    tried = [entries for _, entries in sorted(attempts.items()) if any(e.value for e in entries.values())]
    incident.attempts += tried
    if note and len(tried) == 1 and "why" not in tried[0]:
        tried[0]["why"] = next(iter(tried[0].values()))._replace(value=note)
    elif note:
        incident.notes.append(note)


def _prefix(column: Column) -> str:
    if column.part == "metric" or column.field == "metrics":
        return "metrics."
    return "deployment." if column.part == "deployment" else ""


def _add_attempt_entry(name: str, entries: Entries, field_name: str, entry: Entry) -> None:
    # "Restarted the pods" implies a target and a step, which their own columns outrank.
    if field_name in ("target", "steps"):
        if field_name not in entries or entry.column.field == field_name:
            entries[field_name] = entry
    else:
        _add_entry(name, entries, field_name, entry)


def _add_entry(name: str, entries: Entries, field_name: str, entry: Entry) -> None:
    if field_name == "status":
        # It moves on from row to row.
        entries[field_name] = entry
    first = entries.setdefault(field_name, entry)
    if first.value != entry.value:
        problem = (
            f"{shown(entry.text)} contradicts {shown(first.text)} on line {first.line}, of the same incident"
        )
        if field_name in ("started_at", "conditions"):
            problem += f' (an attempt\'s own goes in a column named "attempt_{field_name}")'
        raise _refusal(name, entry.line, entry.column, problem)


def _complete_times(name: str, incident: Incident, times: Times) -> None:
    """Joins a date column to a time column, and puts other times of day beside the incident's start."""
    date = incident.entries.pop("date", None)
    if start := incident.entries.get("started_at") or date:
        start = incident.entries["started_at"] = _dated(name, start, date, times)
    for entries in (incident.entries, *incident.attempts):
        for field_name, entry in entries.items():
            entries[field_name] = _dated(name, entry, start, times)


def _dated(name: str, entry: Entry, start: Entry | None, times: Times) -> Entry:
    if not isinstance(entry.value, TimeOfDay):
        return entry
    try:
        if start is None or isinstance(start.value, TimeOfDay):
            raise InvalidInputError(f"{shown(entry.text)} has no date, and nor has the incident")
        if ":" not in start.text and start.value.astimezone(times.zone).time() == time.min:
            return entry._replace(value=times.read_on_day(entry.value, start.value))
        earliest = start.value + _EARLIEST.get(entry.column.field, timedelta(0))
        return entry._replace(value=times.read_after(entry.value, earliest))
    except InvalidInputError as error:
        raise _refusal(name, entry.line, entry.column, error.problem) from None


def _record(name: str, incident: Incident) -> IncidentRecord:
    data: dict[str, Any] = {}
    for path, entry in incident.entries.items():
        parent, dot, child = path.partition(".")
        (data.setdefault(parent, {}) if dot else data)[child or parent] = entry.value
    if incident.notes:
        data["description"] = "\n\n".join([data.get("description", ""), *dict.fromkeys(incident.notes)])
    data["interventions"] = [{key: entry.value for key, entry in each.items()} for each in incident.attempts]
    try:
        return parse(HistoryRecord, data)
    except InvalidInputError as error:
        raise _at_its_cell(name, incident, error) from None


def _at_its_cell(name: str, incident: Incident, error: InvalidInputError) -> InvalidInputError:
    """The record names `interventions[2].why`; the person needs that attempt's line and header."""
    entries, line, path = incident.entries, incident.line, error.field
    if attempt := re.match(r"interventions\[(\d+)\]\.", path):
        entries, path = incident.attempts[int(attempt[1])], path[attempt.end() :]
        line = next(iter(entries.values())).line
    if entry := entries.get(path.partition("[")[0]):
        return _refusal(name, entry.line, entry.column, error.problem)
    return InvalidInputError(error.problem, field=clean_text(path), place=at_line(name, line))
