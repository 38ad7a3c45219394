"""Jira and Jira Service Management: the CSV export, and the REST API's issues in plain text or ADF."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import ConfigDict, Field

from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import Time, parse
from incidents.importers.tools.drafts import Draft, Required
from incidents.importers.tools.jira_text import as_markdown
from incidents.importers.tools.saved import Data, Part, Row, each_row_or_record
from incidents.importers.tools.tickets import (
    Linked,
    Ticket,
    chosen,
    describe,
    keep_ticket,
    labelled,
    severity_in,
)
from incidents.importers.tools.values import Entry, File, LeftOut, Options, Result, Status
from memory.files.text import plain_words

TITLE = "Jira"
LISTS = ("issues",)
MAX_CAUSE_CHARACTERS = 120

_DISMISSED = re.compile(
    r"duplicate|wont (?:do|fix)|declined|cancell?ed|rejected|invalid|false (?:alarm|positive)"
)
_CLOSED = ("done", "closed", "resolved", "completed")
# What led to an incident, or is a copy of it, is no follow-up.
_NO_FOLLOW_UP = re.compile(r"caused by|duplicat|clone")
_TELLING_FIELD = re.compile(
    r"root cause|workaround|mitigation|resolution (?:notes?|details|summary)|actions taken"
)
_SITE = re.compile(r"(https?://(?!api\.atlassian\.com).+?)/rest/")


class _Named(Part):
    name: str = ""


class _Category(Part):
    key: str = ""


class _Status(_Named):
    category: _Category = Field(_Category(), alias="statusCategory")


class _Author(Part):
    account_type: str = Field("", alias="accountType")


class _Comment(Part):
    body: Any = None
    created: Time | None = None
    author: _Author = _Author()


class _Comments(Part):
    comments: list[_Comment] = []
    total: int = 0


class _Outline(Part):
    summary: str = ""
    issuetype: _Named = _Named()
    status: _Status = _Status()


class _Other(Part):
    key: str = ""
    fields: _Outline = _Outline()


class _LinkType(_Named):
    inward: str = ""
    outward: str = ""


class _Link(Part):
    type: _LinkType = _LinkType()
    inward: _Other | None = Field(None, alias="inwardIssue")
    outward: _Other | None = Field(None, alias="outwardIssue")


class _Fields(_Outline):
    model_config = ConfigDict(extra="allow")

    summary: Required
    description: Any = None
    created: Time | None = None
    updated: Time | None = None
    resolutiondate: Time | None = None
    resolution: _Named = _Named()
    priority: _Named = _Named()
    labels: list[str] = []
    components: list[_Named] = []
    comment: _Comments = _Comments()
    issuelinks: list[_Link] = []
    subtasks: list[_Other] = []
    parent: _Other = _Other()


class _Issue(Part):
    id: str = ""
    key: Required
    self: str = ""
    fields: _Fields


class _Page(Part):
    names: dict[str, str] = {}


def knows_record(data: Data) -> bool:
    return data.keys() >= {"key", "fields"} or (
        "issues" in data and not data.keys().isdisjoint(("startAt", "isLast", "nextPageToken"))
    )


def knows_header(names: set[str]) -> bool:
    return {"issue key", "summary"} <= names and not names.isdisjoint(("issue id", "issue type"))


def read(files: Sequence[File], options: Options) -> Iterator[Result]:
    export = _Export()
    yield from each_row_or_record(
        files, options, knows_header, LISTS, take_row=export.take_row, take_record=export.take
    )
    for draft, fields in export.custom:
        _add_custom(draft, {export.field_names.get(name, ""): text for name, text in fields.items()})
    yield from chosen("jira", list(export.tickets.values()), options.choice)
    yield from export.cut_short


class _Export:
    def __init__(self) -> None:
        self.tickets: dict[str, Ticket] = {}
        # A page names its custom fields only after its issues.
        self.custom: list[tuple[Draft, dict[str, str]]] = []
        self.field_names: dict[str, str] = {}
        self.cut_short: list[LeftOut] = []

    def take_row(self, file: File, row: Row) -> None:
        keep_ticket(self.tickets, _from_row(file, row))

    def take(self, file: File, data: Data) -> None:
        self.field_names |= {field: plain_words(name) for field, name in parse(_Page, data).names.items()}
        if "issues" in data:
            return
        issue = parse(_Issue, data)
        keep_ticket(self.tickets, ticket := _from_api(file, issue))
        extra = (issue.fields.model_extra or {}).items()
        custom = {name: as_markdown(value) for name, value in extra if name.startswith("customfield_")}
        self.custom.append((ticket.draft, custom))
        if issue.fields.comment.total > len(issue.fields.comment.comments):
            self.cut_short.append(
                LeftOut(file.path, issue.key, "comments that Jira did not put in the export")
            )


def _status(status: str, resolution: str, is_done: bool) -> Status:
    status, resolution = plain_words(status), plain_words(resolution)
    if _DISMISSED.search(f"{status} {resolution}"):
        return "dismissed"
    return "resolved" if is_done or status in _CLOSED or resolution not in ("", "unresolved") else "open"


def _ticket(file: File, key: str, title: str, status: Status, kind: str, labels: list[str]) -> Ticket:
    draft = Draft(key, key, "ticket", file, title, status, names={f"key:{key}"})
    draft.service, draft.severity = labelled(labels, "service"), severity_in(labels)
    draft.environment = labelled(labels, "env", "environment")
    return Ticket(draft, kind, labels)


def _from_api(file: File, issue: _Issue) -> Ticket:
    fields = issue.fields
    category = fields.status.category.key
    is_done = category == "done" if category else bool(fields.resolutiondate)
    status = _status(fields.status.name, fields.resolution.name, is_done)
    if category in ("new", "indeterminate"):
        status = "open"
    ticket = _ticket(file, issue.key, fields.summary, status, fields.issuetype.name, fields.labels)
    draft, ticket.alias = ticket.draft, f"key:{issue.id}"
    draft.started_at, draft.resolved_at, draft.updated_at = (
        fields.created,
        fields.resolutiondate,
        fields.updated,
    )
    draft.service = draft.service or next((one.name for one in fields.components), "")
    draft.severity = draft.severity or fields.priority.name
    draft.url = f"{site[1]}/browse/{issue.key}" if (site := _SITE.match(issue.self)) else ""
    draft.prose = [
        Entry(one.created, as_markdown(one.body), one.author.account_type == "app")
        for one in fields.comment.comments
    ]
    describe(draft, as_markdown(fields.description), fields.created)
    for other in (*fields.subtasks, fields.parent):
        _link(ticket, "", _linked(other))
    for link in fields.issuelinks:
        relation = link.type.inward if link.inward else link.type.outward
        _link(ticket, relation or link.type.name, _linked(link.inward or link.outward or _Other()))
    return ticket


def _linked(other: _Other) -> Linked:
    fields = other.fields
    is_done = _status(fields.status.name, "", fields.status.category.key == "done") != "open"
    return Linked(f"key:{other.key}", fields.summary, fields.issuetype.name, is_done)


def _link(ticket: Ticket, relation: str, other: Linked) -> None:
    if "duplicat" in relation.lower():
        ticket.draft.links.add(other.name)
    elif other.name != "key:" and not _NO_FOLLOW_UP.search(relation.lower()) and "causes" not in relation:
        ticket.linked.append(other)


def _from_row(file: File, row: Row) -> Ticket:
    resolved_at = row.time("resolved")
    is_done = bool(resolved_at) or row.one("status category") == "Done"
    status = _status(row.one("status"), row.one("resolution"), is_done)
    key, title = row.required("issue key"), row.required("summary")
    ticket = _ticket(file, key, title, status, row.one("issue type"), row.all("labels"))
    draft, ticket.alias = ticket.draft, f"key:{row.one('issue id')}"
    draft.started_at, draft.resolved_at, draft.updated_at = (
        row.time("created"),
        resolved_at,
        row.time("updated"),
    )
    draft.service = draft.service or row.one("component s", "components")
    draft.severity = draft.severity or row.one("priority")
    draft.prose = [_comment(row, cell) for cell in row.all("comment", "comments")]
    describe(draft, as_markdown(row.one("description")), draft.started_at)
    custom = {}
    for column, cells in row.cells.items():
        if column.startswith("custom field "):
            custom[column.removeprefix("custom field ")] = as_markdown(cells[0])
        elif "issue link" in column or column in ("parent", "parent id", "parent key", "sub tasks"):
            # The link type "Problem/Incident" reads "causes" and "is caused by".
            relation = re.sub("problem incident|causes?$", "caused by", column)
            for other in re.findall(r"[\w-]+", " ".join(cells)):
                _link(ticket, relation, Linked(f"key:{other}"))
    _add_custom(draft, custom)
    return ticket


def _comment(row: Row, cell: str) -> Entry:
    """A cell holds the time, the author and the text, joined by semicolons."""
    at: datetime | None = None
    if len(parts := cell.split(";", 2)) == 3:
        with suppress(InvalidInputError):
            at = row.times.read(parts[0])
    return Entry(at, as_markdown(parts[2] if at else cell))


def _add_custom(draft: Draft, fields: dict[str, str]) -> None:
    draft.severity = fields.get("severity") or draft.severity
    draft.service = draft.service or fields.get("affected services") or fields.get("service", "")
    for name, text in fields.items():
        if name == "root cause" and len(text) <= MAX_CAUSE_CHARACTERS:
            draft.cause = text
        elif text and _TELLING_FIELD.fullmatch(name):
            draft.prose.append(Entry(None, f"## {name.capitalize()}\n\n{text}"))
