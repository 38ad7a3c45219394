"""A probe asks what an analysis would have said on another state of memory.

Recall, runbooks, stated rules and the model are all recomputed for that state, so influence through any of them
counts. Hindsight cannot be asked about the past, and is left out.
"""

from dataclasses import replace
from uuid import UUID

from causalops.engine.advice import Advice
from causalops.engine.features.history import History
from causalops.engine.inference.posterior import reason
from causalops.engine.inference.query import Query, read_query
from causalops.engine.model import Model
from causalops.engine.ranking.branches import COUNTED_SHARE
from causalops.engine.values import Case, Context, Opinion, Recall, Rule
from causalops.lib.serialization import from_data
from causalops.models.workspaces import Workspace
from incidents.analysis.inputs import Inputs
from incidents.models.analyses import Analysis
from ledger.forensics.opinions import Grounds
from memory.models.store import Memory, Source
from memory.recall.builtin import builtin_recall
from memory.recall.fitted_model import fit_snapshot
from memory.recall.snapshot import Snapshot, current_snapshot
from memory.runbooks.recall import matching_runbooks
from memory.store.derived import derived_from
from memory.store.state import State

WITHOUT_HINDSIGHT = "Probes recompute built-in recall, stated rules and the model. They do not ask Hindsight."
# A rough probe keeps a model until this share of the cases has changed.
ROUGH_SHARE = 0.05


def state_read_by(analysis: Analysis) -> State:
    return State(analysis.workspace, analysis.memory_revision)


def first_action(advice: Advice) -> str:
    return advice.branches[0].action


def kin_in(inputs: Inputs) -> tuple[Query, set[str]]:
    """The incident as the engine read it, and every past one that counted. Advice cites only a few of them."""
    history, model = inputs.history.updated(removed=[inputs.incident.key]), inputs.model or Model()
    query = read_query(inputs.incident, history, model, inputs.context)
    belief = reason(query, history, model, inputs.context)
    counted = (member for member, say in belief.bearing if say >= COUNTED_SHARE * belief.bearing[0][1])
    return query, {member.key for member in (*counted, *belief.forbidding)}


class Prober:
    """Moves one snapshot from state to state, so a probe reads only what differs from the last."""

    def __init__(self, workspace: Workspace) -> None:
        self._snapshot = current_snapshot(workspace)
        self.head = self._snapshot.state
        self._models: dict[State, Model] = {}
        self._answers: dict[tuple[UUID, State], Advice] = {}
        self._grounds: dict[UUID, Grounds] = {}
        self.probes = 0

    def advice(self, analysis: Analysis, state: State, *, rough: bool = False) -> Advice:
        if known := self._answers.get((analysis.pk, state)):
            return known
        advice = self.advice_in(from_data(Context, analysis.context), analysis, state, rough=rough)
        if not rough or state in self._models:
            self._answers[analysis.pk, state] = advice
        return advice

    def advice_in(self, context: Context, analysis: Analysis, state: State, *, rough: bool = False) -> Advice:
        """`context` gives the time, the services, the team's actions and any opinion that the analysis weighed."""
        self.probes += 1
        return self._inputs(context, analysis, state, rough=rough).advice()

    def _inputs(self, context: Context, analysis: Analysis, state: State, *, rough: bool) -> Inputs:
        incident = from_data(Case, analysis.case)
        if analysis.mode == Analysis.Mode.OFF:
            return Inputs(incident, History(), None, replace(context, recall=Recall(), rules=(), runbooks=()))
        opinion = context.opinion and self._opinion_in(state, context.opinion, analysis)
        snapshot = self.snapshot(state)
        context = replace(
            context,
            opinion=opinion,
            recall=builtin_recall(snapshot, incident) if analysis.mode == Analysis.Mode.ON else Recall(),
            rules=_stated_rules(snapshot),
            runbooks=matching_runbooks(snapshot, incident, by_meaning=analysis.mode == Analysis.Mode.ON),
        )
        return Inputs(incident, snapshot.history, self._model(snapshot, context.now, rough), context)

    def _opinion_in(self, state: State, opinion: Opinion, analysis: Analysis) -> Opinion | None:
        if analysis.pk not in self._grounds:
            self._grounds[analysis.pk] = Grounds.of(opinion, self.snapshot(state_read_by(analysis)).history)
        return self._grounds[analysis.pk].opinion_in(self.snapshot(state).history, opinion)

    def kin(self, analysis: Analysis, state: State) -> set[str]:
        return kin_in(self._inputs(from_data(Context, analysis.context), analysis, state, rough=False))[1]

    def snapshot(self, state: State) -> Snapshot:
        self._snapshot = self._snapshot.moved_to(state)
        return self._snapshot

    def _model(self, snapshot: Snapshot, now: float, rough: bool) -> Model | None:
        state = snapshot.state
        if not len(snapshot.history):
            return None
        if state not in self._models:
            if rough and (recent := self._recent_model(snapshot)):
                return recent
            self._models[state] = fit_snapshot(snapshot, now)
        return self._models[state]

    def _recent_model(self, snapshot: Snapshot) -> Model | None:
        """Never one that has seen the future, or a source that this state leaves out."""
        state = snapshot.state
        earlier = [
            other
            for other in self._models
            if other.excluded_sources == state.excluded_sources and other.revision <= state.revision
        ]
        if not earlier:
            return None
        latest = max(earlier, key=lambda other: other.revision)
        changes = state.touched_since(latest).filter(form=Memory.Form.CASE).count()
        return self._models[latest] if changes <= ROUGH_SHARE * len(snapshot.history) else None


def _stated_rules(snapshot: Snapshot) -> tuple[Rule, ...]:
    """A rule that a person accepted from a left-out source's lessons goes too, as it would on retraction."""
    state, rules = snapshot.state, dict(snapshot.rules)
    for source in Source.objects.filter(pk__in=state.excluded_sources) if rules else ():
        for derived in derived_from(source, state):
            rules.pop(derived.pk, None)
    return tuple(sorted(rules.values(), key=lambda rule: rule.id))
