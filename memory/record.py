"""The incident record: one shape for history files, extracted postmortems, export and the API."""

from typing import Annotated, Any, Literal, cast

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

from causalops.engine.values import Outcome
from causalops.lib.validation import (
    MAX_LIST_ITEMS,
    Cleaned,
    Label,
    Labels,
    Link,
    NotBlank,
    Number,
    Seconds,
    Shape,
    Share,
    Text,
    Time,
)
from memory.record_data import RecordData

MAX_KEY_CHARACTERS = 200
MAX_TITLE_CHARACTERS = 2_000
MAX_ATTEMPTS = 2_000
MAX_DOCUMENT_CHARACTERS = 1_000_000


def _fit_for_a_link(key: str) -> str:
    if len(key) > MAX_KEY_CHARACTERS:
        raise ValueError(f"should have at most {MAX_KEY_CHARACTERS} characters")
    if "/" in key or key in (".", ".."):
        raise ValueError('is part of the incident\'s link, so it cannot hold "/" or be only dots')
    return key


# Which actions exist depends on the workspace, so that is checked where a record is stored.
ActionName = Annotated[Label, NotBlank]
Key = Annotated[Label, AfterValidator(_fit_for_a_link)]
Title = Annotated[
    str, StringConstraints(max_length=MAX_TITLE_CHARACTERS), Cleaned(MAX_TITLE_CHARACTERS), NotBlank
]


# Lists have factories, since copying a default takes a third of the time that a record takes to check.
class Deployment(Shape):
    version: Label = ""
    deployed_at: Time | None = None
    service: Label = Field("", description="Set when the release was of another service.")
    description: Text = ""


class Result(Shape):
    """What came of an attempt."""

    # `model_copy` checks nothing, so a program may have put the plain value here.
    outcome: Annotated[Outcome, PlainSerializer(lambda value: Outcome(value), Outcome)] = Outcome.UNKNOWN
    recovery_seconds: Seconds | None = None
    recurred_after_seconds: Seconds | None = None
    why: Text = ""
    side_effects: Text = ""
    made_worse: bool = False
    steps: Annotated[list[Text], Field(max_length=MAX_LIST_ITEMS)] = Field(
        default_factory=list,
        description="What was run. An outcome that gives none keeps the attempt's steps.",
    )
    conditions: Labels = Field(default_factory=list, description="The conditions at the time.")
    not_when: Labels = Field(default_factory=list, description="Conditions under which not to do this.")
    shared_credit: bool = Field(False, description="Another attempt was under way at the same time.")


class Intervention(Result):
    action: ActionName
    target: Label = ""
    started_at: Time | None = None
    quote: Text = Field("", description="The source's own words, for an extracted record.")
    confidence: Share | None = Field(
        None, description="The reader's probability that this was done, with this outcome."
    )
    inferred: bool = Field(
        False, description="The source does not state the outcome; the reader inferred it."
    )
    remedy: Label = Field("", description="The id of the remedy that was approved.")


class FollowUp(Shape):
    text: Annotated[Text, NotBlank]
    done: bool = False


