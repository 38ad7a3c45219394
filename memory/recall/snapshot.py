"""Memory at one state, held in the process in the forms that analyses read.

Each process keeps the latest snapshot of a workspace and derives any other state from it, by reading
only the subjects in which the two differ. A process starts from the one that was last saved to disk.
"""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple, get_type_hints
from uuid import UUID

from cachetools import LRUCache
from django.db import connection
from more_itertools import chunked

from causalops.engine.features.history import History
from causalops.engine.model import Model
from causalops.engine.values import Case, Rule, Runbook
from causalops.lib.serialization import from_data
from causalops.models.workspaces import Workspace
from memory.cases import is_precedent, source_records_in, to_case
from memory.models.store import Memory, Write
from memory.recall.index_files import IndexFiles, nested, packed, unnested, unpacked
from memory.recall.keywords import KeywordIndex
from memory.recall.large_writes import notice_of_indexing, revision_before_indexing, wait_for_indexing
from memory.recall.passages import keyword_text
from memory.recall.stored_history import history_arrays, stored_history
from memory.recall.vocabulary import Vocabulary
from memory.rules import STATED, stated_rule
from memory.store.caches import MAX_CACHED_WORKSPACES, purge_noticed
from memory.store.delta import difference
from memory.store.revisions import head_revision, last_finished_revision
from memory.store.state import State

BATCH_ROWS = 2_000
# Up to this many are read from the database in a moment, even if they are long postmortems.
SAVED_FROM_DOCUMENTS = 20
# A large index takes longer to save, so more may change first.
UNSAVED_SHARE = 0.002
# From here, reading the whole index from disk is quicker than reading the changes from the database.
LARGE_WRITE_MEMORIES = 1_000
_TABLES = ("rules", "vocabulary", "archived", "prose", "runbooks")
_PROSE = (Memory.Form.NOTE, Memory.Form.LESSON)


class Document(NamedTuple):
    memory_id: int
    form: str
    incident_key: str
    kind: str = ""
    service: str = ""


@dataclass(frozen=True)
class Snapshot:
    state: State
    history: History = field(default_factory=lambda: History(()))
    keywords: KeywordIndex = field(default_factory=KeywordIndex)
    documents: dict[int, Document] = field(default_factory=dict)
    rules: dict[int, Rule] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    # Left out of searches and of what is shown as related, but never out of the history.
    archived: frozenset[int] = frozenset()
    # The notes and lessons among the documents.
    prose: frozenset[int] = frozenset()
    runbooks: dict[int, Runbook] = field(default_factory=dict)

    @property
    def common_terms(self) -> list[str]:
        return self.vocabulary.common

    def moved_to(self, state: State) -> "Snapshot":
        if state == self.state:
            return self
        if state.revision == 0:
            return Snapshot(state)
        changed = difference(self.state, state)
        stale = self.documents.keys() & changed.versions
        documents, rules = self.documents.copy(), self.rules.copy()
        for memory_id in stale:
            del documents[memory_id]
            rules.pop(memory_id, None)
        keywords = self.keywords.updated(_texts(changed.live, documents, rules), stale)
        prose = (self.prose - stale).union(pk for pk in changed.live if documents[pk].form in _PROSE)

        added = list(_cases(list(changed.source_records.values())))
        replaced = [case for key in changed.source_records if (case := self.history.get(key))]
        history = self.history.updated(added, {case.key for case in replaced} - {case.key for case in added})
        archived = self._archived_at(state) if changed.has_marks else self.archived
        vocabulary = self.vocabulary.updated(added, replaced)
        runbooks = {pk: runbook for pk, runbook in self.runbooks.items() if pk not in stale}
        runbooks |= _runbooks([pk for pk in changed.live if documents[pk].form == Memory.Form.RUNBOOK])
        return Snapshot(state, history, keywords, documents, rules, vocabulary, archived, prose, runbooks)

    def _archived_at(self, state: State) -> frozenset[int]:
        marked = state.marked_since(self.state).values_list("memory", flat=True)
        return (self.archived - set(marked)) | state.archived_among(marked)


