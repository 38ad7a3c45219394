"""Which of the model's mechanisms this incident is, if any."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from causalops.engine.features.history import History
from causalops.engine.features.profile import CAUSE, RELEASE, SERVICE, TAG, WORD
from causalops.engine.inference.query import Query
from causalops.engine.inference.trials import Member
from causalops.engine.model import LISTED_KINDS, Floats, Model, softmax

MAX_MEMBERS = 200
# In 255ths.
MIN_MEMBERSHIP = 20
RECENT_CASES = 1_500
# Responders record about this share of the conditions that hold.
RECORDED_SHARE = 0.7
# Of a new mechanism's own signs, the share that the history has never seen at all.
UNHEARD_OF_SHARE = 0.3
# A new look-alike keeps most of its family's signs, few of one member's, and brings some of its own.
KEEPS_FAMILY_SIGN, KEEPS_OWN_SIGN, BRINGS_SHARE = 0.96, 0.03, 0.6


@dataclass(frozen=True)
class Diagnosis:
    # Log odds of each mechanism, and last of one that the model has not seen.
    scores: Floats
    membership: NDArray[np.uint8]
    # How much of a usual report this incident offers the model, from 0 to 1.
    fullness: float
    # Whether it fits the known mechanisms worse than nearly all past incidents did.
    is_outlier: bool = False

    @property
    def probabilities(self) -> Floats:
        return softmax(self.scores)[:-1]

    def with_evidence(self, log_odds: Floats) -> "Diagnosis":
        return replace(self, scores=self.scores + np.append(log_odds, 0.0))

    def kinship(self) -> Floats:
        """Each row's chance of sharing the incident's mechanism."""
        result, probabilities = np.zeros(self.membership.shape[1]), self.probabilities
        for mechanism in np.flatnonzero(probabilities > 0.02):
            result += self.membership[mechanism] * (probabilities[mechanism] / 255)
        return result


def membership(history: History, model: Model) -> NDArray[np.uint8]:
    return history.column(lambda segment: segment.membership(model))


def members(history: History, shares: NDArray[np.uint8], most: int = MAX_MEMBERS) -> list[Member]:
    """The most recent cases of one mechanism, newest first."""
    rows = history.latest_rows(shares >= MIN_MEMBERSHIP, most)
    return list(zip(history.at(rows), (shares[rows] / 255).tolist(), strict=True))


# Memory changes far less often than it is asked. Weak, so that a history can be forgotten.
_latest_rates: WeakKeyDictionary[History, tuple[str, NDArray[np.uint8], Floats]] = WeakKeyDictionary()


def _shares_and_rates(history: History, model: Model) -> tuple[NDArray[np.uint8], Floats]:
    known = _latest_rates.get(history)
    if known is None or known[0] != model.fingerprint:
        shares = membership(history, model)
        known = _latest_rates[history] = model.fingerprint, shares, _current_rates(history, shares)
    return known[1:]


def diagnose(query: Query, history: History, model: Model) -> Diagnosis:
    shares, prior = _shares_and_rates(history, model)
    if not prior.any():
        return Diagnosis(np.append(np.full(len(prior), -np.inf), 0.0), shares, _fullness(query, model))
    known, new = _log_likelihoods(query, model, prior)
    rate = model.new_mechanism_rate
    scores = np.append(known + np.log(1 - rate), new + np.log(rate))
    is_outlier = new - np.logaddexp.reduce(known) > model.outlier_strangeness
    return Diagnosis(scores, shares, _fullness(query, model), bool(is_outlier))


def strangeness(query: Query, model: Model) -> float:
    """The log of how much better a new mechanism would explain the signs than the known ones do."""
    known, new = _log_likelihoods(query, model, model.sizes)
    return float(new - np.logaddexp.reduce(known))


def _log_likelihoods(query: Query, model: Model, prior: Floats) -> tuple[Floats, float]:
    present, fullness = _present(query, model), _fullness(query, model)
    with np.errstate(divide="ignore"):
        log_prior = np.log(prior / prior.sum())
    by_token, as_stray = _token_evidence(query, model, present, fullness)
    by_metric = _metric_evidence(query, model)
    known = log_prior + by_token.sum(axis=1) + by_metric.sum(axis=1)
    as_own, brought = _own_signs(query, model, present, fullness, 1.0)
    stranger = (as_stray + as_own).sum() + brought
    as_own, brought = _own_signs(query, model, present, fullness, BRINGS_SHARE)
    keeps = np.where(model.belongs.sum(axis=0) > 1, KEEPS_FAMILY_SIGN, KEEPS_OWN_SIGN)
    keeps = np.where(model.listed, keeps, 0.6)
    look_alike = np.log(keeps * np.exp(by_token) + (1 - keeps) * np.exp(as_stray + as_own)).sum(axis=1)
    look_alike += log_prior + np.log(0.7 * np.exp(by_metric) + 0.3).sum(axis=1)
    look_alike += brought
    return known, float(np.logaddexp(stranger, np.logaddexp.reduce(look_alike)) - np.log(2))


def _present(query: Query, model: Model) -> list[int]:
    # A word that was read as a tag has had its say.
    spent = {WORD + word for tag in query.mentioned for word in tag.split()}
    tokens = [t for t in query.profile.tokens if t[0] in (WORD, SERVICE, RELEASE, CAUSE) and t not in spent]
    tokens += [TAG + tag for tag in query.holds]
    return sorted({model.column_of[token] for token in tokens if token in model.column_of})


def _fullness(query: Query, model: Model) -> float:
    worth = model.listed * model.token_weights * (0.2 + model.telling)
    measured = len({name for name, _ in query.profile.metrics}.intersection(model.metrics))
    offered = worth[_present(query, model)].sum() + len(query.strange) + 0.5 * measured
    usual = worth @ model.base_rates + 0.5 * min(len(model.metrics), 3)
    return float(min(1.0, offered / max(0.6 * usual, 1.0)))


def _token_evidence(query: Query, model: Model, present: list[int], fullness: float) -> tuple[Floats, Floats]:
    """Mechanisms by tokens; and per token, the same for a mechanism that it does not belong to."""
    rates, base = np.vstack([model.rates, model.stray_rates]), model.base_rates
    evidence = np.zeros_like(rates)
    for kind in LISTED_KINDS:
        columns = model.kinds == kind
        said = columns[present].sum() + (len(query.strange) if kind == TAG else 0)
        # A terse report leaves things out because it is terse.
        thoroughness = min(1.0, said / max(0.4 * base[columns].sum(), 1.0))
        evidence[:, columns] = np.log((1 - rates[:, columns]) / (1 - base[columns])) * thoroughness * fullness
    # Checked and absent says more than unmentioned.
    absent = sorted({model.column_of[TAG + tag] for tag in query.absent if TAG + tag in model.column_of})
    there, anywhere = (np.minimum(r[..., absent] / RECORDED_SHARE, 0.97) for r in (rates, base))
    evidence[:, absent] = np.log((1 - there) / (1 - anywhere))
    evidence[:, present] = np.log(rates[:, present] / base[present])
    if query.profile.case.release is None:
        evidence[:, model.kinds == RELEASE] *= fullness
    evidence *= model.token_weights
    return evidence[:-1], evidence[-1]


def _own_signs(
    query: Query, model: Model, present: list[int], fullness: float, share: float
) -> tuple[Floats, float]:
    """Log odds for a new mechanism with signs of its own: per token, and from how many there are."""
    by_token, total = np.zeros(len(model.tokens)), 0.0
    for kind in LISTED_KINDS:
        columns = model.kinds == kind
        expected = share * model.sizes @ (model.rates - model.stray_rates)[:, columns].clip(0).sum(axis=1)
        expected = expected / model.sizes.sum() + share * (kind == TAG) * 0.5
        unclaimed = columns * model.unclaimed
        each = (1 - UNHEARD_OF_SHARE) * expected * unclaimed / max(unclaimed.sum(), 10.0)
        by_token[present] += (np.log1p(each / model.stray_rates) * model.token_weights)[present]
        weight = model.token_weights[columns].max(initial=0.0)
        total -= (1 - UNHEARD_OF_SHARE) * expected * weight * fullness * bool(columns[present].any())
        if kind == TAG:
            unheard_of = UNHEARD_OF_SHARE * expected
            brought = (
                len(query.strange) * np.log1p(unheard_of / model.new_tags_per_case) - unheard_of * fullness
            )
            total += np.logaddexp(brought, 0.0) - np.log(2)
    return by_token, total


def _metric_evidence(query: Query, model: Model) -> Floats:
    values = dict(query.profile.metrics)
    evidence = np.zeros((len(model.sizes), len(model.metrics)))
    for metric, name in enumerate(model.metrics):
        if name in values:
            evidence[:, metric] = model.metric_evidence(metric, np.array([values[name]], dtype=float))[0]
    return evidence


def _current_rates(history: History, shares: NDArray[np.uint8]) -> Floats:
    """How often each mechanism occurs these days, allowing that its rate may have changed once."""
    from scipy.special import betaln

    rows = history.latest_rows(history.alive, RECENT_CASES)
    running = np.cumsum(shares[:, rows], axis=1, dtype=np.int64) / 255
    total, cases = running[:, -1:], len(rows)
    cuts = np.unique(np.ceil(np.linspace(0, cases, 14)[1:]).astype(int))
    since = running[:, cuts - 1]
    hits, misses = 0.7, 0.7 * max(len(shares) - 1, 1)
    evidence = betaln(since + hits, cuts - since + misses)
    evidence += betaln(total - since + hits, np.maximum(cases - cuts - total + since, 0) + misses)
    # The last cut is the whole window: no change.
    weights = softmax(evidence + np.log(np.where(cuts == cases, 0.95, 0.05 / len(cuts))))
    recent = (weights * since / cuts).sum(axis=1)
    dead = np.flatnonzero(~history.alive)
    ever = (shares.sum(axis=1, dtype=np.uint32) - shares[:, dead].sum(axis=1, dtype=np.uint32)) / 255
    return np.where(ever > 0.3, 0.97 * recent + 0.03 * ever / len(history), 0.0)
