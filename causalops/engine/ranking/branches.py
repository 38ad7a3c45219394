"""Turns a belief into ranked branches, each with the evidence behind its figures."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalops.engine.advice import Avoid, Branch, Evidence, LastTime, NotWhen, Remedy, TargetCounts
from causalops.engine.features import terms
from causalops.engine.features.profile import FAILED, SUCCESS, TEMPORARY, KnownAttempt
from causalops.engine.inference import cautions
from causalops.engine.inference.posterior import Belief
from causalops.engine.inference.query import Query
from causalops.engine.inference.relevance import UNLIKE
from causalops.engine.inference.rules import count
from causalops.engine.knowledge.actions import ALWAYS_SHOWN, RISKS, Action, describe
from causalops.engine.knowledge.circumstances import is_cautioned
from causalops.engine.model import Floats, Model
from causalops.engine.ranking.avoid import LIKELY_HARM, Objection, objections
from causalops.engine.ranking.explanation import evidence_of, explain, tried_here
from causalops.engine.ranking.remedies import Cited, Group, group_remedies, is_same_target, target_words
from causalops.engine.ranking.runbooks import Guidance, Step
from causalops.engine.values import Case, Context
from causalops.engine.wording import clipped, sentence, sentences

MAX_BRANCHES = 9
# What has been tried in this incident goes below everything untried, unless it still has this chance.
WORTH_REPEATING = 0.3
MAX_EVIDENCE = 8
MAX_LISTED = 5
ALWAYS_CITED_PRECEDENTS = 3
# A case is counted when its weight is at least this share of the greatest.
COUNTED_SHARE = 0.15
WORTH_SHOWING = 0.17
FALLBACKS = 2
# What a step up in risk costs, in chance of success: enough to decide near ties only.
RISK_COST = 0.012
# The chances of each outcome when an attempt is repeated, by its outcome the first time.
AGAIN = ((0.9, 0.05, 0.05), (0.02, 0.8, 0.18), (0.01, 0.03, 0.96))
# However far the scenarios disagree, an interval is no wider than this many tries would leave it.
LEAST_STRENGTH = 4.0


@dataclass(frozen=True)
class Ranking:
    branches: tuple[Branch, ...]
    avoid: tuple[Avoid, ...]


@dataclass(frozen=True)
class Brancher:
    query: Query
    belief: Belief
    model: Model
    context: Context
    last_time: Sequence[LastTime]
    guidance: Guidance

    def ranked(self) -> Ranking:
        cited, tried = self._cited(), self._tried_here()
        branches = [self._branch(action, cited[action]) for action in self._worth_listing(cited, tried)]
        objected = {b.action: objections(b, cited[b.action], self.guidance) for b in branches}
        branches.sort(key=lambda branch: _rank(branch, tried.get(branch.action)))
        # Nothing leads that the page also warns against. A past setback yields, since the chance reflects it.
        first = next((b for b in branches if all(o.is_priced_in for o in _about(b, objected))), branches[0])
        objected[first.action] = [
            one for one in objected[first.action] if not (one.is_priced_in and one in _about(first, objected))
        ]
        branches = [
            replace(
                branch,
                warning=sentences(*dict.fromkeys(one.avoid.reason for one in _about(branch, objected))),
            )
            for branch in (first, *(branch for branch in branches if branch is not first))
        ]
        optional = [branch for branch in branches if branch.action not in ALWAYS_SHOWN]
        # Past the best few, a ban, a runbook's word or a warning is worth more than one more long shot.
        optional[3:] = sorted(
            optional[3:],
            key=lambda b: (not b.ruled_out, not self.guidance.speaks_of(b.action), not b.warning),
        )
        dropped = {branch.action for branch in optional[MAX_BRANCHES - len(ALWAYS_SHOWN) :]}
        kept = tuple(branch for branch in branches if branch.action not in dropped)
        return Ranking(kept, _to_avoid(kept, objected))

    @cached_property
    def _shown_cases(self) -> list[Case]:
        shown = {past.incident for past in self.last_time}
        return [past.case for past, _ in self.belief.bearing if past.key in shown]

    def _tried_here(self) -> dict[str, str]:
        return {a.action: a.outcome for a in self.query.profile.case.attempts if a.outcome != "unknown"}

    def _worth_listing(self, cited: dict[str, list[Cited]], tried: dict[str, str]) -> list[str]:
        belief = self.belief
        chances = dict(zip(belief.actions, belief.chances[:, SUCCESS].round(6), strict=True))
        untried = sorted(chances.keys() - {*tried, *ALWAYS_SHOWN, "other"}, key=lambda a: (-chances[a], a))
        # Once something has not worked, even long shots are listed, so that there is always a next thing to try.
        fallbacks = untried[: FALLBACKS if set(tried.values()) - {"success"} else 1]
        return [
            action
            for action, harm in zip(belief.actions, belief.general.harm, strict=True)
            if action in (*ALWAYS_SHOWN, *tried, *fallbacks)
            or cited[action]
            or self.guidance.speaks_of(action)
            or (action != "other" and chances[action] >= WORTH_SHOWING)
            or harm >= LIKELY_HARM
            or any(rule.applies for rule in cautions.general(action, self.query, belief))
            or cautions.in_force(self.query, self.context, action)
        ]

    def _cited(self) -> dict[str, list[Cited]]:
        """Each action's trials on the cases that count, the most relevant first."""
        cited: dict[str, list[Cited]] = defaultdict(list)
        if not self.belief.has_precedent:
            return cited
        bearing, matches = self.belief.bearing, self.belief.matches
        shown = {past.incident for past in self.last_time}
        least = max(
            COUNTED_SHARE * bearing[0][1], min((past.chance_same for past in self.last_time), default=0) / 2
        )
        cases = {past.key: past for past, weight in bearing if weight >= least or past.key in shown}
        cases |= {
            m.profile.key: m.profile
            for m in matches[:ALWAYS_CITED_PRECEDENTS]
            if m.tagged * m.likeness > UNLIKE
        }
        relevance = {match.profile.key: match.relevance for match in matches}
        for case in sorted(cases.values(), key=lambda case: -relevance.get(case.key, 0.0)):
            for trial in case.trials:
                cited[trial.action].append((case, trial))
        return cited

    def _branch(self, action: str, cited: list[Cited]) -> Branch:
        about, own = describe(action, self.context.actions), self.query.profile
        here = [(own, trial) for trial in own.trials if trial.action == action]
        rules, ruled_out = cautions.not_when(action, self.query, self.belief, self.model, self.context)
        written = self.guidance.not_when(action)
        # A runbook's word comes before the playbook's.
        rules = tuple(
            sorted((*rules, *written), key=lambda rule: (not rule.applies, rule.origin == "playbook"))
        )
        forbidden = 1.0 if ruled_out else max((_doubt(rule, action, cited) for rule in rules), default=0.0)
        groups = group_remedies(action, cited, self.belief.chance_same, self.query)
        steps = self.guidance.steps_for(action)
        rated = [
            (self._chances(action, cited, forbidden, group, _step_of(group, steps)), group)
            for group in groups
            if group.is_concrete
        ]
        rated.sort(key=lambda pair: (not pair[1].is_promising, -pair[0][SUCCESS]))
        best = rated[0][1] if rated and rated[0][1].is_promising else None
        # What has worked leads. Failing that, the runbook's likeliest step does.
        lead = _step_of(best, steps) if best else next(iter(steps), None)
        chances = rated[0][0] if best else self._chances(action, cited, forbidden, None, lead)
        remedies = self._remedies(rated, steps, cited, forbidden)
        trials = [trial for _, trial in here + cited]
        # Harm done under a condition that is known not to hold now is no risk now.
        cleared = {
            terms.term(rule.condition) for rule in rules if rule.checked and not rule.applies and rule.support
        }
        worked = [trial.attempt for trial in trials if trial.outcome == SUCCESS]
        times = [attempt.recovery_seconds for attempt in worked if attempt.recovery_seconds is not None]
        effects = [clipped(trial.attempt.side_effects) for trial in trials] + [about.side_effect]
        has_team_steps = any(one.name == action and one.steps for one in self.context.actions)
        if lead:
            target, how = remedies[0].target, remedies[0].steps
        else:
            target = self._target(action, best or next((g for _, g in rated if g.tried_here is None), None))
            how = remedies[0].steps if best and not has_team_steps else ()
        branch = Branch(
            action=action,
            label=about.label,
            target=target,
            p_success=chances[SUCCESS],
            p_temporary=chances[TEMPORARY],
            p_failed=chances[FAILED],
            interval=self._interval(action, chances[SUCCESS]),
            risk=_risk(
                action, about, [t for t in trials if cleared.isdisjoint(t.tags)], chances[SUCCESS], ruled_out
            ),
            reversibility=about.reversibility,
            basis="history" if cited else "runbook" if lead else "playbook",
            reason="",
            explanation="",
            ruled_out=ruled_out,
            expected_recovery_seconds=round(statistics.median(times), 1) if times else about.usual_seconds,
            counts=count(trial for _, trial in cited),
            targets=_targets(cited),
            evidence=tuple(evidence_of(*pair) for pair in here[-3:] + _varied(cited)),
            not_when=rules,
            steps=how or about.steps,
            side_effects=tuple(dict.fromkeys(filter(None, effects)))[:MAX_LISTED],
            runbook_url=about.runbook_url,
            remedies=remedies,
            runbook_warnings=self.guidance.warnings(action),
        )
        suits = cautions.advising(self.query, self.context, action)
        return self._with_obstacles(
            explain(branch, self.query, self.belief, suits, cited, self.context.opinion)
        )

    def _remedies(
        self, rated: list[tuple[list[float], Group]], steps: list[Step], cited: list[Cited], forbidden: float
    ) -> tuple[Remedy, ...]:
        """Those that have worked, then the runbook's, then the rest. Tries of a runbook's step show as that step."""

        def written(step: Step, chances: list[float]) -> Remedy:
            return step.to_remedy(self._target(step.remedy.action, None), chances[SUCCESS])

        proven, doubtful = [], []
        for chances, group in rated[:MAX_LISTED]:
            step = _step_of(group, steps)
            if group.is_promising:
                proven.append(written(step, chances) if step else group.to_remedy(chances[SUCCESS]))
            elif not step:
                doubtful.append(group.to_remedy(chances[SUCCESS]))
        others = [written(s, self._chances(s.remedy.action, cited, forbidden, None, s)) for s in steps]
        distinct: dict[str, Remedy] = {}
        for remedy in (*proven, *others[:MAX_LISTED], *doubtful):
            distinct.setdefault(remedy.id, remedy)
        return tuple(distinct.values())

    def _with_obstacles(self, branch: Branch) -> Branch:
        """An attempt that could not be carried out moves no chance, but a responder should hear of it."""
        own = self.query.profile.case
        for case in (own, *self._shown_cases):
            made = [a for a in case.attempts if a.action == branch.action and a.outcome != "unknown"]
            if made and (last := made[-1]).outcome == "not_run":
                item = Evidence(
                    case.key, "not_run", clipped(last.why), last.target, source=case.source, weight=0.0
                )
                note = sentences(f"It could not be carried out in {case.key}.", sentence(last.why))
                note = tried_here(last) if case is own else note
                branch = replace(
                    branch,
                    evidence=(*branch.evidence, item),
                    explanation=sentences(branch.explanation, note),
                    reason=note if case is own else branch.reason,
                )
        return branch

    def _target(self, action: str, remedy: Group | None) -> str:
        case = self.query.profile.case
        if action in ("do_nothing", "fix_forward"):
            # A past fix's version is nothing to act on now.
            return case.service if action == "fix_forward" else ""
        target = remedy.target if remedy and (remedy.target or remedy.best[1].attempt.steps) else ""
        if action != "rollback":
            return target or case.service
        release = case.release
        own = f"{release.service or case.service} {release.version}".strip() if release else case.service
        is_another = remedy and remedy.is_promising and target and not is_same_target(target, own)
        return target if is_another or not own else own

    def _chances(
        self, action: str, cited: list[Cited], forbidden: float, remedy: Group | None, step: Step | None
    ) -> list[float]:
        chances = self.guidance.chances(action, step)
        success = chances[SUCCESS]
        if remedy:
            chances = self._by_own_record(chances, remedy, cited)
        suits = [rule.weight for rule in cautions.advising(self.query, self.context, action)]
        if suits and success < 0.85:
            # A person's word counts for most where there is least on record.
            chances = _toward(chances, (0.85, 0.05, 0.1), min(1, max(suits)) * 2 / (3 + len(cited)))
        for trial in [trial for trial in self.query.profile.trials if trial.action == action][-1:]:
            way = remedy if remedy and remedy.is_promising else step
            is_another = way is not None and way.tried_here is None
            outcome = remedy.tried_here if remedy and remedy.tried_here is not None else trial.outcome
            share = 0.9 if not is_another else 0.0 if action == "other" else 0.1
            chances = _toward(chances, AGAIN[outcome], trial.weight * share)
        chances = _toward(chances, (0.02, 0.03, 0.95), 0.9 * forbidden)
        success, temporary = (round(float(np.clip(chance, 0.005, 0.98)), 3) for chance in chances[:2])
        temporary = min(temporary, round(0.995 - success, 3))
        return [success, temporary, round(1 - success - temporary, 3)]

    def _by_own_record(self, chances: Floats, remedy: Group, cited: list[Cited]) -> Floats:
        """The kind of action is the prior. Restarting the database is not restarting the pods."""
        pooled, unnamed = np.zeros((2, 3))
        for past, trial in cited:
            weight = trial.weight * self.belief.chance_same.get(past.key, 0.0)
            pooled[trial.outcome] += weight
            # An attempt with no target or steps may have been this remedy as well as any other.
            is_unnamed = not (trial.attempt.target or trial.attempt.steps or remedy.has(trial))
            unnamed[trial.outcome] += weight * is_unnamed
        record = remedy.weights + unnamed
        own, every = ((weights + chances) / (weights.sum() + 1) for weights in (record, pooled))
        moved = np.maximum(chances + self.belief.familiarity * (own - every), 0.005)
        # Other remedies' failures cannot lift it past what its own few tries show.
        moved[SUCCESS] = min(
            moved[SUCCESS], max(chances[SUCCESS], (record[SUCCESS] + 1) / (record.sum() + 2))
        )
        moved[TEMPORARY:] *= (1 - moved[SUCCESS]) / moved[TEMPORARY:].sum()
        if remedy.action != "other":
            return moved
        # "Something else" is no kind at all: that another such remedy worked says nothing for this one.
        return _toward(
            moved, (0.0, 0.0, 1.0), 1 - (remedy.weights[SUCCESS] + 1e-9) / (pooled[SUCCESS] + 1e-9)
        )

    def _interval(self, action: str, success: float) -> tuple[float, float]:
        from scipy.special import betaincinv

        place = self.belief.actions.index(action)
        mean = self.belief.chances[place, SUCCESS]
        strength = np.clip(
            mean * (1 - mean) / max(self.belief.variances[place], 1e-6) - 1, LEAST_STRENGTH, 500
        )
        low, high = betaincinv(success * strength, (1 - success) * strength, [0.05, 0.95])
        return min(round(float(low), 3), success), max(round(float(high), 3), success)


