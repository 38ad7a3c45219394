"""Turns a belief into ranked branches, each with the evidence behind its figures."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from causalops.engine import cautions, general, terms
from causalops.engine.actions import ALWAYS_SHOWN, RISKS, Action, describe
from causalops.engine.advice import Branch, Evidence, NotWhen, TargetCounts
from causalops.engine.explanation import Cited, explain
from causalops.engine.model import Floats, Model
from causalops.engine.profile import FAILED, SUCCESS, TEMPORARY, Profile, Trial
from causalops.engine.query import Query
from causalops.engine.reasoning import UNLIKE, Belief
from causalops.engine.rules import count
from causalops.engine.values import Context, Rule
from causalops.engine.wording import clipped, sentence, sentences

MAX_BRANCHES = 9
# What has been tried tonight goes below everything untried, unless it still has this chance.
WORTH_REPEATING = 0.3
MAX_EVIDENCE = 8
MAX_LISTED = 5
MAX_STEPS = 12
ALWAYS_CITED_PRECEDENTS = 3
# A case is counted when its say is at least this share of the greatest.
COUNTED_SHARE = 0.15
WORTH_SHOWING = 0.17
FALLBACKS = 2
# What a step up in risk costs, in chance of success: enough to decide near ties only.
RISK_COST = 0.012


@dataclass(frozen=True)
class Brancher:
    query: Query
    belief: Belief
    model: Model
    context: Context
    has_precedent: bool

    def ranked(self) -> tuple[Branch, ...]:
        cited = self._cited()
        attempts = self.query.profile.case.attempts
        tonight = {a.action: a.outcome for a in attempts if a.outcome != "unknown"}
        fallbacks = self._fallbacks(tonight)
        branches = [
            self._branch(action, cited[action])
            for action, chance in zip(self.belief.actions, self.belief.chances[:, SUCCESS], strict=True)
            if action in ALWAYS_SHOWN
            or cited[action]
            or action in tonight
            or action in fallbacks
            or (action != "other" and chance >= min(WORTH_SHOWING, self.belief.chances[:, SUCCESS].max()))
            or cautions.in_force(self.query, self.context, action)
        ]
        branches.sort(key=lambda branch: _rank(branch, tonight.get(branch.action)))
        optional = [branch for branch in branches if branch.action not in ALWAYS_SHOWN]
        # Past the best few, a ban, and then a warning, is worth more than one more long shot.
        optional[3:] = sorted(optional[3:], key=lambda branch: (not branch.ruled_out, not branch.warning))
        dropped = {branch.action for branch in optional[MAX_BRANCHES - len(ALWAYS_SHOWN) :]}
        return tuple(branch for branch in branches if branch.action not in dropped)

    def _fallbacks(self, tonight: dict[str, str]) -> list[str]:
        """Once something has not worked, even long shots are listed, so that there is always a next thing to try."""
        if set(tonight.values()) <= {"success"}:
            return []
        chances = dict(zip(self.belief.actions, self.belief.chances[:, SUCCESS].round(6), strict=True))
        untried = chances.keys() - {*tonight, *ALWAYS_SHOWN, "other"}
        return sorted(untried, key=lambda action: (-chances[action], action))[:FALLBACKS]

    def _cited(self) -> dict[str, list[Cited]]:
        """Each action's trials on the cases that count, the most relevant first."""
        cited: dict[str, list[Cited]] = defaultdict(list)
        if not self.has_precedent:
            return cited
        bearing, matches = self.belief.bearing, self.belief.matches
        cases = {member.key: member for member, say in bearing if say >= COUNTED_SHARE * bearing[0][1]}
        cases |= {m.profile.key: m.profile for m in matches[:ALWAYS_CITED_PRECEDENTS] if m.likeness > UNLIKE}
        relevance = {match.profile.key: match.relevance for match in matches}
        for case in sorted(cases.values(), key=lambda case: -relevance.get(case.key, 0.0)):
            for trial in case.trials:
                cited[trial.action].append((case, trial))
        return cited

    def _branch(self, action: str, cited: list[Cited]) -> Branch:
        about = describe(action, self.context.actions)
        tonight = [
            (self.query.profile, trial) for trial in self.query.profile.trials if trial.action == action
        ]
        rules, ruled_out = cautions.not_when(action, self.query, self.belief, self.model, self.context)
        target = self._target(action, cited)
        forbidden = 1.0 if ruled_out else max((_doubt(rule, action, cited) for rule in rules), default=0.0)
        chances, interval = self._chances(action, target, cited, forbidden)
        trials = [trial for _, trial in tonight + cited]
        # Harm done under a condition that is known not to hold tonight is no risk tonight.
        cleared = {
            terms.term(rule.condition) for rule in rules if rule.checked and not rule.applies and rule.support
        }
        worked = [trial.attempt for trial in trials if trial.outcome == SUCCESS]
        times = [attempt.recovery_seconds for attempt in worked if attempt.recovery_seconds is not None]
        effects = [clipped(trial.attempt.side_effects) for trial in trials] + [about.side_effect]
        own_steps = any(own.name == action and own.steps for own in self.context.actions)
        past_steps = () if own_steps else self._steps_that_worked(tonight + cited)
        branch = Branch(
            action=action,
            label=about.label,
            target=target,
            p_success=chances[SUCCESS],
            p_temporary=chances[TEMPORARY],
            p_failed=chances[FAILED],
            interval=interval,
            risk=_risk(
                action, about, [t for t in trials if cleared.isdisjoint(t.tags)], chances[SUCCESS], ruled_out
            ),
            reversibility=about.reversibility,
            basis="history" if cited else "playbook",
            reason="",
            explanation="",
            ruled_out=ruled_out,
            expected_recovery_seconds=round(statistics.median(times), 1) if times else about.usual_seconds,
            counts=count(trial for _, trial in cited),
            targets=_targets(cited),
            evidence=tuple(_evidence(*pair) for pair in tonight[-3:] + _varied(cited)),
            not_when=rules,
            steps=tuple(clipped(step) for step in (past_steps or about.steps)[:MAX_STEPS]),
            side_effects=tuple(dict.fromkeys(filter(None, effects)))[:MAX_LISTED],
            runbook_url=about.runbook_url,
        )
        suits = [rule for rule in cautions.in_force(self.query, self.context, action) if _advises(rule)]
        return self._with_obstacles(explain(branch, self.query, self.belief, suits, cited))

    def _steps_that_worked(self, cited: list[Cited]) -> tuple[str, ...]:
        """Not those that name another service: followed to the letter, they would be done to the wrong one."""
        own = terms.words(self.query.profile.case.service)
        for past, trial in cited:
            if trial.outcome == SUCCESS and (steps := trial.attempt.steps):
                other = terms.words(past.case.service) - own
                if other.isdisjoint(terms.words(" ".join(steps))):
                    return steps
        return ()

    def _with_obstacles(self, branch: Branch) -> Branch:
        """An attempt that could not be carried out moves no chance, but a responder should hear of it."""
        own = self.query.profile.case
        closest = self.belief.matches[:ALWAYS_CITED_PRECEDENTS] if self.has_precedent else []
        for case in (own, *(match.profile.case for match in closest if match.likeness > UNLIKE)):
            made = [a for a in case.attempts if a.action == branch.action and a.outcome != "unknown"]
            if made and made[-1].outcome == "not_run":
                why, where = made[-1].why, "this incident" if case is own else case.key
                item = Evidence(
                    case.key, "not_run", clipped(why), made[-1].target, source=case.source, weight=0.0
                )
                note = sentences(f"It could not be carried out in {where}.", sentence(why))
                branch = replace(
                    branch, evidence=(*branch.evidence, item), explanation=sentences(branch.explanation, note)
                )
                if case is own:
                    branch = replace(branch, reason=note, warning=sentences(note, branch.warning))
        return branch

    def _target(self, action: str, cited: list[Cited]) -> str:
        case = self.query.profile.case
        if action in ("do_nothing", "fix_forward"):
            # A past fix's version is nothing to act on now.
            return case.service if action == "fix_forward" else ""
        scores: dict[str, float] = defaultdict(float)
        spent = {terms.place(t.attempt.target) for t in self.query.profile.trials if t.action == action}
        for past, trial in cited:
            if trial.attempt.target and self._is_ours(past, trial.attempt.target):
                done = terms.place(trial.attempt.target) in spent
                scores[trial.attempt.target] += trial.weight * (1.0, 0.1, -0.3)[trial.outcome] - 100 * done
        best = max(scores, key=lambda target: scores[target], default=case.service)
        if action != "rollback":
            return best
        release = case.release
        own = f"{release.service or case.service} {release.version}".strip() if release else case.service
        record = sum(score for target, score in scores.items() if terms.place(target) == terms.place(own))
        return terms.without_version(best) if record < 0 < scores[best] else own

    def _is_ours(self, past: Profile, target: str) -> bool:
        """What was acted on for another service is not this one's to act on, unless this report names it."""
        own = self.query.profile
        if own.service:
            return past.service == own.service
        named = terms.words(past.case.service or terms.without_version(target))
        return bool(named) and named <= self.query.words.keys()

    def _chances(
        self, action: str, target: str, cited: list[Cited], forbidden: float
    ) -> tuple[list[float], tuple[float, float]]:
        place = self.belief.actions.index(action)
        chances = self.belief.chances[place]
        success = chances[SUCCESS]
        strength = success * (1 - success) / max(self.belief.squares[place] - success**2, 1e-6) - 1
        chances = _on_target(chances, target, cited)
        suits = [
            rule.weight for rule in cautions.in_force(self.query, self.context, action) if _advises(rule)
        ]
        if suits and success < 0.85:
            # A person's word counts for most where there is least on record.
            chances = _toward(chances, (0.85, 0.05, 0.1), min(1, max(suits)) * 2 / (3 + len(cited)))
        for trial in [trial for trial in self.query.profile.trials if trial.action == action][-1:]:
            tried_on = terms.place(trial.attempt.target)
            elsewhere = tried_on not in ("", terms.place(target)) and any(
                t.outcome == SUCCESS and terms.place(t.attempt.target) == terms.place(target)
                for _, t in cited
            )
            again = ((0.9, 0.05, 0.05), (0.02, 0.8, 0.18), (0.01, 0.03, 0.96))[trial.outcome]
            chances = _toward(chances, again, trial.weight * (0.3 if elsewhere else 0.9))
        chances = _toward(chances, (0.02, 0.03, 0.95), 0.9 * forbidden)
        success, temporary = (round(float(np.clip(chance, 0.005, 0.98)), 3) for chance in chances[:2])
        temporary = min(temporary, round(0.995 - success, 3))
        return [success, temporary, round(1 - success - temporary, 3)], _interval(success, strength)


