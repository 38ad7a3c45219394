"""Judges each attempt by what the text says next, and by what responders did next."""

import re
from dataclasses import dataclass

from memory.reader.attempts import Attempt
from memory.reader.document import Sentence
from memory.reader.events import Event
from memory.reader.mood import Mood
from memory.reader.sections import Role
from memory.reader.signals import GOOD, SETBACKS, News

TOGETHER_MINUTES = 3
RELIEF_MINUTES = 15
LOOK_AHEAD_EVENTS = 150
AFTERMATH_EVENTS = 3
REMOTE_EVENTS = 6
NEAR_EVENTS = 3

_CAME_BACK = re.compile(
    r"\b(?:return(?:ed|s)|(?:came|comes?) back|re-?(?:o?ccur|appear)\w+|later|within|after (?:about|an?|\d+))\b"
)
_A_GUESS = re.compile(
    r"\b(?:tried|attempt\w*|initial\w*|at first|suspect\w*|hop(?:e|ing)|believ\w+|assum\w+)\b", re.I
)
_A_NEW_TACK = re.compile(
    r"\b(?:tried|instead|eventually|ultimately|in the end|last resort|later|next)\b", re.I
)
_AFTERWARDS = re.compile(r"\b(?:(?:next|following) (?:day|morning|week)|afterwards?|days later)\b", re.I)
_NOT_OVER = (News.RELAPSE, News.ONGOING)
_LASTING_FIXES = ("fix_forward", "restore_data")


@dataclass(frozen=True, slots=True)
class Report:
    news: News
    at: int
    sentence: Sentence


@dataclass(frozen=True, slots=True)
class Sequel:
    """What the text says after an attempt."""

    told: list[Report]
    """Results, up to the next attempt."""
    troubles: list[Report]
    """Signs of trouble, up to the next attempt."""
    later: list[Report]
    is_last: bool


def judge(attempts: list[Attempt], events: list[Event], *, ended: bool) -> list[Attempt]:
    """Sets the outcomes, and leaves out the tidying up that followed the recovery."""
    groups = _groups(attempts, events)
    sequels = [
        _sequel(events, group[0], following[0] if following else None) for group, following in _pairs(groups)
    ]
    while len(groups) > 1 and _is_tidying(groups[-1], sequels[-1], sequels[-2]):
        groups.pop()
        sequels[-2:] = [Sequel(sequels[-2].told, [], [], is_last=True)]
    for (group, following), sequel in zip(_pairs(groups), sequels, strict=True):
        for attempt in group:
            _decide(attempt, sequel, ended=ended)
            attempt.shared_credit = len(group) > 1 and attempt.outcome in ("success", "temporary")
            stop = min(following[0].first if following else len(events), attempt.last + AFTERMATH_EVENTS)
            attempt.aftermath = [
                event.sentence for event in events[attempt.last : max(stop, attempt.last + 1)]
            ]
    return [attempt for group in groups for attempt in group]


def _pairs(groups: list[list[Attempt]]) -> list[tuple[list[Attempt], list[Attempt]]]:
    return list(zip(groups, [*groups[1:], []], strict=False))


def _groups(attempts: list[Attempt], events: list[Event]) -> list[list[Attempt]]:
    """Attempts made together, with no word of a result between them, share their result."""
    groups: list[list[Attempt]] = []
    for attempt in attempts:
        if groups and _are_together(groups[-1][-1], attempt, events):
            groups[-1].append(attempt)
        else:
            groups.append([attempt])
    return groups


def _are_together(one: Attempt, other: Attempt, events: list[Event]) -> bool:
    if one.mention.mood == Mood.THWARTED or other.action == "do_nothing":
        return False
    between = _reports(events, one, other)
    if any(report.news != News.TROUBLE or one.last < report.at < other.first for report in between):
        return False
    if not one.sentence.logged and one.last < other.first and _is_escalation(one.sentence, other.sentence):
        return False
    if one.sentence.entry == other.sentence.entry:
        return True
    if one.sentence.minute is None or other.sentence.minute is None:
        return not one.sentence.logged and other.first - one.last <= NEAR_EVENTS
    return abs(other.sentence.minute - one.sentence.minute) <= TOGETHER_MINUTES


def _is_escalation(one: Sentence, other: Sentence) -> bool:
    """In a story, whether the second remedy was turned to because the first had not been enough."""
    if one.minute is not None and other.minute is not None:
        return abs(other.minute - one.minute) > RELIEF_MINUTES
    return bool(_A_GUESS.search(one.words) or _A_NEW_TACK.search(other.words))


def _sequel(events: list[Event], attempt: Attempt, following: Attempt | None) -> Sequel:
    near = _reports(events, attempt, following)
    return Sequel(
        told=[report for report in near if report.news != News.TROUBLE],
        troubles=[
            report for report in near if report.news == News.TROUBLE and not events[report.at].says(*GOOD)
        ],
        later=[report for report in _reports(events, following, None) if report.news != News.TROUBLE]
        if following
        else [],
        is_last=following is None,
    )


def _reports(events: list[Event], attempt: Attempt, following: Attempt | None) -> list[Report]:
    """What is said between one attempt and the next."""
    start = (attempt.first, events[attempt.first].result_start(attempt.mention))
    stop = (
        (following.first, events[following.first].result_start(following.mention))
        if following
        else (len(events), 0)
    )
    return [
        Report(signal.news, at, events[at].sentence)
        for at in range(start[0], min(stop[0] + 1, len(events), start[0] + LOOK_AHEAD_EVENTS))
        for signal in events[at].signals
        if start <= (at, signal.start) < stop
    ]


