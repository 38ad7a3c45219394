from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from causalops.access import Ability, Actor
from frontend.page import page
from frontend.paging import paged
from incidents.records import visible_incidents


@page(get=Ability.READ)
def incident_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    rows = visible_incidents(actor.workspace).order_by("-pk")
    return render(request, "incidents/list.html", {"page": paged(request, rows)})


urlpatterns = [path("", incident_list)]
