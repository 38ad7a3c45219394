"""A document's sentences as events, sorted into its separate tellings of the incident."""

import math
import re
from dataclasses import dataclass

from memory.reader.document import Document, Sentence
from memory.reader.kinds import classify
from memory.reader.mentions import Mention, find_mentions
from memory.reader.sections import Role
from memory.reader.signals import GOOD, News, Signal, find_signals

MIN_BELIEF_IN_NEWS = 0.45
ANSWER_EVENTS = 3
LATEST_ONSET_SHARE = 0.6

_ALARM = re.compile(
    r"\b(?:report|notic|investigat|declar|detect|incident|issue|problem|complain|acknowledg|suspect|identif|impact"
    r"|fires|calls)",
    re.I,
)
_NEVER_ROUTINE = ("rollback", "shed_load", "kill_workload")
_CONTRAST = re.compile(r"\b(?:but|however|yet|unfortunately|only to)\b")
_ONLY_SLOW = re.compile(r"\b(?:took|takes?|taking|slow(?:ly)?|at the (?:cost|expense)|meant)\b")
_REGRET = re.compile(r"(?:Unfortunately|Sadly|Alas|Despite (?:this|that|these|the))\b")
_HEDGED = re.compile(r"\b(?:not|no|never|if|will|would|should|could|until|but)\b|n't|\?", re.I)
_CREDITS_WHAT_FOLLOWS = re.compile(r"\b(?:by|after|once|when|until|following|with|through)\b", re.I)


@dataclass(slots=True)
class Event:
    """A sentence, with what it says was done and how it says things stood."""

    sentence: Sentence
    mentions: list[Mention]
    signals: list[Signal]
    kinds: dict[str, float]

    def says(self, *news: News) -> bool:
        return any(signal.news in news for signal in self.signals)

    def result_start(self, mention: Mention) -> int:
        """Where news of a remedy can begin: in "service was restored by a restart", before the remedy."""
        for signal in self.signals:
            is_credit = signal.news in (*GOOD, News.PARTIAL) and signal.start < mention.start
            if is_credit and _CREDITS_WHAT_FOLLOWS.search(self.sentence.words, signal.end, mention.start):
                return signal.start
            if signal.start < mention.start < signal.end or (
                mention.action == "do_nothing" and signal.news in GOOD
            ):
                return min(signal.start, mention.start)
        return mention.start


def accounts(document: Document) -> list[list[Event]]:
    """The tellings of the incident, the most exact first: log, story, summary, lessons, appendix."""
    told: list[list[Event]] = [[] for _ in range(5)]
    last_remedy: dict[int, int] = {}
    for sentence in document.sentences:
        if sentence.role != Role.FOLLOW_UP and not sentence.machine:
            number = _account_of(sentence)
            at = len(told[number])
            event = _event(sentence, at - last_remedy[number] if number in last_remedy else None)
            told[number].append(event)
            if event.mentions:
                last_remedy[number] = at
    return [account for account in told if account]


def log_in(told: list[list[Event]]) -> list[Event]:
    return told[0] if told and told[0][0].sentence.logged else []


def onset_of(events: list[Event]) -> int:
    """Where the trouble starts. A change before that is its cause, or has nothing to do with it."""
    for at, event in enumerate(events[: math.ceil(len(events) * LATEST_ONSET_SHARE)]):
        is_bad = (
            event.signals
            or event.kinds["symptom"] > MIN_BELIEF_IN_NEWS
            or _ALARM.search(event.sentence.words)
        )
        is_a_response = any(one.action in _NEVER_ROUTINE and one.strength == 3 for one in event.mentions)
        if (is_bad and not event.says(*GOOD)) or (is_a_response and event.sentence.logged):
            return at
    return 0


def _event(sentence: Sentence, since_remedy: int | None) -> Event:
    follows_remedy = since_remedy is not None and since_remedy <= ANSWER_EVENTS
    event = Event(sentence, find_mentions(sentence), find_signals(sentence.words), classify(sentence.words))
    if event.mentions:
        event.signals = _with_contrast(event)
    elif (
        follows_remedy
        and _REGRET.match(sentence.words)
        and all(one.news == News.TROUBLE for one in event.signals)
    ):
        event.signals.insert(0, Signal(News.ONGOING, 0, 0))
    if (
        event.mentions
        or since_remedy is None
        or (sentence.heading and not sentence.logged)
        or len(sentence.words.split()) < 3
        or any(signal.news != News.TROUBLE for signal in event.signals)
    ):
        return event
    # No pattern knows these words, so the classifier has its say.
    if follows_remedy and event.kinds["setback"] > MIN_BELIEF_IN_NEWS:
        event.signals.insert(0, Signal(News.ONGOING, 0, 0))
    elif (
        event.kinds["recovery"] > MIN_BELIEF_IN_NEWS
        and not event.signals
        and not _HEDGED.search(sentence.words)
    ):
        event.signals.append(Signal(News.RECOVERED, 0, 0))
    return event


def _with_contrast(event: Event) -> list[Signal]:
    """ "We did this, but" says that it fell short, whatever words follow, unless they are good news."""
    contrast = _CONTRAST.search(event.sentence.words, event.mentions[0].start)
    if not contrast or any(one.news != News.TROUBLE and one.end > contrast.start() for one in event.signals):
        return event.signals
    if _ONLY_SLOW.search(event.sentence.words, contrast.end()):
        return event.signals
    return sorted([*event.signals, Signal(News.ONGOING, *contrast.span())], key=lambda one: one.start)


def _account_of(sentence: Sentence) -> int:
    if sentence.role == Role.APPENDIX:
        return 4
    if sentence.logged:
        return 0
    if sentence.role in (Role.SUMMARY, Role.IMPACT, Role.HEADER):
        return 2
    return 3 if sentence.role == Role.LESSONS else 1
