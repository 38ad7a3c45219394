from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from causalops.access import Ability, Actor
from causalops.errors import ConflictError, InvalidInputError
from frontend.page import page
from frontend.war_room.intents import INTENTS
from frontend.war_room.view import page_version, shown_analysis, war_room
from incidents.models.incidents import Incident
from incidents.presenting import analysis_data
from incidents.records import find_incident


@page(get=Ability.READ, post=Ability.ANALYZE)
def incident_page(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    incident = find_incident(actor.workspace, key)
    if request.method == "POST":
        return _act(request, incident, actor)
    analysis = shown_analysis(request, incident, actor)
    polled = request.GET.get("version") if request.headers.get("HX-Request") else None
    if polled and polled == page_version(incident, analysis_data(analysis) if analysis else None):
        return HttpResponse(status=204)
    context = war_room(request, incident, analysis, actor)
    # A poll must not use up a message that is meant for a page the person will see.
    return render(request, "incident/page.html", {**context, "messages": ()} if polled else context)


def _act(request: HttpRequest, incident: Incident, actor: Actor) -> HttpResponse:
    intent = request.POST.get("intent", "")
    if intent not in INTENTS:
        raise InvalidInputError(f"should be one of {', '.join(INTENTS)}", field="intent")
    try:
        if news := INTENTS[intent](request, incident, actor):
            messages.success(request, news)
    except ConflictError as conflict:
        reason = str(conflict).removesuffix(" Analyse it again.")
        refused = "Not approved" if intent == "approve" else "Not saved"
        messages.warning(request, f"{refused}. {reason} This page now shows the new state.")
    except InvalidInputError as error:
        incident.refresh_from_db()
        context = war_room(request, incident, shown_analysis(request, incident, actor), actor)
        for attempt in (*context["awaiting"], *context["settled"]):
            attempt["error"] = error if str(attempt["row"].pk) == request.POST.get("attempt") else None
        return render(
            request,
            "incident/page.html",
            {**context, "refusal": error, "errors": {intent: error}},
            status=400,
        )
    mode = "?memory=off" if request.GET.get("memory") == "off" else ""
    return redirect(incident.get_absolute_url() + mode)


urlpatterns = [path("incidents/<str:key>", incident_page)]
