"""Judges each attempt by what the text says next, and by what responders did next."""

import re
from dataclasses import dataclass

from memory.reader.attempts import Attempt, Event
from memory.reader.document import Sentence
from memory.reader.mood import Mood
from memory.reader.sections import Role
from memory.reader.signals import GOOD, News

TOGETHER_MINUTES = 3
LOOK_AHEAD_EVENTS = 150

_SETBACKS = (News.WORSE, News.NO_EFFECT, News.BLOCKED, News.ONGOING, News.RELAPSE)
_NOT_OVER = (News.RELAPSE, News.ONGOING)
_CREDITS_WHAT_FOLLOWS = re.compile(r"\b(?:by|after|once|when|until|following|with|through)\b", re.I)


@dataclass(frozen=True, slots=True)
class Report:
    news: News
    at: int
    sentence: Sentence


def judge(attempts: list[Attempt], events: list[Event], *, ended: bool) -> list[Attempt]:
    """Sets the outcomes, and leaves out the tidying up that followed the recovery."""
    groups = _groups(attempts, events)
    kept: list[Attempt] = []
    for number, group in enumerate(groups):
        following = groups[number + 1][0] if number + 1 < len(groups) else None
        near = _reports(events, group[0], following)
        later = _reports(events, following, None) if following else []
        if _is_tidying(group, kept, near, events):
            continue
        for attempt in group:
            _decide(attempt, near, later, is_last=following is None, ended=ended)
            attempt.shared_credit = len(group) > 1 and attempt.outcome in ("success", "temporary")
            stop = min(following.first if following else len(events), attempt.last + 3)
            attempt.aftermath = [
                event.sentence for event in events[attempt.last : max(stop, attempt.last + 1)]
            ]
        kept += group
    return kept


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
    if any(report.news != News.TROUBLE for report in _reports(events, one, other)):
        return False
    if one.first == other.first or one.sentence.entry == other.sentence.entry or not one.sentence.logged:
        return True
    if one.sentence.minute is None or other.sentence.minute is None:
        return False
    return abs(other.sentence.minute - one.sentence.minute) <= TOGETHER_MINUTES


def _reports(events: list[Event], attempt: Attempt, following: Attempt | None) -> list[Report]:
    """What is said between one attempt and the next."""
    start = (attempt.first, _claim_start(attempt, events))
    stop = (following.first, _claim_start(following, events)) if following else (len(events), 0)
    return [
        Report(signal.news, at, events[at].sentence)
        for at in range(start[0], min(stop[0] + 1, len(events), start[0] + LOOK_AHEAD_EVENTS))
        for signal in events[at].signals
        if start <= (at, signal.start) < stop
    ]


def _claim_start(attempt: Attempt, events: list[Event]) -> int:
    """In "service was restored by restarting it", the result comes before the deed."""
    event, verb = events[attempt.first], attempt.mention.start
    for signal in event.signals:
        is_credit = signal.news in (*GOOD, News.PARTIAL) and signal.start < verb
        if is_credit and _CREDITS_WHAT_FOLLOWS.search(event.sentence.words, signal.end, verb):
            return signal.start
        if signal.start < verb < signal.end or (attempt.action == "do_nothing" and signal.news in GOOD):
            return min(signal.start, verb)
    return verb


def _is_tidying(group: list[Attempt], kept: list[Attempt], near: list[Report], events: list[Event]) -> bool:
    if not kept or kept[-1].outcome != "success" or not kept[-1].stated or not group[0].sentence.logged:
        return False
    is_lasting_fix = any(
        one.action in ("fix_forward", "restore_data") and one.mention.strength == 3 for one in group
    )
    return not is_lasting_fix and all(report.news == News.TROUBLE for report in near)


def _decide(attempt: Attempt, near: list[Report], later: list[Report], *, is_last: bool, ended: bool) -> None:
    told = [report for report in near if report.news != News.TROUBLE]
    if attempt.mention.mood == Mood.THWARTED and attempt.first == attempt.last:
        _settle(attempt, "not_run", attempt.sentence)
    elif not told:
        _infer(attempt, later, is_last=is_last, ended=ended)
    elif told[0].news in _SETBACKS and not (is_last and _came_good(told)):
        is_blocked = told[0].news == News.BLOCKED and told[0].at <= attempt.last + 1
        _settle(attempt, "not_run" if is_blocked else "failed", told[0].sentence)
        attempt.made_worse = any(report.news == News.WORSE for report in told[:3])
    else:
        _weigh_relief(attempt, told, later, is_last=is_last)


def _came_good(told: list[Report]) -> bool:
    """Errors often go on for a while after the fix that ends them."""
    return told[0].news in (News.ONGOING, News.RELAPSE) and any(one.news == News.RECOVERED for one in told)


def _weigh_relief(attempt: Attempt, told: list[Report], later: list[Report], *, is_last: bool) -> None:
    relief = next(report for report in told if report.news not in _SETBACKS)
    attempt.recovered = relief.sentence
    after = told[told.index(relief) :]
    setback = next((report for report in after if report.news not in GOOD), None)
    if is_last and setback and setback.at > relief.at and setback.news not in (News.RELAPSE, News.PARTIAL):
        setback = None
    if is_last and setback and setback.at > relief.at + 1 and setback.news == News.PARTIAL:
        setback = None
    if is_last and setback and setback.news == News.ONGOING and after[-1].news == News.RECOVERED:
        setback = None
    setback = setback or next((one for one in later if one.news in _NOT_OVER and one.sentence.logged), None)
    if setback:
        _settle(attempt, "temporary", setback.sentence)
        attempt.relapsed = setback.sentence if setback.news == News.RELAPSE else None
    elif is_last or any(report.news == News.RECOVERED for report in after):
        _settle(attempt, "success", relief.sentence)
    else:
        attempt.outcome = "temporary"


def _infer(attempt: Attempt, later: list[Report], *, is_last: bool, ended: bool) -> None:
    """With no word of a result, the order of events is all there is to go by."""
    if not is_last and (attempt.sentence.logged or any(report.news != News.TROUBLE for report in later)):
        attempt.outcome = "failed"
    elif is_last and (ended or attempt.sentence.role == Role.RESPONSE):
        attempt.outcome = "success"


def _settle(attempt: Attempt, outcome: str, evidence: Sentence) -> None:
    attempt.outcome, attempt.stated, attempt.evidence = outcome, True, evidence
