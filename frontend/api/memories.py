from typing import Any, TypeVar

from django.urls import path
from rest_framework.response import Response

from causalops.auth.permissions import Ability, Actor
from causalops.lib.validation import Shape, parse
from causalops.outbox.queue import enqueue
from frontend.api.base import PAGING, Endpoint, each, operation, page_of
from incidents.catalogue import known_services
from incidents.rule_reach import written_data
from incidents.team_rules import RuleDraft, accept_rule, live_rules, rules_data, write_rule
from memory.browse.changelog import Span, changes_data, diff
from memory.browse.contradictions import Settlement, contradictions_data, open_contradictions, settle
from memory.browse.lineage import Walk, read_memory, walk_links
from memory.browse.search import Pages, Query, embedding_coverage
from memory.browse.serializers import Data
from memory.notes import Note, Written, find_memory, write_note
from memory.recall.indexing import require_embeddings
from memory.recall.snapshot import ready_snapshot
from memory.store.as_of import point_at
from memory.store.revisions import head_revision
from memory.store.state import State
from memory.upkeep.archive import Withdrawal, archive, restore, withdraw
from memory.upkeep.audit import audit_data, audit_trail

S = TypeVar("S", bound=Shape)


def _asked(endpoint: Endpoint, shape: type[S]) -> S:
    return parse(shape, endpoint.request.query_params.dict())


def _answer(written: Written) -> Response:
    return Response(written_data(written), status=201 if written.created else 200)


def _done(actor: Actor, memory_id: str, **facts: bool) -> Data:
    return {"id": memory_id, "revision": head_revision(actor.workspace), **facts}


class Memories(Endpoint):
    @operation(Ability.READ, query=[*Query.model_fields, *PAGING])
    def get(self, actor: Actor) -> Data:
        results: Any = Pages(_asked(self, Query), actor)
        return {**page_of(self.request, results, list), **results.found.summary()}

    @operation(Ability.PROPOSE, body=Note, status=201)
    def post(self, actor: Actor, note: Note) -> Response:
        return _answer(write_note(note, actor=actor, services=known_services(actor.workspace)))


class OneMemory(Endpoint):
    @operation(Ability.READ, query=["as_of"])
    def get(self, actor: Actor, memory_id: str) -> Data:
        return read_memory(memory_id, _asked(self, Walk).as_of, actor=actor)


class Links(Endpoint):
    @operation(Ability.READ, query=list(Walk.model_fields))
    def get(self, actor: Actor, memory_id: str) -> Data:
        return walk_links(memory_id, _asked(self, Walk), actor=actor)


class Changes(Endpoint):
    @operation(Ability.READ, query=["from", "to", "change", *PAGING])
    def get(self, actor: Actor) -> Data:
        found = diff(_asked(self, Span), actor=actor)
        return {**page_of(self.request, found.changes, changes_data), **found.summary()}


class Archive(Endpoint):
    @operation(Ability.CURATE)
    def post(self, actor: Actor, memory_id: str) -> Data:
        archive(find_memory(actor.workspace, memory_id), actor=actor)
        return _done(actor, memory_id, archived=True)


class Restore(Endpoint):
    @operation(Ability.CURATE)
    def post(self, actor: Actor, memory_id: str) -> Data:
        restore(find_memory(actor.workspace, memory_id), actor=actor)
        return _done(actor, memory_id, archived=False)


class Withdraw(Endpoint):
    @operation(Ability.CURATE, body=Withdrawal)
    def post(self, actor: Actor, withdrawal: Withdrawal, memory_id: str) -> Data:
        version = withdraw(find_memory(actor.workspace, memory_id), withdrawal.reason, actor=actor)
        return _done(actor, memory_id, held=version.held)


class Contradictions(Endpoint):
    @operation(Ability.READ, query=PAGING)
    def get(self, actor: Actor) -> Data:
        return page_of(self.request, open_contradictions(State.now(actor.workspace)), contradictions_data)


class Settle(Endpoint):
    @operation(Ability.CURATE, body=Settlement)
    def post(self, actor: Actor, settlement: Settlement, memory_id: str) -> Data:
        is_settled = settle(find_memory(actor.workspace, memory_id), settlement, actor=actor)
        return _done(actor, memory_id, held=not is_settled)


class Audit(Endpoint):
    @operation(Ability.CURATE, query=PAGING)
    def get(self, actor: Actor) -> Data:
        return page_of(self.request, audit_trail(actor.workspace), each(audit_data))


class Reembed(Endpoint):
    @operation(Ability.CURATE, status=202)
    def post(self, actor: Actor) -> Data:
        require_embeddings()
        enqueue(actor.workspace, "memory.embed")
        return embedding_coverage(ready_snapshot(actor.workspace))


class Rules(Endpoint):
    @operation(Ability.READ, query=["as_of", *PAGING])
    def get(self, actor: Actor) -> Data:
        state = point_at(actor.workspace, _asked(self, Walk).as_of).state
        return page_of(self.request, live_rules(state), lambda rules: rules_data(rules, state, actor=actor))

    @operation(Ability.PROPOSE, body=RuleDraft, status=201)
    def post(self, actor: Actor, draft: RuleDraft) -> Response:
        return _answer(write_rule(draft, actor=actor))


class AcceptRule(Endpoint):
    @operation(Ability.CURATE, status=201)
    def post(self, actor: Actor, memory_id: str) -> Response:
        return _answer(accept_rule(find_memory(actor.workspace, memory_id), actor=actor))


urlpatterns = [
    path("api/memories", Memories.as_view()),
    path("api/memories/audit", Audit.as_view()),
    path("api/memories/contradictions", Contradictions.as_view()),
    path("api/memories/diff", Changes.as_view()),
    path("api/memories/reembed", Reembed.as_view()),
    path("api/memories/<str:memory_id>", OneMemory.as_view()),
    path("api/memories/<str:memory_id>/archive", Archive.as_view()),
    path("api/memories/<str:memory_id>/links", Links.as_view()),
    path("api/memories/<str:memory_id>/restore", Restore.as_view()),
    path("api/memories/<str:memory_id>/settle", Settle.as_view()),
    path("api/memories/<str:memory_id>/withdraw", Withdraw.as_view()),
    path("api/rules", Rules.as_view()),
    path("api/rules/<str:memory_id>/accept", AcceptRule.as_view()),
]
