"""What each action does for one kind of incident, judged from the attempts made on it.

An action plays one of a few roles. Three accounts compete by marginal likelihood: the role is always the
same, it depends on one condition, or it changed at some time. The forecast averages over all of them, so a
coincidence among many tags earns little, and an action that nobody tried keeps its prior.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalops.engine.model import Floats
from causalops.engine.profile import SUCCESS, UNDATED, Profile, Trial

FIX, PALLIATIVE, USELESS, ERRATIC = range(4)
# Dirichlet parameters over success, temporary and failed.
DEFAULT_ROLES = np.array([[8.3, 0.6, 1.1], [0.6, 5.6, 1.8], [0.5, 0.7, 12.8], [1.6, 0.8, 1.6]])
MAX_CONDITIONS = 60
MAX_CHANGE_TIMES = 14
CHANGE_PRIOR = 0.08
SPOILER_PRIOR = 0.35
ENABLER_PRIOR = 0.03

Member = tuple[Profile, float]


@dataclass(frozen=True)
class Forecast:
    # Actions by outcomes, and per action the mean square of its chance of success.
    chances: Floats
    squares: Floats
    conditions: tuple[str, ...] = ()
    # Conditions by actions: the probability that the condition spoils the action.
    spoils: Floats | None = None
    # Conditions by actions: how the chance of success moves if the condition turns out to hold.
    shifts: Floats | None = None
    # Per action: the probability that it used to work and has stopped, and when that most likely was.
    stopped: Floats | None = None
    changed_at: float = UNDATED


def role_prior(fix_chances: Floats) -> Floats:
    """Actions by roles."""
    return np.column_stack([fix_chances, np.outer(1 - fix_chances, [0.12, 0.83, 0.05])])


def log_evidence(counts: Floats, roles: Floats) -> Floats:
    """The marginal likelihood of outcome counts (last axis) under each role (new last axis)."""
    from scipy.special import gammaln

    totals = roles.sum(axis=1)
    cells = gammaln(counts[..., None, :] + roles).sum(axis=-1) - gammaln(roles).sum(axis=1)
    return cells + gammaln(totals) - gammaln(counts.sum(axis=-1)[..., None] + totals)


class _Side:
    """Outcome counts on one side of each split, as each role would read them."""

    def __init__(self, counts: Floats, roles: Floats) -> None:
        self.log_evidence = log_evidence(counts, roles)
        posterior = counts[..., None, :] + roles
        total = posterior.sum(axis=-1, keepdims=True)
        means = posterior / total
        square = means[..., :1] * (posterior[..., :1] + 1) / (total + 1)
        is_fix = np.broadcast_to(np.eye(len(roles))[FIX][:, None], square.shape)
        self.moments = np.concatenate([means, square, is_fix], axis=-1)


class _Splits:
    """Ways to cut the trials in two, each with a role inside the cut and another outside it."""

    def __init__(self, inside: Floats, whole: Floats, roles: Floats, scale: Floats) -> None:
        self.inside, self.outside = _Side(inside, roles), _Side(np.maximum(whole - inside, 0), roles)
        both = self.inside.log_evidence[..., :, None] + self.outside.log_evidence[..., None, :]
        self.likelihood = np.exp(np.minimum(both - scale[:, None, None], 300))


class Record:
    """The trials on one kind of incident."""

    def __init__(
        self, members: Sequence[Member], actions: Sequence[str], roles: Floats, synonyms: Mapping[str, str]
    ) -> None:
        self.roles = roles if len(roles) else DEFAULT_ROLES
        self._synonyms = synonyms
        place = {action: index for index, action in enumerate(actions)}
        self._trials: list[Trial] = []
        cells, weights, times = [], [], []
        for member, share in members:
            made = [trial for trial in member.trials if trial.action in place]
            for trial in made:
                # Five restarts in one night are not five independent incidents.
                repeats = sum(other.action == trial.action for other in made)
                self._trials.append(trial)
                cells.append(place[trial.action] * 3 + trial.outcome)
                weights.append(share * trial.weight / repeats)
                times.append(member.time)
        self._times = np.array(times)
        self._cells = np.zeros((len(cells), len(actions) * 3))
        self._cells[np.arange(len(cells)), np.array(cells, dtype=np.intp)] = weights
        self.counts = self._cells.sum(axis=0).reshape(-1, 3)

    def _counts_within(self, masks: Floats) -> Floats:
        return (masks @ self._cells).reshape(len(masks), *self.counts.shape)

    @cached_property
    def _by_condition(self) -> tuple[tuple[str, ...], Floats]:
        same = self._synonyms
        tags = [{same.get(t, t) for t in trial.tags} if same else trial.tags for trial in self._trials]
        seen = Counter(tag for held in tags for tag in held)
        varied = sorted((tag for tag in seen if seen[tag] < len(tags)), key=lambda tag: (-seen[tag], tag))
        row_of = {tag: row for row, tag in enumerate(varied[:MAX_CONDITIONS])}
        masks = np.zeros(len(row_of) * len(tags))
        masks[[row_of[t] * len(tags) + at for at, held in enumerate(tags) for t in held if t in row_of]] = 1
        return tuple(row_of), self._counts_within(masks.reshape(len(row_of), len(tags)))

    @cached_property
    def _change_times(self) -> Floats:
        dated = np.unique(self._times)[:0:-1]
        if not len(dated):
            return dated
        # Closer together near the present, where a change is newest and matters most.
        steps = np.linspace(0, 1, MAX_CHANGE_TIMES) ** 1.8 * (len(dated) - 1)
        return dated[np.unique(steps.astype(int))]

    def forecast(
        self, fix_chances: Floats, holds: frozenset[str], suspicion: Callable[[Sequence[str]], Floats]
    ) -> Forecast:
        """`suspicion` gives conditions by actions: how likely each is, beforehand, to be the spoiler."""
        whole = _Side(self.counts, self.roles)
        scale = whole.log_evidence.max(axis=1)
        conditions, with_condition = self._by_condition
        by_condition = _Splits(with_condition, self.counts, self.roles, scale)
        since = self._counts_within((self._times >= self._change_times[:, None]).astype(float))
        by_time = _Splits(since, self.counts, self.roles, scale)
        applies = np.array([condition in holds for condition in conditions], dtype=bool)
        accounts = _Accounts(whole, scale, by_condition, by_time, suspicion(conditions), applies)
        first = accounts.weigh(fix_chances)
        # Most incidents have one fix: once it is known, the untried actions are less likely to be another.
        unfixed = np.clip(1 - first.moments[:, 4], 1e-6, 1)
        result = accounts.weigh(
            fix_chances * (0.45 + 0.9 * unfixed.prod() / unfixed).clip(max=0.9 / fix_chances)
        )
        changed_at = self._change_times[result.change.argmax()] if len(result.change) else UNDATED
        return Forecast(
            chances=result.moments[:, :3],
            squares=result.moments[:, 3],
            conditions=conditions,
            spoils=result.spoils,
            shifts=result.shifts,
            stopped=result.stopped,
            changed_at=float(changed_at),
        )


@dataclass(frozen=True)
class _Weighed:
    moments: Floats
    spoils: Floats
    shifts: Floats
    stopped: Floats
    change: Floats


def _pairs(*cells: tuple[int, int, float]) -> Floats:
    table = np.zeros((4, 4))
    for inside, outside, share in cells:
        table[inside, outside] = share
    return table


# A spoiler often goes unrecorded, which makes the fix look erratic without it.
_WORSE_INSIDE = _pairs(
    (USELESS, FIX, 0.68), (PALLIATIVE, FIX, 0.1), (USELESS, ERRATIC, 0.17), (ERRATIC, FIX, 0.05)
)
_STOPPED = _pairs((USELESS, FIX, 0.75), (PALLIATIVE, FIX, 0.1), (USELESS, ERRATIC, 0.15))


@dataclass(frozen=True)
class _Accounts:
    whole: _Side
    scale: Floats
    by_condition: _Splits
    by_time: _Splits
    suspicion: Floats
    applies: np.ndarray

    def weigh(self, fix_chances: Floats) -> _Weighed:
        prior, fix = role_prior(fix_chances), fix_chances[:, None, None]
        if len(self.applies):
            prior[:, FIX] *= 1 - SPOILER_PRIOR
        constant = prior * np.exp(self.whole.log_evidence - self.scale[:, None])
        each = self.by_condition.likelihood * self.suspicion[..., None, None] * fix
        spoiled = each * SPOILER_PRIOR * _WORSE_INSIDE
        split = spoiled + each * ENABLER_PRIOR * _WORSE_INSIDE.T
        inside = np.einsum("car,carm->cam", split.sum(axis=3), self.by_condition.inside.moments)
        outside = np.einsum("car,carm->cam", split.sum(axis=2), self.by_condition.outside.moments)
        steady = constant.sum(axis=1) + split.sum(axis=(0, 2, 3))
        steady_moments = np.einsum("ar,arm->am", constant, self.whole.moments)
        steady_moments += np.where(self.applies[:, None, None], inside, outside).sum(axis=0)

        # A change comes to a kind of incident, so the old fix stops and a new one starts at the same time.
        relative = self.by_time.likelihood * fix / steady[:, None, None]
        stopping = relative * 2.0 * _STOPPED
        moved = stopping + relative * 1.5 * _STOPPED.T
        stays = np.clip(1 - 2.5 * fix_chances, 0.3, 1)
        per_action = stays + moved.sum(axis=(2, 3))
        odds = np.log(per_action).sum(axis=1) + np.log(CHANGE_PRIOR / max(len(moved), 1))
        change = np.exp(odds - np.logaddexp.reduce(np.append(odds, 0.0)))
        share = change[:, None] / per_action
        unchanged = (1 - change.sum() + (share * stays).sum(axis=0)) / steady
        moments = steady_moments * unchanged[:, None]
        moments += np.einsum("ta,tar,tarm->am", share, moved.sum(axis=3), self.by_time.inside.moments)
        return _Weighed(
            moments=moments,
            spoils=spoiled.sum(axis=(2, 3)) * unchanged,
            shifts=(inside - outside)[..., SUCCESS] * unchanged,
            stopped=(share * stopping.sum(axis=(2, 3))).sum(axis=0),
            change=change,
        )
