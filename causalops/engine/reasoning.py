"""Weighs every account of the incident, and what each action would do under each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalops.engine import diagnosis, general, relevance, terms
from causalops.engine.diagnosis import Diagnosis
from causalops.engine.history import History
from causalops.engine.model import Floats, Model
from causalops.engine.outcomes import Forecast, Situation, Stories
from causalops.engine.priors import prior_for
from causalops.engine.profile import SUCCESS, Profile, first_sight
from causalops.engine.query import Query
from causalops.engine.relevance import Match
from causalops.engine.trials import Member
from causalops.engine.values import BUILTIN_ACTIONS, Context

MAX_MECHANISMS = 5
MAX_ACTIONS = 48
MAX_NEIGHBOURS = 12
MIN_PROBABILITY = 0.015
# A mechanism less likely than this is judged on fewer cases, to save time.
LONG_SHOT, LONG_SHOT_MEMBERS = 0.15, 80
# A neighbour that scores this much less than the best counts for a factor of e less.
NEIGHBOUR_REACH = 0.12
FULL_PRECEDENT_WEIGHT = 0.4
# The most of an account's say that is put down to luck, and the number of cases over which that fades.
LUCK, LUCKY_CASES = 0.35, 4.0
# What a proven model leaves to the nearest cases.
NEAR_SHARE = 0.06
# How much of the playbook's faith in an untried action survives when something else is known to work.
GENERAL_SHARE = 0.75
# Likeness below the first is no precedent at all; at the second it is a full one.
UNLIKE, ALIKE = 0.22, 0.62
PLAYBOOK_STRENGTH = 5.0
# With less familiarity than this there is no precedent.
WEAK_FAMILIARITY = 0.45
OUTLIER_FAMILIARITY = 0.4
PROVEN_COMPETENCE = 0.6


@dataclass(frozen=True)
class Account:
    """One story of what is happening: a learned mechanism, the nearest cases, or a playbook entry."""

    probability: float
    forecast: Forecast
    members: Sequence[Member] = ()
    mechanism: int | None = None
    reading: general.Reading | None = None


@dataclass(frozen=True)
class Belief:
    actions: tuple[str, ...]
    accounts: list[Account]
    matches: list[Match]
    # The chance, before tonight's attempts, that the history holds this kind of incident.
    familiarity: float
    released: bool | None

    @cached_property
    def chances(self) -> Floats:
        return np.sum([a.probability * a.forecast.chances for a in self.accounts], axis=0)

    @cached_property
    def squares(self) -> Floats:
        return np.sum([a.probability * a.forecast.squares for a in self.accounts], axis=0)

    def shifts(self, action: str, least: float) -> dict[str, float]:
        """The conditions that move an action's chance at least this much in some account, and how far."""
        place = self.actions.index(action)
        found: dict[str, float] = {}
        for account in self.accounts:
            if account.forecast.shifts is not None:
                moved = account.probability * account.forecast.shifts[:, place]
                found |= {
                    account.forecast.conditions[at]: moved[at] for at in np.flatnonzero(abs(moved) >= least)
                }
        return found

    @cached_property
    def bearing(self) -> list[Member]:
        """The past cases behind the figures, each with its say in them, most first."""
        says: dict[str, float] = {}
        cases: dict[str, Profile] = {}
        for account in self.accounts:
            for member, share in account.members:
                says[member.key] = says.get(member.key, 0.0) + account.probability * share
                cases[member.key] = member
        found = [(cases[key], say) for key, say in says.items()]
        return sorted(found, key=lambda member: -member[1])

    @cached_property
    def forbidding(self) -> list[Profile]:
        """Past incidents of this kind in which a person said when not to do something."""
        kin = [member for member, say in self.bearing if member.forbidding and say >= 0.25]
        kin += [
            m.profile for m in self.matches if m.profile.forbidding and m.likeness >= (ALIKE + UNLIKE) / 2
        ]
        return list({member.key: member for member in kin}.values())


