"""Rules that a person writes or accepts, and how history bears them out."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

from django.db.models import QuerySet
from pydantic import Field

from causalops.auth.permissions import Ability, Actor
from causalops.engine.features import terms
from causalops.engine.knowledge.actions import describe
from causalops.engine.ranking.runbooks import wordings_of
from causalops.engine.values import Case, Runbook
from causalops.lib.errors import InvalidInputError, NotFoundError
from causalops.lib.serialization import from_data
from causalops.lib.validation import Label, Labels, Shape
from incidents.catalogue import action_names, check_action, team_actions
from memory.browse.serializers import Data, version_data
from memory.models.store import Memory
from memory.notes import NoteText, Written, correctable, require_live, rule_terms, store
from memory.recall.snapshot import Snapshot, snapshot_at
from memory.record import ActionName
from memory.rules import LEARNED, STATED
from memory.runbooks import names
from memory.statements.worded_rules import sentences_against
from memory.store.state import State
from memory.upkeep.audit import audited

IMPORTANCE = 0.8
MAX_CONDITIONS = 20
MAX_CASES_READ = 5_000
MAX_CITED = 10
COUNTED = ("success", "temporary", "failed")

Conditions = Annotated[Labels, Field(max_length=MAX_CONDITIONS)]


class RuleDraft(Shape):
    action: ActionName
    when: Conditions = Field([], description="The action suits incidents with all of these.")
    not_when: Conditions = Field([], description="Any one of these rules the action out.")
    service: Label = ""
    text: NoteText = Field("", description="The reason. Written from the other fields if not given.")
    supersedes: Label = Field("", description="The id of the rule that this corrects.")


def write_rule(draft: RuleDraft, *, actor: Actor, inputs: Sequence[Memory] = ()) -> Written:
    actor.require(Ability.PROPOSE)
    check_action(draft.action, action_names(actor.workspace))
    if not draft.when and not draft.not_when:
        raise InvalidInputError("is required when there is no “when”", field="not_when")
    if {*map(terms.term, draft.when)} & {*map(terms.term, draft.not_when)}:
        raise InvalidInputError("should not repeat a condition of “when”", field="not_when")
    label = describe(draft.action, team_actions(actor.workspace)).label
    if _forbids_what_it_favours(draft, label):
        raise InvalidInputError(
            f"forbids “{label}”, but this rule would favour it. To rule it out, give the condition as “not when”",
            field="text",
        )
    rule = Memory(
        kind=Memory.Kind.SEMANTIC,
        form=Memory.Form.RULE,
        service=draft.service,
        text=draft.text or _wording(draft, label),
        data={"origin": STATED, **draft.model_dump(include={"action", "when", "not_when"})},
        importance=IMPORTANCE,
    )
    return store(rule, correctable(actor.workspace, draft.supersedes), actor=actor, inputs=inputs)


def accept_rule(learned: Memory, *, actor: Actor) -> Written:
    """A learned rule lowers an action's chance. Once a person accepts it, it rules the action out."""
    actor.require(Ability.CURATE)
    if learned.data.get("origin") != LEARNED:
        raise InvalidInputError(
            "Only a learned rule can be accepted. An agent's proposal waits in quarantine."
        )
    require_live(learned, State.now(actor.workspace))
    draft = RuleDraft(**{name: learned.data[name] for name in ("action", "when", "not_when")})
    return write_rule(draft, actor=actor, inputs=[learned])


def rule_from_runbook(memory: Memory, place: str) -> RuleDraft:
    """For a person to check. A warning with no condition holds during the runbook's own alert."""
    runbook = from_data(Runbook, memory.data) if memory.form == Memory.Form.RUNBOOK else Runbook("")
    warning = {str(at): one for at, one in enumerate(runbook.warnings) if one.action}.get(place)
    if warning is None:
        raise NotFoundError("That runbook has no such warning.")
    alert = " ".join(names.words(next(iter(runbook.alerts), runbook.title)))
    not_when = wordings_of(warning.condition) if warning.condition else [alert]
    return RuleDraft.model_construct(action=warning.action, not_when=not_when, text=warning.text)


