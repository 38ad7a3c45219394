"""Finding a source that the outcome and the rest of memory contradict, and without which the advice is better."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from causalops.engine.advice import Advice, Branch
from incidents.models.analyses import Analysis
from incidents.reasoning import recorded_advice
from ledger.forensics.flips import Flip, find_flip
from ledger.forensics.probing import Prober, first_action, state_read_by
from ledger.forensics.testimony import (
    MIN_INCIDENTS,
    Dispute,
    Witness,
    cited_keys,
    signs_of,
    tally,
    witnesses,
    worked_in,
)
from memory.cases import RecordData
from memory.models.store import Memory, Source, Write
from memory.upkeep.derived import derived_from

MAX_SUSPECTS = 5
MAX_RULE_SUSPECTS = 4
# Sources that tell the same untruth cover for each other, so up to this many are left out together.
MAX_ACCOMPLICES = 3
MAX_RIVALS = 3


@dataclass(frozen=True)
class Charge:
    source_id: UUID
    # The source's latest write among those contradicted.
    revision: int
    grounds: str
    better: Branch
    # Itself, and any others that must go with it before the advice improves.
    group: frozenset[UUID]


@dataclass(frozen=True)
class Finding:
    charge: Charge
    write: Write
    flip: Flip | None


@dataclass(frozen=True)
class _StatedRule:
    id: UUID
    source_id: UUID
    revision: int
    action: str
    not_when: Sequence[str]


class Inquiry:
    """Into one analysis whose first branch did not work. `attempts` are all those of its incident."""

    def __init__(self, analysis: Analysis, attempts: Sequence[RecordData], prober: Prober) -> None:
        self._analysis, self._attempts, self._prober = analysis, attempts, prober
        self._state, self._advice = state_read_by(analysis), recorded_advice(analysis)
        self._wrong = self._advice.branches[0]
        self._rules = self._rules_at_work()

    def finding(self) -> Finding | None:
        """Of several sources at fault, it names the one whose write turned the advice last."""
        charges = [charge for suspect in self._suspects() for charge in self._charges({suspect})]
        charges = charges or self._joint_charges()
        if not charges:
            return None
        relayers = self._relayers({charge.source_id for charge in charges})
        charges = [charge for charge in charges if charge.source_id not in relayers] or charges
        hints = [charge.revision for charge in charges]
        flip = find_flip(self._analysis, self._wrong.action, self._prober, hints)
        if flip:
            turned, accused = flip.write.source_id, {charge.source_id for charge in charges}
            if turned not in accused | relayers and flip.write.operation != "retract":
                charges += self._charges({turned}) or self._charges({turned, *accused})
            for charge in charges:
                if charge.source_id == turned:
                    return Finding(charge, flip.write, flip)
        # An innocent write tipped a balance that the culprit had loaded.
        charge = max((c for c in charges if c.revision in hints), key=lambda charge: charge.revision)
        writes = Write.objects.filter(workspace=self._state.workspace).select_related("source")
        return Finding(charge, writes.get(revision=charge.revision), flip)

    def _relayers(self, accused: set[UUID]) -> set[UUID]:
        """Those who only accepted a rule that was learned from one of the accused."""
        if not self._rules:
            return set()
        sources = Source.objects.filter(pk__in=accused)
        derived = {memory.public_id for source in sources for memory in derived_from(source, self._state)}
        return {rule.source_id for rule in self._rules if rule.id in derived}

    def _suspects(self) -> list[UUID]:
        """Whoever wrote a rule that bore on the advice, then whoever did most to favour the first branch."""
        banning = {key for branch in self._advice.branches for key in _keys_that_ban(branch)}
        by_rule = [rule.source_id for rule in self._rules]
        by_rule += [witness.source_id for witness in self._witnesses(banning)]
        backers = self._backers(self._advice).most_common(MAX_SUSPECTS)
        # Each costs a refit, and one incident among many successes cannot have decided the matter.
        is_thin = self._wrong.counts.success <= MAX_SUSPECTS
        by_record = [source for source, backing in backers if is_thin or backing > MIN_INCIDENTS]
        return list(dict.fromkeys([*list(dict.fromkeys(by_rule))[:MAX_RULE_SUSPECTS], *by_record]))

    def _backers(self, advice: Advice, excluded: Collection[UUID] = ()) -> Counter[UUID]:
        """Each source's successes of the first branch, and its failures of the rival that it hurt most."""
        told: dict[UUID, list[Witness]] = {}
        for witness in self._witnesses(cited_keys(advice)):
            if witness.source_id not in excluded:
                told.setdefault(witness.source_id, []).append(witness)
        backing: Counter[UUID] = Counter()
        for source, own in told.items():
            rivals = (tally(own, branch.action) for branch in advice.branches[1:])
            harm = max(seen.tried - 2 * seen.worked for seen in rivals)
            backing[source] = tally(own, self._wrong.action).worked + max(harm, 0)
        return +backing

    def _joint_charges(self) -> list[Charge]:
        group: set[UUID] = set()
        advice = self._advice
        while len(group) < MAX_ACCOMPLICES and first_action(advice) == self._wrong.action:
            backers = self._backers(advice, group).most_common(1)
            if not backers or backers[0][1] <= MIN_INCIDENTS:
                return []
            group.add(backers[0][0])
            advice = self._prober.advice(self._analysis, self._state.without(group))
        return self._charges(group) if len(group) > 1 else []

    def _charges(self, group: Collection[UUID]) -> list[Charge]:
        """One for each of the group, or none unless all are contradicted and the advice is better without them."""
        without = self._prober.advice(self._analysis, self._state.without(group))
        better = self._better_branch(without)
        if better is None:
            return []
        rivals = [b for b in without.branches if b.action != self._wrong.action][:MAX_RIVALS]
        actions = [branch.action for branch in (self._wrong, *rivals)]
        keys = cited_keys(self._advice, actions) | cited_keys(without, actions)
        for member in group if len(group) > 1 else ():
            # One accomplice can crowd another out of the evidence.
            alone = self._prober.advice(self._analysis, self._state.without(set(group) - {member}))
            keys |= cited_keys(alone, actions)
        told = self._witnesses(keys)
        rest = [witness for witness in told if witness.source_id not in group]
        dispute = Dispute(self._wrong, rivals, rest, signs_of(self._analysis.case), self._attempts)
        charges = []
        for source in sorted(group):
            own = [witness for witness in told if witness.source_id == source]
            grounds = [(text, revision) for text, revision in self._grounds(source, own, dispute) if text]
            if not grounds:
                return []
            text, revision = " ".join(dict.fromkeys(text for text, _ in grounds)), max(r for _, r in grounds)
            charges.append(Charge(source, revision, text, better, frozenset(group)))
        return charges

    def _better_branch(self, without: Advice) -> Branch | None:
        """Advice with successes behind it, and no caution against it, is better than advice that failed."""
        first = without.branches[0]
        has_worked_here = worked_in(self._attempts, first.action) is True
        is_cautioned = any(rule.applies and rule.origin != "learned" for rule in first.not_when)
        is_better = (
            without.recommended is not None
            and first.action != self._wrong.action
            and first.counts.success + has_worked_here >= MIN_INCIDENTS
            and (has_worked_here or not is_cautioned)
        )
        return first if is_better else None

    def _grounds(
        self, source: UUID, own: Sequence[Witness], dispute: Dispute
    ) -> Iterator[tuple[str | None, int]]:
        bans = {ban for b in self._advice.branches if b.action == dispute.better.action for ban in _bans(b)}
        if own:
            yield dispute.against_records(own), max(witness.revision for witness in own)
        for witness in own:
            for told in witness.record.get("interventions", ()):
                if told["action"] == dispute.better.action:
                    for condition in sorted(bans.intersection(told.get("not_when", ()))):
                        yield dispute.against_ban(condition), witness.revision
        for rule in (rule for rule in self._rules if rule.source_id == source):
            if rule.action == self._wrong.action:
                yield dispute.against_praise(), rule.revision
            elif rule.action == dispute.better.action:
                for condition in sorted(bans.intersection(rule.not_when)):
                    yield dispute.against_ban(condition), rule.revision

    def _rules_at_work(self) -> list[_StatedRule]:
        """Stated rules that ruled out a rival or advised the first branch; bans first, then the newest."""
        bans = {branch.action: _bans(branch) for branch in self._advice.branches[1:]}
        rules = {
            rule["id"]: rule
            for rule in self._analysis.context["rules"]
            if bans.get(rule["action"], set()).intersection(rule["not_when"])
            or (rule["action"] == self._wrong.action and (rule["when"] or not rule["not_when"]))
        }
        rows = Memory.objects.filter(workspace=self._state.workspace, public_id__in=rules)
        found = [
            _StatedRule(pk, source, revision or 0, rules[str(pk)]["action"], rules[str(pk)]["not_when"])
            for pk, source, revision in rows.values_list("public_id", "write__source", "write__revision")
        ]
        return sorted(found, key=lambda rule: (rule.action == self._wrong.action, -rule.revision))

    def _witnesses(self, keys: set[str]) -> list[Witness]:
        return witnesses(self._state, keys - {self._analysis.case["key"]})


def _bans(branch: Branch) -> set[str]:
    return {rule.condition for rule in branch.not_when if rule.applies and rule.origin == "stated"}


def _keys_that_ban(branch: Branch) -> set[str]:
    return {
        key for rule in branch.not_when if rule.applies and rule.origin == "stated" for key in rule.support
    }
