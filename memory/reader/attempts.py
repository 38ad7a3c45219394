"""Turns mentions of remedies into attempts: each once, however often the document tells of it."""

import math
import re
from dataclasses import dataclass, field

from memory.reader.document import Document, Sentence
from memory.reader.english import word_set
from memory.reader.kinds import classify
from memory.reader.lexicon import singular
from memory.reader.mentions import Mention, find_mentions
from memory.reader.mood import Mood
from memory.reader.sections import Role
from memory.reader.signals import GOOD, News, Signal, find_signals

CLASSIFIER_WEIGHT = 0.4
MIN_CONFIDENCE = 0.5
MIN_CONFIDENCE_UNLOGGED = 0.7
SAME_ATTEMPT_ENTRIES = 4
LOOK_BACK_EVENTS = 60

_TRIGGERING = re.compile(
    r"\b(?:caus(?:ed|es|ing)|trigger(?:ed|ing)|introduc\w+|result(?:ed|ing) in|led to|leading to|broke|accidental\w*"
    r"|inadvertent\w*|mistaken\w*|unintention\w+|erroneous\w*|incorrectly|routine|planned|scheduled|as part of"
    r"|(?:outage|incident|impact) (?:begins|starts))\b",
    re.I,
)
_REMEDIAL = re.compile(
    r"\b(?:to (?:try|mitigate|fix|resolve|restore|recover|relieve|reduce|stop|clear|free|help|see if|stabili[sz]e"
    r"|address|unblock|alleviate|buy)|(?:fixed|resolved|mitigated|restored|recovered|solved) (?:\w+ ){0,3}(?:by"
    r"|after|when|once)"
    r"|tried|attempt\w*|workaround|mitigat\w+|in the hope|decid\w+|manually|emergency|temporar\w+)\b",
    re.I,
)
_LONG_AGO = re.compile(
    r"\b(?:(?:days?|weeks?|months?|years?) (?:ago|earlier|before|prior)|last (?:week|month|year|time)"
    r"|previously(?! \w+ed \w+ (?:is|was))"
    r"|in the past|recently|unrelated|ha(?:ve|s) since|since then|(?:previous|earlier|past) incidents?|prior to the"
    r"|to prevent (?:\w+ ){0,4}(?:recurr\w+|again|future)|in (?:the )?future|going forward)\b",
    re.I,
)
_ALARM = re.compile(
    r"\b(?:report|notic|investigat|declar|detect|incident|issue|problem|complain|acknowledg|suspect|identif"
    r"|impact)",
    re.I,
)
_AGAIN = re.compile(r"\b(?:again|another|second|third|once more|further)\b", re.I)
_SECTION_ODDS = {
    Role.RESPONSE: 0.5, Role.TIMELINE: 0.3, Role.CAUSE: -1.5, Role.TRIGGER: -2.5, Role.LESSONS: -1.3,
    Role.BACKGROUND: -2.5, Role.APPENDIX: -1.5, Role.IMPACT: -0.8, Role.DETECTION: -0.8,
}  # fmt: skip
_SETBACKS = (News.NO_EFFECT, News.ONGOING, News.RELAPSE, News.BLOCKED, News.WORSE)
# A change is written, merged and deployed, and a log has a line for each.
_DONE_IN_STEPS = ("fix_forward", "rollback", "restore_data", "rotate_credentials", "failover", "replace_node")
_ALIKE = ({"config_change", "fix_forward"}, {"restart", "free_resources"})
_VAGUE = word_set("the a an of all pod pods service server change node nodes new old and")


@dataclass(slots=True)
class Event:
    """A sentence, with what it says was done and how it says things stood."""

    sentence: Sentence
    mentions: list[Mention]
    signals: list[Signal]
    kinds: dict[str, float]

    def says(self, *news: News) -> bool:
        return any(signal.news in news for signal in self.signals)


