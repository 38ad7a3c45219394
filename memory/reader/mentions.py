"""Finds where a sentence says that someone carried out a remedy, and on what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.reader.document import Sentence
from memory.reader.english import (
    ADVERBS,
    BE,
    DETERMINERS,
    HAVE,
    JOINS,
    PARTICLES,
    PREPOSITIONS,
    SUBORDINATORS,
    TOKEN,
    word_set,
)
from memory.reader.lexicon import Form, Sense, Verb, idioms_in, singular, verbs_spelled
from memory.reader.mood import Mood, Use, is_noun, is_proposed, mood_of
from memory.reader.targets import clean_target

MAX_OBJECT_WORDS = 12
MAX_PARTICLE_GAP_WORDS = 5

_BREAKS = JOINS | SUBORDINATORS | word_set("hoping causing resulting")
_NOT_ACTED_ON = word_set(
    "people load usage utilization utilisation error latency rate pressure consumption time lag demand failure "
    "alert alerting "
    "incident risk visibility monitoring logging page status ticket severity priority impact issue problem "
    "outage queue backlog call channel dashboard documentation runbook stakeholder investigation attention focus "
    "message responding working processing accepting serving reporting running alarm"
)
_PREDICATES = HAVE | word_set(
    "did does do didn't doesn't helped helps fixed resolved restored brought made caused failed cleared seems seemed "
    "completed complete completes finished begins began took worked succeeded allowed allows let provided "
    "using older gave bought only will would"
)
_NO_NAME = _PREDICATES | word_set(
    "it them we i they one everything things engineer team multiple times no more"
)
_AUXILIARIES = BE | ADVERBS | HAVE | word_set("to could not couldn't")
_PRONOUNS = word_set("it them this these both")
_MANNERS = word_set(
    "rolling manual full emergency second third quick hard forced initial final rollout simple"
)
_SUFFERERS = word_set(
    "deploys deploy deployments requests users customers connections writes messages packets sessions jobs "
    "builds clients"
)
_MISHAPS = word_set(
    "block drop reject deny limit throttle rate-limit rate kill terminate cancel abort stop interrupt"
)
_PURPOSES = word_set(
    "try see get help prevent avoid mitigate allow let keep make force ensure test check confirm relieve handle "
    "cope absorb buy pick use address resolve stabilize stabilise unblock protect rule be"
)
_DIALS = word_set("set bump raise upgrade change lower adjust")
_NEW_VALUE = re.compile(r"\b(?:to|from) (?:v?\d|true|false)")


@dataclass(frozen=True, slots=True)
class Mention:
    action: str
    strength: int
    mood: Mood
    start: int
    """Where the verb stands in the sentence's words."""
    target: str = ""
    as_noun: bool = False


def find_mentions(sentence: Sentence) -> list[Mention]:
    found = list(_Clauses(sentence).mentions())
    for action, idiom in idioms_in(sentence.words):
        if action == "do_nothing" or not is_proposed(sentence.words[: idiom.start()]):
            found = [one for one in found if not idiom.start() <= one.start < idiom.end()]
            found.append(Mention(action, 2, Mood.DONE, idiom.start()))
    return sorted(found, key=lambda mention: mention.start)


