"""Decides which mentions of a remedy, within one telling, are attempts, and which are the same one."""

import math
import re
from dataclasses import dataclass, field

from memory.reader.document import Sentence
from memory.reader.events import Event, onset_of
from memory.reader.mentions import Mention
from memory.reader.mood import Mood
from memory.reader.sections import Role
from memory.reader.signals import GOOD, SETBACKS, News
from memory.reader.targets import same_target

MIN_CONFIDENCE = 0.5
CLASSIFIER_WEIGHT = 0.4
SAME_ATTEMPT_ENTRIES = 4
LOOK_BACK_EVENTS = 60
LOOK_BACK_ATTEMPTS = 8
MAX_ATTEMPTS = 400

_TRIGGERING = re.compile(
    r"\b(?:caus(?:ed|es|ing)|trigger(?:ed|ing) (?!a manual)|introduc\w+|culprit was|result(?:ed|ing) in|led to"
    r"|leading to|broke"
    r"|accidental\w*|inadvertent\w*|mistaken\w*|unintention\w+|erroneous\w*|incorrectly|routine|planned|scheduled"
    r"|as part of|(?:outage|incident|impact) (?:begins|starts))\b",
    re.I,
)
_REMEDIAL = re.compile(
    r"\b(?:to (?:try|mitigate|fix|resolve|restore|recover|relieve|reduce|stop|clear|free|help|see|stabili[sz]e"
    r"|address|unblock|alleviate|buy|absorb|cope|rule out|protect|ease|force|get|bring|take|keep|limit|contain|shed"
    r"|spread|handle|work around|correct|repair)|in (?:order|an effort) to|in response|tried|attempt\w*|workaround"
    r"|mitigat\w+|in the hope|hoping"
    r"|(?:fixed|resolved|restored|recovered|solved) (?:\w+ ){0,3}(?:by|after|when|once)"
    r"|decid\w+|manually|by hand|emergency|temporar\w+|precaution|suspect\w*|in case)\b",
    re.I,
)
_ANOTHER_TIME = re.compile(
    r"\b(?:(?:days?|weeks?|months?|years?) (?:ago|earlier|before|prior)|last (?:week|month|year|time)"
    r"|previously(?! \w+ed \w+ (?:is|was))|in the past|recently|unrelated|ha(?:ve|s) since|since (?:then|the incident)"
    r"|(?:previous|earlier|past) (?:incidents?|week|month|year)|prior to the|(?:were|was) later|in (?:the )?future"
    r"|to (?:prevent|avoid) (?:\w+ ){0,4}(?:recurr\w+|again|future)|going forward|after the incident"
    r"|earlier (?:that|this|in the) (?:week|month)|we had (?:also )?(?:set|configured|changed|moved|upgraded|tuned"
    r"|increased)"
    r"|to (?:debug|investigate|diagnose|reproduce)|for (?:debugging|analysis|investigation))\b",
    re.I,
)
_AGAIN = re.compile(r"\b(?:again|another|second|third|once more|further)\b", re.I)
_MEANS = re.compile(r"\b(?:by|via|with|using|i\.e)\b|\b(?:patch|change|fix|PR|MR)(?: to| that)? $")
_STRENGTH_ODDS = {1: -0.7, 2: 0.7, 3: 1.6}
_MOOD_ODDS = {Mood.TERSE: -0.3, Mood.OBSERVED: -2.0, Mood.AUTOMATIC: -3.5}
_SECTION_ODDS = {
    Role.RESPONSE: 0.5, Role.TIMELINE: 0.3, Role.CAUSE: -1.5, Role.TRIGGER: -2.5, Role.LESSONS: -1.3,
    Role.BACKGROUND: -2.5, Role.APPENDIX: -1.5, Role.IMPACT: -0.8, Role.DETECTION: -0.8,
}  # fmt: skip
# A change is written, merged and deployed, and a log has a line for each.
_DONE_IN_STEPS = ("fix_forward", "rollback", "restore_data", "rotate_credentials", "failover", "replace_node")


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
    """Whether the text gives the outcome, which is otherwise inferred from the order of events."""
    evidence: Sentence | None = None
    made_worse: bool = False
    shared_credit: bool = False
    recovered: Sentence | None = None
    relapsed: Sentence | None = None
    aftermath: list[Sentence] = field(default_factory=list)

    @property
    def action(self) -> str:
        return self.mention.action


