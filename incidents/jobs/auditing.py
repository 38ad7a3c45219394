"""An analysis is a read of memory. It is audited afterwards, so that nobody waits for that."""

from dataclasses import replace

from causalops.access import system
from causalops.models.workspaces import Workspace
from causalops.outbox.registry import job
from incidents.analyzing import ANALYSIS_STORED
from incidents.models.analyses import Analysis
from memory.models.store import Memory
from memory.models.upkeep import Read
from memory.upkeep.audit import Reading, record_read

AUDIT_ANALYSIS = "incidents.audit_analysis"


@job(AUDIT_ANALYSIS, on=(ANALYSIS_STORED,), pace="unhurried")
def audit_analysis(workspace: Workspace, analysis_id: str) -> None:
    analysis = Analysis.objects.exclude(mode=Analysis.Mode.OFF).filter(pk=analysis_id).first()
    if analysis is None or Read.objects.filter(about=analysis_id, operation="analyze").exists():
        return
    keys = [past["incident"] for past in analysis.advice["similar"]]
    related = [memory["id"] for memory in analysis.report.get("related", ())]
    cases = Memory.objects.filter(incident_key__in=keys, write__workspace=workspace, form=Memory.Form.CASE)
    recalled = cases.values_list("subject").union(
        Memory.objects.filter(public_id__in=related).values_list("subject")
    )
    reading = Reading(
        analysis.memory_revision, len(keys) + len(related), analysis_id, [row[0] for row in recalled]
    )
    reader = replace(system(workspace), name=analysis.requested_by)
    record_read(reader, "analyze", reading, analysis.report.get("latency_ms", 0.0), at=analysis.created_at)
