"""Importing whichever files a person names. Each is one source, and one bad file does not stop the rest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from causalops.access import Actor
from causalops.errors import InvalidInputError
from incidents.catalogue import action_names
from incidents.importing.history import file_origin, import_history
from incidents.postmortems.intake import import_postmortem
from memory.files.documents import document_text
from memory.files.history import HISTORY_SUFFIXES, ReadOptions, read_history
from memory.files.paths import read_bytes
from memory.models.quarantine import Hold
from memory.models.store import Channel


@dataclass(frozen=True)
class FileReport:
    # How many records were "new", "changed", "unchanged" or "retracted".
    counts: Counter[str]
    detail: str = ""


def import_file(
    path: Path,
    options: ReadOptions,
    *,
    actor: Actor,
    trust: float | None = None,
    warn: Callable[[str], None],
    progress: Callable[[int, int], None],
) -> FileReport:
    if path.suffix.lower() not in HISTORY_SUFFIXES:
        return _import_document(path, options, actor, trust)
    records = read_history(
        path.name, read_bytes(path), options, actions=action_names(actor.workspace), warn=warn
    )
    plan = import_history(file_origin(path, Channel.HISTORY, trust), records, actor=actor, progress=progress)
    counts = Counter(
        new=len(plan.new), changed=len(plan.changed), unchanged=plan.unchanged, retracted=plan.retracted
    )
    return FileReport(counts, _quarantine_note(plan.held_because))


def _import_document(path: Path, options: ReadOptions, actor: Actor, trust: float | None) -> FileReport:
    text = document_text(path.name, read_bytes(path), encoding=options.encoding)
    try:
        postmortem, result = import_postmortem(
            file_origin(path, Channel.POSTMORTEM, trust), text, actor=actor
        )
    except InvalidInputError as error:
        raise InvalidInputError(error.problem, field=error.field, place=path.name) from None
    attempts = len(postmortem.record["interventions"])
    place = f"attached to {postmortem.attached_to}" if postmortem.attached_to else f"as {postmortem.own_key}"
    hold = (
        Hold.objects.filter(write=postmortem.source.writes.latest("revision")).first()
        if postmortem.source
        else None
    )
    detail = _quarantine_note(hold.reason) if hold else f"postmortem {place}, attempts read: {attempts}"
    return FileReport(Counter([result]), detail)


def _quarantine_note(reason: str) -> str:
    return reason and f"in quarantine, with no effect until a person promotes it. {reason}"
