"""The words of a clause or sentence, and of what surrounds it, as the linear models see them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from memory.reader.builtin.clauses import Clause
from memory.reader.builtin.english import word_class
from memory.reader.structure.document import Document, Sentence

STEM_LETTERS = 5
CONTEXT_WORDS = 20
LANGUAGE_SAMPLE_SENTENCES = 200
MIN_KNOWN_SHARE = 0.5

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[?$%:,→✅❌]|->")

Terms = NDArray[np.uint32]
"""Hashed, so that the weights hold none of the text that they were fitted on."""


@dataclass(frozen=True, slots=True)
class ClauseTerms:
    """One view of a clause for each question that is asked of it."""

    attempt: Terms
    action: Terms
    outcome: Terms
    topic: Terms
    sentence: Terms


def clause_terms(clauses: Sequence[Clause], sentences: Mapping[Sentence, Terms]) -> list[ClauseTerms]:
    return [_views(one, clauses[at + 1 : at + 3], sentences[one.sentence]) for at, one in enumerate(clauses)]


def topic_terms(words: str) -> Terms:
    return _hashed(_grams(_tokens(words)))


def sentence_terms(sentences: Sequence[Sentence]) -> dict[Sentence, Terms]:
    """With each sentence's place in its section: first symptoms come early, and so does a stated cause."""
    terms, counts = [], dict.fromkeys(((one.role, one.logged) for one in sentences), 0)
    for sentence in sentences:
        place = counts[sentence.role, sentence.logged].bit_length()
        counts[sentence.role, sentence.logged] += 1
        tokens = _tokens(sentence.words)
        setting = [*_setting(sentence), f"{sentence.role} {place}", f"{sentence.logged} {place}"]
        setting.append(f"length {len(tokens).bit_length()}")
        terms.append(_hashed([*_grams(tokens), *_weighty(setting)]))
    return dict(zip(sentences, terms, strict=True))


def is_english(document: Document, vocabulary: Terms) -> bool:
    """Whether the models know enough of its words to read it."""
    prose = [one for one in document.sentences if not one.machine][:LANGUAGE_SAMPLE_SENTENCES]
    words = [
        crc32(word.encode())
        for one in prose
        for word in _tokens(one.words)
        if len(word) > 2 or not word.isascii()
    ]
    return not words or bool(
        np.isin(np.unique(words), vocabulary, assume_unique=True).mean() >= MIN_KNOWN_SHARE
    )


def _views(clause: Clause, later: Sequence[Clause], whole: Terms) -> ClauseTerms:
    sentence, mention = clause.sentence, clause.mention
    own = _tokens(clause.words)
    before = _tokens(sentence.words[: clause.verb_start])[-CONTEXT_WORDS:]
    after = _tokens(sentence.words[clause.verb_start :])[: 2 * CONTEXT_WORDS]
    following = [one for one in later if one.narrative == clause.narrative]
    grams = _grams(own)
    verb, grammar = ["no verb"], []
    if mention:
        verb = [f"action {mention.action}", f"{mention.action} {mention.strength}", f"verb {mention.lemma}"]
        second, first = ["^", "^", *before][-2:]
        grammar = [
            f"strength {mention.strength}",
            f"{mention.form} {sentence.logged}",
            f"{first} {mention.form}",
            f"{second} {first} _",
            f"{mention.form} {after[1:2]}",
            f"{mention.form} after {word_class(first)}",
            f"{mention.form} between {word_class(first)} {word_class(''.join(after[1:2]))}",
        ]
    commands = [word for one in following if one.sentence.block.code for word in _tokens(one.words)[:8]]
    return ClauseTerms(
        attempt=_hashed(
            [
                *grams,
                *_weighty([*verb, *grammar, *_setting(sentence)]),
                *_marked("before", before[-6:] if mention else before),
                *_marked("cue", (one.news.name for one in clause.cues)),
                *_marked("next cue", (cue.news.name for one in following[:1] for cue in one.cues)),
                *_marked("next code", (str(one.sentence.block.code) for one in following[:1])),
            ]
        ),
        action=_hashed(
            [*grams, *_weighty(verb), *_marked("near", after[:5]), *_marked(verb[-1], own), *commands]
        ),
        outcome=_hashed(
            [
                *verb,
                *_setting(sentence),
                *_marked("before", before),
                *_grams(after),
                *(gram for one in following[:1] for gram in _grams(_tokens(one.words)[:CONTEXT_WORDS])),
                *_marked(
                    "later", (word for one in following[1:] for word in _tokens(one.words)[:CONTEXT_WORDS])
                ),
                *_weighty(f"cue {one.news.name} {one.start < clause.verb_start}" for one in clause.cues),
                *_weighty(f"next cue {cue.news.name}" for one in following[:1] for cue in one.cues),
            ]
        ),
        topic=_hashed(grams),
        sentence=whole,
    )


def _setting(sentence: Sentence) -> list[str]:
    layout = (sentence.logged, sentence.heading, sentence.machine, sentence.block.code)
    return [f"role {sentence.role}", f"layout {layout}"]


@lru_cache(maxsize=64)
def _tokens(words: str) -> tuple[str, ...]:
    return tuple("0" if word.isdigit() else word for word in _WORD.findall(words.lower()))


def _grams(tokens: Sequence[str]) -> list[str]:
    stems = (word[:STEM_LETTERS] + "~" for word in tokens if len(word) >= STEM_LETTERS)
    return [*tokens, *stems, *map(" ".join, pairwise(["^", *tokens]))]


def _marked(mark: str, words: Iterable[str]) -> list[str]:
    return [f"{mark}:{word}" for word in words]


def _weighty(terms: Iterable[str]) -> list[str]:
    """Copies of a term share its weight, so regularisation holds it back less than a single word."""
    return [f"{copy}={term}" for term in terms for copy in range(3)]


def _hashed(terms: Iterable[str]) -> Terms:
    return np.array(sorted({crc32(term.encode()) for term in ("", *terms)}), dtype=np.uint32)