def reason(query: Query, history: History, model: Model, context: Context) -> Belief:
    found = diagnosis.diagnose(query, history, model) if len(model.sizes) else None
    matches = relevance.find(query, history, model, context, found) if len(history) else []
    found = _with_text(found, matches, history, model) if found else None
    mechanisms = _likeliest(found, history, bool(query.profile.trials)) if found else []
    neighbours = _neighbours(matches)
    actions = _actions(query, context, [neighbours, *(members for _, _, members in mechanisms)])
    readings = general.read(query.profile, actions)
    situation = _situation(query, model, actions, readings)

    def account(probability: float, members: list[Member], mechanism: int | None = None) -> Account:
        if query.profile.case.environment:
            members = [(m, share / (1 + relevance.is_elsewhere(query.profile, m))) for m, share in members]
        stories = Stories(members, situation, prior_for(model, actions, mechanism))
        return Account(probability, stories.forecast(), members, mechanism)

    learned, nearby = _shares(found, matches, model)
    scale = learned / sum(probability for _, probability, _ in mechanisms) if mechanisms else 0.0
    accounts = [account(scale * p, members, mechanism) for mechanism, p, members in mechanisms if scale]
    accounts += [account(nearby, neighbours)] if nearby else []
    familiarity = sum(account.probability for account in accounts)
    accounts = [replace(a, probability=a.probability * _solidity(a.members, matches)) for a in accounts]
    vouched = sum(account.probability for account in accounts)
    general_accounts = _from_playbook(readings, max(1 - vouched, 1e-3), situation, model)
    if familiarity > OUTLIER_FAMILIARITY and _is_outlier(found, matches, model):
        # What history loses goes to base rates, so that its hints still order the branches.
        kept = OUTLIER_FAMILIARITY / familiarity
        accounts = [replace(a, probability=a.probability * kept) for a in accounts]
        accounts.append(Account(vouched * (1 - kept), _guess(situation.base_chances, situation)))
        familiarity = OUTLIER_FAMILIARITY
    accounts += general_accounts
    return Belief(actions, _after_tonight(accounts), matches, familiarity, situation.released)


def _solidity(members: Sequence[Member], matches: list[Match]) -> float:
    """A partial likeness to a few cases may be luck."""
    unlikeness = 1 - max((match.likeness * match.agreement for match in matches), default=0.0)
    return 1 - min(LUCK, unlikeness) * math.exp(-sum(share for _, share in members) / LUCKY_CASES)


def _shares(found: Diagnosis | None, matches: list[Match], model: Model) -> tuple[float, float]:
    """The say of the model's mechanisms, and of the nearest cases. The playbook has the rest."""
    closeness = max(map(_closeness, matches), default=0.0)
    if found is None:
        return 0.0, 0.97 * closeness
    known, competence = float(found.probabilities.sum()), model.skill * found.fullness
    # Only a proven model, given a full report, may vouch for an incident or deny it against the nearest
    # cases.
    familiarity = competence * known + (1 - competence) * closeness
    familiarity = min(familiarity + (1 - familiarity) * _newcomer(matches), 0.985)
    learned = min(familiarity, known) * (0.2 + (0.8 - NEAR_SHARE) * competence if closeness else 1.0)
    return learned, (familiarity - learned) * bool(closeness)


def _newcomer(matches: list[Match]) -> float:
    """A case added since the fit may be the only one of its kind, and the model cannot know of it."""
    return max((_closeness(match) for match in matches if match.explained < 0.5), default=0.0) ** 2


def _is_outlier(found: Diagnosis | None, matches: list[Match], model: Model) -> bool:
    if found is None or model.skill * found.fullness < PROVEN_COMPETENCE:
        return False
    return found.is_outlier and _newcomer(matches) < 0.5


def _with_text(found: Diagnosis, matches: list[Match], history: History, model: Model) -> Diagnosis:
    """The less the model has to go on, the more a mechanism gains from a member that reads like this."""
    if not matches:
        return found
    shares = found.membership[:, [history.row(match.profile.key) for match in matches]] / 255
    reads_alike = (shares * [max(match.recalled, match.wording) for match in matches]).max(axis=1)
    recalled = (shares * [match.recalled for match in matches]).max(axis=1)
    # Recall always finds something, so it chooses among the known mechanisms and says little against a new
    # one.
    by_recall = model.recall_weight * (recalled - recalled.max())
    return found.with_evidence(by_recall + 8 * (1 - model.skill * found.fullness) * (reads_alike - 0.3))


