"""Gathers everything on the incident page, in a fixed number of queries."""

from datetime import datetime
from typing import Any

from django.db import OperationalError
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from causalops.auth.permissions import Actor
from causalops.engine.knowledge.actions import describe
from causalops.engine.values import Case
from causalops.lib.digests import digest
from causalops.lib.serialization import from_data, to_data
from frontend.incident_page.causal_graph import causal_graph
from frontend.incident_page.comparison import compare
from frontend.web.pagination import paged
from incidents.alert_history import alert_history
from incidents.analysis.inputs import recorded_advice
from incidents.analysis.plain_text import checks_to_show, warning_for, whole_causes
from incidents.analysis.request import current_analysis, latest_analysis, memory_mode
from incidents.analysis.serializers import analysis_data
from incidents.catalogue import action_names, team_actions
from incidents.handover import HEADINGS, handover_data
from incidents.importers.joining import proposed_joins
from incidents.models.analyses import Analysis
from incidents.models.incidents import Attempt, Event, Incident
from incidents.models.recurring import Recurrence
from incidents.records import incident_record
from incidents.timeline import incident_version
from ledger.approvals import default_remedy
from ledger.outcomes import attempt_version
from memory.cases import source_records_of
from memory.models.store import Memory
from memory.recall.snapshot import ready_snapshot
from memory.record_data import RecordData
from memory.store.state import State

MAX_SUGGESTIONS = 300
MAX_OPTIONS = 3
MAX_JOINED = 20
# Metrics and what is observed after an attempt change with no event to say so.
REDRAW_SECONDS = 20

Data = dict[str, Any]


def shown_analysis(request: HttpRequest, incident: Incident, actor: Actor) -> Analysis | None:
    """Reading up on a past incident makes no new analysis, unless a mode is asked for."""
    asked = request.GET.get("memory")
    if incident.status == Incident.Status.OPEN or asked:
        try:
            return current_analysis(incident, memory_mode(asked), actor=actor)
        except OperationalError:
            # On a full disk the last analysis can still be read.
            if (latest := latest_analysis(incident, memory_mode(asked))) is None:
                raise
            request.analysis_is_stale = True  # type: ignore[attr-defined]
            return latest
    return latest_analysis(incident)