def _texts(
    ids: list[int], documents: dict[int, Document], rules: dict[int, Rule]
) -> Iterator[tuple[int, str]]:
    """Streams the texts to be indexed, and notes each in `documents` and `rules` as it goes."""
    for batch in chunked(ids, BATCH_ROWS):
        stated = []
        for pk, form, key, kind, service, text, document, origin in Memory.objects.filter(
            pk__in=batch
        ).values_list("pk", "form", "incident_key", "kind", "service", "text", "document", "data__origin"):
            documents[pk] = Document(pk, *map(sys.intern, (form, key, kind, service)))
            stated += [pk] if form == Memory.Form.RULE and origin == STATED else []
            yield pk, keyword_text(text, document)
        for rule in Memory.objects.filter(pk__in=stated).select_related("write") if stated else ():
            rules[rule.pk] = stated_rule(rule, rule.write.trust)


def _runbooks(ids: list[int]) -> Iterator[tuple[int, Runbook]]:
    for batch in chunked(ids, BATCH_ROWS):
        rows = Memory.objects.filter(pk__in=batch)
        for pk, public_id, data, source, trust in rows.values_list(
            "pk", "public_id", "data", "write__source__name", "write__trust"
        ):
            yield pk, from_data(Runbook, {**data, "id": str(public_id), "source": source, "weight": trust})


def _cases(record_ids: list[list[int]]) -> Iterator[Case]:
    """A batch at a time, since a record takes several times the memory of its case."""
    for batch in chunked(record_ids, BATCH_ROWS):
        memories = Memory.objects.filter(pk__in=list(chain(*batch)))
        yield from (to_case(told) for told in source_records_in(memories).values() if is_precedent(told))


@dataclass
class _Latest:
    snapshot: Snapshot
    # A restore or a rolled-back transaction can give a revision number to another write.
    write_id: UUID | None = None
    purges: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def catch_up(self, workspace: Workspace, limit: int | None = None) -> None:
        """It goes no further than the revision `limit`, unless it is further already."""
        last = last_finished_revision()
        last = last if limit is None else min(last, max(limit, self.snapshot.state.revision))
        writes = Write.objects.filter(workspace=workspace, revision__lte=last)
        newest = writes.order_by("-revision").values_list("pk", "revision", "workspace__purges").first()
        head_id, head, purges = newest or (None, 0, 0)
        if purges != self.purges:
            self.snapshot, self.write_id, self.purges = Snapshot(State(workspace, 0)), None, purges
            purge_noticed.send(Snapshot, workspace_id=workspace.pk)
        if head_id == self.write_id:
            return
        is_ancestor = self.write_id and _is_published(self.write_id)
        held = start = self.snapshot if is_ancestor else Snapshot(State(workspace, 0))
        saved = State(workspace, _files(workspace).origin().get("revision", 0))
        is_between = held.state.revision < saved.revision <= (head or 0)
        if is_between and (not held.documents or _differ_by(LARGE_WRITE_MEMORIES, saved, held.state)):
            # After a start, or after another process has made a large write.
            start = _saved(workspace) or held
        self.snapshot, self.write_id = start.moved_to(State(workspace, head or 0)), head_id
        if len(self.snapshot.documents) - len(held.documents) > BATCH_ROWS:
            # Otherwise the collector walks the whole history now and then, which stops every thread.
            gc.freeze()

    def save(self, workspace: Workspace, model: Model | None) -> None:
        with self.lock:
            self.catch_up(workspace)
            snapshot, write_id, purges = self.snapshot, self.write_id, self.purges
        files, fingerprint = _files(workspace), model.fingerprint if model else ""
        saved = files.origin()
        changes = max(SAVED_FROM_DOCUMENTS, int(UNSAVED_SHARE * len(snapshot.documents)))
        if len(snapshot.documents) <= SAVED_FROM_DOCUMENTS or (
            saved.get("model") == fingerprint
            and _is_published(saved["write"])
            and not _differ_by(changes, snapshot.state, State(workspace, saved["revision"]))
        ):
            return
        tables = {name: packed(getattr(snapshot, name)) for name in _TABLES}
        arrays = {
            "history": history_arrays(snapshot.history, model),
            "keywords": snapshot.keywords.arrays(),
            "tables": {**tables, "documents": packed(list(snapshot.documents.values()))},
        }
        origin = {"revision": snapshot.state.revision, "write": write_id, "model": fingerprint}
        files.save(origin, nested(arrays), purges=purges)
        # The mapped copy is shared with other processes, and this one's own can be freed.
        mapped = _saved(workspace)
        with self.lock:
            if mapped and self.snapshot is snapshot and mapped.state == snapshot.state:
                self.snapshot = mapped


