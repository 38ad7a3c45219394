from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import IContains
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from causalops.auth.permissions import Ability, Actor
from causalops.lib.digests import digest
from causalops.lib.lookups import containing
from causalops.lib.redaction import clean_text
from causalops.lib.validation import MAX_LABEL_CHARACTERS
from frontend.web.page import page
from frontend.web.pagination import paged
from incidents.models.analyses import Analysis
from incidents.models.incidents import Attempt, Event, Incident
from incidents.records import listed_incidents

MAX_SEARCH_WORDS = 10
FEW_MATCHES = 200
MAX_SERVICES_OFFERED = 300
MAX_READ_FOR_SERVICES = 5_000
STATUSES = [*Incident.Status.choices, ("all", "All")]


@page(get=Ability.READ)
def incident_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    everything = listed_incidents(actor.workspace)
    asked = {
        name: clean_text(request.GET.get(name, "")[:MAX_LABEL_CHARACTERS])
        for name in ("q", "service", "status")
    }
    if asked["status"] not in dict(STATUSES):
        asked["status"] = Incident.Status.OPEN
    found = _matching(everything, **asked)
    if (asked["q"] or asked["service"]) and asked["status"] != Incident.Status.OPEN:
        # A search of the history reads every incident when few match, so it is made once.
        first_found = list(found.order_by("-pk").values_list("pk", flat=True)[: FEW_MATCHES + 1])
        found = found if first_found[FEW_MATCHES:] else Incident.objects.filter(pk__in=first_found)
    listed = paged(request, _with_progress(found).order_by("-started_at", "-pk"))
    version = digest(
        [(row.key, row.details, row.status, row.is_awaiting, str(row.analysis_id)) for row in listed.rows]
    )[:16]
    if request.headers.get("HX-Request") and request.headers.get("X-Version") == version:
        return HttpResponse(status=204)
    _add_advice(listed.rows)
    lately = everything.order_by("-started_at").values_list("service", flat=True)[:MAX_READ_FOR_SERVICES]
    services = sorted({*lately, asked["service"]} - {""})
    context: dict[str, Any] = {
        **asked,
        "page": listed,
        "version": version,
        "statuses": STATUSES,
        "services": [("", "Every service"), *((name, name) for name in services[:MAX_SERVICES_OFFERED])],
        "has_history": everything.exists(),
        "is_starting": not listed.rows
        and not request.GET.keys() & asked.keys()
        and not Analysis.objects.filter(workspace=actor.workspace).exists(),
    }
    return render(request, "incidents/list.html", context)


def _matching(incidents: QuerySet[Incident], q: str, service: str, status: str) -> QuerySet[Incident]:
    for word in q.split()[:MAX_SEARCH_WORDS]:
        if word.isascii() and word.isalnum():
            # Such a word stands in JSON as it is, which spares parsing the records that lack it.
            incidents = incidents.filter(IContains(Cast("details", TextField()), word))
        incidents = incidents.filter(
            containing(word, "key", "title", "service", "details__cause", "details__description")
        )
    incidents = incidents.filter(service=service) if service else incidents
    return incidents if status == "all" else incidents.filter(status=status)


def _with_progress(incidents: QuerySet[Incident]) -> QuerySet[Incident]:
    analyses = Analysis.objects.filter(incident=OuterRef("pk"), mode=Analysis.Mode.ON).order_by("-created_at")
    return incidents.annotate(
        analysis_id=Subquery(analyses.values("pk")[:1]),
        is_awaiting=Exists(Attempt.objects.filter(incident=OuterRef("pk"), outcome_at=None)),
    )


def _add_advice(incidents: list[Any]) -> None:
    wanted = [incident.analysis_id for incident in incidents if incident.status == Incident.Status.OPEN]
    advice = dict(Analysis.objects.filter(pk__in=wanted).values_list("pk", "advice"))
    rejections = Event.objects.filter(incident__in=incidents, kind="rejected")
    rejected = set(rejections.values_list("incident", "data__action"))
    for incident in incidents:
        incident.advice = advice.get(incident.analysis_id)
        incident.is_rejected = incident.advice and (incident.pk, incident.advice["recommended"]) in rejected


urlpatterns = [path("", incident_list)]
