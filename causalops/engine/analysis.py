"""An analysis: a pure function of the incident, the history, the model and the context."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from causalops.engine import query as queries
from causalops.engine import terms
from causalops.engine.advice import Advice, Branch, Hypothesis, Precedent, TriedBefore
from causalops.engine.branches import Brancher
from causalops.engine.history import History
from causalops.engine.model import Model
from causalops.engine.query import Query
from causalops.engine.question import next_question
from causalops.engine.reasoning import WEAK_FAMILIARITY, Account, Belief, reason
from causalops.engine.relevance import Match, is_elsewhere
from causalops.engine.rules import signs, usual_cause
from causalops.engine.values import Case, Context
from causalops.engine.wording import clipped, counted, listed, sentence, sentences

MAX_SIMILAR = 10
# The chance that an action needs to be recommended, if it has fixed this kind of incident and if not.
MIN_PROVEN_CHANCE, MIN_UNPROVEN_CHANCE = 0.25, 0.3
MAX_HYPOTHESES = 4
MAX_LISTED = 12
MIN_LISTED_LIKENESS = 0.1
MIN_HYPOTHESIS_PROBABILITY = 0.05
CITED_FAMILIARITY = 0.15
STRONG_FAMILIARITY = 0.8

_UNFITTED = Model()


def analyze(incident: Case, history: History, model: Model | None, context: Context) -> Advice:
    if incident.key in history:
        history = history.updated(removed=[incident.key])
    model = model if model is not None and len(history) else _UNFITTED
    query = queries.read(incident, history, model, context)
    belief = reason(query, history, model, context)
    branches = Brancher(query, belief, model, context, belief.familiarity >= CITED_FAMILIARITY).ranked()
    precedent = _precedent(belief, branches)
    first = branches[0]
    has_a_case = first.p_success >= (MIN_PROVEN_CHANCE if first.counts.success else MIN_UNPROVEN_CHANCE)
    advisable = precedent != "none" and has_a_case and not first.ruled_out and first.action != "other"
    listed_matches = [match for match in belief.matches if match.likeness >= MIN_LISTED_LIKENESS]
    return Advice(
        precedent=precedent,
        recommended=first.action if advisable else None,
        branches=branches,
        hypotheses=_hypotheses(query, belief, model, precedent != "none"),
        similar=tuple(_similar(match, query) for match in listed_matches[:MAX_SIMILAR]),
        uncertainties=tuple(_uncertainties(query, belief, branches, precedent, len(history))),
        question=next_question(query, belief, model, branches),
    )


def _precedent(belief: Belief, branches: Sequence[Branch]) -> str:
    if belief.familiarity < WEAK_FAMILIARITY:
        return "none"
    tried = sum(
        say * m.case.weight for m, say in belief.bearing if m.trials and m.case.reviewed and say >= 0.3
    )
    proven = branches[0].counts.success > 0 and branches[0].p_success >= 0.5
    return "strong" if belief.familiarity >= STRONG_FAMILIARITY and tried >= 1.5 and proven else "weak"


def _hypotheses(query: Query, belief: Belief, model: Model, has_precedent: bool) -> tuple[Hypothesis, ...]:
    merged: dict[str, Hypothesis] = {}
    for account in belief.accounts:
        for found in _suggested(account, query, model) if has_precedent or account.reading else ():
            known = merged.setdefault(terms.term(found.cause), found)
            if known is not found:
                merged[terms.term(found.cause)] = replace(
                    known,
                    probability=known.probability + found.probability,
                    causal_chain=known.causal_chain or found.causal_chain,
                    incidents=tuple(dict.fromkeys(known.incidents + found.incidents))[:5],
                )
    best = sorted(merged.values(), key=lambda found: (-round(found.probability, 6), found.cause))[
        :MAX_HYPOTHESES
    ]
    kept = best[:1] + [found for found in best[1:] if found.probability >= MIN_HYPOTHESIS_PROBABILITY]
    # Rounded down, so that they never add up to more than one.
    return tuple(replace(h, probability=min(0.97, int(h.probability * 1000) / 1000)) for h in kept)


def _suggested(account: Account, query: Query, model: Model) -> Iterator[Hypothesis]:
    if account.reading:
        general = account.reading.mechanism
        yield Hypothesis(
            general.cause, account.probability, general.chain, "playbook", (), account.reading.signs[:4]
        )
    elif account.mechanism is not None:
        members = [pair for pair in account.members if pair[1] >= 0.5] or account.members
        cause, telling = usual_cause(members), signs(model, account.mechanism, members)
        cases = [member.case for member, _ in members if member.cause in (terms.term(cause), "")]
        chain = next((case.causal_chain for case in cases if case.causal_chain), ())
        keys = tuple(case.key for case in cases[:5])
        seen = tuple(sign for sign in telling if terms.term(sign) in query.holds)
        name = cause or (f"unnamed cause that shows as {listed(telling)}" if telling else "")
        if keys and name:
            # Labels that disagree, or are few, leave room for another cause.
            labelled = [member.cause == terms.term(cause) for member, _ in members if member.cause]
            share = (sum(labelled) + 1) / (len(labelled) + 1.3)
            yield Hypothesis(name, account.probability * share, chain[:MAX_LISTED], "history", keys, seen)
    else:
        total = sum(share for _, share in account.members)
        for member, share in account.members:
            if member.cause:
                case, part = member.case, account.probability * share / total
                yield Hypothesis(
                    clipped(case.cause), part, case.causal_chain[:MAX_LISTED], "history", (case.key,)
                )


def _similar(match: Match, query: Query) -> Precedent:
    past, own = match.profile, query.profile
    near = {other for others in query.near.values() for other, credit in others.items() if credit >= 0.5}
    matching = [tag for tag in past.tags if tag in query.holds or tag in near]
    differing = [tag for tag in past.tags if tag not in matching and tag in query.absent]
    unknown = [tag for tag in past.tags if tag not in matching and tag not in differing]
    only_now = [t for t in own.tags if t not in past.tags and set(query.near[t]).isdisjoint(matching)]
    signals = sorted({hit.signal for hit in match.hits})
    scored = match.found_unaided
    elsewhere = [f"environment {past.case.environment}"] if is_elsewhere(own, past) else []
    return Precedent(
        incident=past.key,
        title=clipped(past.case.title),
        source=past.case.source,
        relevance=round(match.relevance, 3),
        parts=match.parts,
        recalled_by=("builtin",) * scored + ("hindsight",) * ("hindsight" in signals),
        signals=("score",) * scored + tuple(signals),
        observation=clipped(next((hit.observation for hit in match.hits if hit.observation), ""), 1000),
        service=past.case.service,
        started_at=past.case.started_at,
        cause=clipped(past.case.cause),
        reviewed=past.case.reviewed,
        matching=tuple(map(past.spelling, matching[:MAX_LISTED])),
        differing=(
            *map(past.spelling, differing[:MAX_LISTED]),
            *map(own.spelling, only_now[:MAX_LISTED]),
            *elsewhere,
        ),
        unknown=tuple(map(past.spelling, unknown[:MAX_LISTED])),
        attempts=tuple(
            TriedBefore(a.action, a.outcome, a.target, clipped(a.why), clipped(a.quote, 1000))
            for a in past.case.attempts[:MAX_LISTED]
        ),
    )


def _uncertainties(
    query: Query, belief: Belief, branches: Sequence[Branch], precedent: str, cases: int
) -> Iterator[str]:
    first, second = branches[:2]
    if not cases:
        yield "No history was used. These are general rules of thumb, not measured chances."
    elif precedent == "none":
        yield "No past incident is a real match. Treat these branches as general advice."
    else:
        yield from _doubts_about_history(belief, branches)
    if first.p_success - second.p_success < 0.05 and not second.ruled_out:
        yield f"“{first.label}” and “{second.label}” are too close to call."
    if cases and query.strange:
        yield f"Never seen before: {listed([query.profile.spelling(tag) for tag in query.strange])}."
    for rule in [rule for rule in first.not_when if not rule.checked and rule.origin != "playbook"][:2]:
        yield f"Nobody has checked for “{rule.condition}”, which would count against “{first.label}”."
    if query.profile.case.release is None:
        yield "No release is on record, but not every change is reported."
    if not query.holds and not query.profile.metrics:
        yield "This rests on the text alone. Symptoms, conditions or metrics would sharpen it."


def _doubts_about_history(belief: Belief, branches: Sequence[Branch]) -> Iterator[str]:
    first = branches[0]
    tries = first.counts.success + first.counts.temporary + first.counts.failed
    if belief.familiarity < STRONG_FAMILIARITY:
        yield "The past incidents match only in part; this may be something new."
    if not first.counts.success:
        yield f"Nothing on record shows that “{first.label}” fixes this kind of incident."
        unlisted = [e for b in branches if b.action == "other" for e in b.evidence if e.outcome == "success"]
        for item in unlisted[:1]:
            yield sentences(f"{item.incident} was fixed by something else.", sentence(item.why or item.quote))
    elif tries < 3:
        yield f"“{first.label}” rests on only {counted(tries, 'past attempt')}."
    if any(not item.reviewed for branch in branches for item in branch.evidence):
        yield "Some evidence was read from postmortems that nobody has reviewed; it counts for less."