def is_advisable(branch: Branch) -> bool:
    """`other` is advice only as one concrete remedy that has worked."""
    return branch.action != "other" or bool(branch.remedies and branch.remedies[0].worked)


def _step_of(group: Group, steps: Sequence[Step]) -> Step | None:
    return next((step for step in steps if step.has(group.best[1])), None)


def _about(branch: Branch, objected: dict[str, list[Objection]]) -> list[Objection]:
    return [one for one in objected[branch.action] if is_same_target(one.avoid.target, branch.target)]


def _to_avoid(branches: Sequence[Branch], objected: dict[str, list[Objection]]) -> tuple[Avoid, ...]:
    """Bans first, and one entry for each action and target."""
    found: dict[tuple[str, frozenset[str]], Avoid] = {}
    for branch in sorted(branches, key=lambda branch: (not branch.ruled_out, branch.basis == "playbook")):
        for avoid in (one.avoid for one in objected[branch.action]):
            found.setdefault((avoid.action, target_words(avoid.target or branch.target)), avoid)
    return tuple(found.values())[:MAX_BRANCHES]


def _doubt(rule: NotWhen, action: str, cited: list[Cited]) -> float:
    """How far a rule lowers a branch, beyond what the forecast has already made of it."""
    if not rule.applies or rule.origin == "learned":
        return 0.0
    if rule.origin in ("stated", "runbook"):
        return 0.4
    # The playbook's warning holds until the history has put it to the test.
    tested = any(is_cautioned(action, trial.tags) for _, trial in cited)
    return 0.3 if cited and not tested else 0.0