@dataclass(slots=True)
class Attempt:
    mention: Mention
    sentence: Sentence
    first: int
    last: int
    """The first and last events that tell of it, in its account."""
    confidence: float
    target: str = ""
    outcome: str = "unknown"
    stated: bool = False
    evidence: Sentence | None = None
    made_worse: bool = False
    shared_credit: bool = False
    recovered: Sentence | None = None
    relapsed: Sentence | None = None
    aftermath: list[Sentence] = field(default_factory=list)

    @property
    def action(self) -> str:
        return self.mention.action

    def is_worth_adding(self) -> bool:
        """Whether to believe in an attempt that a more exact telling leaves out."""
        if self.sentence.role == Role.APPENDIX or self.action == "do_nothing":
            return False
        return self.confidence >= MIN_CONFIDENCE_UNLOGGED


def accounts(document: Document) -> list[list[Event]]:
    """The tellings of the incident, the most exact first: timeline, story, summary, lessons, chat."""
    told: list[list[Event]] = [[] for _ in range(5)]
    for sentence in document.sentences:
        if sentence.role != Role.FOLLOW_UP and not sentence.machine:
            event = Event(
                sentence, find_mentions(sentence), find_signals(sentence.words), classify(sentence.words)
            )
            told[_account_of(sentence)].append(event)
    return [account for account in told if account]


def _account_of(sentence: Sentence) -> int:
    if sentence.role == Role.APPENDIX:
        return 4
    if sentence.logged:
        return 0
    if sentence.role in (Role.SUMMARY, Role.IMPACT, Role.HEADER):
        return 2
    return 3 if sentence.role == Role.LESSONS else 1


def onset_of(events: list[Event]) -> int:
    """Where the trouble starts. A change before that is its cause, or has nothing to do with it."""
    for at, event in enumerate(events[: math.ceil(len(events) * 0.6)]):
        if not event.says(*GOOD) and (event.signals or _ALARM.search(event.sentence.words)):
            return at
    return 0


def attempts_in(events: list[Event]) -> list[Attempt]:
    onset = onset_of(events)
    attempts: list[Attempt] = []
    for at, event in enumerate(events):
        for mention in event.mentions:
            confidence = _confidence(mention, event, before_onset=at < onset and event.sentence.logged)
            recent = attempts[:-9:-1]
            earlier = next((one for one in recent if _is_retold(one, mention, at, events, recent[0])), None)
            if earlier:
                earlier.last = at if confidence >= MIN_CONFIDENCE else earlier.last
                earlier.confidence = max(earlier.confidence, confidence)
                earlier.target = earlier.target or mention.target
            elif confidence >= MIN_CONFIDENCE:
                attempts.append(Attempt(mention, event.sentence, at, at, confidence, mention.target))
    return attempts


def _confidence(mention: Mention, event: Event, *, before_onset: bool) -> float:
    words = event.sentence.words
    is_ours = mention.mood not in (Mood.OBSERVED, Mood.AUTOMATIC)
    is_remedial = is_ours and bool(_REMEDIAL.search(words))
    has_result = is_ours and any(signal.news != News.TROUBLE for signal in event.signals)
    remedy = event.kinds["remedy"]
    is_undoing = mention.action == "rollback"
    odds = (
        (-0.9, 0.6, 1.6)[mention.strength - 1]
        + _SECTION_ODDS.get(event.sentence.role, 0)
        + CLASSIFIER_WEIGHT * (math.log(remedy / (1 - remedy)) + 0.8)
        + 0.9 * is_remedial
        + 0.9 * has_result
        - 1.8 * (bool(_TRIGGERING.search(words)) and not (is_remedial or has_result or is_undoing))
        - 2.5 * before_onset
        - 2.5 * bool(_LONG_AGO.search(words))
        - 3.5 * (mention.mood == Mood.AUTOMATIC)
        - 2.0 * (mention.mood == Mood.OBSERVED)
        - 0.3 * (mention.mood == Mood.TERSE or mention.as_noun)
    )
    return 1 / (1 + math.exp(-odds))


