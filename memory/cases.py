"""A case is what memory knows of one incident: an account from each source that told of it, merged."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from causalops.engine.values import Attempt, Case, Release
from memory.models.store import Channel, Memory, Write
from memory.revisions import subject_of
from memory.state import State

UNREVIEWED_WEIGHT = 0.6
# What was recorded as it happened outranks what was written down afterwards.
_PRECEDENCE: dict[str, int] = {Channel.RESPONDER: 0, Channel.HISTORY: 1}
_OUTCOME_WORDS = {
    "success": "worked",
    "temporary": "helped for a while",
    "failed": "failed",
    "not_run": "could not be carried out",
    "unknown": "was tried",
}

# An incident record in the form that `IncidentRecord.to_data` gives.
RecordData = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Account:
    record: RecordData
    channel: str = Channel.RESPONDER
    source: str = ""
    weight: float = 1.0
    reviewed: bool = True


def case_memory(write: Write, record: RecordData, *, document: str = "", reviewed: bool = True) -> Memory:
    """An unsaved version of this source's account, which supersedes its last one."""
    has_setback = any(told["outcome"] in ("failed", "temporary") for told in record.get("interventions", ()))
    return Memory(
        workspace_id=write.workspace_id,
        write=write,
        subject=subject_of("case", record["key"], write.source_id),
        kind=Memory.Kind.EPISODIC,
        form=Memory.Form.CASE,
        incident_key=record["key"],
        service=record.get("service", ""),
        text=describe_case(record),
        data=record,
        document=document,
        importance=0.8 if has_setback else 0.6,
        reviewed=reviewed,
    )


def describe_case(record: RecordData) -> str:
    lines = [record["title"], record.get("description", "")]
    for label, value in (
        ("Service", record.get("service", "")),
        ("Symptoms", ", ".join(record.get("symptoms", ()))),
        ("Conditions", ", ".join(record.get("conditions", ()))),
        ("Cause", record.get("cause", "")),
        ("Chain", " → ".join(record.get("causal_chain", ()))),
    ):
        lines.append(f"{label}: {value}" if value else "")
    lines.extend(describe_attempt(attempt) for attempt in record.get("interventions", ()))
    return "\n".join(line for line in lines if line)


def describe_attempt(attempt: RecordData) -> str:
    action = attempt["action"].replace("_", " ").capitalize()
    target = f" ({attempt['target']})" if attempt.get("target") else ""
    return f"{action}{target} {_OUTCOME_WORDS[attempt['outcome']]}. {attempt.get('why', '')}".strip()


def accounts_of(state: State, keys: Collection[str]) -> dict[str, list[Account]]:
    return accounts_in(state.live().filter(incident_key__in=keys))


def accounts_in(memories: QuerySet[Memory]) -> dict[str, list[Account]]:
    """For each incident, its accounts, the most authoritative first."""
    rows = memories.filter(form=Memory.Form.CASE).order_by("write__revision")
    accounts = defaultdict(list)
    for key, record, reviewed, channel, name, trust in rows.values_list(
        "incident_key", "data", "reviewed", "write__source__channel", "write__source__name", "write__trust"
    ).iterator(2_000):
        weight = trust * (1.0 if reviewed else UNREVIEWED_WEIGHT)
        accounts[key].append(Account(record, channel, name, weight, reviewed))
    for told in accounts.values():
        told.sort(key=lambda account: _PRECEDENCE.get(account.channel, len(_PRECEDENCE)))
    return dict(accounts)


def is_precedent(accounts: Iterable[Account]) -> bool:
    return any(
        account.channel == Channel.POSTMORTEM
        or "resolved_at" in account.record
        or any(attempt["outcome"] != "unknown" for attempt in account.record.get("interventions", ()))
        for account in accounts
        if account.weight > 0
    )


def merged_record(accounts: Sequence[Account]) -> RecordData:
    """The first account's facts, with blanks filled from a postmortem, and each attempt once."""
    record = dict(accounts[0].record)
    for account in accounts[1:]:
        if account.channel == Channel.POSTMORTEM:
            record = {**account.record, **record}
    record["interventions"] = [attempt for attempt, _ in _attempts_once(accounts)]
    return record


def to_case(accounts: Sequence[Account]) -> Case:
    record, first = merged_record(accounts), accounts[0]
    release = record.get("deployment")
    return Case(
        key=record.get("key", ""),
        **{
            name: record.get(name, "") for name in ("title", "description", "service", "environment", "cause")
        },
        started_at=_seconds(record.get("started_at")),
        resolved_at=_seconds(record.get("resolved_at")),
        symptoms=tuple(record.get("symptoms", ())),
        conditions=tuple(record.get("conditions", ())),
        ruled_out=tuple(record.get("ruled_out", ())),
        causal_chain=tuple(record.get("causal_chain", ())),
        metrics={name: float(value) for name, value in sorted(record.get("metrics", {}).items())},
        release=Release(**{**release, "deployed_at": _seconds(release.get("deployed_at"))})
        if release
        else None,
        attempts=tuple(_to_attempt(attempt, account.weight) for attempt, account in _attempts_once(accounts)),
        source=first.source,
        weight=first.weight,
        reviewed=first.reviewed,
    )


def _attempts_once(accounts: Sequence[Account]) -> list[tuple[RecordData, Account]]:
    attempts: list[tuple[RecordData, Account]] = []
    for account in accounts:
        told = [(attempt, account) for attempt in account.record.get("interventions", ())]
        if account.channel == Channel.POSTMORTEM:
            # A postmortem retells attempts that may be on record already, and the record wins.
            settled = {attempt["action"] for attempt, _ in attempts if attempt["outcome"] != "unknown"}
            attempts += [pair for pair in told if pair[0]["action"] not in settled]
        else:
            # What a file told came before what was recorded here.
            attempts = told + attempts
    return attempts


def _to_attempt(told: RecordData, weight: float) -> Attempt:
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in told.items()
        if name in Attempt.__dataclass_fields__
    }
    fields["started_at"] = _seconds(told.get("started_at"))
    return Attempt(**fields, weight=weight)


def _seconds(moment: str | None) -> float | None:
    return datetime.fromisoformat(moment).timestamp() if moment else None
