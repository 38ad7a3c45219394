"""Whether two notes say the same thing, or opposite things.

Embeddings put "raise the limit" beside "lower the limit", and one service beside another, so they cannot
decide this. Here every word that carries meaning must match: a missed duplicate costs a line in a list,
where a false one loses what somebody wrote.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from causalops.engine.terms import stem

NOT = "not"
MIN_SIMILAR_OVERLAP = 0.5
MIN_CONTRADICTING_OVERLAP = 0.7


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOKEN = re.compile(r"(?:(?<![\w.])-)?\d+(?:[.:]\d+)*|[^\W\d_]+|--\w+|(?<!\S)-\w+|!=|[^\w\s.,;:!'\"`()*—–-]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_PREAMBLE = re.compile(
    r"^\W*(?:(?:note|fyi|reminder|remember|tip|heads up)\b(?:\s*[:,]| that| to)\s*)+", re.I
)
_ARTICLE = re.compile(r"^[Aa] | a (?=\w)(?!to |and |or |is )")
_FILLERS = _words(
    "the an is are be do does has have our its that please really just actually always very also about around "
    "roughly approximately should must"
)
_LIGHT_PREPOSITIONS = _words("of for in at")
_PHRASE_OPENERS = _words("when unless before after during while until on with without")
_SAME_AS = {
    variant: variants.split()[0]
    for variants in (
        "not no never",
        "when if whenever",
        "second s sec secs",
        "minute min mins",
        "hour h hr hrs",
        "millisecond ms",
        "% percent",
        "database db",
        "configuration config",
        "production prod",
        "maximum max",
        "kubernetes k8s",
        "and &",
        *(
            f"{number} {word}"
            for number, word in enumerate(
                re.split(" ", "zero one two three four five six seven eight nine ten eleven twelve")
            )
        ),
    )
    for variant in variants.split()
}
_OPPOSITES = [
    tuple(frozenset(map(stem, side.split())) for side in pair.split("/"))
    for pair in (
        "increase raise grow up more high higher above over > / "
        "decrease lower reduce shrink down less low below under <",
        "before / after",
        "enable on allow start open / disable off block forbid stop close",
        "safe harmless / unsafe dangerous risky",
        "work fix help succeed / fail break worsen",
        "true valid healthy / false invalid unhealthy",
        "required mandatory / optional",
        "with / without",
        "when / unless",
        "fast faster / slow slower",
        "first / last",
        "add / remove",
        "primary / replica standby",
    )
]
_POLAR = frozenset(word for pair in _OPPOSITES for side in pair for word in side)


@dataclass(frozen=True)
class Statement:
    words: tuple[str, ...]
    # Where a phrase starts that could stand elsewhere in the sentence, such as "when the pool is full".
    openings: frozenset[int]

    @classmethod
    def of(cls, text: str) -> "Statement":
        words: list[str] = []
        openings = set()
        for word in _tokens(text):
            if word in _LIGHT_PREPOSITIONS or word in _PHRASE_OPENERS:
                openings.add(len(words))
            if word not in _LIGHT_PREPOSITIONS and word not in _FILLERS:
                words.append(stem(word))
        return cls(tuple(words) or (text.casefold(),), frozenset(openings))

    @property
    def fingerprint(self) -> int:
        return zlib.crc32(" ".join(sorted(self.words)).encode()) % 2**24

    @property
    def numbers(self) -> list[str]:
        return [word for word in self.words if word[-1].isdigit()]

    @property
    def subject_matter(self) -> frozenset[str]:
        """What it is about, whichever way it comes down."""
        return frozenset(self.words) - _POLAR - {NOT, *self.numbers}

    def repeats(self, other: "Statement") -> bool:
        """The same words in the same order, but for one phrase that may have moved."""
        if sorted(self.words) != sorted(other.words):
            return False
        return self.words == other.words or self._moves_a_phrase_of(other) or other._moves_a_phrase_of(self)

    def resembles(self, other: "Statement") -> bool:
        return _overlap(self.subject_matter, other.subject_matter) >= MIN_SIMILAR_OVERLAP

    def conflict_with(self, other: "Statement") -> str:
        """Why the two can hardly both be true, or an empty string."""
        ours, theirs = self.subject_matter, other.subject_matter
        # A word on each side that the other lacks is most often another service, and so another subject.
        if (ours - theirs and theirs - ours) or _overlap(ours, theirs) < MIN_CONTRADICTING_OVERLAP:
            return ""
        is_denied = self.words.count(NOT) % 2 != other.words.count(NOT) % 2
        is_reversed = _are_opposed(set(self.words) - set(other.words), set(other.words) - set(self.words))
        if is_denied != is_reversed:
            return "One denies what the other says." if is_denied else "They use words of opposite meaning."
        if self.numbers and other.numbers and self.numbers != other.numbers and not self.repeats(other):
            return "They give different numbers."
        return ""

    def _moves_a_phrase_of(self, other: "Statement") -> bool:
        differing = [at for at, word in enumerate(self.words) if word != other.words[at]]
        start, end = differing[0], differing[-1] + 1
        return any(
            self.words[cut:end] + self.words[start:cut] == other.words[start:end]
            and NOT not in self.words[cut - 1 : cut]
            for cut in self.openings
            if start < cut < end
        )


def _tokens(text: str) -> Iterator[str]:
    text = _PREAMBLE.sub("", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _THOUSANDS.sub("", _ARTICLE.sub(" ", text)).casefold()
    text = re.sub(r"\bcan(?:'t|not)\b", "can not", text).replace("won't", "will not").replace("n't", " not")
    text = re.sub(r"\broll(?:s|ed|ing)?[ -]back\b", "rollback", re.sub(r"'s\b", "", text))
    text = re.sub(r"\bfail(?:s|ed|ing)?[ -]over\b", "failover", text).replace("k8s", "kubernetes")
    return (_SAME_AS.get(token, token) for token in _TOKEN.findall(text))


def _are_opposed(ours: set[str], theirs: set[str]) -> bool:
    return any(
        (ours & one and theirs & other) or (ours & other and theirs & one) for one, other in _OPPOSITES
    )


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / max(1, len(ours | theirs))
