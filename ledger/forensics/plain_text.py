"""Investigations and repairs for a terminal."""

from collections.abc import Iterator, Sequence

from causalops.engine.wording import counted
from ledger.forensics.changes import Change
from ledger.forensics.exposure import Exposure
from ledger.forensics.investigation import Investigation
from ledger.forensics.repair import Repair


def investigation_lines(report: Investigation) -> Iterator[str]:
    yield f"{report.incident}: {report.approved} was approved; outcome {report.outcome}."
    yield f"Replay: {'identical' if report.replay.identical else 'differs'}."
    yield f"Verdict: {report.verdict or 'none'}. {report.reason}"
    if culprit := report.culprit:
        source = culprit["source"]
        yield (
            f"Source: {source['name']} ({source['channel']}, trust {culprit['trust']:g}), added by "
            f"{culprit['added_by']} at {culprit['added_at']}, revision {culprit['revision']}."
        )
        yield from (f"Rule {rule['id']}: {rule['text']}" for rule in culprit["rules"])
        yield from (
            f"Together with, and to be retracted too: {other['name']}" for other in culprit["together_with"]
        )
        if flip := report.flip:
            yield (
                f"The advice last turned from {flip['before']} to {flip['after']} at revision {flip['revision']} "
                f"({flip['operation']}, {flip['source']['name']}); found in {report.probes} probes."
            )
        yield from _radius_lines(report.changes, report.exposure, report.unchecked_decisions)
        if not source["retracted"]:
            yield f"To preview the repair: causalops retract {source['id']} --preview"
    yield from report.notes


def repair_lines(repair: Repair) -> Iterator[str]:
    source = repair.source
    done = f"was retracted at revision {source['retracted_revision']}"
    yield f"{source['name']} {done if source['retracted'] else 'is live; this is a preview'}."
    yield (
        f"Memories withdrawn: {repair.withdrawn.count:,} of its own and {repair.derived.count:,} derived. "
        f"Restored: {repair.restored.count:,}."
    )
    if repair.kept.count:
        yield f"Kept, because another source also stated them: {repair.kept.count:,}."
    yield from _radius_lines(repair.changes, repair.exposure, repair.unchecked_decisions)
    yield from repair.notes


def change_line(change: Change) -> str:
    before, after = change.before, change.after
    return (
        f"  {change.incident}  {before.action} ({before.p_success:.0%}) -> {after.action} ({after.p_success:.0%})"
        f"  approved {change.approved}, {change.outcome}  {change.decision}"
    )


def _radius_lines(changes: Sequence[Change], exposure: Exposure, unchecked: int) -> Iterator[str]:
    cost = "" if exposure.cost is None else f", costing {exposure.cost:,.0f}"
    yield f"Affected: {counted(len(changes), 'decision')}; {exposure.outage_minutes:,.1f} outage minutes{cost}."
    yield from map(change_line, changes)
    if unchecked:
        yield f"Not checked: {counted(unchecked, 'older decision')}."