class _Clauses:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.tokens = list(TOKEN.finditer(sentence.words))
        # Within a sentence, a capital A is somebody's initial or a site's name, and no article.
        self.words = [
            token[0] if token[0] == "A" and token.start() else token[0].lower() for token in self.tokens
        ]

    def mentions(self) -> Iterator[Mention]:
        for index, word in enumerate(self.words):
            for verb in verbs_spelled(word):
                particle = self._particle(verb, index)
                if particle is not None and (mention := self._read(verb, index, particle)):
                    yield mention
                    break

    def _read(self, verb: Verb, index: int, particle: int) -> Mention | None:
        after = [at for at in self._complement(index + 1, particle) if at != particle]
        direct = self._noun_phrase(after)
        as_noun = is_noun(self.words, index, particle, verb.form)
        is_passive = verb.form == Form.PAST and (not direct or self._follows_be(index))
        use = Use(index, verb, as_noun, is_passive, has_object=bool(direct))
        if verb.particle == "rid":
            direct = self._noun_phrase(after[1:])
        elif is_passive:
            direct = self._noun_phrase(self._subject(index))
        elif as_noun:
            names_it = "".join(self._spell(after[:1])) in ("of", "for")
            direct = self._noun_phrase(after[1:] if names_it else self._modifiers(index))
        is_pronoun = len(direct) == 1 and self.words[direct[0]] in _PRONOUNS
        named = range(max(0, index - MAX_OBJECT_WORDS), index) if is_pronoun else direct
        found = verb.sense_for(self._spell(named), self._spell(after))
        if found is None or self._is_no_remedy(found, [self.words[at] for at in direct]):
            return None
        if found.action == "rollback" and self._spell(after[-2:]) == ["to", "normal"]:
            return None
        if (mood := mood_of(self.sentence, self.words, use)) is None:
            return None
        target = self._target(direct) or self._target(
            self._noun_phrase(after[1:]) if verb.particle == "over" else []
        )
        # "Requests were blocked" is far more often the trouble than the cure.
        is_an_effect = verb.form == Form.GERUND and self.words[index - 1] == ","
        suffers = (
            (is_passive or is_an_effect)
            and bool(direct)
            and self.words[direct[-1]] in _SUFFERERS
            and verb.lemma in _MISHAPS
        )
        mood = Mood.OBSERVED if suffers and mood == Mood.DONE else mood
        # A vague verb that comes with the new value ("set the pool to 50") is a deed all the same.
        is_exact = verb.lemma in _DIALS and _NEW_VALUE.search(" ".join(self._spell(after)))
        strength = max(found.strength, 2 if is_exact else 1)
        return Mention(found.action, strength, mood, self.tokens[index].start(), target, as_noun)

    def _modifiers(self, index: int) -> range:
        """The "proxy" of "a proxy restart"."""
        first = index
        while first > max(0, index - 3) and not _ends_a_name(self.words[first - 1]):
            first -= 1
        return range(first, index)

    def _spell(self, places: Sequence[int]) -> list[str]:
        return [self.tokens[at][0] for at in places]

    def _particle(self, verb: Verb, index: int) -> int | None:
        if not verb.particle:
            return index
        for at in range(index + 1, min(len(self.words), index + 2 + MAX_PARTICLE_GAP_WORDS)):
            if self.words[at] == verb.particle and (verb.particle != "on" or at == index + 1):
                following = "".join(self.words[at + 1 : at + 2])
                is_preposition = following == "of" or (verb.lemma == "fail" and following[:1].isdigit())
                return None if is_preposition and verb.lemma not in ("take", "get") else at
            if self.words[at] in _BREAKS or self.words[at] in PREPOSITIONS:
                break
        return None

    def _complement(self, first: int, particle: int) -> Iterator[int]:
        for at in range(first, min(len(self.words), first + MAX_OBJECT_WORDS)):
            word, following = self.words[at], "".join(self.words[at + 1 : at + 2])
            is_purpose = word == "to" and _is_infinitive(following)
            if at > particle and (is_purpose or (word in _BREAKS and not self._joins_nouns(at, first))):
                return
            yield at

    def _joins_nouns(self, at: int, first: int) -> bool:
        """The "and" of "the web and worker pods", and the "that" of "drained that node"."""
        if self.words[at] == "that":
            return at == first
        rest = self.words[at + 1 : at + 5]
        if self.words[at] != "and" or not rest or at == first or self.words[at - 1].endswith("s"):
            return False
        is_clause = any(
            word in BE or word in _PREDICATES or word.endswith(("ed", "ing")) for word in rest[:3]
        )
        is_clause = is_clause or not DETERMINERS.isdisjoint(rest[:2])
        return not is_clause and rest[0] not in DETERMINERS | ADVERBS and not verbs_spelled(rest[0])

    def _noun_phrase(self, places: Sequence[int]) -> list[int]:
        phrase: list[int] = []
        for at in places:
            word = self.words[at]
            has_noun = any(self.words[one] not in DETERMINERS for one in phrase)
            if word in BE or (word in PREPOSITIONS and not (word == "of" and phrase)):
                break
            if has_noun and (word in _PREDICATES or word in PARTICLES or self._is_participle(at)):
                break
            if word not in ADVERBS and word not in PARTICLES and not word.endswith("ly"):
                phrase.append(at)
        return phrase

    def _is_participle(self, at: int) -> bool:
        """As in "the pods created during the outage"."""
        following = "".join(self.words[at + 1 : at + 2])
        is_last = not following or following in PREPOSITIONS | PARTICLES | DETERMINERS | _BREAKS
        return is_last and self.words[at].endswith(("ed", "ing")) and self.words[at - 1].endswith("s")

    def _follows_be(self, index: int) -> bool:
        before = [word for word in self.words[max(0, index - 3) : index] if word not in ADVERBS]
        return bool(before) and before[-1] in BE

    def _subject(self, index: int) -> range:
        # In "a fix was written and deployed", both verbs have the one subject.
        is_second = index > 3 and self.words[index - 1] == "and" and self.words[index - 3] in BE
        end = index - 2 if is_second else index
        while end > 0 and self.words[end - 1] in _AUXILIARIES:
            end -= 1
        first = end
        while first > 0 and end - first < MAX_OBJECT_WORDS and self.words[first - 1] not in _BREAKS:
            first -= 1
        if 1 < first <= 3 and self.words[first - 1] == "and" and self.words[0] in DETERMINERS:
            first = 0
        clocks = [at for at in range(first, end) if ":" in self.words[at] or self.words[at] == "utc"]
        first = clocks[-1] + 1 if clocks else first
        if first < end and self.words[first] in PREPOSITIONS:
            first = next((at for at in range(first + 2, end) if self.words[at] in DETERMINERS), first)
        return range(first, end)

    def _is_no_remedy(self, sense: Sense, direct: list[str]) -> bool:
        """Usage that increased, or a status page that was updated, has only a remedy's verb."""
        if not direct:
            return False
        head = singular(direct[direct.index("of") - 1] if direct[-1] == "of" else direct[-1])
        is_plain = sense.strength == 3 and "*" in sense.objects and head not in ("incident", "severity")
        return direct[0] == "no" or (head in _NOT_ACTED_ON and head not in sense.objects and not is_plain)

    def _target(self, direct: list[int]) -> str:
        if not direct:
            return ""
        return clean_target(
            self.sentence.words[self.tokens[direct[0]].start() : self.tokens[direct[-1]].end()]
        )


def _ends_a_name(word: str) -> bool:
    return word in _BREAKS | DETERMINERS | PREPOSITIONS | _NO_NAME | _MANNERS or word.endswith(("ed", "s"))


def _is_infinitive(word: str) -> bool:
    return word in _PURPOSES or any(
        verb.form == Form.BASE and not verb.particle for verb in verbs_spelled(word)
    )
