"""Runbook steps that fail, and fixes that work but that the runbook lacks."""

from collections.abc import Iterator, Mapping, Sequence

from causalops.engine.ranking.runbooks import is_try
from causalops.engine.values import Attempt, Outcome, Runbook
from causalops.engine.wording import clipped
from causalops.models.workspaces import Workspace
from incidents.records import find_incident, incident_case
from incidents.recurring.summary import Data, tally
from memory.recall.snapshot import current_snapshot
from memory.record_data import RecordData
from memory.runbooks.recall import live_runbooks, matching_runbooks
from memory.store.state import State

MAX_FAULTS = 30
MAX_GAPS = 30


def runbook_gaps(
    workspace: Workspace, faults: Sequence[Data], records: Mapping[str, RecordData]
) -> list[Data]:
    if not live_runbooks(State.now(workspace)).exists():
        return []
    snapshot = current_snapshot(workspace)
    missing: list[Data] = []
    # By a remedy's id, the incidents for which its runbook was the one to follow.
    within: dict[str, set[str]] = {}
    for fault in faults[:MAX_FAULTS]:
        runbooks = matching_runbooks(
            snapshot, incident_case(find_incident(workspace, fault["incidents"][-1]))
        )
        missing += _missing(fault, runbooks)
        for remedy in (remedy for runbook in runbooks for remedy in runbook.remedies):
            within.setdefault(remedy.id, set()).update(fault["incidents"])
    for key, record in records.items():
        for attempt in record["interventions"]:
            if "remedy" in attempt:
                within.setdefault(attempt["remedy"], set()).add(key)
    failing = [gap for runbook in snapshot.runbooks.values() for gap in _failing(runbook, within, records)]
    return [*failing, *missing][:MAX_GAPS]


def _failing(
    runbook: Runbook, within: Mapping[str, set[str]], records: Mapping[str, RecordData]
) -> Iterator[Data]:
    for remedy in runbook.remedies:
        tries = [
            (key, one["outcome"])
            for key in sorted(within.get(remedy.id, ()))
            for one in records[key]["interventions"]
            if is_try(
                Attempt(one["action"], steps=tuple(one.get("steps", ())), remedy=one.get("remedy", "")),
                remedy,
            )
        ]
        worked, temporary, failed = (
            [outcome for _, outcome in tries].count(wanted)
            for wanted in (Outcome.SUCCESS, Outcome.TEMPORARY, Outcome.FAILED)
        )
        if temporary + failed > worked:
            text = f"Step {remedy.number}, “{clipped(remedy.text, 120)}”, {tally(worked, temporary, failed)}."
            yield {"kind": "failing", "runbook": runbook.source, "text": text, "incident": tries[-1][0]}


def _missing(fault: Data, runbooks: Sequence[Runbook]) -> Iterator[Data]:
    about = {"runbook": runbooks[0].source if runbooks else None, "incident": fault["incidents"][-1]}
    if not runbooks:
        yield {**about, "kind": "no_runbook", "text": f"No runbook matches “{fault['name']}”."}
        return
    remedies = [remedy for runbook in runbooks for remedy in runbook.remedies]
    kinds = {remedy.action for remedy in remedies} - {"other"} | {"do_nothing"}
    commands = {command for remedy in remedies for command in remedy.commands}
    for fix in fault["fixes"]:
        if fix["worked"] and fix["action"] not in kinds and commands.isdisjoint(fix["steps"]):
            what = fix["label"] + (f" ({fix['target']})" if fix["target"] else "")
            yield {**about, "kind": "missing", "text": f"{what} {fix['tally']}, and is not in the runbook."}