def page_version(incident: Incident, advice: Data | None) -> str:
    last_event = Event.objects.filter(incident=incident).order_by("-pk").values_list("pk", flat=True).first()
    outside = [advice[name] for name in ("id", "narrative", "hindsight", "second_opinion")] if advice else []
    return digest([last_event, outside, timezone.now().timestamp() // REDRAW_SECONDS])[:16]


def incident_page_context(
    request: HttpRequest, incident: Incident, analysis: Analysis | None, actor: Actor
) -> Data:
    # Read first, so that it never vouches for news that the page does not show.
    seen = incident_version(incident)
    record, advice = incident_record(incident), analysis_data(analysis) if analysis else None
    own_actions = team_actions(actor.workspace)
    labels = {name: describe(name, own_actions).label for name in action_names(actor.workspace)}
    rejections = _rejections(incident)
    attempts = [_attempt(attempt, labels, rejections) for attempt in _attempts(incident)]
    is_open = incident.status == Incident.Status.OPEN
    told = (
        [] if is_open else source_records_of(State.now(actor.workspace), [incident.key]).get(incident.key, [])
    )
    handover = handover_data(incident, record, advice)
    return {
        "incident": incident,
        "handover": handover,
        "handover_sections": [(heading, handover[name]) for name, heading in HEADINGS.items()],
        "address": incident.get_absolute_url(),
        "version": page_version(incident, advice),
        "incident_version": seen,
        # A template filter's argument must exist, and a record holds only what was said.
        "record": {"service": "", "description": "", "conditions": [], **record},
        "is_open": is_open,
        "source_records": told,
        "unreviewed": {one.channel for one in told if not one.reviewed},
        "under_way": [attempt["action"] for attempt in attempts if not attempt["row"].outcome_at],
        "remedies_under_way": [
            attempt.get("remedy") for attempt in attempts if not attempt["row"].outcome_at
        ],
        "documents": _documents(incident, actor),
        "alert_history": alert_history(incident, record),
        "recurrence": Recurrence.objects.filter(incident=incident).first(),
        "joined": Incident.objects.filter(merged_into=incident, write__isnull=False)[:MAX_JOINED],
        "proposed_joins": proposed_joins(incident),
        "mode": analysis.mode if analysis else "",
        "release_lead_seconds": _release_lead_seconds(record, incident),
        "tried": [
            {**told, "label": labels.get(told["action"], told["action"])}
            for told in record.get("interventions", ())
        ],
        "awaiting": [attempt for attempt in attempts if attempt["row"].outcome_at is None],
        "settled": [attempt for attempt in attempts if attempt["row"].outcome_at],
        "alongside": [
            attempt["decision"]
            for attempt in attempts
            if attempt["decision"] and not attempt["row"].outcome_at
        ],
        "events": paged(
            request, Event.objects.filter(incident=incident).order_by("-at", "-pk"), parameter="events"
        ),
        "actions": list(labels.items()),
        "own_actions": own_actions,
        "suggestions": sorted(ready_snapshot(actor.workspace).common_terms[:MAX_SUGGESTIONS]),
        **(_advice(incident, analysis, advice, rejections, actor) if analysis and advice else {}),
    }


def _rejections(incident: Incident) -> dict[str, list[Event]]:
    by_action: dict[str, list[Event]] = {}
    for event in Event.objects.filter(incident=incident, kind="rejected"):
        by_action.setdefault(event.data.get("action"), []).append(event)
    return by_action


def _advice(
    incident: Incident, analysis: Analysis, advice: Data, rejections: dict[str, list[Event]], actor: Actor
) -> Data:
    wording = advice["narrative"].get("branches") or {}
    recorded = recorded_advice(analysis)
    branches = [
        {
            **_with_warnings(branch, advice["avoid"]),
            "remedy": to_data(default_remedy(value)),
            "rejections": rejections.get(branch["action"]),
            "narrative": wording.get(branch["action"]),
        }
        for branch, value in zip(advice["branches"], recorded.branches, strict=True)
    ]
    causes = whole_causes(advice)
    options = [branch for branch in branches if not branch["avoid"] and not branch["rejections"]]
    is_off = analysis.mode == Analysis.Mode.OFF
    causal = causal_graph(from_data(Case, analysis.case), recorded)
    return {
        "advice": advice,
        "branches": branches,
        "first": branches[0],
        "options": options[:MAX_OPTIONS],
        "offered": next(iter(options), None) if branches[0]["rejections"] else branches[0],
        "steps_shown": [fix["steps"] for past in advice["last_time"][:1] for fix in past["fixes"]],
        "checks": [{**check, "answer": _answer(check, incident)} for check in checks_to_show(advice)],
        "causes": causes,
        # A general guess would only compete with last time's cause.
        "likeliest_cause": next(
            (c for c in causes[:1] if c["basis"] == "history" or not advice["last_time"]), None
        ),
        "branch_options": [(branch["action"], branch["label"]) for branch in branches],
        "causal": causal,
        "graphed": [cut.action for cut in causal.cuts],
        "comparison": compare(
            current_analysis(incident, Analysis.Mode.ON, actor=actor) if is_off else analysis
        ),
    }


def _with_warnings(branch: Data, warnings: list[Data]) -> Data:
    def marked(option: Data) -> Data:
        return {**option, "avoid": warning_for(branch["action"], option["target"], warnings)}

    return {**marked(branch), "remedies": [marked(remedy) for remedy in branch["remedies"]]}


def _answer(check: Data, incident: Incident) -> str:
    for answer, name in (("yes", "conditions"), ("no", "ruled_out")):
        if check["condition"].casefold() in map(str.casefold, incident.details.get(name, ())):
            return answer
    return ""


def _documents(incident: Incident, actor: Actor) -> QuerySet[Memory, Any]:
    told = State.now(actor.workspace).live().filter(incident_key=incident.key).exclude(document="")
    return told.values("public_id", name=F("write__source__name"))


def _attempts(incident: Incident) -> list[Attempt]:
    attempts = Attempt.objects.filter(incident=incident).select_related("decision__analysis")
    return list(attempts.defer("decision__analysis__case", "decision__analysis__own_context"))


def _attempt(attempt: Attempt, labels: dict[str, str], rejections: dict[str, list[Event]]) -> Data:
    details, decision = attempt.details, getattr(attempt, "decision", None)
    branches = decision.analysis.advice["branches"] if decision else ()
    branch = next((branch for branch in branches if branch["action"] == details["action"]), None)
    remedies = branch.get("remedies", ()) if branch else ()
    minutes = {
        f"{name}_minutes": f"{details[f'{name}_seconds'] / 60:.2f}".rstrip("0").rstrip(".")
        for name in ("recovery", "recurred_after")
        if f"{name}_seconds" in details
    }
    return {
        **details,
        **minutes,
        "row": attempt,
        "version": attempt_version(attempt),
        "rejections": rejections.get(details["action"]),
        "label": labels.get(details["action"], details["action"]),
        "decision": decision,
        # As it was approved, whatever has been learned since.
        "branch": branch,
        # A branch's steps may be those of a remedy that was not the one approved.
        "has_usual_steps": branch and all(remedy["steps"] != branch["steps"] for remedy in remedies),
    }


def _release_lead_seconds(record: RecordData, incident: Incident) -> float | None:
    deployed_at = record.get("deployment", {}).get("deployed_at")
    lead = (incident.started_at - datetime.fromisoformat(deployed_at)).total_seconds() if deployed_at else 0
    return lead if lead > 0 else None
