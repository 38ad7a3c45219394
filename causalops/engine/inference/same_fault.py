"""The chance that a past incident is this same fault, judged from text by a fitted logistic model."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from causalops.engine.features import terms
from causalops.engine.features.profile import DAY_SECONDS, HINDSIGHT_WORD, UNDATED, WORD, Profile, first_sight
from causalops.engine.inference.query import Query
from causalops.engine.knowledge.weights import Weights
from causalops.engine.model import Floats
from causalops.engine.values import Hit

LIKENESSES = ("passage", "whole", "keyword", "wording")
# Each of these can only raise the chance. A gap is the likeness less the best that any candidate has.
RISING = (
    *(form.format(name) for form in ("{}", "log_{}", "{}_gap") for name in LIKENESSES),
    "contrast",
    "identifiers",
    "service",
)
FEATURES = (*RISING, "age", "history_size", "document_length")
# The cosine of two unrelated reports. A team's boilerplate raises it, which the runners-up show.
UNRELATED_COSINE, RUNNERS_UP = 0.15, 7
# By the best signal: a past incident that reaches none of these has only the odds of a guess.
RESEMBLANCE = {
    "embedding": {"passage": 0.37, "keyword": 0.25},
    "keyword": {"keyword": 0.1},
    "none": {"wording": 0.25},
}
USUAL_AGE_DAYS = 150
# Past this the fitted histories say nothing of what a longer one means.
LARGE_HISTORY = 300
# Long documents are written about rare faults, and brief records about the ones that keep coming back.
BRIEF_CHARACTERS, LONG_CHARACTERS = 300, 4_000
# Hindsight always returns something, and its scores cannot be compared, so only its rank counts.
HINDSIGHT_LOG_ODDS = 1.0
# Too few real reports are quoted whole by an earlier incident to fit on, so this is set by hand: the least chance
# when one holds all of a report, by the report's number of words. Most of them, as one alert with another
# cause would give, count for as little as the shortest.
QUOTED_WORDS, QUOTED_CHANCES = (5, 10, 14), (0.12, 0.35, 0.75)
QUOTED_COVERAGES = (0.75, 0.85, 0.92, 0.98)
# Also by hand: the least chance when the same alert fired on the same service, for a brief record and a long one.
SAME_ALERT_CHANCES = (0.45, 0.15)
MIN_ALERT_CHARACTERS = 12
# Pages of two different alerts share all their boilerplate.
OTHER_ALERT_LOG_ODDS = -1.5
# A runner-up with this share of the report's words may be this fault once more, and is no sign of boilerplate.
REPEAT_WORDING = 0.7

# Alert names, hosts, error codes and the like.
_IDENTIFIER = re.compile(
    r"\b(?:[A-Za-z]+[a-z][A-Z]\w+|[A-Za-z]+[-_.]?\d\w*|\w+(?:[_.]\w*[A-Za-z]\w*)+|E[A-Z]{4,})\b"
)

_ALERT_NAME = re.compile(r"\b(?:[A-Z]++[a-z0-9]++){3,}\b")

HitsByKey = Mapping[str, Sequence[Hit]]


class Verdict(NamedTuple):
    chance: float
    resembles: bool


def best_signal(hits: HitsByKey) -> str:
    signals = {hit.signal for found in hits.values() for hit in found}
    return next((signal for signal in ("embedding", "keyword") if signal in signals), "none")


def judge(
    query: Query, candidates: Sequence[Profile], hits: HitsByKey, size: int, weights: Weights
) -> list[Verdict]:
    if not candidates:
        return []
    signal, found = best_signal(hits), features(query, candidates, hits, size)
    named = weights.same_fault[signal]
    log_odds = found @ [named[name] for name in FEATURES] + named["bias"]
    alerts = _alert_names(query.profile)
    for row, past in enumerate(candidates):
        if alerts and (theirs := _alert_names(past)):
            log_odds[row] += OTHER_ALERT_LOG_ODDS * alerts.isdisjoint(theirs)
        ranks = [hit.rank for hit in hits.get(past.key, ()) if hit.signal == "hindsight"]
        log_odds[row] += HINDSIGHT_LOG_ODDS / math.sqrt(max(1, min(ranks))) if ranks else 0.0
    resembles = np.any(
        [found[:, FEATURES.index(n)] >= least for n, least in RESEMBLANCE[signal].items()], axis=0
    )
    least = np.maximum(_if_quoted(query, candidates, hits), _if_same_alert(query, candidates))
    chances, resembles = np.maximum(1 / (1 + np.exp(-log_odds)), least), resembles | (least > 0.1)
    return list(map(Verdict, chances.tolist(), resembles.tolist()))


def _if_quoted(query: Query, candidates: Sequence[Profile], hits: HitsByKey) -> Floats:
    coverage = _scores(candidates, hits, "coverage", otherwise=np.zeros(len(candidates)))
    whole = np.interp(len(query.words), QUOTED_WORDS, QUOTED_CHANCES, left=0.0)
    most = min(whole, QUOTED_CHANCES[0])
    return np.interp(coverage, QUOTED_COVERAGES, (0.0, most, most, whole))


def _if_same_alert(query: Query, candidates: Sequence[Profile]) -> Floats:
    own = query.profile.case
    said = f" {_without_numbers(' '.join((*own.alerts, own.title, own.description)))} "
    own_title = _without_numbers(own.title)

    def chance(past: Profile) -> float:
        names = map(_without_numbers, past.case.alerts)
        has_fired = any(len(name) >= MIN_ALERT_CHARACTERS and f" {name} " in said for name in names)
        title = _without_numbers(past.case.title)
        has_fired |= len(title) >= MIN_ALERT_CHARACTERS and title == own_title
        if not has_fired or _service(query, past) < 0:
            return 0.0
        lengths = LONG_CHARACTERS / 2, LONG_CHARACTERS
        return float(np.interp(past.case.document_length, lengths, SAME_ALERT_CHANCES))

    return np.array([chance(past) for past in candidates])


def _alert_names(incident: Profile) -> set[str]:
    """Only those written as one word, as in Prometheus. Other tools' names are sentences, and get reworded."""
    return set(_ALERT_NAME.findall(" ".join((*incident.case.alerts, incident.case.title))))


