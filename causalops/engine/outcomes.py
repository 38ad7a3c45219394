"""What each action does for one kind of incident, judged from the attempts made on it.

An action plays one of a few roles. Accounts compete by marginal likelihood: the roles are always the same,
they depend on a condition, or they changed at some time. The forecast averages over all of them, so a
coincidence among many tags earns little, and an action that nobody tried keeps its prior.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causalops.engine.model import Floats
from causalops.engine.profile import SUCCESS, Profile, Trial

FIX, PALLIATIVE, USELESS, ERRATIC = range(4)
# Dirichlet parameters over success, temporary and failed.
DEFAULT_ROLES = np.array([[11.6, 0.8, 1.6], [0.8, 7.0, 2.2], [0.9, 1.2, 20.0], [1.6, 0.8, 1.6]])
MAX_CONDITIONS = 60
MAX_CHANGE_TIMES = 14
CHANGE_PRIOR = 0.08
# That one condition changes what works for the whole kind of incident, and that one spoils a single action.
SHARED_SPOILER_PRIOR = 0.3
OWN_SPOILER_PRIOR = 0.08
# Across such a divide: that a fix is still a fix, and the expected number of actions that become one.
FIX_SURVIVES = 0.15
NEW_FIXES = 0.6
# Of the conditions that hold, the share that goes unrecorded.
UNRECORDED = 0.12

# Roles inside a divide by roles outside it. An unrecorded spoiler makes a fix look erratic outside.
_WORSE_INSIDE = np.zeros((4, 4))
_WORSE_INSIDE[[USELESS, PALLIATIVE, ERRATIC, USELESS], [FIX, FIX, FIX, ERRATIC]] = 0.78, 0.1, 0.04, 0.08
# The moments of an action: its three chances, then these.
_SQUARE, _IS_FIX = 3, 4

Member = tuple[Profile, float]


@dataclass(frozen=True)
class Forecast:
    # Actions by outcomes, and per action the mean square of its chance of success.
    chances: Floats
    squares: Floats
    # How well it foretold what has been tried in this incident.
    likelihood: float = 1.0
    conditions: tuple[str, ...] = ()
    # Conditions by actions: the probability that the condition spoils the action.
    spoils: Floats | None = None
    # Conditions by actions: how far the chance of success is higher with the condition than without.
    shifts: Floats | None = None
    # Per action: the probability that it used to work and has stopped.
    stopped: Floats | None = None


@dataclass(frozen=True)
class Situation:
    """What a forecast needs to know of the incident and of the history at large."""

    actions: Sequence[str]
    # Per action: the prior probability that it is a fix.
    fix_chances: Floats
    roles: Floats
    synonyms: Mapping[str, str]
    holds: frozenset[str] = frozenset()
    absent: frozenset[str] = frozenset()
    tonight: Sequence[Trial] = ()

    @property
    def base_chances(self) -> Floats:
        """Actions by outcomes, before any attempt."""
        return role_prior(self.fix_chances) @ (DEFAULT_ROLES / DEFAULT_ROLES.sum(axis=1, keepdims=True))

    def likelihood(self, chances: Floats) -> Floats:
        """Of tonight's outcomes, for any stack of tables of actions by outcomes."""
        result = np.ones(chances.shape[:-2])
        for trial in self.tonight:
            result = result * chances[..., self.actions.index(trial.action), trial.outcome] ** trial.weight
        return result


def role_prior(fix_chances: Floats) -> Floats:
    """Actions by roles."""
    return np.column_stack([fix_chances, np.outer(1 - fix_chances, [0.11, 0.86, 0.03])])


def log_evidence(counts: Floats, roles: Floats) -> Floats:
    """The marginal likelihood of outcome counts (last axis) under each role (new last axis)."""
    from scipy.special import gammaln

    totals, tries = roles.sum(axis=1), counts @ np.ones(3)
    result = np.zeros((*tries.shape, len(roles)))
    cells = gammaln(counts[tries > 0][:, None, :] + roles) @ np.ones(3) - gammaln(roles).sum(axis=1)
    result[tries > 0] = cells + gammaln(totals) - gammaln(tries[tries > 0][:, None] + totals)
    return result


