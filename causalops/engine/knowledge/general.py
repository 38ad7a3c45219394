"""What would end an incident that is no repeat: the playbook, what usually ends incidents, and the team's habit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from causalops.engine.features import terms
from causalops.engine.features.profile import SUCCESS, TEMPORARY, Profile
from causalops.engine.knowledge.circumstances import Circumstances, circumstances, report_text
from causalops.engine.knowledge.faults import CHANCES, Condition, Fault, conditions, faults
from causalops.engine.knowledge.matching import FEATURES, FaultEvidence, fault_evidence
from causalops.engine.knowledge.weights import Named, Weights
from causalops.engine.model import Floats, softmax
from causalops.engine.values import Hit

MAX_FAULTS = 6
MIN_FAULT_PROBABILITY = 0.02
# The chances of success and of temporary relief of an action that a fault does not list, or calls harmful.
UNLISTED, HARMFUL = (0.04, 0.05), (0.01, 0.02)
# The share of its chance that a remedy keeps when its `when` is unknown, and when it is known not to suit.
UNCONFIRMED_SHARE, UNSUITED_SHARE = 0.35, 0.12
# The same for an action under one of the conditions' cautions, and for one that is surely harmful.
CAUTIONED_SHARE, HARMFUL_SHARE = 0.3, 0.2
FAVOURED_CHANCE = 0.85
RARE_ACTION_RATE = 0.03
# The team's habit counts as much as the base rates once it has fixed this many incidents.
HABIT_INCIDENTS = 8
TEMPORARY_PER_SUCCESS = 0.4
TERMS = ("base_rate", "symptoms", "habit", "circumstances")


@dataclass(frozen=True)
class Habit:
    """How many of the team's incidents were fixed, and by each action."""

    fixed: int
    by_action: Mapping[str, int]


@dataclass(frozen=True)
class Inputs:
    """All that the fitted weights apply to."""

    known: Circumstances
    evidence: FaultEvidence
    # Faults by actions by the first two outcomes; and faults by actions, 1 where it does harm.
    tables: Floats
    harms: Floats
    # Actions by TERMS, in log odds.
    terms: Floats
    # Per action: the share of its chance that the conditions' cautions leave it.
    kept: Floats


@dataclass(frozen=True, slots=True)
class Guess:
    """One fault of the playbook, or with no `fault`, any other."""

    fault: Fault | None
    probability: float
    # The alert names and error strings of it that the report holds.
    signs: tuple[str, ...]
    # Actions by outcomes.
    chances: Floats


@dataclass(frozen=True)
class GeneralAdvice:
    known: Circumstances
    # Likeliest first, and "any other" last.
    guesses: list[Guess]
    # Per action: its chance of success, and the chance that it is harmful.
    success: Floats
    harm: Floats


def general_advice(
    incident: Profile, actions: Sequence[str], hits: Sequence[Hit], habit: Habit, weights: Weights
) -> GeneralAdvice:
    given = general_inputs(incident, actions, hits, habit, weights)
    named = weights.general["meaning" if given.evidence.by_meaning else "words"]
    shares = fault_shares(given.evidence.features, given.evidence.answers, named)
    harm = shares[:-1] @ given.harms
    mixed = mixed_chances(shares, given.tables[..., SUCCESS])
    success = blended(mixed, given.terms, named) * given.kept * (1 - (1 - HARMFUL_SHARE) * harm)

    def guess(row: int) -> Guess:
        # Each fault's chances are scaled so that together they make the fitted ones.
        own = np.minimum(given.tables[row, :, SUCCESS] * success / mixed, 0.9)
        chances = with_failure(own, given.tables[row, :, TEMPORARY])
        return Guess(faults()[row], float(shares[row]), given.evidence.found.get(row, ()), chances)

    likeliest = np.argsort(-shares[:-1], kind="stable")[:MAX_FAULTS].tolist()
    guesses = [guess(row) for row in likeliest if shares[row] >= MIN_FAULT_PROBABILITY]
    rest = max(1 - sum(one.probability for one in guesses), 1e-3)
    left = ((success - sum(one.probability * one.chances[:, SUCCESS] for one in guesses)) / rest).clip(
        0.005, 0.9
    )
    other = Guess(None, rest, (), with_failure(left, TEMPORARY_PER_SUCCESS * left))
    return GeneralAdvice(given.known, [*guesses, other], success, harm)