def _without_numbers(text: str) -> str:
    """A page's figures differ each time that it fires."""
    return " ".join(re.findall(r"\b[^\W_\d]\w*", text[: terms.MAX_TEXT_CHARACTERS].casefold()))


def features(query: Query, candidates: Sequence[Profile], hits: HitsByKey, size: int) -> Floats:
    """Candidates by FEATURES."""
    own = query.profile
    passage = _scores(candidates, hits, "embedding")
    found = {
        "passage": passage,
        "whole": _scores(candidates, hits, "whole", otherwise=passage),
        "keyword": _scores(candidates, hits, "keyword").clip(0, 1),
        "wording": np.array([wording(query, past) for past in candidates]),
    }
    found |= {f"{name}_gap": found[name] - found[name].max() for name in LIKENESSES}
    found |= {f"log_{name}": np.log(found[name].clip(0) + 0.03) for name in LIKENESSES}
    identifiers = _identifiers(own)
    rest = np.argsort(-found["whole"], kind="stable")[1:]
    runners_up = rest[found["wording"][rest] < REPEAT_WORDING][:RUNNERS_UP]
    background = np.append(found["whole"][runners_up], [UNRELATED_COSINE] * 2).mean()
    lengths = np.log(
        np.clip([past.case.document_length for past in candidates], BRIEF_CHARACTERS, LONG_CHARACTERS)
    )
    found |= {
        "contrast": np.full(len(candidates), -background * passage.any()),
        "identifiers": np.sqrt(
            [min(4, len(identifiers & _identifiers(past))) if identifiers else 0 for past in candidates]
        ),
        "service": np.array([_service(query, past) for past in candidates]),
        "age": np.log1p([_age_days(own, past) for past in candidates]),
        "history_size": np.full(len(candidates), math.log(min(size, LARGE_HISTORY))),
        "document_length": np.full(len(candidates), lengths.mean()),
    }
    return np.column_stack([found[name] for name in FEATURES])


def wording(query: Query, past: Profile) -> float:
    """The share of the report's words that the past incident has too, rare ones counting most."""
    tokens = set(past.tokens)
    shared = sum(
        r for word, r in query.words.items() if WORD + word in tokens or HINDSIGHT_WORD + word in tokens
    )
    return shared / (sum(query.words.values()) or 1)


def _scores(
    candidates: Sequence[Profile], hits: HitsByKey, signal: str, otherwise: Floats | None = None
) -> Floats:
    scores = {key: hit.score for key, found in hits.items() for hit in found if hit.signal == signal}
    if otherwise is None:
        # One that a signal did not list scored less than all that it did.
        otherwise = np.full(len(candidates), 0.5 * min(scores.values(), default=0.0))
    return np.array([scores.get(past.key, other) for past, other in zip(candidates, otherwise, strict=True)])


def _identifiers(incident: Profile) -> set[str]:
    text = " ".join((*incident.case.symptoms, first_sight(incident.case)))[: terms.MAX_TEXT_CHARACTERS // 4]
    return {name.casefold() for name in _IDENTIFIER.findall(text)}


def _service(query: Query, past: Profile) -> float:
    """1 if the report names the past incident's service, and -1 if each has one and they differ."""
    theirs, ours = terms.label_words(past.case.service), terms.label_words(query.profile.case.service)
    if theirs and theirs <= ours | query.words.keys():
        return 1.0
    return -1.0 if theirs and ours and theirs.isdisjoint(ours) and not past.case.document_length else 0.0


def _age_days(own: Profile, past: Profile) -> float:
    return USUAL_AGE_DAYS if UNDATED in (own.time, past.time) else abs(own.time - past.time) / DAY_SECONDS