def _doubt(rule: NotWhen, action: str, cited: list[Cited]) -> float:
    """How far a rule lowers a branch, beyond what the forecast has already made of it."""
    if not rule.applies or rule.origin == "learned":
        return 0.0
    if rule.origin == "stated":
        return 0.4
    # The playbook's warning stands until the history has put it to the test.
    tested = any(general.is_cautioned(action, trial.tags) for _, trial in cited)
    return 0.3 if cited and not tested else 0.0


def _advises(rule: Rule) -> bool:
    """A rule that only forbids is no praise for the action the rest of the time."""
    return bool(rule.when) or not rule.not_when


def _toward(chances: Floats, other: tuple[float, float, float], share: float) -> Floats:
    return (1 - share) * chances + share * np.array(other)


def _on_target(chances: Floats, target: str, cited: list[Cited]) -> Floats:
    """Restarting the database is not restarting the pods: failures elsewhere count for less."""
    here, elsewhere, apart = np.zeros((3, 3))
    for past, trial in (pair for pair in cited if pair[1].attempt.target):
        named = terms.place(trial.attempt.target)
        if named == terms.place(target):
            here[trial.outcome] += trial.weight
        elif named and any(terms.place(t.attempt.target) == terms.place(target) for t in past.trials):
            elsewhere[trial.outcome] += trial.weight
        else:
            apart[trial.outcome] += trial.weight
    others = elsewhere + apart
    if here[SUCCESS] >= max(2, 0.75 * here.sum()) and others.sum() >= max(2, 4 * others[SUCCESS]):
        # The targets plainly differ, so this one's record stands nearly alone.
        return (here + chances) / (here.sum() + 1)
    if not here[SUCCESS] or not elsewhere.any():
        return chances
    pooled = here + elsewhere
    moved = chances * (here + 0.5) / (pooled + 0.5)
    return moved / moved.sum()