def general_inputs(
    incident: Profile, actions: Sequence[str], hits: Sequence[Hit], habit: Habit, weights: Weights
) -> Inputs:
    known = circumstances(incident)
    held = [conditions()[name] for name in sorted(known) if known[name]]
    denied = [conditions()[name] for name in sorted(known) if not known[name]]
    said = [weights.words[word] for word in sorted(symptom_words(incident)) if word in weights.words]
    rows = []
    for action in actions:
        usual = weights.base_rates.get(action, RARE_ACTION_RATE)
        rows.append(
            (
                math.log(usual),
                sum(word.get(action, 0.0) for word in said) / math.sqrt(len(said) or 1),
                habit_log_odds(habit, action, usual),
                _strongest(held, action) or -_strongest(denied, action) / 2,
            )
        )
    kept = [CAUTIONED_SHARE if any(action in one.cautions for one in held) else 1.0 for action in actions]
    return Inputs(
        known,
        fault_evidence(incident, known, hits),
        *_tables(incident, actions, known),
        terms=np.array(rows),
        kept=np.array(kept),
    )


def _strongest(among: Sequence[Condition], action: str) -> float:
    """In log odds. Conditions overlap, as a release and a change do, so only one counts."""
    return math.log(max((one.odds.get(action, 1.0) for one in among), default=1.0))


def habit_log_odds(habit: Habit, action: str, usual_rate: float) -> float:
    # Once is no habit.
    repeats = max(0, habit.by_action.get(action, 0) - 1)
    own_rate = (repeats + HABIT_INCIDENTS * usual_rate) / (habit.fixed + HABIT_INCIDENTS)
    return math.log(own_rate / usual_rate)


def symptom_words(incident: Profile) -> set[str]:
    return terms.affirmed_words(report_text(incident))


def fault_shares(features: Floats, answers: Floats, weights: Named) -> Floats:
    """Each fault's probability, and last that of any other. Leading axes may run over incidents."""
    scores = features @ np.array([weights[name] for name in FEATURES]) + answers
    return softmax(
        np.concatenate([scores, np.full((*scores.shape[:-1], 1), weights["other_fault"])], axis=-1)
    )


def mixed_chances(shares: Floats, success: Floats) -> Floats:
    """The playbook's chance for each action. It favours none for a fault that it does not know."""
    return (shares[..., None, :-1] @ success)[..., 0, :] + shares[..., -1:] * 2.5 * UNLISTED[SUCCESS]


def blended(mixed: Floats, log_odds: Floats, weights: Named) -> Floats:
    total = (
        weights["bias"] + weights["playbook"] * np.log(mixed) + log_odds @ [weights[name] for name in TERMS]
    )
    return weights["ceiling"] / (1 + np.exp(-total))


def _tables(incident: Profile, actions: Sequence[str], known: Circumstances) -> tuple[Floats, Floats]:
    tables, harms = map(np.copy, _tables_before_checks(tuple(actions), frozenset(known.items())))
    answered = dict.fromkeys(incident.tags, True) | dict.fromkeys(incident.absent, False)
    for row, finding, favoured in _deciding_checks() if answered else ():
        if (answer := answered.get(finding)) is not None:
            cell = row, actions.index(favoured), SUCCESS
            tables[cell] = FAVOURED_CHANCE if answer else tables[cell] * UNCONFIRMED_SHARE
    tables[harms > 0] = HARMFUL
    return tables, harms


@cache
def _deciding_checks() -> list[tuple[int, str, str]]:
    checks = ((row, check) for row, fault in enumerate(faults()) for check in fault.checks)
    return [(row, terms.term(check.finding), check.favours) for row, check in checks if check.favours]


@lru_cache(maxsize=64)
def _tables_before_checks(
    actions: tuple[str, ...], facts: frozenset[tuple[str, bool]]
) -> tuple[Floats, Floats]:
    column, known = {action: index for index, action in enumerate(actions)}, dict(facts)
    tables = np.tile(UNLISTED, (len(faults()), len(actions), 1))
    harms = np.zeros(tables.shape[:2])
    for row, fault in enumerate(faults()):
        for remedy in fault.remedies:
            suits = known.get(remedy.when) if remedy.when else True
            share = UNCONFIRMED_SHARE if suits is None else 1.0
            share = UNSUITED_SHARE if suits is False or known.get(remedy.not_when) else share
            for outcome, chance in enumerate(CHANCES[remedy.works]):
                tables[row, column[remedy.action], outcome] = chance * share
        for reflex in fault.harmful:
            needed = [remedy.when for remedy in fault.remedies if remedy.action == reflex.action]
            if not any(known.get(name) for name in (reflex.unless, *needed)):
                harms[row, column[reflex.action]] = 1
    return tables, harms


def with_failure(success: Floats, temporary: Floats) -> Floats:
    temporary = np.minimum(temporary, 0.97 - success)
    return np.column_stack([success, temporary, 1 - success - temporary])