def _situation(
    query: Query, model: Model, actions: tuple[str, ...], readings: list[general.Reading]
) -> Situation:
    usual = general.chances_of_success(readings)
    habitual = np.array([model.fix_rate_of.get(action, model.untried_fix_rate) for action in actions])
    fix_chances = model.playbook_weight * (0.75 * usual + 0.02) + (1 - model.playbook_weight) * habitual
    # Repeating an attempt adds nothing, so each action counts once.
    latest = {trial.action: trial for trial in query.profile.trials if trial.action != "other"}
    tonight = [trial for trial in latest.values() if trial.action in actions]
    holds = query.holds | terms.affirmed_words(first_sight(query.profile.case)).difference(query.absent)
    return Situation(
        actions,
        fix_chances.clip(0.01, 0.6),
        model.roles,
        model.synonym_of,
        holds,
        query.absent,
        tonight,
        general.follows_release(query.profile),
        model.playbook_weight * usual * GENERAL_SHARE,
    )


def _closeness(match: Match) -> float:
    return min(1.0, max(0.0, (match.likeness - UNLIKE) / (ALIKE - UNLIKE))) * match.agreement


def _likeliest(found: Diagnosis, history: History, tried: bool) -> list[tuple[int, float, list[Member]]]:
    # A failed attempt can promote a mechanism that the signs alone made unlikely.
    probabilities = found.probabilities
    floor = max(MIN_PROBABILITY / (20 if tried else 1) * probabilities.sum(), 1e-4)
    best = np.argsort(-probabilities, kind="stable")[:MAX_MECHANISMS].tolist()
    likeliest = []
    for mechanism in (mechanism for mechanism in best if probabilities[mechanism] >= floor):
        is_long_shot = probabilities[mechanism] < LONG_SHOT * probabilities.sum()
        most = LONG_SHOT_MEMBERS if is_long_shot else diagnosis.MAX_MEMBERS
        members = diagnosis.members(history, found.membership[mechanism], most)
        likeliest.append((mechanism, float(probabilities[mechanism]), members))
    return likeliest


def _neighbours(matches: list[Match]) -> list[Member]:
    scored = [
        (match, (match.likeness + match.relevance) / 2 / NEIGHBOUR_REACH + math.log(match.agreement))
        for match in matches
        if match.likeness > UNLIKE
    ]
    scored.sort(key=lambda pair: -pair[1])
    neighbours = []
    for match, score in scored[:MAX_NEIGHBOURS]:
        weight = math.exp(score - scored[0][1]) * (0.5 + _closeness(match) / 2)
        # A still closer case does not make a full precedent any less of one.
        neighbours.append((match.profile, max(weight, FULL_PRECEDENT_WEIGHT * _closeness(match) ** 2)))
    return neighbours


def _actions(query: Query, context: Context, groups: list[list[Member]]) -> tuple[str, ...]:
    named = [trial.action for trial in query.profile.trials]
    named += [trial.action for members in groups for member, _ in members for trial in member.trials]
    named += sorted(rule.action for rule in context.rules)
    return tuple(dict.fromkeys((*BUILTIN_ACTIONS, *named)))[:MAX_ACTIONS]


def _from_playbook(
    readings: list[general.Reading], share: float, situation: Situation, model: Model
) -> list[Account]:
    # Where the playbook has foretold this team's fixes badly, its figures give way to the team's base rates.
    usual, trust = situation.base_chances, min(1.0, 2 * model.playbook_weight)
    return [
        Account(share * r.probability, _guess(usual + trust * (r.chances - usual), situation), reading=r)
        for r in readings
    ]


def _guess(chances: Floats, situation: Situation) -> Forecast:
    success = chances[:, SUCCESS]
    squares = success * (success * PLAYBOOK_STRENGTH + 1) / (PLAYBOOK_STRENGTH + 1)
    return Forecast(chances, squares, float(situation.likelihoods(chances).prod()))


def _after_tonight(accounts: list[Account]) -> list[Account]:
    """An attempt in this incident is evidence about the cause."""
    weights = np.array([account.probability * account.forecast.likelihood for account in accounts])
    shares = (weights / weights.sum()).tolist()
    return [replace(account, probability=share) for account, share in zip(accounts, shares, strict=True)]
