"""Checking that the ledger is as it was written."""

import json
from dataclasses import dataclass

from causalops.models.workspaces import Workspace
from ledger.chain import GENESIS, entries, entry_data, hash_of, text_digest
from ledger.models.chain import LedgerEntry, LedgerHead


@dataclass(frozen=True)
class Verification:
    entries: int
    head: str
    problem: str = ""


def verify_ledger(workspace: Workspace, *, exported_head: str = "") -> Verification:
    """With a head hash exported earlier, a ledger that was cut short or rewritten since is found too."""
    # Read first: entries appended while we walk are then beyond it, and no sign of damage.
    head = LedgerHead.objects.filter(workspace=workspace).first()
    unseen = {wanted for wanted in (exported_head, head.hash if head else "") if wanted} - {GENESIS}
    count, previous = 0, GENESIS
    for entry in entries(workspace).select_related("decision").iterator(1_000):
        if problem := _problem_with(entry, count + 1, previous):
            return Verification(count, previous, f"Entry {count + 1} {problem}.")
        count, previous = count + 1, entry.hash
        unseen.discard(entry.hash)
    if exported_head in unseen:
        return Verification(
            count, previous, "The given head is not in the chain: it was cut short or rewritten."
        )
    if unseen:
        return Verification(
            count, previous, f"The chain does not reach its recorded head after entry {count}."
        )
    return Verification(count, previous)


def _problem_with(entry: LedgerEntry, sequence: int, previous_hash: str) -> str:
    if entry.sequence != sequence:
        return "is missing"
    if hash_of(entry.canonical) != entry.hash:
        return "was edited"
    body = json.loads(entry.canonical)
    if (body["sequence"], body["previous_hash"]) != (sequence, previous_hash):
        return "does not follow the one before it"
    if {row.name: text_digest(row) for row in entry.texts.all()} != body["texts"]:
        return "has text that was edited or removed"
    if body["kind"] == "approval" and not _matches_its_decision(entry):
        return "no longer matches its decision"
    return ""


def _matches_its_decision(entry: LedgerEntry) -> bool:
    decision, data = getattr(entry, "decision", None), entry_data(entry)
    signed = [data.get(name, "") for name in ("action", "target", "note", "actor")]
    return decision is not None and signed == [
        decision.action,
        decision.target,
        decision.note,
        decision.approved_by,
    ]
