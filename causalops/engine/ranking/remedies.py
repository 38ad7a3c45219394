"""Groups an action's past attempts into concrete remedies: one target, one way of doing it, one record."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from causalops.engine.advice import Remedy
from causalops.engine.features import terms
from causalops.engine.features.profile import SUCCESS, KnownAttempt, Profile
from causalops.engine.inference.query import Query
from causalops.engine.inference.relevance import is_elsewhere
from causalops.engine.inference.rules import count
from causalops.engine.model import Floats
from causalops.engine.values import Attempt
from causalops.engine.wording import clipped, counted

MAX_GROUPS = 30
MAX_STEPS = 12
MAX_STEP_CHARACTERS = 2_000
MAX_QUOTE_CHARACTERS = 1_000
MAX_INCIDENTS = 10
# The share of words that two wordings of one remedy have in common.
SAME_WORDING = 0.5

# These describe a target without telling it from another: "the checkout pods" are "checkout".
_GENERIC_WORDS = terms.words(
    "pod pods deployment service instance process container app application daemon affected main whole both one two"
)
_PARTS = terms.words("database db cache queue worker replica primary standby proxy node host")
_SCRIPT = re.compile(r"[\w-]+\.(?:sh|py|rb|pl|ps1|sql|ya?ml)\b")
# Version numbers, counts and generated names differ each time that the same thing is done.
_VARYING = re.compile(r"\d")

Cited = tuple[Profile, KnownAttempt]


@dataclass(frozen=True)
class _Wording:
    target: frozenset[str]
    steps: frozenset[str]
    prose: frozenset[str]
    scripts: frozenset[str]
    service: frozenset[str]

    @classmethod
    def of(cls, attempt: Attempt, incident: Profile) -> "_Wording":
        prose = attempt.quote or attempt.why
        return _wording(attempt.target, " ".join(attempt.steps), prose, incident.case.service)

    def is_same_remedy(self, other: "_Wording", action: str) -> bool:
        is_aimed = bool(self.target and other.target)
        if is_aimed and not self._has_same_target(other):
            return False
        if self.scripts and other.scripts and self.scripts.isdisjoint(other.scripts):
            return False
        if self.scripts and other.scripts and (is_aimed or not (self.steps and other.steps)):
            return True
        if self.steps and other.steps:
            # With no target to go by, the one word that differs may be the target.
            is_nested = self.steps <= other.steps or other.steps <= self.steps
            return is_nested or (is_aimed and _shared(self.steps, other.steps) >= SAME_WORDING)
        if is_aimed:
            # One target has one way to be restarted, but "something else" can be anything.
            return action != "other" or not (self.prose and other.prose) or self._reads_like(other)
        if target := self.target or other.target:
            return target <= self.words & other.words and (action != "other" or self._reads_like(other))
        return self._reads_like(other) or self.words == other.words

    @cached_property
    def words(self) -> frozenset[str]:
        return self.prose | self.steps | self.target

    def _reads_like(self, other: "_Wording") -> bool:
        fewest = min(len(self.words), len(other.words))
        return len(self.words & other.words) >= max(2, SAME_WORDING * fewest + 0.5)

    def _has_same_target(self, other: "_Wording") -> bool:
        short, long = sorted((self.target, other.target), key=len)
        if short == long or (self.steps and self.steps == other.steps and not short.isdisjoint(long)):
            return True
        # "pgbouncer pooler" is "pgbouncer", but "checkout database" is one part of the service "checkout".
        return short < long and not short <= self.service | other.service and _PARTS.isdisjoint(long - short)


@lru_cache(maxsize=2_000)
def _wording(target: str, steps: str, prose: str, service: str) -> _Wording:
    return _Wording(
        target_words(target),
        frozenset(word for word in terms.words(steps) if not _VARYING.search(word)),
        frozenset(terms.words(prose)),
        frozenset(_SCRIPT.findall(f"{target} {steps} {prose}"[: terms.MAX_TEXT_CHARACTERS])),
        terms.label_words(service),
    )


@dataclass
class Group:
    """The attempts at one remedy, the most relevant first."""

    action: str
    wording: _Wording
    cited: list[Cited] = field(default_factory=list)
    # By outcome, each attempt weighed by its trust and by the chance that its incident is this fault.
    weights: Floats = field(default_factory=lambda: np.zeros(3))
    # Its outcome, if it has been tried in this incident.
    tried_here: int | None = None

    @cached_property
    def best(self) -> Cited:
        """The attempt whose target, steps and words are shown. They are never mixed from several."""
        return max(
            self.cited,
            key=lambda pair: (pair[1].outcome == SUCCESS, bool(pair[1].attempt.steps), pair[0].case.reviewed),
        )

    @cached_property
    def target(self) -> str:
        named = (trial.attempt.target for _, trial in (self.best, *self.cited) if trial.attempt.target)
        return next(named, "") if self.action != "rollback" else terms.without_version(next(named, ""))

    @property
    def quote(self) -> str:
        attempt = self.best[1].attempt
        return attempt.quote or (attempt.why if self.action == "other" else "")

    @property
    def is_concrete(self) -> bool:
        return bool(self.target or self.best[1].attempt.steps or self.quote)

    @property
    def is_promising(self) -> bool:
        """It has worked, and has not let this incident down."""
        return self.best[1].outcome == SUCCESS and self.tried_here in (None, SUCCESS)

    @cached_property
    def id(self) -> str:
        wording = self.wording
        named = (wording.target, wording.steps, wording.scripts)
        is_told_by_prose = not any(named[1:] if self.action == "other" else named)
        identity = repr((self.action, *map(sorted, named), sorted(wording.prose) * is_told_by_prose))
        return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12]

    def has(self, trial: KnownAttempt) -> bool:
        return any(trial is own for _, own in self.cited)

    def holds(self, attempt: Attempt, wording: _Wording) -> bool:
        # People approve a remedy and then run something else, which their steps show.
        is_approved = attempt.remedy == self.id and not attempt.steps
        return is_approved or self.wording.is_same_remedy(wording, self.action)

    def to_remedy(self, p_success: float) -> Remedy:
        past, trial = self.best
        counts = count(trial for _, trial in self.cited)
        tries = len(self.cited)
        record = f"Worked in {counts.success} of {counted(tries, 'try', 'tries')}"
        record += f"; helped only for a while in {counts.temporary}." if counts.temporary else "."
        return Remedy(
            id=self.id,
            target=self.target,
            steps=whole_steps(trial.attempt.steps),
            quote=opening(self.quote),
            worked=counts.success,
            temporary=counts.temporary,
            failed=counts.failed,
            incidents=tuple(dict.fromkeys(case.key for case, _ in (self.best, *self.cited)))[:MAX_INCIDENTS],
            p_success=round(p_success, 3),
            environment=past.case.environment,
            source=past.case.source,
            summary=record
            if self.tried_here is None
            else f"Already tried in this incident. Before: {record}",
        )


def group_remedies(
    action: str, cited: Sequence[Cited], chances: dict[str, float], query: Query
) -> list[Group]:
    """Only those that can be carried out here as they stand. `chances` are of each incident being this fault."""
    groups: list[Group] = []
    usable = [pair for pair in cited if _carries_over(pair[0], pair[1].attempt, query)]
    # The fullest wording of a remedy is the one that the others are compared with.
    for past, trial in sorted(
        usable, key=lambda pair: (not pair[1].attempt.steps, not pair[1].attempt.target)
    ):
        wording = _Wording.of(trial.attempt, past)
        group = next((group for group in groups if group.holds(trial.attempt, wording)), None)
        if group is None and len(groups) < MAX_GROUPS:
            groups.append(group := Group(action, wording))
        if group is not None:
            group.cited.append((past, trial))
            group.weights[trial.outcome] += trial.weight * chances.get(past.key, 0.0)
    for trial in (trial for trial in query.profile.trials if trial.action == action):
        is_vague = not (trial.attempt.target or trial.attempt.steps or trial.attempt.remedy)
        for group in groups:
            if (is_vague and action != "other") or group.holds(
                trial.attempt, _Wording.of(trial.attempt, query.profile)
            ):
                group.tried_here = trial.outcome
    return groups


@lru_cache(maxsize=20_000)
def target_words(target: str) -> frozenset[str]:
    words = terms.words(terms.without_version(target))
    return frozenset(words - _GENERIC_WORDS or words)


def is_same_target(first: str, second: str) -> bool:
    """A target that is not named may be any."""
    return not first or not second or target_words(first) == target_words(second)


def whole_steps(steps: Iterable[str]) -> tuple[str, ...]:
    """A command that is cut short could do something else, so an overlong one is named and not shown."""
    kept = [
        step if len(step) <= MAX_STEP_CHARACTERS else "# A step too long to show: see the incident."
        for step in steps
    ]
    more = (
        [f"# {counted(len(kept) - MAX_STEPS, 'more step')}: see the incident."]
        if len(kept) > MAX_STEPS
        else []
    )
    return (*kept[:MAX_STEPS], *more)


def opening(quote: str) -> str:
    return clipped(quote, MAX_QUOTE_CHARACTERS)


def _shared(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second)


def _carries_over(past: Profile, attempt: Attempt, query: Query) -> bool:
    """What was done in another environment, or to another service, would be done to the wrong thing here."""
    own = query.profile
    if is_elsewhere(own, past):
        return False
    if not past.service or past.service == own.service or past.case.document_length:
        return True
    theirs = terms.label_words(past.case.service)
    if not own.service:
        return not own.tags or theirs <= query.words.keys()
    if attempt.target and not target_words(attempt.target) <= query.words.keys():
        return False
    named = " ".join((attempt.target, *attempt.steps, attempt.quote)).strip()
    return not named or terms.words(named).isdisjoint(theirs - terms.label_words(own.case.service))
