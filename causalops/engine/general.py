"""Reads an incident against the playbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from causalops.engine import terms
from causalops.engine.model import Floats
from causalops.engine.playbook import MECHANISMS, UNLISTED_REMEDY, Mechanism
from causalops.engine.profile import SUCCESS, Profile, first_sight

STRONG_SIGN_ODDS = 12.0
WEAK_SIGN_ODDS = 2.0
# The share of the release's effect that is left, by its age.
_RELEASE_EFFECT = {"fresh": 1.0, "today": 0.55, "old": 0.1, "none": -0.35}
_CALM = frozenset(
    terms.stem(word) for word in ("normal", "flat", "fine", "ok", "steady", "stable", "healthy")
)


@dataclass(frozen=True, slots=True)
class Reading:
    mechanism: Mechanism
    probability: float
    signs: tuple[str, ...]
    # Actions by outcomes.
    chances: Floats


def read(incident: Profile, actions: Sequence[str]) -> list[Reading]:
    statements = list(_statements(incident))
    released = incident.release in ("fresh", "today") or _mentions_release(statements)
    effect = _RELEASE_EFFECT[incident.release] if incident.case.release or not released else 0.7
    found = []
    for mechanism in MECHANISMS:
        strong, weak = _signs(mechanism.strong_signs, statements), _signs(mechanism.weak_signs, statements)
        # Phrases overlap, so each further one adds less.
        odds = STRONG_SIGN_ODDS ** (len(strong) ** 0.5) * WEAK_SIGN_ODDS ** (len(weak) ** 0.7)
        found.append((mechanism, mechanism.prior * mechanism.after_release**effect * odds, strong + weak))
    total = sum(odds for _, odds, _ in found)
    return [
        Reading(mechanism, odds / total, signs, _chances(mechanism, actions, released))
        for mechanism, odds, signs in found
    ]


def chances_of_success(readings: Sequence[Reading]) -> Floats:
    return np.sum([reading.probability * reading.chances[:, SUCCESS] for reading in readings], axis=0)


def _chances(mechanism: Mechanism, actions: Sequence[str], released: bool) -> Floats:
    table = np.array([mechanism.remedies.get(action, UNLISTED_REMEDY) for action in actions])
    if not released:
        # Not every change is reported, so a rollback keeps some of its chance.
        table[actions.index("rollback"), 0] *= 0.55
    return np.column_stack([table, 1 - table.sum(axis=1)])


def _statements(incident: Profile) -> Iterator[set[str]]:
    case = incident.case
    at_the_time = [label for attempt in case.attempts for label in attempt.conditions]
    text = "\n".join((*case.symptoms, *case.conditions, *at_the_time, case.cause))
    for stems, negated in (*terms.clauses(text), *terms.clauses(first_sight(case))):
        if _CALM.isdisjoint(stems):
            yield (
                set(stems)
                if "no" not in stems
                else (set(stems) - negated) | {f"no {word}" for word in negated}
            )
    for name, value in incident.metrics:
        if _is_alarming(set(name.split()), value):
            yield {*name.split(), "high"}


def _is_alarming(name: set[str], value: float) -> bool:
    share = value / 100 if value > 1.5 else value
    if "error" in name:
        return share >= 0.02
    if "latenc" in name:
        return value >= (1000 if "ms" in name else 1)
    return 0.85 <= share <= 1.5


@lru_cache(maxsize=64)
def _phrases(listed: str) -> list[tuple[str, set[str]]]:
    return [
        (phrase, (set(stems) - negated - {"no"}) | {f"no {word}" for word in negated})
        for phrase in listed.split(", ")
        for stems, negated in terms.clauses(phrase)
    ]


def _signs(listed: str, statements: list[set[str]]) -> tuple[str, ...]:
    return tuple(phrase for phrase, needed in _phrases(listed) if any(needed <= said for said in statements))


def _mentions_release(statements: list[set[str]]) -> bool:
    return bool(_signs("release, deploy, rollout, upgrade, new version", statements))
