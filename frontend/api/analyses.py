from typing import Any

from django.urls import path

from causalops.access import Ability, Actor
from causalops.workspaces import find
from frontend import answers
from frontend.endpoint import Endpoint, operation
from incidents.models.analyses import Analysis
from incidents.presenting import analysis_data
from incidents.records import find_incident
from incidents.requesting import memory_mode, request_analysis


class Analyze(Endpoint):
    @operation(Ability.ANALYZE, query=["memory"], status=201, gives=answers.Analysis)
    def post(self, actor: Actor, key: str) -> dict[str, Any]:
        incident, mode = (
            find_incident(actor.workspace, key),
            memory_mode(self.request.query_params.get("memory")),
        )
        return analysis_data(request_analysis(incident, mode, actor=actor))


class OneAnalysis(Endpoint):
    @operation(Ability.READ, gives=answers.Analysis)
    def get(self, actor: Actor, analysis_id: str) -> dict[str, Any]:
        return analysis_data(find(Analysis, actor.workspace, pk=analysis_id))


urlpatterns = [
    path("api/incidents/<str:key>/analyze", Analyze.as_view()),
    path("api/analyses/<str:analysis_id>", OneAnalysis.as_view()),
]