def attempts_in(events: list[Event]) -> list[Attempt]:
    onset = onset_of(events)
    attempts: list[Attempt] = []
    for at, event in enumerate(events):
        for mention in event.mentions if len(attempts) < MAX_ATTEMPTS else ():
            confidence = _confidence(mention, event, events[at + 1 : at + 3], before_onset=at < onset)
            recent = attempts[: -LOOK_BACK_ATTEMPTS - 1 : -1]
            earlier = next((one for one in recent if _is_retold(one, mention, at, events, recent[0])), None)
            if confidence < MIN_CONFIDENCE:
                continue
            if earlier is None:
                attempts.append(Attempt(mention, event.sentence, at, at, confidence, mention.target))
                continue
            earlier.last, earlier.confidence = at, max(earlier.confidence, confidence)
            earlier.target = earlier.target or mention.target
            if earlier.first == at and mention.strength > earlier.mention.strength:
                earlier.mention = mention
    return attempts


def _confidence(mention: Mention, event: Event, next_events: list[Event], *, before_onset: bool) -> float:
    """A sum of log odds. The weights are set by judgement, not fitted."""
    sentence = event.sentence
    is_ours = mention.mood not in (Mood.OBSERVED, Mood.AUTOMATIC)
    is_remedial = is_ours and bool(_REMEDIAL.search(sentence.words))
    start = event.result_start(mention)
    has_result = is_ours and any(one.news != News.TROUBLE and one.start >= start for one in event.signals)
    is_answered = (
        is_ours
        and not has_result
        and any(one.says(*GOOD, News.NO_EFFECT, News.PARTIAL) and not one.mentions for one in next_events)
    )
    could_be_the_cause = not (is_remedial or has_result or mention.action == "rollback")
    odds = (
        _STRENGTH_ODDS[mention.strength]
        + _MOOD_ODDS.get(mention.mood, 0)
        + _SECTION_ODDS.get(sentence.role, 0.3 * sentence.logged)
        + CLASSIFIER_WEIGHT * _reads_as_a_remedy(event.kinds) * (mention.action != "do_nothing")
        + 0.9 * (is_remedial + has_result)
        + 0.8 * is_answered
        - 0.3 * mention.as_noun
        - 1.8 * (could_be_the_cause and bool(_TRIGGERING.search(sentence.words)))
        - (2.5 if sentence.logged else 1.0 * (sentence.role != Role.RESPONSE)) * before_onset
        - 2.5 * bool(_ANOTHER_TIME.search(sentence.words))
    )
    return 1 / (1 + math.exp(-odds))


def _reads_as_a_remedy(kinds: dict[str, float]) -> float:
    """Log odds, centred. News of a result often shares a sentence with the remedy, so it is not held against it."""
    others = 1 - kinds["remedy"] - kinds["recovery"] - kinds["setback"]
    return math.log(kinds["remedy"] / max(others, 1e-6)) + 0.6


def _is_retold(earlier: Attempt, mention: Mention, at: int, events: list[Event], latest: Attempt) -> bool:
    sentence = events[at].sentence
    if earlier.action != mention.action:
        is_the_means = _MEANS.search(
            sentence.words, max(earlier.mention.start, mention.start - 14), mention.start
        )
        return earlier.last == at and (
            min(mention.strength, earlier.mention.strength) == 1 or bool(is_the_means)
        )
    has_failed = _has_failed_since(earlier, mention, at, events)
    is_same = same_target(earlier.target, mention.target)
    is_again = bool(_AGAIN.search(sentence.words, max(0, mention.start - 20), mention.start + 60))
    if earlier.last == at:
        return not has_failed or is_same or mention.as_noun
    if mention.as_noun and (is_same or not mention.target or not has_failed):
        return not is_again
    if has_failed:
        return not sentence.logged and not is_again and (is_same or not mention.target)
    entries_apart = abs(sentence.entry - events[earlier.last].sentence.entry)
    if is_again and entries_apart and not events[at].says(*GOOD):
        return False
    if latest.first > earlier.last and sentence.logged:
        return mention.action in _DONE_IN_STEPS and (is_same or not mention.target)
    goes_on = not earlier.target or not mention.target or mention.action in _DONE_IN_STEPS
    return is_same or not sentence.logged or entries_apart <= SAME_ATTEMPT_ENTRIES * goes_on


def _has_failed_since(earlier: Attempt, mention: Mention, at: int, events: list[Event]) -> bool:
    since = (earlier.last, earlier.mention.start if earlier.first == earlier.last else 0)
    return any(
        signal.news in SETBACKS and since <= (number, signal.start) < (at, mention.start)
        for number in range(max(earlier.last, at - LOOK_BACK_EVENTS), at + 1)
        for signal in events[number].signals
    )