def forecast(
    members: Sequence[Member], situation: Situation, suspicion: Callable[[Sequence[str]], Floats]
) -> Forecast:
    """`suspicion` gives conditions by actions: how likely each is, beforehand, to be the spoiler."""
    tried = _Trials(members, situation)
    conditions, has_condition = tried.by_condition(situation.synonyms)
    accounts = _Accounts(tried, conditions, has_condition, situation, suspicion(conditions))
    first = accounts.weigh(situation.fix_chances)
    # Most incidents have one fix: once it is known, other actions are less likely to be a second.
    unfixed = np.clip(1 - first[1], 1e-6, 1)
    others_unfixed = unfixed.prod() / unfixed
    return accounts.weigh(np.minimum(situation.fix_chances * (0.35 + 1.3 * others_unfixed), 0.8))[0]


class _Trials:
    def __init__(self, members: Sequence[Member], situation: Situation) -> None:
        place = {action: index for index, action in enumerate(situation.actions)}
        self.tags: list[tuple[str, ...]] = []
        cells, weights, times = [], [], []
        for member, share in members:
            made = [trial.action for trial in member.trials]
            for trial in member.trials:
                if trial.action in place:
                    self.tags.append(trial.tags)
                    cells.append(place[trial.action] * 3 + trial.outcome)
                    # Five restarts in one night are not five independent incidents.
                    weights.append(share * trial.weight / made.count(trial.action))
                    times.append(member.time)
        self.times = np.array(times)
        # Trials by actions and outcomes.
        self.cells = np.zeros((len(cells), len(place) * 3))
        self.cells[np.arange(len(cells)), np.array(cells, dtype=np.intp)] = weights

    def by_condition(self, synonyms: Mapping[str, str]) -> tuple[tuple[str, ...], Floats]:
        """The conditions that vary, and conditions by trials: whether it held."""
        same = synonyms.get
        kinds = {tags: at for at, tags in enumerate(dict.fromkeys(self.tags))}
        held = [{same(tag, tag) for tag in tags} if synonyms else tags for tags in kinds]
        seen = Counter(tag for tags in held for tag in tags)
        varied = sorted((tag for tag in seen if seen[tag] < len(held)), key=lambda tag: (-seen[tag], tag))
        row_of = {tag: row for row, tag in enumerate(varied[:MAX_CONDITIONS])}
        masks = np.zeros(len(row_of) * len(held))
        masks[[row_of[t] * len(held) + at for at, tags in enumerate(held) for t in tags if t in row_of]] = 1
        return tuple(row_of), masks.reshape(len(row_of), len(held))[:, [kinds[tags] for tags in self.tags]]

    def by_time(self) -> Floats:
        """Times of change by trials: whether it came after."""
        dated = np.unique(self.times)[:0:-1]
        # Closer together near the present, where a change is newest and matters most.
        steps = np.linspace(0, 1, MAX_CHANGE_TIMES) ** 1.8 * (len(dated) - 1)
        cuts = dated[np.unique(steps.astype(int))] if len(dated) else dated
        return (self.times >= cuts[:, None]).astype(float)


def _moments(counts: Floats, roles: Floats) -> Floats:
    """What each role expects after these counts."""
    posterior = counts[..., None, :] + roles
    total = posterior @ np.ones(3)
    result = np.zeros((*total.shape, 5))
    result[..., :3] = posterior / total[..., None]
    result[..., _SQUARE] = result[..., SUCCESS] * (posterior[..., SUCCESS] + 1) / (total + 1)
    result[..., FIX, _IS_FIX] = 1
    return result


def _blend(weights: Floats, moments: Floats) -> Floats:
    """Sums over roles."""
    return (weights[..., None, :] @ moments)[..., 0, :]


