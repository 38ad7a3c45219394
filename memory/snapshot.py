"""Memory at one state, held in the process in the forms that analyses read.

Each process keeps the latest snapshot of a workspace and derives any other state from it, by reading
only the subjects in which the two differ.
"""

import sys
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from causalops.engine.history import History
from causalops.engine.values import Case, Rule
from causalops.models.workspaces import Workspace
from memory.caches import purge_noticed
from memory.cases import accounts_in, is_precedent, to_case
from memory.models.store import Memory
from memory.recall.keywords import KeywordIndex
from memory.recall.passages import keyword_text
from memory.revisions import finished_writes
from memory.rules import STATED, stated_rule
from memory.state import State

MAX_COMMON_TERMS = 1_000
MAX_CACHED_WORKSPACES = 64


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
    # How many cases use each symptom, condition and cause: the team's own words.
    vocabulary: Counter[str] = field(default_factory=Counter)
    # Left out of searches and of what is shown as related, but never out of the history.
    archived: frozenset[int] = frozenset()

    @cached_property
    def common_terms(self) -> list[str]:
        return sorted(self.vocabulary, key=lambda term: (-self.vocabulary[term], term))[:MAX_COMMON_TERMS]

    def moved_to(self, state: State) -> "Snapshot":
        if state == self.state:
            return self
        if state.revision == 0:
            return Snapshot(state)
        touched = state.touched_since(self.state)
        # Filtering by what was touched only slows a first load, where everything was.
        is_first_load = self.state.revision == 0
        versions = self.state.versions().filter(subject__in=touched.values("subject"))
        stale = set() if is_first_load else self.documents.keys() & set(versions.values_list("pk", flat=True))
        live = state.live() if is_first_load else state.live().filter(subject__in=touched.values("subject"))

        documents, rules = dict(self.documents), dict(self.rules)
        for memory_id in stale:
            del documents[memory_id]
            rules.pop(memory_id, None)
        keywords = self.keywords.updated(_texts(live, documents), stale)
        for rule in live.filter(form=Memory.Form.RULE, data__origin=STATED).select_related("write"):
            rules[rule.pk] = stated_rule(rule, rule.write.trust)

        keys = touched.filter(form=Memory.Form.CASE).values_list("incident_key", flat=True)
        accounts = accounts_in(live if is_first_load else state.live().filter(incident_key__in=keys))
        added = [to_case(told) for told in accounts.values() if is_precedent(told)]
        replaced = [] if is_first_load else [case for key in set(keys) if (case := self.history.get(key))]
        vocabulary = self.vocabulary.copy()
        vocabulary.update(term for case in added for term in terms_of(case))
        vocabulary.subtract(term for case in replaced for term in terms_of(case))
        history = self.history.updated(added, {case.key for case in replaced} - {case.key for case in added})
        return Snapshot(state, history, keywords, documents, rules, +vocabulary, self._archived_at(state))

    def _archived_at(self, state: State) -> frozenset[int]:
        marked = state.marked_since(self.state).values_list("memory", flat=True)
        if not (changed := set(marked)):
            return self.archived
        return (self.archived - changed) | state.archived_among(marked)


def terms_of(case: Case) -> set[str]:
    return {*case.symptoms, *case.conditions, *case.ruled_out, case.cause} - {""}


def _texts(live: QuerySet[Memory], documents: dict[int, Document]) -> Iterator[tuple[int, str]]:
    """Streams the texts to be indexed, and notes each in `documents` as it goes."""
    for pk, form, key, kind, service, text, document in live.values_list(
        "pk", "form", "incident_key", "kind", "service", "text", "document"
    ).iterator():
        documents[pk] = Document(pk, sys.intern(form), key, sys.intern(kind), sys.intern(service))
        yield pk, keyword_text(text, document)


@dataclass
class _Latest:
    snapshot: Snapshot
    # A restore or a rolled-back transaction can give a revision number to another write.
    write_id: UUID | None = None
    purges: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_latest: OrderedDict[UUID, _Latest] = OrderedDict()
_latest_lock = threading.Lock()


def current_snapshot(workspace: Workspace) -> Snapshot:
    with _latest_lock:
        latest = _latest.setdefault(workspace.pk, _Latest(Snapshot(State(workspace, 0))))
        _latest.move_to_end(workspace.pk)
        if len(_latest) > MAX_CACHED_WORKSPACES:
            _latest.popitem(last=False)
    with latest.lock:
        published = finished_writes(workspace)
        heads = published.order_by("-revision").values_list("pk", "revision", "workspace__purges")
        head_id, head, purges = heads.first() or (None, 0, 0)
        if purges != latest.purges:
            latest.snapshot, latest.write_id, latest.purges = Snapshot(State(workspace, 0)), None, purges
            purge_noticed.send(Snapshot, workspace_id=workspace.pk)
        if head_id != latest.write_id:
            is_ancestor = published.filter(pk=latest.write_id).exists() if latest.write_id else False
            start = latest.snapshot if is_ancestor else Snapshot(State(workspace, 0))
            latest.snapshot, latest.write_id = start.moved_to(State(workspace, head or 0)), head_id
        return latest.snapshot


def snapshot_at(state: State) -> Snapshot:
    return current_snapshot(state.workspace).moved_to(state)
