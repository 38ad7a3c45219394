"""An analysis as the API, the command line and the pages give it."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from causalops.lib.serialization import to_data
from incidents.analysis.inputs import recorded_advice
from incidents.analysis.last_time import with_passages
from incidents.analysis.narrative.queue import MAX_WAIT, NO_TURN
from incidents.analysis.opinion.label import opinion_data
from incidents.models.afterwards import LateRecall, Narrative
from incidents.models.analyses import Analysis

_EMBEDDING_TROUBLE = {
    "loading": "The embedding model is still loading, so only keyword recall was used.",
    "unavailable": "The embedding model could not be loaded, so only keyword recall was used.",
}
_BEHIND_AN_IMPORT = (
    "A large import was still being indexed, so this leaves out the import and any later change to memory. "
    "Analyse again in a moment."
)


def analysis_data(analysis: Analysis) -> dict[str, Any]:
    advice = to_data(recorded_advice(analysis))
    recall = analysis.report.get("recall", {"embeddings": "off", "model": None, "pending_embeddings": 0})
    hindsight = _hindsight(analysis)
    return {
        "id": str(analysis.pk),
        "incident": analysis.case["key"] or None,
        "created_at": to_data(analysis.created_at),
        "memory": analysis.mode,
        "memory_revision": analysis.memory_revision,
        "engine_version": analysis.engine_version,
        "requires_human_approval": True,
        **advice,
        "similar": _dated(advice["similar"]),
        "last_time": with_passages(analysis, _dated(advice["last_time"])),
        "uncertainties": [
            *([_BEHIND_AN_IMPORT] if analysis.report.get("is_behind_an_import") else []),
            *advice["uncertainties"],
            *_recall_caveats(recall),
            *_hindsight_caveats(hindsight),
        ],
        "links": analysis.case.get("links", []),
        "related": analysis.report.get("related", []),
        "recall": recall,
        "hindsight": hindsight,
        "narrative": _narrative(analysis),
        "second_opinion": opinion_data(analysis),
    }


def _hindsight(analysis: Analysis) -> dict[str, Any]:
    report = analysis.report.get("hindsight")
    if report is None:
        return {"enabled": False, "status": "off", "refresh_available": False}
    late = LateRecall.objects.filter(analysis=analysis, changes_advice=True)
    return {"enabled": True, **report, "refresh_available": report["status"] == "timeout" and late.exists()}


def _hindsight_caveats(hindsight: dict[str, Any]) -> list[str]:
    if hindsight["status"] in ("timeout", "unavailable"):
        return [f"{hindsight['problem']} This rests on built-in recall alone, so it may miss precedents."]
    if hindsight.get("behind"):
        return ["Hindsight has yet to receive some of memory; only built-in recall could find that part."]
    return []


def _narrative(analysis: Analysis) -> dict[str, Any]:
    """Every text in it is the model's. Where it has none, the template's text in the analysis is shown."""
    row = Narrative.objects.filter(analysis=analysis).first() or Narrative(status=Narrative.Status.OFF)
    if row.status == Narrative.Status.PENDING and row.created_at < timezone.now() - MAX_WAIT:
        row.status, row.problem = Narrative.Status.FAILED, NO_TURN
    empty: dict[str, Any] = {
        "hypothesis": None,
        "causal_chain": [],
        "uncertainties": [],
        "branches": {},
        "idea": None,
    }
    call = ("model", "prompt_hash", "prompt_tokens", "completion_tokens", "latency_ms")
    return {
        "status": str(row.status),
        "author": "model" if row.passages else "template",
        **empty,
        **row.passages,
        "problem": row.problem,
        "discarded": row.discarded,
        **{name: getattr(row, name) if row.model else None for name in call},
    }


def _recall_caveats(recall: dict[str, Any]) -> list[str]:
    if pending := recall["pending_embeddings"]:
        return [
            f"Embeddings are pending for {pending:,} of the memories; until then only keywords find them."
        ]
    trouble = _EMBEDDING_TROUBLE.get(recall["embeddings"])
    return [trouble] if trouble else []


def _dated(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{**entry, "started_at": _iso(entry["started_at"])} for entry in entries]


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else to_data(datetime.fromtimestamp(seconds, UTC))
