"""Finds where a sentence says that someone carried out a remedy, and on what."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.reader.document import Sentence
from memory.reader.english import word_set
from memory.reader.lexicon import Form, Sense, Verb, singular, verbs_spelled
from memory.reader.mood import ADVERBS, BE, DETERMINERS, PREPOSITIONS, Mood, is_noun, mood_of

MAX_OBJECT_WORDS = 12
MAX_TARGET_WORDS = 7
MAX_PARTICLE_GAP_WORDS = 5

_TOKEN = re.compile(r"\w(?:[\w'./=@%+-]*[\w%])?|[,;:()|–—]|(?<= )-+>?(?= )")
_CLAUSE_WORDS = word_set(
    ", ; : ( ) | – — - -- -> and but which that because so as since after before when while until then where "
    "if although though however hoping causing resulting"
)
_MEASURES = word_set(
    "usage utilization utilisation error latency rate load pressure consumption time lag demand failure "
    "alert incident risk visibility monitoring logging page status ticket severity priority impact issue "
    "problem outage customer-facing"
)
_SELF_HEALING = re.compile(
    r"\bself[- ](?:heal|resolv|recover|correct)\w*"
    r"|\b(?:recover|resolv|clear|heal|subsid|fix|correct|stopp|end|restor|went away|came back|normal)\w*"
    r"(?: \w+){0,3}? (?:(?:by )?(?:itself|themselves)|on (?:its|their) own|spontaneously"
    r"|without (?:any |our )?(?:\w+ )?(?:intervention|action))"
    r"|\b(?:wait(?:ed|ing)|(?:decided?|chose|had) to wait) (?:it out|for (?:\w+ ){1,4}to (?:recover|resolve|fix"
    r"|restore))"
    r"|\bno (?:action|intervention) (?:was )?(?:taken|needed|required)",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Mention:
    action: str
    strength: int
    mood: Mood
    start: int
    """Where the verb stands in the sentence's words."""
    verb: str = ""
    target: str = ""
    as_noun: bool = False


def find_mentions(sentence: Sentence) -> list[Mention]:
    if sentence.machine:
        return []
    found = list(_Clauses(sentence).mentions())
    if healed := _SELF_HEALING.search(sentence.words):
        found.append(Mention("do_nothing", 2, Mood.DONE, healed.start()))
    return found


class _Clauses:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.tokens = list(_TOKEN.finditer(sentence.words))
        self.words = [token[0].lower() for token in self.tokens]

    def mentions(self) -> Iterator[Mention]:
        for index, word in enumerate(self.words):
            for verb in verbs_spelled(word):
                if mention := self._read(verb, index):
                    yield mention
                    break

    def _read(self, verb: Verb, index: int) -> Mention | None:
        particle = self._particle(verb, index)
        if particle is None:
            return None
        after = [at for at in self._object(index + 1, particle) if at != particle]
        as_noun = is_noun(self.words, index, max(index, particle), verb.form)
        direct = self._direct(after)
        has_object = bool(direct)
        if self._is_passive(verb, index, has_object) or (as_noun and not direct):
            direct = self._subject(index) if not as_noun else self._direct(after[1:]) or self._subject(index)
        sense = verb.sense_for([self.words[at] for at in direct], [self.words[at] for at in after])
        if sense is None or self._is_a_measure(sense, direct):
            return None
        mood = mood_of(self.sentence, self.words, index, verb, as_noun=as_noun, has_object=has_object)
        if mood is None:
            return None
        target = self._target(direct or self._direct(after[1:]))
        return Mention(
            sense.action, sense.strength, mood, self.tokens[index].start(), verb.lemma, target, as_noun
        )

    def _particle(self, verb: Verb, index: int) -> int | None:
        if not verb.particle:
            return index
        for at in range(index + 1, min(len(self.words), index + 2 + MAX_PARTICLE_GAP_WORDS)):
            if self.words[at] == verb.particle and (verb.particle != "on" or at == index + 1):
                return at
            if self.words[at] in _CLAUSE_WORDS or self.words[at] in PREPOSITIONS or verb.lemma == "fail":
                break
        return None

    def _object(self, first: int, particle: int) -> Iterator[int]:
        for at in range(first, min(len(self.words), first + MAX_OBJECT_WORDS)):
            word, following = self.words[at], self.words[at + 1 : at + 2]
            is_purpose = word == "to" and following and _is_infinitive(following[0])
            if at > particle and (word in _CLAUSE_WORDS or is_purpose):
                return
            yield at

    def _direct(self, after: list[int]) -> list[int]:
        direct: list[int] = []
        for at in after:
            word = self.words[at]
            ends = word in PREPOSITIONS or word in BE or (direct and word in _PREDICATES)
            if ends and (word != "of" or not direct):
                break
            if word not in ADVERBS and not word.endswith("ly"):
                direct.append(at)
        return direct

    def _is_passive(self, verb: Verb, index: int, has_object: bool) -> bool:
        before = [word for word in self.words[max(0, index - 3) : index] if word not in ADVERBS]
        return verb.form == Form.PAST and (not has_object or bool(before and before[-1] in BE))

    def _subject(self, index: int) -> list[int]:
        last = index - 1
        while last >= 0 and (
            self.words[last] in BE or self.words[last] in ADVERBS or self.words[last] in _HAVE
        ):
            last -= 1
        first = last
        while first >= 0 and last - first < MAX_OBJECT_WORDS and self.words[first] not in _CLAUSE_WORDS:
            first -= 1
        return self._direct(list(range(first + 1, last + 1)))

    def _is_a_measure(self, sense: Sense, direct: list[int]) -> bool:
        """ "Memory usage increased" and "updated the status page" have a remedy's verb, and are none."""
        is_plain = sense.strength == 3 and "*" in sense.objects
        return not is_plain and bool(direct) and singular(self.words[direct[-1]]) in _MEASURES

    def _target(self, direct: list[int]) -> str:
        while direct and self.words[direct[0]] in DETERMINERS:
            direct = direct[1:]
        if not direct or len(direct) > MAX_TARGET_WORDS or self.words[direct[0]] in _NO_TARGET:
            return ""
        return self.sentence.words[self.tokens[direct[0]].start() : self.tokens[direct[-1]].end()]


_HAVE = frozenset({"has", "have", "had", "to"})
_PREDICATES = word_set(
    "did does didn't doesn't had has have helped fixed resolved restored brought made caused failed cleared "
    "completed complete completes finished started begins began took worked succeeded using"
)
_NO_TARGET = _PREDICATES | {
    "it",
    "them",
    "we",
    "i",
    "they",
    "one",
    "everything",
    "things",
    "engineer",
    "team",
}
_PURPOSES = word_set(
    "try see get help prevent avoid mitigate allow let keep make force ensure test check confirm relieve handle "
    "cope absorb buy pick use address resolve stabilize stabilise unblock protect rule"
)


def _is_infinitive(word: str) -> bool:
    return word in _PURPOSES or any(
        verb.form == Form.BASE and not verb.particle for verb in verbs_spelled(word)
    )
