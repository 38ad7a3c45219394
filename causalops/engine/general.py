"""Reads an incident against the playbook."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from causalops.engine import terms
from causalops.engine.model import Floats
from causalops.engine.playbook import (
    CAUTIONED_SHARE,
    CAUTIONS,
    MECHANISMS,
    RELEASE_REMEDIES,
    UNLISTED_REMEDY,
    Mechanism,
)
from causalops.engine.profile import HINDSIGHT_WORD, SUCCESS, WORD, Profile, Trial, first_sight

STRONG_SIGN_ODDS = 12.0
WEAK_SIGN_ODDS = 2.0
# The share of the release's effect that is left, by its age.
_RELEASE_EFFECT = {"fresh": 1.0, "today": 0.55, "old": 0.1, "none": -0.35}
_RELEASE_WORDS = "release, deploy, rollout, upgrade"
_RELEASE_TOKENS = frozenset(
    kind + word for word in terms.words(_RELEASE_WORDS) for kind in (WORD, HINDSIGHT_WORD)
)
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
    kept = dict.fromkeys(actions, 1.0) | ({} if released else RELEASE_REMEDIES)
    for action, names, _ in CAUTIONS:
        kept[action] *= CAUTIONED_SHARE if _signs(names, statements) else 1.0
    found = []
    for mechanism in MECHANISMS:
        strong, weak = _signs(mechanism.strong_signs, statements), _signs(mechanism.weak_signs, statements)
        # Phrases overlap, so each further one adds less.
        odds = STRONG_SIGN_ODDS ** (len(strong) ** 0.5) * WEAK_SIGN_ODDS ** (len(weak) ** 0.7)
        found.append((mechanism, mechanism.prior * mechanism.after_release**effect * odds, strong + weak))
    total = sum(odds for _, odds, _ in found)
    return [
        Reading(mechanism, odds / total, signs, _chances(mechanism, actions, kept))
        for mechanism, odds, signs in found
    ]


def chances_of_success(readings: Sequence[Reading]) -> Floats:
    return np.sum([reading.probability * reading.chances[:, SUCCESS] for reading in readings], axis=0)


def follows_release(incident: Profile) -> bool | None:
    if incident.release in ("fresh", "today") or _mentions_release(list(_statements(incident))):
        return True
    return False if incident.tags or incident.case.release else None


def is_beside_the_point(
    action: str, tried: Iterable[tuple[Profile, Trial]], released: bool | None, holds: frozenset[str]
) -> bool:
    """Whether every try at undoing or patching a release was made in other circumstances than tonight's:
    with a release where now there is none or the reverse, or in vain under a caution that does not apply now.
    """
    if released is None or action not in RELEASE_REMEDIES:
        return False
    is_clear = not is_cautioned(action, holds)
    return all(
        (case.release in ("fresh", "today") or not _RELEASE_TOKENS.isdisjoint(case.tokens)) != released
        or (is_clear and trial.outcome != SUCCESS and is_cautioned(action, trial.tags))
        for case, trial in tried
    )


def is_cautioned(action: str, tags: Iterable[str]) -> bool:
    return any(action in _cautioned_under(tag) for tag in tags)


def cautioned(tags: Sequence[str]) -> Iterator[tuple[str, int]]:
    """The actions that the playbook warns against under any of these tags, each with the tag's place."""
    for place, tag in enumerate(tags):
        for action in _cautioned_under(tag):
            yield action, place


@lru_cache(maxsize=10_000)
def _cautioned_under(tag: str) -> tuple[str, ...]:
    said = [] if terms.denied(tag) else [set(tag.split())]
    return tuple(action for action, names, _ in CAUTIONS if _signs(names, said))


def _chances(mechanism: Mechanism, actions: Sequence[str], kept: dict[str, float]) -> Floats:
    table = np.array([mechanism.remedies.get(action, UNLISTED_REMEDY) for action in actions])
    table[:, SUCCESS] *= [kept[action] for action in actions]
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
    anywhere = set().union(*statements)
    return tuple(
        phrase
        for phrase, needed in _phrases(listed)
        if needed <= anywhere and any(needed <= said for said in statements)
    )


def _mentions_release(statements: list[set[str]]) -> bool:
    return bool(_signs(f"{_RELEASE_WORDS}, new version", statements))
