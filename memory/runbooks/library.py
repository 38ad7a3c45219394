"""Runbooks in memory. Each file is one source, and each runbook in it one subject."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from causalops.auth.permissions import Ability, Actor
from causalops.engine.values import Runbook
from causalops.lib.digests import digest
from causalops.lib.serialization import from_data, to_data
from causalops.workspaces import locked
from memory.browse.serializers import Data, version_data
from memory.models.store import Channel, Memory, Write
from memory.runbooks.reader import ReadRunbook, read_runbooks
from memory.runbooks.recall import live_runbooks
from memory.screening.quarantine import screen
from memory.store.derived import withdrawal
from memory.store.revisions import Origin, subject_of, writing
from memory.store.state import State

IMPORTANCE = 0.8


def runbook_origin(locator: str, path: str, trust: float | None = None) -> Origin:
    return Origin(Channel.RUNBOOK, f"runbook:{locator}", path.rpartition("/")[2], trust)


def import_runbooks(
    origin: Origin, path: str, content: bytes, *, actor: Actor, encoding: str | None = None
) -> Counter[str]:
    """Counts the file's runbooks as "new", "changed", "unchanged", "removed" or "retracted".

    `path` is the file's within its repository. Raises NotARunbookError for an index, a template or a licence.
    """
    actor.require(Ability.CURATE)
    readings = read_runbooks(path, content, encoding=encoding)
    # Without the folders, so that another checkout, or the file named alone, is known again.
    content_digest = digest([origin.name, [[to_data(replace(one, path="")), text] for one, text in readings]])
    with locked(actor.workspace):
        live = live_runbooks(State.now(actor.workspace))
        own = live.filter(write__source__locator=origin.locator)
        for earlier in Write.objects.filter(workspace=actor.workspace, content_digest=content_digest):
            if earlier.source.retracted_revision is not None:
                return Counter(retracted=len(readings))
            later = earlier.source.writes.filter(revision__gt=earlier.revision, operation="import")
            if not later.exists() and (earlier.source.locator == origin.locator or not own.exists()):
                return Counter(unchanged=len(readings))
        with writing(actor, origin, "import") as write:
            Write.objects.filter(pk=write.pk).update(content_digest=content_digest)
            return _store(write, readings, {memory.subject: memory for memory in own}, actor)


def runbook_data(memory: Memory) -> Data:
    read: dict[str, Any] = to_data(from_data(Runbook, memory.data))
    shown = ("title", "path", "alerts", "summary", "checks", "other_steps", "remedies", "warnings")
    version = version_data(memory)
    return {
        **{name: version[name] for name in ("id", "revision", "written_at", "source")},
        **{name: read[name] for name in shown},
        "url": read["url"] or None,
    }


def _store(
    write: Write, readings: Sequence[ReadRunbook], known: dict[str, Memory], actor: Actor
) -> Counter[str]:
    counts: Counter[str] = Counter()
    versions = []
    for runbook, markdown in readings:
        memory = Memory(
            workspace_id=write.workspace_id,
            write=write,
            subject=subject_of("runbook", write.source_id, runbook.anchor),
            kind=Memory.Kind.PROCEDURAL,
            form=Memory.Form.RUNBOOK,
            text=f"{runbook.title}\n{runbook.summary}".strip(),
            data=to_data(runbook),
            document=markdown,
            importance=IMPORTANCE,
        )
        before = known.pop(memory.subject, None)
        is_same = before is not None and (before.data, before.document) == (memory.data, memory.document)
        counts["unchanged" if is_same else "changed" if before else "new"] += 1
        versions += [] if is_same else [memory]
    counts["removed"] = len(known)
    versions += [withdrawal(memory, write) for memory in known.values()]
    screen(versions, actor=actor)
    Memory.objects.bulk_create(versions)
    return counts