def _is_tidying(group: list[Attempt], sequel: Sequel, before: Sequel) -> bool:
    if (
        (sequel.told and group[0].sentence.logged)
        or not before.told
        or before.told[-1].news != News.RECOVERED
        or not (group[0].sentence.logged or _AFTERWARDS.search(group[0].sentence.words))
    ):
        return False
    is_lasting_fix = any(one.action in _LASTING_FIXES and one.mention.strength == 3 for one in group)
    return not is_lasting_fix and not _fresh_trouble(before, before.told[-1])


def _fresh_trouble(sequel: Sequel, relief: Report) -> Report | None:
    fresh = (
        one
        for one in sequel.troubles
        if one.at > relief.at and (one.sentence.entry != relief.sentence.entry or not one.sentence.logged)
    )
    return next(fresh, None)


def _decide(attempt: Attempt, sequel: Sequel, *, ended: bool) -> None:
    told = sequel.told
    if attempt.mention.mood == Mood.THWARTED and attempt.first == attempt.last:
        _settle(attempt, "not_run", attempt.sentence)
    elif not told:
        _infer(attempt, sequel, ended=ended)
    elif told[0].news == News.RELAPSE and not _came_good(sequel) and _is_separate(told[0], attempt):
        # Trouble can only come back if it went away.
        _settle(attempt, "temporary", told[0].sentence)
        attempt.relapsed = told[0].sentence
    elif failure := _failure(attempt, sequel):
        is_blocked = failure.news == News.BLOCKED and failure.at <= attempt.last + 1
        _settle(attempt, "not_run" if is_blocked else "failed", failure.sentence)
        attempt.made_worse = any(report.news == News.WORSE for report in told[:3])
    else:
        _weigh_relief(attempt, sequel)


def _failure(attempt: Attempt, sequel: Sequel) -> Report | None:
    first = sequel.told[0]
    if first.news not in SETBACKS:
        # "It came back up, but that did not help."
        denials = (one for one in sequel.told[1:2] if one.news == News.NO_EFFECT and one.at <= first.at + 1)
        return next(denials, None) if first.news == News.RECOVERED and not sequel.is_last else None
    # Errors often go on for a while after the fix that ends them.
    lingers = first.news in _NOT_OVER and first.sentence.entry != attempt.sentence.entry
    is_remote = first.at > attempt.last + AFTERMATH_EVENTS
    return None if _came_good(sequel) and (lingers or is_remote) else first


def _came_good(sequel: Sequel) -> bool:
    return sequel.is_last and any(one.news == News.RECOVERED for one in sequel.told)


def _is_separate(relapse: Report, attempt: Attempt) -> bool:
    """ "The new pods crashed again" at once is a failure, and the same words an hour later a relapse."""
    if relapse.sentence.minute is not None and attempt.sentence.minute is not None:
        minutes = relapse.sentence.minute - attempt.sentence.minute
        if minutes >= RELIEF_MINUTES:
            return True
    return bool(_CAME_BACK.search(relapse.sentence.words))


def _weigh_relief(attempt: Attempt, sequel: Sequel) -> None:
    relief = next(report for report in sequel.told if report.news not in SETBACKS)
    after = sequel.told[sequel.told.index(relief) :]
    recovery = next((report for report in after if report.news == News.RECOVERED), None)
    attempt.recovered = relief.sentence
    if setback := _setback(relief, after, sequel):
        _settle(attempt, "temporary", setback.sentence)
        attempt.relapsed = setback.sentence if setback.news == News.RELAPSE else None
    elif sequel.is_last or (recovery and not (sequel.later and _fresh_trouble(sequel, recovery))):
        _settle(attempt, "success", relief.sentence)
        # Much can happen, unrecognised, between a remedy and a recovery told long after it.
        attempt.stated = relief.at <= attempt.last + REMOTE_EVENTS
    else:
        attempt.outcome = "temporary"


def _setback(relief: Report, after: list[Report], sequel: Sequel) -> Report | None:
    """What shows that relief was partial, or ended."""
    setbacks = [report for report in after if report.news not in GOOD]
    if not sequel.is_last:
        relapses = (one for one in sequel.later if one.news in _NOT_OVER)
        return next(iter(setbacks), None) or next(relapses, None)
    if after[-1].news == News.RECOVERED and after[-1].at > relief.at and not _fresh_trouble(sequel, relief):
        return next((one for one in setbacks if one.news == News.RELAPSE), None)
    return next((one for one in setbacks if one.news == News.RELAPSE or one.at <= relief.at + 1), None)


def _infer(attempt: Attempt, sequel: Sequel, *, ended: bool) -> None:
    """With no word of a result, the order of events is all there is to go by."""
    if not sequel.is_last and (attempt.sentence.logged or sequel.later or ended):
        attempt.outcome = "failed"
    elif sequel.is_last and (ended or attempt.sentence.role == Role.RESPONSE):
        attempt.outcome = "success"


def _settle(attempt: Attempt, outcome: str, evidence: Sentence) -> None:
    attempt.outcome, attempt.stated, attempt.evidence = outcome, True, evidence
