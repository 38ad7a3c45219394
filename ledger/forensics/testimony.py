"""What each source says about incidents like this one, and whether the rest of memory contradicts it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from causalops.engine import terms
from causalops.engine.advice import Advice, Branch
from causalops.engine.profile import OUTCOMES
from memory.cases import RecordData
from memory.models.store import Memory
from memory.state import State

# A contradiction needs this gap between two rates of success, and these odds that the rates really differ.
MIN_RATE_GAP = 0.35
MIN_ODDS = 8.0
# One incident against another is no contradiction.
MIN_INCIDENTS = 2
MIN_MARK_ODDS = 4.0
TYPICAL_SHARE, RARE_SHARE = 0.7, 0.15


@dataclass(frozen=True)
class Witness:
    """One source's account of one incident."""

    key: str
    source_id: UUID
    revision: int
    record: RecordData

    @cached_property
    def signs(self) -> frozenset[str]:
        return signs_of(self.record, self.record.get("interventions", ()))

    def worked(self, action: str) -> bool | None:
        """None if it does not say. Trying twice in one night is one observation."""
        return worked_in(self.record.get("interventions", ()), action)


class Tally(NamedTuple):
    worked: int = 0
    tried: int = 0

    @classmethod
    def of(cls, results: Iterable[bool | None]) -> "Tally":
        known = [result for result in results if result is not None]
        return cls(sum(known), len(known))

    @property
    def rate(self) -> float:
        return self.worked / self.tried if self.tried else math.nan

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.worked + other.worked, self.tried + other.tried)

    def __str__(self) -> str:
        return f"{self.worked} of {self.tried}"


@dataclass(frozen=True)
class Dispute:
    """The advice that failed, and what the rest of memory would have advised."""

    wrong: Branch
    # The best of the others, best first.
    rivals: Sequence[Branch]
    rest: Sequence[Witness]
    # The incident's own signs, and every attempt made in it, before or after the advice.
    signs: frozenset[str]
    attempts: Sequence[RecordData]

    @property
    def better(self) -> Branch:
        return self.rivals[0]

    def against_records(self, own: Sequence[Witness]) -> str | None:
        """The contradiction in words, if the records make the wrong branch look better or a rival worse."""
        claims, odds, dissent = [], 1.0, set()
        for branch, flatters in ((self.wrong, True), *((rival, False) for rival in self.rivals)):
            said, rest = (tally(group, branch.action) for group in (own, self.rest))
            here = _odds_of_differing(said, rest.plus(Tally.of([worked_in(self.attempts, branch.action)])))
            is_at_odds = (said.rate - rest.rate) * (1 if flatters else -1) >= MIN_RATE_GAP
            # Agreeing about a long shot does not excuse a source.
            odds *= here if is_at_odds or branch in (self.wrong, self.better) else 1
            if is_at_odds:
                dissent |= {other.key for other in self.rest if other.worked(branch.action) is (not flatters)}
                claims.append(
                    f"It says “{branch.label}” worked in {said} incidents; the rest of memory says {rest}."
                )
        others = [other for other in self.rest if other.key in dissent]
        is_enough = claims and odds >= MIN_ODDS and len(dissent) + self._confirmed >= MIN_INCIDENTS
        return " ".join(claims) if is_enough and not self._is_another_kind(own, others) else None

    def against_ban(self, condition: str) -> str | None:
        """Only successes under that very condition contradict "not when"."""
        term = terms.term(condition)
        under = tally([other for other in self.rest if term in other.signs], self.better.action)
        if under.rate > 0.5 and under.worked + self._confirmed >= MIN_INCIDENTS:
            return (
                f"It rules out “{self.better.label}” when “{condition}” holds; "
                f"the rest of memory says that it then worked {under} times."
            )
        return None

    def against_praise(self) -> str | None:
        rest = tally(self.rest, self.wrong.action)
        if rest.tried + self._confirmed >= MIN_INCIDENTS and 1 - rest.rate >= TYPICAL_SHARE:
            return f"Its rule advises “{self.wrong.label}”; the rest of memory says that worked {rest} times."
        return None

    @property
    def _confirmed(self) -> bool:
        return worked_in(self.attempts, self.better.action) is True

    def _is_another_kind(self, own: Sequence[Witness], dissent: Sequence[Witness]) -> bool:
        """Look-alikes have different fixes, and both sides are right. Each then has a mark that the other lacks."""
        ours, theirs = _marks(own, dissent), _marks(dissent, own)
        if _varies(own):
            return bool(ours and theirs)
        # Copies of one record have marks by accident, where real incidents vary.
        is_copied = len(own) > MIN_INCIDENTS and _varies(dissent)
        return bool(ours & self.signs and theirs - self.signs) and not is_copied and not self._confirmed


def witnesses(state: State, keys: Collection[str]) -> list[Witness]:
    accounts = state.live().filter(form=Memory.Form.CASE, incident_key__in=keys, write__trust__gt=0)
    rows = accounts.order_by("pk").values_list("incident_key", "write__source", "write__revision", "data")
    return [Witness(key, source, revision or 0, record) for key, source, revision, record in rows]


def cited_keys(advice: Advice, actions: Collection[str] = ()) -> set[str]:
    """The incidents behind these branches, or behind all of the advice."""
    keys = set() if actions else {past.incident for past in advice.similar}
    for branch in advice.branches:
        if not actions or branch.action in actions:
            keys |= {item.incident for item in branch.evidence}
            keys |= {key for rule in branch.not_when if rule.applies for key in rule.support}
    return keys


def tally(group: Iterable[Witness], action: str) -> Tally:
    return Tally.of(witness.worked(action) for witness in group)


def worked_in(attempts: Iterable[RecordData], action: str) -> bool | None:
    outcomes = {told["outcome"] for told in attempts if told["action"] == action}.intersection(OUTCOMES)
    return "success" in outcomes if outcomes else None


def signs_of(record: RecordData, attempts: Iterable[RecordData] = ()) -> frozenset[str]:
    labels = [*record.get("symptoms", ()), *record.get("conditions", ())]
    labels += [label for told in attempts for label in told.get("conditions", ())]
    service = {f"service: {terms.name(record['service'])}"} if record.get("service") else set()
    return frozenset(map(terms.term, labels)) | service


def _varies(group: Sequence[Witness]) -> bool:
    return len({witness.signs for witness in group}) > len(group) / 2


def _marks(group: Sequence[Witness], others: Sequence[Witness]) -> set[str]:
    """Signs that are common in the group and rare among the others, by more than chance."""
    here, there = (Counter(sign for one in side for sign in one.signs) for side in (group, others))
    seen = {sign: (Tally(here[sign], len(group)), Tally(there[sign], len(others))) for sign in here}
    return {
        sign
        for sign, (ours, theirs) in seen.items()
        if ours.rate > RARE_SHARE >= theirs.rate and _odds_of_differing(ours, theirs) >= MIN_MARK_ODDS
    }


def _odds_of_differing(first: Tally, second: Tally) -> float:
    """The Bayes factor for two rates of success against one, with Jeffreys priors."""
    return math.exp(_log_evidence(first) + _log_evidence(second) - _log_evidence(first.plus(second)))


def _log_evidence(seen: Tally) -> float:
    ways = math.lgamma(seen.worked + 0.5) + math.lgamma(seen.tried - seen.worked + 0.5)
    return ways - math.lgamma(seen.tried + 1) - math.log(math.pi)