def _toward(chances: Floats, other: tuple[float, float, float], share: float) -> Floats:
    return (1 - share) * chances + share * np.array(other)


def _risk(action: str, about: Action, trials: list[KnownAttempt], success: float, ruled_out: bool) -> str:
    level = RISKS.index(about.risk)
    if action == "do_nothing" and success >= 0.5:
        level -= 1
    harmed = sum(trial.attempt.made_worse for trial in trials)
    if harmed:
        level += 2 if harmed >= 2 and 2 * harmed >= len(trials) else 1
    return RISKS[-1 if ruled_out else min(max(level, 0), 2)]


def _rank(branch: Branch, tried: str | None) -> tuple[bool, bool, bool, float, str]:
    spent = tried == "not_run" or (tried is not None and branch.p_success < WORTH_REPEATING)
    minutes = (branch.expected_recovery_seconds or 900) / 60
    cost = RISK_COST * RISKS.index(branch.risk) + 0.004 * math.log1p(min(minutes, 600))
    return branch.ruled_out, not is_advisable(branch), spent, round(cost - branch.p_success, 6), branch.action


def _targets(cited: list[Cited]) -> tuple[TargetCounts, ...]:
    groups = defaultdict(list)
    for _, trial in cited:
        if trial.attempt.target:
            groups[target_words(trial.attempt.target)].append(trial)
    largest = sorted(groups.values(), key=lambda trials: -len(trials))[:MAX_LISTED]
    return tuple(TargetCounts(trials[0].attempt.target, count(trials)) for trials in largest)


def _varied(cited: list[Cited]) -> list[Cited]:
    """The most relevant few, always with the closest and the latest of each outcome, and any that did harm."""
    places = range(len(cited))
    kept = [next((at for at in places if cited[at][1].attempt.made_worse), 0)] if cited else []
    for outcome in (FAILED, TEMPORARY, SUCCESS):
        alike = [at for at in places if cited[at][1].outcome == outcome]
        kept += [alike[0], max(alike, key=lambda at: cited[at][0].time)] if alike else []
    return [cited[at] for at in sorted(list(dict.fromkeys((*kept, *places[:MAX_EVIDENCE])))[:MAX_EVIDENCE])]
