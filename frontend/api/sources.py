from typing import Any

from django.urls import path

from causalops.access import Ability, Actor
from causalops.workspaces import find
from frontend.endpoint import PAGING, Endpoint, each, operation, page_of
from ledger.retracting import Retraction, retract
from memory.models.store import Source
from memory.sources import published_sources, source_data


class Sources(Endpoint):
    @operation(Ability.READ, query=PAGING)
    def get(self, actor: Actor) -> dict[str, Any]:
        return page_of(
            self.request, published_sources(actor.workspace).order_by("added_at"), each(source_data)
        )


class Retract(Endpoint):
    @operation(Ability.CURATE, body=Retraction)
    def post(self, actor: Actor, retraction: Retraction, source_id: str) -> dict[str, Any]:
        source = retract(find(Source, actor.workspace, pk=source_id), retraction, actor=actor)
        return {**source_data(source), "revision": source.retracted_revision}


urlpatterns = [
    path("api/sources", Sources.as_view()),
    path("api/sources/<str:source_id>/retract", Retract.as_view()),
]
