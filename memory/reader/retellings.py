"""One attempt told in the timeline, the story and the summary is one attempt."""

from memory.reader.attempts import Attempt
from memory.reader.sections import Role
from memory.reader.targets import same_target

MIN_CONFIDENCE_TO_ADD = 0.7
DISTANT_ENTRIES = 3

_ALIKE = ({"config_change", "fix_forward"}, {"restart", "free_resources"}, {"config_change", "scale"})


def merge(tellings: list[list[Attempt]]) -> list[Attempt]:
    """A later telling adds the attempts that the earlier ones left out, and outcomes that they only implied."""
    merged: list[Attempt] = []
    retold: set[int] = set()
    for telling in tellings:
        known = list(merged)
        for attempt in telling:
            if twin := _twin(attempt, known):
                _corroborate(twin, attempt)
                retold.add(id(twin))
            elif not known or _is_worth_adding(attempt):
                merged.append(attempt)
    if any(one.outcome == "success" and one.stated and not one.sentence.logged for one in merged):
        for attempt in merged:
            if id(attempt) not in retold and _only_came_before_recovery(attempt):
                attempt.outcome, attempt.stated, attempt.shared_credit = "unknown", False, False
    return merged


def _is_worth_adding(attempt: Attempt) -> bool:
    if attempt.sentence.role == Role.APPENDIX or attempt.action == "do_nothing":
        return False
    return attempt.confidence >= MIN_CONFIDENCE_TO_ADD


def _only_came_before_recovery(attempt: Attempt) -> bool:
    """The last remedy in a log gets the credit by default, which will not do when the prose credits another."""
    if attempt.outcome != "success" or not attempt.sentence.logged:
        return False
    return not attempt.evidence or abs(attempt.evidence.entry - attempt.sentence.entry) >= DISTANT_ENTRIES


def _twin(attempt: Attempt, known: list[Attempt]) -> Attempt | None:
    twins = [one for one in known if one.action == attempt.action] or [
        one
        for one in known
        if attempt.mention.strength == 1
        or ({one.action, attempt.action} in _ALIKE and same_target(one.target, attempt.target))
    ]
    return max(
        reversed(twins),
        key=lambda one: (one.outcome == attempt.outcome, same_target(one.target, attempt.target)),
        default=None,
    )


def _corroborate(attempt: Attempt, retelling: Attempt) -> None:
    if retelling.sentence.role == Role.APPENDIX or retelling.action != attempt.action:
        return
    attempt.confidence = 1 - (1 - attempt.confidence) * (1 - retelling.confidence / 2)
    attempt.target = attempt.target or retelling.target
    attempt.aftermath += retelling.aftermath[:1]
    is_explicit = retelling.stated and retelling.evidence in retelling.aftermath[:2]
    qualifies = attempt.outcome == "success" and retelling.outcome != "success"
    if (is_explicit and (not attempt.stated or qualifies)) or attempt.outcome == "unknown":
        attempt.outcome, attempt.stated = retelling.outcome, retelling.stated
        attempt.evidence, attempt.made_worse = retelling.evidence, retelling.made_worse
