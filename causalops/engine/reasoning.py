"""Weighs every account of the incident, and what each action would do under each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalops.engine import diagnosis, general, relevance
from causalops.engine.history import History
from causalops.engine.model import Floats, Model
from causalops.engine.outcomes import Forecast, Member, Record
from causalops.engine.profile import SUCCESS, TAG, Profile
from causalops.engine.query import Query
from causalops.engine.relevance import Match
from causalops.engine.values import BUILTIN_ACTIONS, Context

MAX_MECHANISMS = 5
MAX_ACTIONS = 48
MAX_NEIGHBOURS = 12
MIN_PROBABILITY = 0.015
# Likeness below the first is no precedent at all; at the second it is a full one.
UNLIKE, ALIKE = 0.22, 0.62
PLAYBOOK_STRENGTH = 5.0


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
    # The chance that the history holds this kind of incident.
    familiarity: float

    @cached_property
    def chances(self) -> Floats:
        return np.sum([a.probability * a.forecast.chances for a in self.accounts], axis=0)

    @cached_property
    def squares(self) -> Floats:
        return np.sum([a.probability * a.forecast.squares for a in self.accounts], axis=0)

    @cached_property
    def bearing(self) -> list[Member]:
        """The past cases behind the figures, each with its say in them, most first."""
        says: dict[str, float] = {}
        cases: dict[str, Profile] = {}
        for account in self.accounts:
            for member, share in account.members:
                says[member.key] = says.get(member.key, 0.0) + account.probability * share
                cases[member.key] = member
        return sorted(
            ((cases[key], say) for key, say in says.items()), key=lambda m: (-m[1], -m[0].time, m[0].key)
        )


def reason(query: Query, history: History, model: Model, context: Context) -> Belief:
    matches: list[Match] = []
    mechanisms: list[tuple[int, float, list[Member]]] = []
    if len(history):
        found = diagnosis.diagnose(query, history, model) if len(model.sizes) else None
        matches = relevance.find(query, history, model, context, found.kinship() if found else None)
        mechanisms = _likeliest(found, history, bool(query.profile.trials)) if found else []
    neighbours = _neighbours(matches)
    actions = _actions(query, context, [neighbours, *(members for _, _, members in mechanisms)])
    readings = general.read(query.profile, actions)
    usual = np.sum([reading.probability * reading.chances[:, SUCCESS] for reading in readings], axis=0)
    fix_chances = _fix_chances(usual, model)

    def account(probability: float, members: list[Member], mechanism: int | None = None) -> Account:
        record = Record(members, actions, model.roles, model.synonym_of)
        forecast = record.forecast(fix_chances, query.holds, suspicion(model, actions, mechanism))
        return Account(probability, forecast, members, mechanism)

    closeness = _closeness(max((match.likeness for match in matches), default=0.0))
    known = sum(probability for _, probability, _ in mechanisms)
    trust = _trust(model)
    # The model can only vouch for an incident that resembles something; and only a good one can deny it.
    learned = trust * min(1.0, 3 * closeness + model.skill * _has_signs(query))
    nearby = (1 - learned * known) * closeness * (1 - model.skill * (1 - known) * _has_signs(query) * 0.7)
    accounts = [account(learned * p, members, mechanism) for mechanism, p, members in mechanisms if learned]
    if nearby > 0:
        accounts.append(account(nearby, neighbours))
    familiarity = learned * known + nearby
    accounts += [_from_playbook(reading, max(1 - familiarity, 1e-3)) for reading in readings]
    return Belief(actions, _after_tonight(accounts, query, actions), matches, familiarity)


def suspicion(
    model: Model, actions: Sequence[str], mechanism: int | None
) -> Callable[[Sequence[str]], Floats]:
    def prior(conditions: Sequence[str]) -> Floats:
        weights = np.ones((len(conditions), len(actions)))
        for row, condition in enumerate(conditions):
            column = model.column_of.get(TAG + condition)
            if column is not None:
                weights[row] += 3 * model.telling[column]
        for action, condition, where in model.spoilers:
            if condition in conditions and any(other != mechanism for other in where):
                weights[conditions.index(condition)] *= 2
                if action in actions:
                    weights[conditions.index(condition), actions.index(action)] *= 5
        # With few tags on record, the real spoiler may well not be among them.
        return weights / (weights.sum(axis=0) + 4)

    return prior


def _trust(model: Model) -> float:
    return 0.4 + 0.52 * model.skill


def _has_signs(query: Query) -> bool:
    return bool(query.holds or query.profile.metrics)


def _fix_chances(usual: Floats, model: Model) -> Floats:
    return np.clip(0.6 * usual + 0.07, 0.02, 0.6)


def _closeness(likeness: float) -> float:
    return min(1.0, max(0.0, (likeness - UNLIKE) / (ALIKE - UNLIKE)))


def _likeliest(
    found: diagnosis.Diagnosis, history: History, tried: bool
) -> list[tuple[int, float, list[Member]]]:
    # A failed attempt can promote a mechanism that the signs alone made unlikely.
    floor = MIN_PROBABILITY / (5 if tried else 1)
    best = [
        int(m)
        for m in np.argsort(-found.probabilities, kind="stable")[:MAX_MECHANISMS]
        if found.probabilities[m] >= floor
    ]
    return [(m, float(found.probabilities[m]), diagnosis.members(history, found.membership[m])) for m in best]


def _neighbours(matches: list[Match]) -> list[Member]:
    scored = [(match, (match.likeness + match.relevance) / 2) for match in matches if match.likeness > UNLIKE]
    scored.sort(key=lambda pair: -pair[1])
    return [
        (match.profile, float(np.exp((score - scored[0][1]) / 0.12)) * (0.5 + _closeness(match.likeness) / 2))
        for match, score in scored[:MAX_NEIGHBOURS]
    ]


def _actions(query: Query, context: Context, groups: list[list[Member]]) -> tuple[str, ...]:
    named = [trial.action for trial in query.profile.trials]
    named += [trial.action for members in groups for member, _ in members for trial in member.trials]
    named += sorted(rule.action for rule in context.rules)
    return tuple(dict.fromkeys((*BUILTIN_ACTIONS, *named)))[:MAX_ACTIONS]


def _from_playbook(reading: general.Reading, share: float) -> Account:
    success = reading.chances[:, SUCCESS]
    squares = success * (success * PLAYBOOK_STRENGTH + 1) / (PLAYBOOK_STRENGTH + 1)
    return Account(share * reading.probability, Forecast(reading.chances, squares), reading=reading)


def _after_tonight(accounts: list[Account], query: Query, actions: tuple[str, ...]) -> list[Account]:
    """An attempt in this incident is evidence about the cause. Repeating it adds nothing."""
    latest = {trial.action: trial for trial in query.profile.trials if trial.action != "other"}
    weights = np.array([account.probability for account in accounts])
    for trial in latest.values():
        if trial.action in actions:
            place = actions.index(trial.action)
            weights *= [
                account.forecast.chances[place, trial.outcome] ** trial.weight for account in accounts
            ]
    shares = (weights / weights.sum()).tolist()
    return [replace(account, probability=share) for account, share in zip(accounts, shares, strict=True)]
