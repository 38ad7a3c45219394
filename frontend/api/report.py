from typing import Any

from django.urls import path

from causalops.auth.permissions import Ability, Actor
from causalops.models.jobs import Job
from frontend.api.base import Endpoint, operation
from incidents.recurring import corrections
from incidents.recurring.corrections import Chosen, Naming
from incidents.recurring.report import latest_report


def _report(actor: Actor) -> dict[str, Any]:
    result, job = latest_report(actor.workspace)
    report = {"recurring": [], **(result or {}), "pending": job is not None}
    return report | {"pending": False, "failed": True} if job and job.state == Job.State.FAILED else report


class Report(Endpoint):
    @operation(Ability.READ)
    def get(self, actor: Actor) -> dict[str, Any]:
        """What keeps coming back, worst first. While `pending`, this is the last report and a job makes the next.

        If that job has `failed`, this is the last report too.
        """
        return _report(actor)


class Merge(Endpoint):
    @operation(Ability.CURATE, body=Chosen)
    def post(self, actor: Actor, chosen: Chosen) -> dict[str, Any]:
        """Makes one fault of these incidents' groups."""
        corrections.merge_groups(chosen, actor=actor)
        return _report(actor)


class Split(Endpoint):
    @operation(Ability.CURATE, body=Chosen)
    def post(self, actor: Actor, chosen: Chosen) -> dict[str, Any]:
        """Takes these incidents out of their group, as a fault of their own."""
        corrections.split_group(chosen, actor=actor)
        return _report(actor)


class Name(Endpoint):
    @operation(Ability.CURATE, body=Naming)
    def post(self, actor: Actor, naming: Naming) -> dict[str, Any]:
        """Names, and so confirms, an incident's group."""
        corrections.name_group(naming, actor=actor)
        return _report(actor)


urlpatterns = [
    path("api/report", Report.as_view()),
    path("api/report/merge", Merge.as_view()),
    path("api/report/split", Split.as_view()),
    path("api/report/name", Name.as_view()),
]
