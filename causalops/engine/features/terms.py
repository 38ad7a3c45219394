"""Reduces a team's words to comparable terms, whatever their case, hyphens, plurals and order."""

import re
import sys
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from Stemmer import Stemmer

from causalops.engine import negation

MAX_TEXT_CHARACTERS = 4_000
CALM_CLAUSE_WORDS = 5

Clause = tuple[list[str], set[str]]

_WORD = re.compile(r"[^\W_]+")
_CAMEL_JOINT = re.compile(
    r"(?<=\bNo)(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
_CLAUSE_END = re.compile(r"[,;!?\n()]|[.:](?:\s|$)|\b(?:but|and|while|after|since)\b")
_VERSION = re.compile(r"(?<!\S)(?:v\d[\w.-]*|\d+\.\d+(?:\.\d+)?)(?!\S)")
_FILLERS = frozenset(["the", "an", "is", "are", "was", "were", "of", "has", "have", "been", "did", "does"])
_COMMON_WORDS = """
    a about after again all also and any as at be because before being but by can could do during for from
    had how i if in into it its just keep keeps may more on or our s seem seems should since so some t than
    that their them then there these they this to too until us very we what when which while who why will
    with would you no not without never non neither nor none
"""
_COMMON = _FILLERS | frozenset(_COMMON_WORDS.split())
_INESSENTIAL = "a any there in running ran progress underway ongoing happening currently still job task"
_DONE_TO_DATA = "backfill import export reindex restore sync"
# Embeddings place opposites close together, so these keep "climbing" apart from "flat".
_DIRECTIONS = {
    1: "high higher climbing rising rise growing increasing increased up spike spiking elevated full "
    "exhausted saturated maxed slow above unhealthy invalid expired enabled on",
    0: "flat steady stable normal unchanged constant healthy ok fine valid",
    -1: "low lower falling dropping drop decreasing decreased shrinking down idle empty fast below disabled off",
}


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return sys.intern(Stemmer("english", 0).stemWord(word) if word.isalpha() else word)


def plain(text: str) -> str:
    """In lower case, with the words of a CamelCase name apart and a contraction spelled out."""
    return negation.spelled_out(_CAMEL_JOINT.sub(" ", text).casefold())


def _split(text: str) -> list[str]:
    return _WORD.findall(plain(text))


def stems(text: str) -> list[str]:
    """Its meaningful words in order, with repeats."""
    return [stem(word) for word in _split(text[:MAX_TEXT_CHARACTERS]) if word not in _COMMON]


@lru_cache(maxsize=100_000)
def term(label: str) -> str:
    """The one spelling of a symptom, condition, cause or metric name."""
    text = plain(label)
    found = {word for word in _WORD.findall(text) if word not in _FILLERS}
    if denials := negation.denials(text):
        # However it is worded, a denial is "no" and the thing denied.
        rest = {word for _, word, _ in _marked(text, denials, as_topics=True)} - {"no"}
        found = {"no", *({word for word in rest if not negation.is_light(word)} or rest or found)}
    return sys.intern(" ".join(sorted({*map(stem, found)})) or label.strip().casefold())


@lru_cache(maxsize=100_000)
def denied(tag: str) -> str:
    """What a term such as "no schema migration" says is absent, or an empty string."""
    parts = tag.split(" ")
    return " ".join(part for part in parts if part != "no") if "no" in parts else ""


@lru_cache(maxsize=20_000)
def gist(tag: str) -> frozenset[str]:
    """The words that a report needs to state a condition: "a data backfill job is running" is a backfill."""
    parts = frozenset(tag.split())
    essential = parts - {*map(stem, _INESSENTIAL.split())}
    # "Data loss" is not just any loss, but every backfill is of data.
    if not essential.isdisjoint(map(stem, _DONE_TO_DATA.split())):
        essential -= {"data"}
    return essential if essential - {"no"} else parts


@lru_cache(maxsize=20_000)
def name(label: str) -> str:
    """A service's or a target's name, in which word order and endings matter."""
    return sys.intern(" ".join(_WORD.findall(label.casefold())))


def without_version(target: str) -> str:
    return _VERSION.sub("", target).strip() or target


@lru_cache(maxsize=20_000)
def place(target: str) -> str:
    """What was acted on, whichever version it ran."""
    return name(without_version(target))


def words(text: str) -> set[str]:
    return set(stems(text))


@lru_cache(maxsize=20_000)
def label_words(label: str) -> frozenset[str]:
    """For a service or a target, which a history repeats."""
    return frozenset(stems(label))


def affirmed_words(text: str) -> set[str]:
    """Its words, less those that it only denies."""
    if not negation.denials(plain(text[:MAX_TEXT_CHARACTERS])):
        return words(text)
    return words(text) & {word for found, negated in clauses(text) for word in found if word not in negated}


def as_written(word: str, text: str) -> str:
    return next((found for found in _split(text[:MAX_TEXT_CHARACTERS]) if stem(found) == word), "")


def clauses(text: str, *, as_topics: bool = True) -> Iterator[Clause]:
    """Each clause's stems in order, with "no" for a denial, and those among them that are denied.

    As a topic, "Postgres" is not denied by "Postgres is not running". As a condition, it is.
    """
    text = plain(text[:MAX_TEXT_CHARACTERS])
    ends = [end.span() for end in _CLAUSE_END.finditer(text)]
    marked = _marked(text, negation.denials(text), as_topics=as_topics)
    within = (entry for entry in marked if not _CLAUSE_END.fullmatch(entry[1]))
    for _, group in groupby(within, lambda entry: bisect(ends, (entry[0], 0))):
        clause = [(stem(word), is_denied) for _, word, is_denied in group]
        yield [word for word, _ in clause], {word for word, is_denied in clause if is_denied}


def _marked(text: str, denials: Sequence[negation.Denial], *, as_topics: bool) -> list[tuple[int, str, bool]]:
    """Each word's place, the word, and whether it is denied. The words of a cue become one "no"."""
    cues: set[int] = set()
    denied: set[int] = set()
    for cue, scope, keeps_topic in denials:
        if keeps_topic:
            # Its last word, as in "not running", tells what is wrong.
            last = [*_WORD.finditer(text, *cue)][-1].span()
            denied.update(range(*last), () if as_topics else range(*scope))
            cues.update(range(cue[0], last[0]))
        else:
            denied.update(range(*scope))
            cues.update(range(*cue))
    found = [
        (word.start(), word[0], word.start() in denied)
        for word in _WORD.finditer(text)
        if word.start() not in cues and word[0] not in _FILLERS
    ]
    return sorted(found + [(denial.cue[0], "no", False) for denial in denials])


@lru_cache(maxsize=1)
def _direction_of_stem() -> dict[str, int]:
    return {stem(word): way for way, listed in _DIRECTIONS.items() for word in listed.split()}


def is_calm(clause: list[str]) -> bool:
    """Whether a short clause only says that something is as usual."""
    return len(clause) <= CALM_CLAUSE_WORDS and 0 in map(_direction_of_stem().get, clause[-1:])


def opposed(first: str, second: str) -> bool:
    """Whether two terms that read alike say different things: a "no", a number or a direction differs."""
    ours, theirs = set(first.split()), set(second.split())
    sides = ours - theirs, theirs - ours
    if "no" in ours ^ theirs:
        return True
    if all(any(not word.isalpha() for word in side) for side in sides):
        return True
    known = _direction_of_stem()
    ways = [{known[word] for word in side if word in known} for side in sides]
    return all(ways) and ways[0] != ways[1]


@lru_cache(maxsize=2_000)
def rivals(tag: str) -> tuple[str, ...]:
    """The terms that give the same thing another direction, as "queue flat" does for "queue climbing"."""
    known, parts = _direction_of_stem(), set(tag.split())
    directions = parts & known.keys()
    if len(directions) != 1 or len(parts) == 1 or "no" in parts:
        return ()
    way, subject = known[min(directions)], parts - directions
    return tuple(" ".join(sorted({*subject, word})) for word in known if known[word] != way)


@lru_cache(maxsize=100_000)
def overlap(first: str, second: str) -> float:
    """Part credit, from 0 to 1, for two terms that share most of their words."""
    ours, theirs = set(first.split()), set(second.split())
    share = len(ours & theirs) / len(ours | theirs)
    return share if share >= 0.5 and not opposed(first, second) else 0.0