_latest: LRUCache[UUID, _Latest] = LRUCache(MAX_CACHED_WORKSPACES)
_latest_lock = threading.Lock()


def current_snapshot(workspace: Workspace) -> Snapshot:
    # Inside a transaction it may hold the lock that the large write needs.
    if not connection.in_atomic_block:
        wait_for_indexing(workspace.pk)
    return _caught_up(workspace)


def ready_snapshot(workspace: Workspace) -> Snapshot:
    """For someone who is waiting: while an import is being indexed, memory as it was just before."""
    return _caught_up(workspace, revision_before_indexing(workspace.pk))


def snapshot_at(state: State) -> Snapshot:
    return current_snapshot(state.workspace).moved_to(state)


def save_snapshot(workspace: Workspace, model: Model | None) -> None:
    """For the next process to start from. It does nothing while the saved one is recent enough."""
    wait_for_indexing(workspace.pk)
    _latest_of(workspace).save(workspace, model)


@contextmanager
def indexing_large_write(workspace: Workspace, model: Model | None) -> Iterator[None]:
    """Around its publication. The index is on disk when this ends, and no analysis has waited for it."""
    with notice_of_indexing(workspace.pk, head_revision(workspace)):
        yield
        latest = _latest_of(workspace)
        # On a copy, since analyses in this process need the lock meanwhile.
        with latest.lock:
            copy = replace(latest, lock=threading.Lock())
        copy.save(workspace, model)
        with latest.lock:
            if latest.purges <= copy.purges:
                latest.snapshot, latest.write_id, latest.purges = copy.snapshot, copy.write_id, copy.purges


def _caught_up(workspace: Workspace, limit: int | None = None) -> Snapshot:
    latest = _latest_of(workspace)
    with latest.lock:
        latest.catch_up(workspace, limit)
        return latest.snapshot


def _differ_by(versions: int, one: State, other: State) -> bool:
    return one != other and one.touched_since(other)[:versions].count() == versions


def _latest_of(workspace: Workspace) -> _Latest:
    with _latest_lock:
        return _latest.setdefault(workspace.pk, _Latest(Snapshot(State(workspace, 0))))


def _files(workspace: Workspace) -> IndexFiles:
    return IndexFiles(workspace.pk, "snapshot")


def _is_published(write_id: UUID) -> bool:
    return Write.objects.filter(pk=write_id, revision__isnull=False).exists()


def _saved(workspace: Workspace) -> Snapshot | None:
    found = _files(workspace).load()
    if found is None or not _is_published(found[0]["write"]):
        return None
    origin, groups = found[0], unnested(found[1])
    tables, kinds = groups["tables"], get_type_hints(Snapshot)
    return Snapshot(
        State(workspace, origin["revision"]),
        stored_history(groups.get("history", {})),
        KeywordIndex.of_arrays(groups["keywords"]),
        {document.memory_id: document for document in unpacked(tables["documents"], list[Document])},
        **{name: unpacked(tables[name], kinds[name]) for name in _TABLES},
    )