def live_rules(state: State, origins: Sequence[str] = (STATED, LEARNED)) -> QuerySet[Memory]:
    rules = state.live_of(Memory.Form.RULE).filter(data__origin__in=origins)
    return rules.select_related("write__source").order_by("-pk")


def rules_data(rules: Sequence[Memory], state: State, *, actor: Actor) -> list[Data]:
    with audited(actor, "rules") as reading:
        reading.revision, reading.results = state.revision, len(rules)
        return _with_support(rules, state)


def _with_support(rules: Sequence[Memory], state: State) -> list[Data]:
    snapshot = snapshot_at(state)
    stated = {rule_terms(rule.action, rule.when, rule.not_when) for rule in snapshot.rules.values()}
    cases = _latest_cases(snapshot) if any(rule.data["origin"] == STATED for rule in rules) else []

    def particulars(rule: Memory) -> Data:
        if rule.data["origin"] == STATED:
            return _support(rule, cases)
        return {
            "accepted": rule_terms(rule.data["action"], rule.data["when"], rule.data["not_when"]) in stated
        }

    return [{**version_data(rule), "rule": {**rule.data, **particulars(rule)}} for rule in rules]


def reason_of(rule: Memory) -> str:
    """Its writer's own words, or nothing if its text only restates its conditions."""
    draft = RuleDraft(
        service=rule.service, **{name: rule.data[name] for name in ("action", "when", "not_when")}
    )
    label = describe(draft.action, team_actions(rule.workspace)).label
    return "" if rule.text == _wording(draft, label) else rule.text


def _forbids_what_it_favours(draft: RuleDraft, label: str) -> bool:
    warnings = sentences_against(draft.text, draft.action, label) if draft.when else []
    if not draft.not_when:
        return bool(warnings)
    favoured, excepted = (terms.words(" ".join(conditions)) for conditions in (draft.when, draft.not_when))
    return any(said & favoured and not said & excepted for said in map(terms.words, warnings))


def _wording(draft: RuleDraft, label: str) -> str:
    action = f"“{label}”{f' on {draft.service}' if draft.service else ''}"
    when, not_when = " and ".join(draft.when), " or ".join(draft.not_when)
    if not when:
        return f"{action} is ruled out by {not_when}."
    return f"{action} suits incidents with {when}{f', but not with {not_when}' if not_when else ''}."


def _latest_cases(snapshot: Snapshot) -> list[Case]:
    documents = (snapshot.documents[pk] for pk in sorted(snapshot.documents, reverse=True))
    keys = dict.fromkeys(
        islice((one.incident_key for one in documents if one.form == "case"), MAX_CASES_READ)
    )
    return [case for key in keys if (case := snapshot.history.get(key))]


def _support(rule: Memory, cases: Sequence[Case]) -> Data:
    """The same figures as a learned rule has, from the attempts whose incident names the conditions."""
    when, not_when = ([*map(terms.term, rule.data[name])] for name in ("when", "not_when"))
    sides: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    cited: dict[bool, dict[str, Any]] = {True: {}, False: {}}
    for case in cases:
        for attempt in case.attempts:
            if attempt.action != rule.data["action"] or attempt.outcome not in COUNTED:
                continue
            held = {*map(terms.term, (*case.symptoms, *case.conditions, *attempt.conditions))}
            if terms.name(rule.service) in ("", terms.name(case.service)) and all(
                _holds(t, held) for t in when
            ):
                applies = not not_when or any(_holds(tag, held) for tag in not_when)
                sides[applies][attempt.outcome] += 1
                if applies:
                    cited[(attempt.outcome == "success") != bool(not_when)][case.key] = None
    return {
        "with_condition": {outcome: sides[True][outcome] for outcome in COUNTED},
        "without_condition": {outcome: sides[False][outcome] for outcome in COUNTED},
        "support": list(cited[True])[:MAX_CITED],
        "counter_examples": list(cited[False])[:MAX_CITED],
    }


def _holds(tag: str, held: set[str]) -> bool:
    needed = set(tag.split())
    return tag in held or any(needed < set(other.split()) and not terms.opposed(tag, other) for other in held)