def _is_retold(earlier: Attempt, mention: Mention, at: int, events: list[Event], latest: Attempt) -> bool:
    event, last = events[at], events[earlier.last]
    if earlier.action != mention.action:
        is_the_means = earlier.last == at and re.search(
            r"\b(?:by|via|with|using)\b", _between(earlier, mention, event)
        )
        return earlier.last == at and (mention.strength == 1 or bool(is_the_means))
    said = [
        signal.news
        for number in range(max(earlier.last, at - LOOK_BACK_EVENTS), at + 1)
        for signal in events[number].signals
        if (earlier.last, earlier.mention.start * (earlier.first == earlier.last)) <= (number, signal.start)
        and (number, signal.start) < (at, mention.start)
    ]
    is_same = same_target(earlier.target, mention.target)
    is_again = bool(_AGAIN.search(event.sentence.words[max(0, mention.start - 20) : mention.start + 60]))
    if mention.as_noun or earlier.last == at:
        return not is_again or earlier.last == at
    if any(news in _SETBACKS for news in said):
        return not event.sentence.logged and not is_again and (is_same or not mention.target)
    if is_again and event.sentence.entry != last.sentence.entry and not event.says(*GOOD):
        return False
    if latest.first > earlier.last and event.sentence.logged:
        return mention.action in _DONE_IN_STEPS and (is_same or not mention.target)
    entries_apart = abs(event.sentence.entry - last.sentence.entry)
    is_unnamed = not earlier.target or not mention.target
    is_near = entries_apart <= (SAME_ATTEMPT_ENTRIES if is_unnamed or mention.action in _DONE_IN_STEPS else 0)
    return is_same or is_near or not event.sentence.logged


def _between(earlier: Attempt, mention: Mention, event: Event) -> str:
    return event.sentence.words[max(earlier.mention.start, mention.start - 14) : mention.start]


def same_target(one: str, other: str) -> bool:
    return bool(_names(one) & _names(other)) or (bool(one) and one.lower() == other.lower())


def _names(target: str) -> set[str]:
    return {singular(word) for word in re.findall(r"\w[\w.-]*", target.lower()) if word not in _VAGUE}


def merge(tellings: list[list[Attempt]]) -> list[Attempt]:
    """A later telling adds the attempts that the earlier ones left out, and outcomes that they only implied."""
    merged: list[Attempt] = []
    for telling in tellings:
        known = list(merged)
        for attempt in telling:
            if twin := _twin(attempt, known):
                _corroborate(twin, attempt)
            elif not known or attempt.is_worth_adding():
                merged.append(attempt)
    return merged


def _twin(attempt: Attempt, known: list[Attempt]) -> Attempt | None:
    twins = [one for one in known if one.action == attempt.action] or [
        one
        for one in known
        if ({one.action, attempt.action} in _ALIKE or attempt.mention.strength == 1)
        and (same_target(one.target, attempt.target) or attempt.mention.strength == 1)
    ]
    return max(
        reversed(twins),
        key=lambda one: (one.outcome == attempt.outcome, same_target(one.target, attempt.target)),
        default=None,
    )


def _corroborate(attempt: Attempt, retelling: Attempt) -> None:
    attempt.confidence = 1 - (1 - attempt.confidence) * (1 - retelling.confidence / 2)
    attempt.target = attempt.target or retelling.target
    attempt.aftermath += retelling.aftermath
    qualifies = attempt.outcome == "success" and retelling.outcome == "temporary"
    if (retelling.stated and (not attempt.stated or qualifies)) or attempt.outcome == "unknown":
        attempt.outcome, attempt.stated = retelling.outcome, retelling.stated
        attempt.evidence, attempt.made_worse = retelling.evidence, retelling.made_worse
