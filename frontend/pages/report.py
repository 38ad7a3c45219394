"""What keeps coming back: the report, and a page for each fault on which a person corrects its group."""

from datetime import date
from typing import Any
from urllib.parse import quote

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django_htmx.http import HttpResponseClientRefresh

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import ConflictError, InvalidInputError
from causalops.lib.validation import MAX_LIST_ITEMS, parse
from causalops.models.jobs import Job
from frontend.web.page import page
from incidents.records import find_incident, visible_incidents
from incidents.recurring.corrections import CORRECTIONS, Chosen, Naming, name_group
from incidents.recurring.markdown import as_markdown, overview
from incidents.recurring.report import latest_report, report_jobs
from incidents.recurring.summary import Data

FAULTS_SHOWN = 30


@page(get=Ability.READ, post=Ability.CURATE)
def report(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        return _correct(request, actor)
    if request.headers.get("HX-Request"):
        job = report_jobs(actor.workspace).first()
        return render(request, "report/progress.html", {"job": job}) if job else HttpResponseClientRefresh()
    result, job = latest_report(actor.workspace)
    context: dict[str, Any] = {"report": result, "job": job}
    if result:
        faults = result["recurring"]
        context |= {
            "overview": overview(result),
            "faults": _with_strips(faults[:FAULTS_SHOWN]),
            "more": len(faults[FAULTS_SHOWN:]),
        }
    return render(request, "report/page.html", context)


@page(get=Ability.READ)
def fault(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    incident = find_incident(actor.workspace, key)
    result, job = latest_report(actor.workspace)
    faults = result["recurring"] if result else []
    own = [one for one in faults if incident.key in one["incidents"]]
    keys = own[0]["incidents"] if own else [incident.key]
    shown = visible_incidents(actor.workspace).filter(key__in=keys[-MAX_LIST_ITEMS:])
    context = {
        "incident": incident,
        "fault": next(iter(_with_strips(own)), None),
        "members": shown.order_by("-started_at"),
        "others": [one for one in faults[:MAX_LIST_ITEMS] if one not in own],
        "job": job,
    }
    return render(request, "report/fault.html", context)


@page(get=Ability.READ)
def markdown(request: HttpRequest, actor: Actor) -> HttpResponse:
    result, job = latest_report(actor.workspace)
    if result is None and job and job.state == Job.State.FAILED:
        raise ConflictError("The first report could not be made. An admin can see why in Settings → Status.")
    if result is None:
        raise ConflictError("The first report is still being made. Try again in a minute.")
    headers = {"Content-Disposition": 'attachment; filename="recurring-faults.md"'}
    return HttpResponse(as_markdown(result), content_type="text/markdown; charset=utf-8", headers=headers)


def _correct(request: HttpRequest, actor: Actor) -> HttpResponse:
    intent, shown = request.POST.get("intent", ""), request.POST.get("incident", "")
    if intent == "name":
        name_group(parse(Naming, {"incident": shown, "name": request.POST.get("name", "")}), actor=actor)
    elif intent in CORRECTIONS:
        CORRECTIONS[intent](parse(Chosen, {"incidents": request.POST.getlist("incidents")}), actor=actor)
    else:
        raise InvalidInputError("is not a correction", field="intent")
    messages.success(request, "Saved. The report and new analyses follow it.")
    return redirect(f"/incidents/{quote(shown, safe='')}/fault" if shown else "/report")


def _with_strips(faults: list[Data]) -> list[Data]:
    """On one scale, so that they can be compared. A mark is a whole percentage of it."""
    days = sorted({date.fromisoformat(day) for one in faults for day in one["days"]})
    drawn = []
    for one in faults:
        strip = None
        if one["days"]:
            span = max(1, (days[-1] - days[0]).days)
            marks = {round(100 * (date.fromisoformat(day) - days[0]).days / span) for day in one["days"]}
            strip = {"marks": sorted(marks), "start": days[0].isoformat(), "end": days[-1].isoformat()}
        others = [fix for fix in one["fixes"] if fix not in one["band_aids"] + one["failing_fixes"]]
        drawn.append({**one, "strip": strip, "other_fixes": others})
    return drawn


urlpatterns = [path("report", report), path("report.md", markdown), path("incidents/<str:key>/fault", fault)]
