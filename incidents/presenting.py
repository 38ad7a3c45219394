"""An analysis as the API, the command line and the pages give it."""

from datetime import UTC, datetime
from typing import Any

from causalops.plain import to_data
from incidents.models.analyses import Analysis
from incidents.reasoning import recorded_advice

_EMBEDDING_TROUBLE = {
    "loading": "The embedding model is still loading, so only keyword recall was used.",
    "unavailable": "The embedding model could not be loaded, so only keyword recall was used.",
}


def analysis_data(analysis: Analysis) -> dict[str, Any]:
    advice = to_data(recorded_advice(analysis))
    recall = analysis.report.get("recall", {"embeddings": "off", "model": None, "pending_embeddings": 0})
    return {
        "id": str(analysis.pk),
        "incident": analysis.case["key"] or None,
        "created_at": to_data(analysis.created_at),
        "memory": analysis.mode,
        "memory_revision": analysis.memory_revision,
        "engine_version": analysis.engine_version,
        "requires_human_approval": True,
        **advice,
        "similar": [{**past, "started_at": _iso(past["started_at"])} for past in advice["similar"]],
        "uncertainties": [*advice["uncertainties"], *_recall_caveats(recall)],
        "related": analysis.report.get("related", []),
        "recall": recall,
        "hindsight": {"enabled": False, "status": "off"},
        "narrative": {"status": "off", "author": "template"},
    }


def _recall_caveats(recall: dict[str, Any]) -> list[str]:
    if pending := recall["pending_embeddings"]:
        return [
            f"Embeddings are pending for {pending:,} of the memories; until then only keywords find them."
        ]
    trouble = _EMBEDDING_TROUBLE.get(recall["embeddings"])
    return [trouble] if trouble else []


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else to_data(datetime.fromtimestamp(seconds, UTC))
