"""Carrying out a click, a form or a command, once, through the functions that the page uses."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from django.db import transaction
from pydantic import StringConstraints

from causalops.auth.permissions import Ability, Actor, system
from causalops.lib.digests import digest
from causalops.lib.errors import InvalidInputError, RefusedError, UnavailableError
from causalops.lib.validation import Label, Shape, parse
from causalops.models.replies import Reply
from causalops.outbox.queue import enqueue
from causalops.workspaces import find, locked
from frontend.models.slack import SlackAccount, SlackApp, SlackMessage
from frontend.slack import accounts, draft
from frontend.slack.blocks import Data, fitted, name_of, section
from frontend.slack.client import DeclinedError, call
from frontend.slack.connection import COMMAND
from frontend.slack.posting import SHOW_JOB
from frontend.web.wording import in_plain_words, labels_of
from incidents.analysis.plain_text import Link
from incidents.analysis.run import analyze_case
from incidents.analysis.serializers import analysis_data
from incidents.catalogue import known_services
from incidents.integrations.slack import advice_parts, block, link_to, message_of, send
from incidents.models.analyses import Analysis
from incidents.models.incidents import Attempt, Incident
from incidents.pasted_text import pasted_record
from ledger.approvals import (
    Approval,
    Rejection,
    approve_branch,
    awaiting_outcome,
    own_decision,
    reject_branch,
)
from ledger.outcomes import add_steps, record_intervention, settle_attempt
from memory.cases import SourceRecord, to_case
from memory.record import IncidentRecord, Intervention, Result
from memory.steps import step_lines

HELP = f"{COMMAND} followed by an alert, or by what you see, says what happened last time and what to try."
_DONE, _ANSWERED = 202, 200


class Request(Shape):
    """What a person asked for, whichever way it came."""

    # The same each time that Slack sends it.
    id: Annotated[str, StringConstraints(min_length=1)]
    user: Annotated[str, StringConstraints(pattern=r"^[A-Z0-9]{1,40}$")]
    user_name: Label = ""
    intent: Label
    values: dict[str, str] = {}
    channel: Label = ""
    thread: Label = ""
    response_url: str = ""

    def value(self, name: str) -> str:
        return self.values.get(name, "")


def answer(app: SlackApp, request: Request) -> None:
    """A write commits with its reply, so neither Slack's retry nor the job's repeats it."""
    replies = Reply.objects.filter(key_digest=(key := digest(["slack", str(app.workspace_id), request.id])))
    if not replies.exists():
        # An analysis takes too long to hold the lock.
        blocks = _attempted(app, request) if request.intent == "ask" else None
        with locked(app.workspace):
            if not replies.exists():
                blocks = _attempted(app, request) if blocks is None else blocks
                Reply.objects.create(workspace=app.workspace, key_digest=key, status=_DONE, data=blocks)
    for reply in replies.filter(status=_DONE):
        if reply.data:
            _whisper(app, request, reply.data)
        replies.update(status=_ANSWERED, data=[])


def refusal_blocks(app: SlackApp, error: RefusedError) -> list[Data]:
    with labels_of(app.workspace):
        blocks = [section(in_plain_words(error))]
    return [*blocks, _where_to_link(app)] if isinstance(error, accounts.NotLinkedError) else blocks


def _where_to_link(app: SlackApp) -> Data:
    return block(Link("Link your Slack account", link_to("/settings/slack", system(app.workspace))))


def _attempted(app: SlackApp, request: Request) -> list[Data]:
    try:
        if request.intent == "help":
            return [section(HELP), _where_to_link(app)]
        if request.intent == "link":
            actor = accounts.link(app, request.value("code"), request.user, request.user_name)
            return [section(f"Linked. Here you act as {actor.name}, in the {actor.role} role.")]
        actor = accounts.actor_of(app, request.user)
        if request.intent == "ask":
            return _ask(request, actor)
        with transaction.atomic():
            said = WRITES[request.intent](request, actor)
        return [section(said)] if said else []
    except UnavailableError:
        raise
    except RefusedError as error:
        # A stale button may mean that the message is behind.
        for key in (
            app.messages.filter(ts=request.value("ts")).exclude(ts="").values_list("incident__key", flat=True)
        ):
            enqueue(app.workspace, SHOW_JOB, key=key)
        return refusal_blocks(app, error)


def _whisper(app: SlackApp, request: Request, blocks: list[Data]) -> None:
    """Only the person sees it. The response URL reaches channels that the app is not in, for half an hour."""
    message: Data = message_of(blocks, blocks[0]["text"]["text"]) | (
        {"thread_ts": request.thread} if request.thread else {}
    )
    if request.response_url:
        with suppress(InvalidInputError):
            return send(
                request.response_url, {**message, "response_type": "ephemeral", "replace_original": False}
            )
    with suppress(DeclinedError):
        call(app, "chat_postEphemeral", channel=request.channel, user=request.user, parse="none", **message)
    return None


def _ask(request: Request, actor: Actor) -> list[Data]:
    actor.require(Ability.ANALYZE)
    record = parse(IncidentRecord, pasted_record(request.value("text"), known_services(actor.workspace)))
    analysis = analyze_case(to_case([SourceRecord(record.to_data())]), Analysis.Mode.ON, actor=actor)
    parts = advice_parts(analysis_data(analysis))
    return [
        section(f"You asked: {record.title}"),
        *(one for part in parts for one in fitted(part, 10, 2_800)),
    ]


def approve(request: Request, actor: Actor) -> str:
    analysis = find(Analysis, actor.workspace, pk=request.value("analysis"))
    approval = parse(Approval, {"action": request.value("action")})
    decision = approve_branch(analysis, approval, actor=actor, seen=request.value("seen"))
    own_decision(decision, actor=actor)
    return ""


def reject(request: Request, actor: Actor) -> str:
    analysis = find(Analysis, actor.workspace, pk=request.value("analysis"))
    rejection = parse(Rejection, request.values)
    reject_branch(analysis, rejection, actor=actor)
    if analysis.incident and (
        approved := awaiting_outcome(analysis.incident).filter(action=rejection.action).last()
    ):
        return f"Recorded, but {approved.approved_by} has already approved this. Tell them directly too."
    return ""


def outcome(request: Request, actor: Actor) -> str:
    attempt = find(Attempt, actor.workspace, pk=request.value("attempt"))
    result = parse(Result, {**attempt.details, "outcome": request.value("outcome")})
    settle_attempt(attempt, result, actor=actor, seen=request.value("seen"))
    return ""


def steps(request: Request, actor: Actor) -> str:
    kind, _, pk = request.value("place").partition(" ")
    told = {"action": request.value("action") or "other", "steps": step_lines(request.value("steps"))}
    done = parse(Intervention, told)
    if not done.steps:
        raise InvalidInputError("Nothing was recorded: say what you ran.")
    if kind == "attempt":
        attempt = add_steps(find(Attempt, actor.workspace, pk=pk), done.steps, actor=actor)
    else:
        attempt = record_intervention(find(Incident, actor.workspace, pk=pk), done, actor=actor)
    return f"Recorded on {attempt.incident.key}, as part of: {name_of(attempt.details, actor.workspace)}."


def confirm(request: Request, actor: Actor) -> str:
    draft.confirm(_redrawn(request, actor), request.value("seen"), actor=actor)
    return ""


def leave_out(request: Request, actor: Actor) -> str:
    if not (index := request.value("index")).isdecimal():
        raise InvalidInputError("should be a number", field="index")
    draft.leave_out(_redrawn(request, actor), request.value("seen"), int(index), actor=actor)
    return ""


def discard(request: Request, actor: Actor) -> str:
    draft.discard(_redrawn(request, actor), request.value("seen"), actor=actor)
    return ""


def reread(request: Request, actor: Actor) -> str:
    actor.require(Ability.DECIDE)
    SlackMessage.objects.filter(pk=_redrawn(request, actor).pk).update(draft=None)
    return "Reading it. Anything that is not yet on record will be in a draft in the thread."


def unlink(request: Request, actor: Actor) -> str:
    accounts.unlink(find(SlackAccount, actor.workspace, user=request.user), actor=actor)
    return "Unlinked."


def refused(request: Request, actor: Actor) -> str:
    """A form that could not be opened."""
    return request.value("reason")


def _redrawn(request: Request, actor: Actor) -> SlackMessage:
    row = find(SlackMessage, actor.workspace, pk=request.value("message"))
    enqueue(actor.workspace, SHOW_JOB, key=row.incident.key)
    return row


WRITES: dict[str, Callable[[Request, Actor], str]] = {
    write.__name__: write
    for write in (approve, reject, outcome, steps, confirm, leave_out, discard, reread, unlink, refused)
}