class IncidentRecord(Shape):
    key: Key = ""
    title: Title
    service: Label = ""
    environment: Label = ""
    description: Text = ""
    severity: Label = Field("", description="In the team's own words, such as P1 or sev2.")
    owner: Label = Field("", description="Who is handling it.")
    alert_names: Labels = Field(
        default_factory=list, description="The alerts that fired, as the paging tool names them."
    )
    cleared_by_itself: bool | None = Field(
        None, description="Only the paging tool's own word shows that nobody acted. It is no attempt."
    )
    started_at: Time | None = None
    resolved_at: Time | None = None
    symptoms: Labels = Field(default_factory=list)
    conditions: Labels = Field(default_factory=list)
    ruled_out: Labels = Field(
        default_factory=list, description="Conditions that were checked and are absent."
    )
    metrics: Annotated[dict[Label, Number], Field(max_length=MAX_LIST_ITEMS)] = Field(default_factory=dict)
    deployment: Deployment | None = None
    cause: Label = ""
    causal_chain: Labels = Field(default_factory=list)
    interventions: Annotated[list[Intervention], Field(max_length=MAX_ATTEMPTS)] = Field(default_factory=list)
    resolution: Text = Field("", description="The source's own words on how it ended.")
    follow_ups: Annotated[list[FollowUp], Field(max_length=MAX_LIST_ITEMS)] = Field(default_factory=list)
    url: Link = Field("", description="Where the original is. It is shown, and never fetched.")
    source: Label = Field("", description="The file that an extracted record was read from.")

    @field_validator("metrics", mode="before")
    @classmethod
    def _drop_unknown_metrics(cls, metrics: Any) -> Any:
        if not isinstance(metrics, dict):
            return metrics
        known = {name: value for name, value in metrics.items() if value is not None}
        # pydantic would first check every item of a dictionary, and keep an error for each.
        if len(known) > MAX_LIST_ITEMS:
            raise ValueError(f"should have at most {MAX_LIST_ITEMS} items")
        return known

    @field_validator("deployment")
    @classmethod
    def _drop_empty_deployment(cls, deployment: Deployment | None) -> Deployment | None:
        return deployment if deployment and any(vars(deployment).values()) else None

    @field_validator("resolved_at")
    @classmethod
    def _follow_the_start(cls, resolved_at: Any, info: ValidationInfo) -> Any:
        started_at = info.data.get("started_at")
        if resolved_at and started_at and resolved_at < started_at:
            raise ValueError("is before started_at")
        return resolved_at

    def to_data(self) -> RecordData:
        """The record as stored and exported: only what was said, with every attempt's outcome."""
        data = self.model_dump(mode="json", exclude_defaults=True)
        for attempt in data.get("interventions", ()):
            attempt.setdefault("outcome", Outcome.UNKNOWN.value)
        return cast(RecordData, data)


class Original(Shape):
    """Which record of which tool this is. By it a later export updates it, and other tools' records join it."""

    tool: Annotated[Label, NotBlank]
    id: Annotated[Label, NotBlank]
    kind: Literal["page", "ticket", "chat", "postmortem"]
    updated_at: Time | None = None
    digest: Label = Field("", description="Of what the tool gave, so that it is not read twice.")
    names: Labels = Field(default_factory=list, description="What other records call it.")
    links: Labels = Field(
        default_factory=list, description="What the tool's own fields say is the same incident."
    )
    mentions: Labels = Field(
        default_factory=list, description="What its text mentions, which may be another incident."
    )


class HistoryAttempt(Intervention):
    """Each of these two is its record's, unless it is given."""

    reviewed: bool | None = None
    trust: Share | None = None


class HistoryRecord(IncidentRecord):
    """A record in a history file. It can also say how far it is to be believed, so that an export loses nothing."""

    interventions: Annotated[list[HistoryAttempt], Field(max_length=MAX_ATTEMPTS)] = Field(
        default_factory=list
    )  # type: ignore[assignment]
    status: Literal["open", "resolved", "dismissed"] | None = Field(
        None, description="Needed only where the times and outcomes do not show it."
    )
    reviewed: bool = Field(True, description="False for what a program read and no person has checked.")
    trust: Share = Field(1.0, description="It counts by the lesser of this and its file's trust.")
    document: Annotated[
        str, StringConstraints(max_length=MAX_DOCUMENT_CHARACTERS), Cleaned(MAX_DOCUMENT_CHARACTERS)
    ] = Field("", description="The text that it was read from.")
    original: Original | None = None
    actions: Annotated[list[dict[str, Any]], Field(max_length=MAX_LIST_ITEMS)] = Field(
        default_factory=list, description="The definitions of the team's own actions that it names."
    )

    def to_data(self) -> RecordData:
        data = super().to_data()
        if "status" in data and (
            self.status == implied_status(data) or (self.status == "open" and self.resolved_at)
        ):
            del data["status"]
        return data


# What a history file says of a record, as against of its incident.
ABOUT_THE_RECORD = frozenset(HistoryRecord.model_fields.keys() - IncidentRecord.model_fields.keys())


def implied_status(record: RecordData) -> str:
    was_fixed = any(attempt["outcome"] == Outcome.SUCCESS for attempt in record.get("interventions", ()))
    return "resolved" if was_fixed or "resolved_at" in record else "open"
