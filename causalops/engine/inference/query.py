"""The incident under analysis, read in the light of the history's vocabulary."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from causalops.engine.features import terms
from causalops.engine.features.history import History
from causalops.engine.features.profile import (
    HINDSIGHT_WORD,
    TAG,
    WORD,
    Profile,
    first_sight,
    profile,
    terms_of,
)
from causalops.engine.model import Model
from causalops.engine.values import Case, Context

MAX_WORDS = 60
MAX_NEAR_TERMS = 400
MENTION_SLACK_WORDS = 2
# Near enough to stand in for a term that the history has never seen.
STAND_IN_CREDIT = 0.55


@dataclass(frozen=True)
class Query:
    profile: Profile
    # What holds: its own tags, the known ones that its text mentions, and stand-ins for unknown ones.
    holds: frozenset[str]
    absent: frozenset[str]
    mentioned: tuple[str, ...]
    # Its tags that no past case has and that have no near synonym.
    strange: tuple[str, ...]
    # For each of its tags, the part credit that other terms earn.
    near: dict[str, dict[str, float]]
    # Each word's rarity in the history.
    words: dict[str, float]

    @cached_property
    def _clauses(self) -> list[terms.Clause]:
        case = self.profile.case
        report = "\n".join((*case.symptoms, *case.conditions, first_sight(case)))
        return list(terms.clauses(report, as_topics=False))

    def states(self, label: str) -> bool | None:
        """Whether a condition that a person wrote holds; None if nobody has said."""
        tag = terms.term(label)
        opposite = terms.denied(tag)
        if tag in self.holds or opposite in self.absent:
            return True
        if tag in self.absent or opposite in self.holds:
            return False
        needed = terms.gist(tag)
        if any(needed <= set(held.split()) and not terms.opposed(tag, held) for held in self.holds):
            return True
        said, denied = _mentions(self._clauses, [opposite or tag], terms.gist)
        if said or denied:
            return bool(said) != bool(opposite)
        return bool(opposite) if any(needed - {"no"} == terms.gist(gone) for gone in self.absent) else None


def rarity(frequency: int, cases: int) -> float:
    return math.log(1 + (cases + 1) / (frequency + 0.5))


def read_query(incident: Case, history: History, model: Model, context: Context) -> Query:
    own = profile(incident, context.now)
    # A tag such as "migration, no flags" denies only a part of itself, so it is read as a sentence too.
    mixed = [label for label in (*incident.symptoms, *incident.conditions) if terms.denied(terms.term(label))]
    text = "\n".join((*mixed, first_sight(incident)))
    stems = {word for clause, _ in terms.clauses(text) for word in clause}
    said, denied = _mentions(terms.clauses(text, as_topics=False), _known_tags(history, stems))
    tags = set(own.tags)
    absent = set(own.absent) | (denied - said - tags)
    mentioned = said - tags - absent
    absent |= _contradicted(tags, history) - tags - mentioned
    near = _near(sorted(tags), absent, history, model, context)
    stand_ins, strange = set(), []
    for tag in sorted(tags):
        if not history.frequency(TAG + tag):
            credit, best = max(((credit, other) for other, credit in near[tag].items()), default=(0, ""))
            if credit >= STAND_IN_CREDIT:
                stand_ins.add(best)
            elif not terms.denied(tag):
                strange.append(tag)
    holds = _with_synonyms(tags | mentioned | stand_ins, model)
    return Query(
        profile=own,
        holds=holds,
        absent=_with_synonyms(absent, model) - holds,
        mentioned=tuple(sorted(mentioned)),
        strange=tuple(strange),
        near=near,
        words=_words(own, history),
    )


def _contradicted(tags: set[str], history: History) -> set[str]:
    rivals = {TAG + rival for tag in tags for rival in terms.rivals(tag)}
    known = {token for segment in history.segments for token in rivals if token in segment.column_of}
    return {token[1:] for token in known if history.frequency(token)}


def _with_synonyms(tags: set[str], model: Model) -> frozenset[str]:
    heads = {model.synonym_of.get(tag, tag) for tag in tags}
    return frozenset(tags | heads | {word for word, head in model.synonyms if head in heads})


def _known_tags(history: History, words: set[str]) -> list[str]:
    return sorted(
        tag
        for tag in {t for s in history.segments for word in words for t in s.tags_by_word.get(word, ())}
        if 2 * len(words.intersection(tag.split())) > len(tag.split()) and history.frequency(TAG + tag)
    )


def _mentions(
    clauses: Iterable[terms.Clause], tags: list[str], words_of: Callable[[str], Iterable[str]] = str.split
) -> tuple[set[str], set[str]]:
    """The tags that a text affirms, and those that it denies."""
    said: set[str] = set()
    denied: set[str] = set()
    for stems, negated in clauses if tags else ():
        present = set(stems)
        for tag in tags:
            needed = set(words_of(tag))
            if needed <= present:
                width = len(needed) + MENTION_SLACK_WORDS
                if any(needed <= set(stems[at : at + width]) for at in range(len(stems))):
                    is_denied = not needed.isdisjoint(negated)
                    # A "no" that reads like "no schema migration" may be about something else.
                    if is_denied or "no" not in needed:
                        (denied if is_denied and "no" not in needed else said).add(tag)
    return said, denied


def _near(
    tags: list[str], absent: set[str], history: History, model: Model, context: Context
) -> dict[str, dict[str, float]]:
    near = {
        tag: {other: terms.overlap(tag, other) for other in _known_tags(history, set(tag.split()))}
        for tag in tags
    }
    for pair in context.recall.near_terms[:MAX_NEAR_TERMS]:
        first, second = terms.term(pair.first), terms.term(pair.second)
        for tag, other in ((first, second), (second, first)):
            if tag in near and not terms.opposed(tag, other) and history.frequency(TAG + other):
                near[tag][other] = max(near[tag].get(other, 0), min(0.9, 2 * pair.similarity - 1))
    for tag in tags:
        near[tag] |= dict.fromkeys(sorted(_with_synonyms({tag}, model)), 1.0)
    return {
        tag: {
            other: credit
            for other, credit in others.items()
            if credit and other != tag and other not in absent
        }
        for tag, others in near.items()
    }


def _words(own: Profile, history: History) -> dict[str, float]:
    case = own.case
    # The title first, because only so many words are read.
    title = terms.words(case.title)
    rest = terms.words(first_sight(case)) | {
        w for tag in terms_of((*case.symptoms, case.cause)) for w in tag.split()
    }
    chosen = [*sorted(title), *sorted(rest - title)][: 4 * MAX_WORDS]
    counts = {
        word: history.frequency(WORD + word) + history.frequency(HINDSIGHT_WORD + word) for word in chosen
    }
    chosen.sort(key=lambda word: (word not in title, not counts[word], counts[word]))
    cases = len(history)
    return {word: rarity(counts[word], cases) for word in chosen[:MAX_WORDS]}
