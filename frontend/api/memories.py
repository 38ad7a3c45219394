from typing import Any

from django.urls import path
from rest_framework.response import Response

from causalops.access import Ability, Actor
from causalops.validation import parse
from frontend.endpoint import PAGING, Endpoint, operation, page_of
from memory.notes import Note, Written, write_note
from memory.presenting import written_data
from memory.search import Found, Query, search_memories


class _Results:
    """Lets `page_of` take its slice from a search, which then reads only that page."""

    found: Found

    def __init__(self, query: Query, actor: Actor) -> None:
        self._query, self._actor = query, actor

    def __getitem__(self, wanted: slice) -> list[dict[str, Any]]:
        limit = wanted.stop - wanted.start
        self.found = search_memories(self._query, actor=self._actor, limit=limit, offset=wanted.start)
        return self.found.results


def answer_to(written: Written) -> Response:
    return Response(written_data(written), status=201 if written.created else 200)


class Memories(Endpoint):
    @operation(Ability.READ, query=[*Query.model_fields, *PAGING])
    def get(self, actor: Actor) -> dict[str, Any]:
        results: Any = _Results(parse(Query, self.request.query_params.dict()), actor)
        return {**page_of(self.request, results, list), **results.found.summary()}

    @operation(Ability.PROPOSE, body=Note, status=201)
    def post(self, actor: Actor, note: Note) -> Response:
        return answer_to(write_note(note, actor=actor))


urlpatterns = [path("api/memories", Memories.as_view())]
