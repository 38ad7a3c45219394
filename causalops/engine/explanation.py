"""Puts a branch into words that claim no more than its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from causalops.engine import general, terms
from causalops.engine.advice import Branch, Evidence
from causalops.engine.profile import SUCCESS, Profile, Trial
from causalops.engine.query import Query
from causalops.engine.reasoning import WEAK_FAMILIARITY, Belief
from causalops.engine.relevance import is_elsewhere
from causalops.engine.rules import spelling
from causalops.engine.values import Rule
from causalops.engine.wording import counted, duration, listed, sentence, sentences

WATCH_SECONDS = 900
# A condition that costs a branch this much of its chance is pointed out.
NOTABLE_SHIFT = 0.15

Cited = tuple[Profile, Trial]


def explain(
    branch: Branch, query: Query, belief: Belief, suits: Sequence[Rule], cited: Sequence[Cited]
) -> Branch:
    own = query.profile
    past = [item for item in branch.evidence if item.incident != own.key]
    attempts = [item for item in branch.evidence if item.incident == own.key]
    tonight, stopped = _tonight(attempts), _stopped(branch, belief, cited)
    rule = next((rule.text for rule in branch.not_when if rule.applies), "")
    rule = f"Ruled out. {rule}" if branch.ruled_out else rule
    advised = next((sentences("A team rule advises it.", sentence(rule.text)) for rule in suits), "")
    distant = "Only a distant match." if past and belief.familiarity < WEAK_FAMILIARITY else ""
    record = _record(branch, past) if past else advised or _general(branch, belief)
    examples = _one_of_each(branch, past)
    explanation = sentences(
        tonight,
        rule,
        stopped,
        distant,
        record if len(past) != 1 else "",
        *map(_story, examples),
        advised if past else "",
        *_differences(branch, query, belief, cited),
        *_hedges(branch, query, past),
    )
    setback_tonight = tonight if attempts and attempts[-1].outcome != "success" else ""
    warning = sentences(rule, setback_tonight, stopped, _harm(branch, past)) or _setback(branch, examples)
    return replace(
        branch,
        reason=rule if branch.ruled_out else tonight or rule or stopped or sentences(distant, record),
        explanation=explanation,
        warning=warning,
        checks=_checks(branch, query, past),
    )


def _differences(branch: Branch, query: Query, belief: Belief, cited: Sequence[Cited]) -> Iterator[str]:
    """Why the chance is not what the bare counts suggest."""
    if not cited:
        return
    cases = [case for case, _ in cited]
    if general.is_beside_the_point(branch.action, cited, belief.released, query.holds):
        when = "after a release"
        if belief.released:
            is_cautioned = any(general.is_cautioned(branch.action, trial.tags) for _, trial in cited)
            when = "where it is known to go wrong" if is_cautioned else "with no release on record"
        yield f"It has been tried only {when}, unlike here, so that counts for less."
    if query.profile.case.environment and all(is_elsewhere(query.profile, case) for case in cases):
        yield "It has been tried only in another environment, so that counts for less."
    ruled = {terms.term(rule.condition) for rule in branch.not_when if rule.origin != "playbook"}
    for tag, shift in belief.shifts(branch.action, NOTABLE_SHIFT).items():
        within = [trial for _, trial in cited if tag in trial.tags]
        worked, name = sum(trial.outcome == SUCCESS for trial in within), spelling(tag, belief.bearing)
        if tag in query.holds and shift < 0 and tag not in ruled:
            record = f"it worked {worked} of {len(within)}" if within else "nobody has tried it"
            yield f"“{name}” holds here, and with that {record}."
        elif tag not in query.holds and len(within) == len(cited):
            yield f"It has been tried only with “{name}”, which is not on record here."


def _hedges(branch: Branch, query: Query, past: list[Evidence]) -> Iterator[str]:
    if len(past) == 1:
        yield "One incident is thin evidence."
    if past and not any(item.reviewed for item in past):
        yield "Nobody has reviewed these records."
    if branch.action == "rollback" and query.profile.case.release is None:
        yield "No release is on record; check for an unreported change."


def _harm(branch: Branch, past: list[Evidence]) -> str:
    for item in past:
        rule = next((rule for rule in branch.not_when if item.incident in rule.support), None)
        if item.made_worse and not (rule and rule.checked and not rule.applies):
            return f"It made {item.incident} worse" + (f", where “{rule.condition}” held." if rule else ".")
    return ""


def _setback(branch: Branch, examples: list[Evidence]) -> str:
    counts = branch.counts
    if branch.p_success >= 0.4 or counts.success >= counts.temporary + counts.failed:
        return ""
    return next((_story(item) for item in examples if item.outcome != "success"), "")


def _tonight(attempts: list[Evidence]) -> str:
    if not attempts:
        return ""
    last = attempts[-1]
    result = {"success": "it worked", "temporary": "it wore off", "failed": "it failed"}[last.outcome]
    if last.outcome == "temporary" and last.recurred_after_seconds:
        result += f" after {duration(last.recurred_after_seconds)}"
    on = f" on {last.target}" if last.target else ""
    return f"Already tried{on} in this incident: {result}{' and made things worse' * last.made_worse}."


def _stopped(branch: Branch, belief: Belief, cited: Sequence[Cited]) -> str:
    place = belief.actions.index(branch.action)
    chance = sum(
        a.probability * a.forecast.stopped[place] for a in belief.accounts if a.forecast.stopped is not None
    )
    if chance < 0.5 or not branch.counts.success:
        return ""
    _, latest = max(cited, key=lambda pair: pair[0].time)
    if latest.outcome == SUCCESS:
        return "It used to work, but lately something else has fixed these instead."
    return "It used to work, but not lately."


def _record(branch: Branch, past: list[Evidence]) -> str:
    if len(past) == 1:
        return _story(past[0], with_why=False)
    counts, where = branch.counts, "on similar incidents"
    for named in branch.targets if len(branch.targets) > 1 else ():
        if terms.place(named.target) == terms.place(branch.target) and named.counts.success >= 2:
            counts, where = named.counts, f"on {terms.without_version(named.target)}"
    for rule in branch.not_when:
        if rule.without_condition.success and not rule.applies:
            counts, where = rule.without_condition, f"without “{rule.condition}”"
    seen = {"success": counts.success, "temporary": counts.temporary, "failed": counts.failed}
    outcome = "success" if counts.success and branch.p_success >= 0.4 else max(seen, key=lambda o: seen[o])
    verb = {"success": "Worked", "temporary": "Helped only for a while", "failed": "Failed"}[outcome]
    keys = list(dict.fromkeys(item.incident for item in past if item.outcome == outcome))
    such = "such as " if seen[outcome] > len(keys[:2]) else ""
    return f"{verb} in {seen[outcome]} of {sum(seen.values())} tries {where} ({such}{', '.join(keys[:2])})."


def _one_of_each(branch: Branch, past: list[Evidence]) -> list[Evidence]:
    """The closest example of each outcome, the commonest outcome first."""
    closest = {item.outcome: item for item in reversed(past)}
    return sorted(closest.values(), key=lambda item: (-getattr(branch.counts, item.outcome), item.outcome))


def _story(item: Evidence, with_why: bool = True) -> str:
    where = f"in {item.incident}" + (f" ({item.target})" if item.target else "")
    if item.outcome == "success":
        took = f", recovering in {duration(item.recovery_seconds)}" if item.recovery_seconds else ""
        text = f"Worked {where}{took}."
    elif item.outcome == "temporary":
        lasted = (
            f": it wore off after {duration(item.recurred_after_seconds)}"
            if item.recurred_after_seconds
            else ""
        )
        text = f"Only temporary {where}{lasted}."
    else:
        text = f"Failed {where}."
    return sentences(text, sentence(item.why) if with_why else "")


def _general(branch: Branch, belief: Belief) -> str:
    place = belief.actions.index(branch.action)
    untried = (
        "Not tried on a similar incident."
        if belief.familiarity >= WEAK_FAMILIARITY
        else "General advice only."
    )
    if branch.action == "do_nothing" and branch.p_success < 0.2:
        return f"{untried} Few incidents like this clear by themselves."
    readings = [(a.probability, a.reading) for a in belief.accounts if a.reading]
    share, best = max(readings, key=lambda pair: pair[0] * pair[1].chances[place, SUCCESS])
    if best.chances[place, SUCCESS] < 0.25 or share < 0.05 * sum(share for share, _ in readings):
        return f"{untried} Little here suggests that it would fix this."
    signs = f" (signs: {listed(best.signs)})" if best.signs else ""
    return f"{untried} It may help if the cause is {best.mechanism.cause}{signs}."


def _checks(branch: Branch, query: Query, past: list[Evidence]) -> tuple[str, ...]:
    case = query.profile.case
    checks = [f"First check for “{rule.condition}”." for rule in branch.not_when if not rule.checked][:2]
    watched = [*case.symptoms, *sorted(case.metrics)]
    checks.append(f"Afterwards, check {listed(watched[:3]) or 'the symptoms'}.")
    relapses = [item.recurred_after_seconds for item in past if item.recurred_after_seconds]
    if relapses:
        checks.append(f"Keep watching: it has worn off after as long as {duration(max(relapses))}.")
    else:
        checks.append(f"Watch for {counted(WATCH_SECONDS // 60, 'minute')} before calling it fixed.")
    return tuple(checks)
