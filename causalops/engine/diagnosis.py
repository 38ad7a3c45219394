"""Which of the model's mechanisms this incident is, if any."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalops.engine.history import History
from causalops.engine.model import LISTED_KINDS, Floats, Model, softmax
from causalops.engine.outcomes import Member
from causalops.engine.profile import CAUSE, RELEASE, SERVICE, TAG, WORD
from causalops.engine.query import Query

MAX_MEMBERS = 250
# In 255ths.
MIN_MEMBERSHIP = 20
RECENT_CASES = 1_500
# Responders record about this share of the conditions that hold.
RECORDED_SHARE = 0.7
NEW_TAGS_IN_NEW_MECHANISM = 1.0


@dataclass(frozen=True)
class Diagnosis:
    # Per mechanism. What is left to 1 is the chance of one that the model has not seen.
    probabilities: Floats
    membership: NDArray[np.uint8]

    def kinship(self) -> Floats:
        """Each row's chance of sharing the incident's mechanism."""
        result = np.zeros(self.membership.shape[1])
        for mechanism in np.flatnonzero(self.probabilities > 0.02):
            result += self.membership[mechanism] * (self.probabilities[mechanism] / 255)
        return result


def membership(history: History, model: Model) -> NDArray[np.uint8]:
    return history.column(lambda segment: segment.membership(model))


def members(history: History, shares: NDArray[np.uint8]) -> list[Member]:
    """The most recent cases of one mechanism, newest first."""
    rows = history.best_rows(shares >= MIN_MEMBERSHIP, MAX_MEMBERS)
    return list(zip(history.at(rows), (shares[rows] / 255).tolist(), strict=True))


def diagnose(query: Query, history: History, model: Model) -> Diagnosis:
    shares = membership(history, model)
    prior = _current_rates(history, shares)
    if not prior.any():
        return Diagnosis(prior, shares)
    by_token, by_metric = _evidence(query, model)
    known = by_token.sum(axis=1) + by_metric.sum(axis=1)
    # A new mechanism either looks like nothing, or shares some of its signs with a known one.
    sibling = np.log(0.6 * np.exp(by_token) + 0.4).sum(axis=1) + np.log(0.7 * np.exp(by_metric) + 0.3).sum(
        axis=1
    )
    with np.errstate(divide="ignore"):
        log_prior = np.log(prior / prior.sum())
    new = np.logaddexp(0.0, np.logaddexp.reduce(log_prior + sibling)) - np.log(2)
    rate, usual = model.new_mechanism_rate, model.new_tags_per_case
    new += len(query.strange) * np.log(1 + NEW_TAGS_IN_NEW_MECHANISM / usual) - NEW_TAGS_IN_NEW_MECHANISM
    scores = np.append(log_prior + known + np.log(1 - rate), new + np.log(rate))
    return Diagnosis(softmax(scores)[:-1], shares)


def if_ruled_out(model: Model, columns: list[int]) -> Floats:
    """Checked and absent says more than unmentioned."""
    there = np.minimum(model.rates[:, columns] / RECORDED_SHARE, 0.97)
    anywhere = np.minimum(model.base_rates[columns] / RECORDED_SHARE, 0.97)
    return np.log((1 - there) / (1 - anywhere)) * model.token_weights[columns]


def _evidence(query: Query, model: Model) -> tuple[Floats, Floats]:
    """Mechanisms by tokens, and mechanisms by metrics."""
    own = query.profile
    tokens = [TAG + tag for tag in query.holds]
    # A word that was read as a tag has had its say.
    spent = {WORD + word for tag in query.mentioned for word in tag.split()}
    tokens += [t for t in own.tokens if t[0] in (WORD, SERVICE, RELEASE, CAUSE) and t not in spent]
    present = sorted({model.column_of[token] for token in tokens if token in model.column_of})
    by_token = np.zeros_like(model.rates)
    for kind in LISTED_KINDS:
        of_kind = model.kinds == kind
        said = of_kind[present].sum() + (len(query.strange) if kind == TAG else 0)
        # A terse report leaves things out because it is terse.
        thoroughness = min(1.0, said / max(0.6 * model.base_rates[of_kind].sum(), 1.0))
        by_token[:, of_kind] = model.if_unmentioned[:, of_kind] * thoroughness
    absent = sorted({model.column_of[TAG + tag] for tag in query.absent if TAG + tag in model.column_of})
    by_token[:, absent] = if_ruled_out(model, absent)
    by_token[:, present] = model.if_present[:, present]
    values = dict(own.metrics)
    by_metric = np.zeros((len(model.sizes), len(model.metrics)))
    for metric, name in enumerate(model.metrics):
        if name in values:
            by_metric[:, metric] = model.metric_evidence(metric, np.array([values[name]], dtype=float))[0]
    return by_token, by_metric


def _current_rates(history: History, shares: NDArray[np.uint8]) -> Floats:
    """How often each mechanism occurs these days, allowing that its rate may have changed once."""
    from scipy.special import betaln

    rows = history.best_rows(history.alive, RECENT_CASES)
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
    ever = (shares @ history.alive.astype(np.int32) if len(history) > cases else total[:, 0] * 255) / 255
    return np.where(ever > 0.3, 0.97 * recent + 0.03 * ever / len(history), 0.0)