class _Accounts:
    """A divide is a condition or a time. Arrays run over divides, then actions, then roles or moments."""

    def __init__(
        self,
        tried: _Trials,
        conditions: tuple[str, ...],
        has_condition: Floats,
        situation: Situation,
        suspicion: Floats,
    ) -> None:
        self.conditions, self.situation, self.suspicion = conditions, situation, suspicion
        roles = situation.roles if len(situation.roles) else DEFAULT_ROLES
        divides = np.vstack([has_condition, tried.by_time()])
        whole = tried.cells.sum(axis=0).reshape(-1, 3)
        inside = (divides @ tried.cells).reshape(len(divides), *whole.shape)
        sides = np.array([inside, np.maximum(whole - inside, 0)])
        evidence = log_evidence(whole, roles)
        scale = evidence.max(axis=1, keepdims=True)
        self.constant, self.constant_moments = np.exp(evidence - scale), _moments(whole, roles)
        within, without = log_evidence(sides, roles)
        peak = within.max(axis=2, keepdims=True, initial=-np.inf)
        within, without = np.exp(within - peak), np.exp(np.minimum(without + peak - scale, 300))
        # The likelihood that an action is worse inside, and better inside, by its role on each side.
        worse, better = (
            np.array([within * (without @ pairs.T), without * (within @ pairs)])
            for pairs in (_WORSE_INSIDE, _WORSE_INSIDE.T)
        )
        moments = _moments(sides, roles)
        self.worse, self.worse_moments = worse[0].sum(axis=2), _blend(worse, moments)
        self.better, self.better_moments = better[0].sum(axis=2), _blend(better, moments)
        rates = has_condition.mean(axis=1) if has_condition.size else np.zeros(0)
        self.inside_now = np.ones(len(divides))
        self.inside_now[: len(conditions)] = [
            1.0 if tag in situation.holds else 0.0 if tag in situation.absent else min(0.2, UNRECORDED * odds)
            for tag, odds in zip(conditions, rates / (1 - rates), strict=True)
        ]

    def weigh(self, fix_chances: Floats) -> tuple[Forecast, Floats]:
        """The forecast, and each action's probability of being a fix."""
        count, now = len(self.conditions), self.inside_now
        constant = role_prior(fix_chances) * self.constant
        constant[:, FIX] *= 1 - OWN_SPOILER_PRIOR
        own = self.suspicion * fix_chances * OWN_SPOILER_PRIOR
        own_spoils = own * self.worse[:count]
        own_moments = own[..., None] * self.worse_moments[:, :count]
        own_now = np.tensordot([now[:count], 1 - now[:count]], own_moments, 2)
        steady = constant.sum(axis=1) + own_spoils.sum(axis=0)
        steady_moments = (_blend(constant, self.constant_moments) + own_now) / steady[:, None]

        # A divide comes to a kind of incident: the usual fix stops, and another may start, both at once.
        rises = (1 - fix_chances) * np.minimum(NEW_FIXES * fix_chances / fix_chances.sum(), 0.5)
        falls = (1 - FIX_SURVIVES) * fix_chances
        keeps = np.tile((1 - rises / (1 - fix_chances))[:, None], 4)
        keeps[:, FIX] = FIX_SURVIVES
        kept = (constant * keeps).sum(axis=1) + own_spoils.sum(axis=0)
        kept_moments = _blend(constant * keeps, self.constant_moments) + own_now
        divided = kept + falls * self.worse + rises * self.better
        moments = kept_moments + falls[:, None] * self.worse_moments + rises[:, None] * self.better_moments
        moments /= divided[..., None]
        times = len(now) - count
        shared = SHARED_SPOILER_PRIOR * self.suspicion @ (steady_moments[:, _IS_FIX] + 1e-3)
        priors = np.append(
            shared / (steady_moments[:, _IS_FIX] + 1e-3).sum(), [CHANGE_PRIOR / (times or 1)] * times
        )
        odds = np.log(divided / steady).sum(axis=1) + np.log(
            priors / (1 - SHARED_SPOILER_PRIOR - CHANGE_PRIOR)
        )
        each = np.exp(odds - np.logaddexp.reduce(np.append(odds, 0.0)))
        undivided = max(0.0, 1 - each.sum())

        everything = np.concatenate([*moments, steady_moments[None]])
        weights = np.concatenate([each * now, each * (1 - now), [undivided]])
        weights = weights * self.situation.likelihood(everything)
        mean = np.tensordot(weights / weights.sum(), everything, 1)
        fell = each[:, None] * falls * self.worse / divided
        own_share = undivided / steady + each @ (1 / divided)
        shifts = each[:count, None] * (moments[0] - moments[1])[:count, :, SUCCESS]
        result = Forecast(
            chances=mean[:, :3],
            squares=mean[:, _SQUARE],
            likelihood=float(weights.sum()),
            conditions=self.conditions,
            spoils=fell[:count] + own_spoils * own_share,
            shifts=shifts + (own_moments[0] - own_moments[1])[..., SUCCESS] * own_share,
            stopped=fell[count:].sum(axis=0),
        )
        return result, mean[:, _IS_FIX]