def _interval(success: float, strength: float) -> tuple[float, float]:
    from scipy.special import betaincinv

    strength = min(max(strength, 1.0), 500.0)
    low, high = betaincinv(success * strength, (1 - success) * strength, [0.05, 0.95])
    return min(round(float(low), 3), success), max(round(float(high), 3), success)


def _risk(action: str, about: Action, trials: list[Trial], success: float, ruled_out: bool) -> str:
    level = RISKS.index(about.risk)
    if action == "do_nothing" and success >= 0.5:
        level -= 1
    harmed = sum(trial.attempt.made_worse for trial in trials)
    if harmed:
        level += 2 if harmed >= 2 and 2 * harmed >= len(trials) else 1
    return RISKS[-1 if ruled_out else min(max(level, 0), 2)]


def _rank(branch: Branch, tonight: str | None) -> tuple[bool, bool, bool, float, str]:
    spent = tonight == "not_run" or (tonight is not None and branch.p_success < WORTH_REPEATING)
    minutes = (branch.expected_recovery_seconds or 900) / 60
    cost = RISK_COST * RISKS.index(branch.risk) + 0.004 * math.log1p(min(minutes, 600))
    return branch.ruled_out, branch.action == "other", spent, round(cost - branch.p_success, 6), branch.action


def _targets(cited: list[Cited]) -> tuple[TargetCounts, ...]:
    groups = defaultdict(list)
    for _, trial in cited:
        if trial.attempt.target:
            groups[terms.place(trial.attempt.target)].append(trial)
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


def _evidence(past: Profile, trial: Trial) -> Evidence:
    attempt = trial.attempt
    return Evidence(
        incident=past.key,
        outcome=attempt.outcome,
        why=clipped(attempt.why),
        target=attempt.target,
        recovery_seconds=attempt.recovery_seconds,
        recurred_after_seconds=attempt.recurred_after_seconds,
        side_effects=clipped(attempt.side_effects),
        made_worse=attempt.made_worse,
        quote=clipped(attempt.quote, 1000),
        source=past.case.source,
        reviewed=past.case.reviewed,
        weight=round(trial.weight, 3),
    )
