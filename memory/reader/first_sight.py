"""What responders saw first, kept apart from what they worked out later."""

import re
from dataclasses import dataclass
from itertools import islice

from memory.reader import tags
from memory.reader.attempts import Attempt
from memory.reader.document import Document, Sentence
from memory.reader.english import word_set
from memory.reader.events import Event
from memory.reader.heading import shorten
from memory.reader.kinds import classify
from memory.reader.mood import Mood
from memory.reader.sections import Role
from memory.reader.signals import GOOD, News, find_signals

MAX_SENTENCES = 3
MAX_SENTENCE_CHARACTERS = 300
MAX_SIGHTS = 5
MAX_SYMPTOMS = 6
MAX_CANDIDATES = 60

_TELLING_ROLES = (Role.DETECTION, Role.HEADER, Role.SUMMARY, Role.IMPACT, Role.OTHER)

_EXPLAINS = re.compile(
    r",? \(?(?:because|due to|(?:which was )?caused by|as a result of|owing to|after (?:we|an?|the|our)|following an?"
    r"|when (?:we|an?|the|our)|triggered by|so we|and we|until we|suggesting|suspecting|was suspecting)\b",
    re.I,
)
_EFFECT = re.compile(r"\b(?:caus(?:ed|ing)(?! by)|result(?:ed|ing) in|led to|leading to) ", re.I)
_HINDSIGHT = re.compile(
    r"\b(?:root cause|turn(?:s|ed) out|(?:up)?on investigation|after investigat\w+|determined|identified (?:as|that)"
    r"|traced|bug|misconfigur\w+|leak\w*|hindsight|we later|apolog\w+|sorry|this (?:post|report|document)|caused by"
    r"|template|describe|lasted|conclu\w+|risk|if|would|will|should|suspected)\b",
    re.I,
)
_LABEL = re.compile(
    r"^(?:(?:Summary|Impact|Detection|Identified|Symptoms?|Description|What happened) ?[:|] ?)+", re.I
)


_ONLY_THE_ALARM = word_set(
    "alert alerts alerted alarm alarms fire fires fired page pages paged outage incident begins starts start on-call "
    "oncall engineer engineers team first acknowledge acknowledged acknowledges monitoring automated is was are were "
    "the a an and by via of to for we our received receive declared detected pagerduty slack channel ticket"
)


@dataclass(frozen=True, slots=True)
class Sight:
    sentence: Sentence
    words: str
    """The part of the sentence that was there to be seen."""


def first_sights(document: Document, accounts: list[list[Event]], attempts: list[Attempt]) -> list[Sight]:
    early = [event for account in accounts for event in _before_any_remedy(account, attempts)]
    logged = [event for event in early if event.sentence.logged and event.sentence.role != Role.APPENDIX]
    unlogged = [event for event in early if not event.sentence.logged]
    sources = [
        logged,
        *([event for event in unlogged if event.sentence.role == role] for role in _TELLING_ROLES),
    ]
    sights: list[Sight] = []
    for events in sources:
        for sight in islice(filter(None, map(_sight, events[:MAX_CANDIDATES])), 2):
            if len(sights) < MAX_SIGHTS and not any(_repeats(sight, other) for other in sights):
                sights.append(sight)
    return [_with_its_message(sight, document) for sight in sights]


def description(sights: list[Sight]) -> str:
    """The earliest sight, and of the rest those that name a symptom."""
    chosen = [*sights[:1], *sorted(sights[1:], key=lambda sight: not symptoms([sight]))][:MAX_SENTENCES]
    sentences = (sight.words for sight in sights if sight in chosen)
    return " ".join(words if words.endswith((".", "!", "…")) else words + "." for words in sentences)


def symptoms(sights: list[Sight]) -> list[str]:
    return tags.tags_in((sight.words for sight in sights), "symptom")[:MAX_SYMPTOMS]


def _before_any_remedy(account: list[Event], attempts: list[Attempt]) -> list[Event]:
    remedies = {id(attempt.sentence) for attempt in attempts}
    onset = next((at for at, event in enumerate(account) if event.says(News.TROUBLE)), 0)
    first = next(
        (at for at in range(onset, len(account)) if id(account[at].sentence) in remedies), len(account)
    )
    told = [
        event for at, event in enumerate(account) if at < first or event.sentence.role in _TELLING_ROLES[:-1]
    ]
    return [event for event in told if id(event.sentence) not in remedies]


def _sight(event: Event) -> Sight | None:
    sentence = event.sentence
    if (
        sentence.heading
        or sentence.words.endswith("?")
        or sentence.words.count("|") > 1
        or _tells_of_a_remedy(event)
    ):
        return None
    words = _seen_part(_LABEL.sub("", sentence.words))
    news = {signal.news for signal in find_signals(words)}
    is_whole = len(words) > len(sentence.words) - 20
    is_bad = (
        News.TROUBLE in news
        or tags.tags_in([words], "symptom")
        or (is_whole and event.kinds["symptom"] > 0.5)
    )
    if not is_bad or news & {*GOOD, News.NO_EFFECT} or _HINDSIGHT.search(words):
        return None
    if len(_content(words)) < 2 or re.match(r"(?:This|That|It|These|However|Is|Was)\b", words, re.I):
        return None
    words = words[0].upper() + words[1:] if words.split()[0].isalpha() else words
    return Sight(sentence, shorten(words, MAX_SENTENCE_CHARACTERS))


def _tells_of_a_remedy(event: Event) -> bool:
    is_done = any(one.mood in (Mood.DONE, Mood.TERSE) and one.strength > 1 for one in event.mentions)
    return is_done or event.kinds["remedy"] > 0.4


def _seen_part(words: str) -> str:
    if effects := list(_EFFECT.finditer(words)):
        cause, effect = words[: effects[0].start()], words[effects[-1].end() :]
        # "Caused the site to fail" leaves no sentence behind, and "caused errors" leaves a good one.
        words = "" if re.search(r"\bto [a-z]", effect[:60]) else effect
        words = re.sub(r",? (?:which|and|that) ?$", "", cause) if _is_seen_clause(cause) else words
    return _EXPLAINS.split(words)[0].strip(" ,:;|-")


def _is_seen_clause(words: str) -> bool:
    return words.rstrip().endswith((",", ", which")) and classify(words)["symptom"] > 0.4


def _with_its_message(sight: Sight, document: Document) -> Sight:
    """ "Users saw this error:" is little use without the line below it."""
    following = min(
        (one for one in document.sentences if one.start > sight.sentence.start), key=_start, default=None
    )
    if not following or not sight.sentence.words.endswith(":") or following.words[:30] in sight.words:
        return sight
    is_a_message = (
        following.machine or following.entry == sight.sentence.entry or following.words.startswith('"')
    )
    words = f"{sight.words}: {following.words.rstrip(':')}" if is_a_message else sight.words
    return Sight(sight.sentence, shorten(words, MAX_SENTENCE_CHARACTERS))


def _start(sentence: Sentence) -> int:
    return sentence.start


def _content(words: str) -> set[str]:
    return set(re.findall(r"[\w-]+", words.lower())) - _ONLY_THE_ALARM


def _repeats(sight: Sight, other: Sight) -> bool:
    ours, theirs = _content(sight.words), _content(other.words)
    return len(ours & theirs) >= 0.8 * min(len(ours), len(theirs))
