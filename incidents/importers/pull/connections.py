"""Saving, listing and removing the tools that history is pulled from."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Protocol
from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, StringConstraints

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import Label, Labels, Shape
from causalops.models.workspaces import Workspace
from causalops.outbox.queue import enqueue
from causalops.workspaces import locked
from incidents.importers.pull import github, jira, pagerduty, slack
from incidents.importers.pull.batches import Batch
from incidents.importers.tools import TOOLS
from incidents.models.pulls import PULL_JOB, Pull
from incidents.settings import Address

USUAL_DAYS = 365


class Puller(Protocol):
    # Its API, if that is the same for every customer, and the token that it needs.
    URL: str
    TOKEN: str

    def batches(self, pull: Pull) -> Iterator[Batch]: ...


PULLERS: dict[str, Puller] = {"pagerduty": pagerduty, "jira": jira, "github": github, "slack": slack}


class NewPull(Shape):
    tool: Label
    token: Annotated[str, StringConstraints(min_length=1, max_length=2_000)] = Field(repr=False)
    url: Address = ""
    user: Label = ""
    scope: Label = ""
    days: Annotated[int, Field(ge=1, le=7_300)] | None = None
    channels: Labels = []
    alert_channels: Labels = []
    types: Labels = []
    labels: Labels = []
    everything: bool = False


def connect(new: NewPull, *, actor: Actor) -> Pull:
    """The same tool, address and scope again replaces the token. Other choices or days make it start over."""
    actor.require(Ability.ADMINISTER)
    _check(new)
    url = (new.url or PULLERS[new.tool].URL).rstrip("/")
    choice = new.model_dump(
        include={"channels", "alert_channels", "types", "labels", "everything"}, exclude_defaults=True
    )
    since = timezone.now() - timedelta(days=new.days or USUAL_DAYS)
    with locked(actor.workspace):
        pull, _ = Pull.objects.get_or_create(
            workspace=actor.workspace,
            tool=new.tool,
            url=url,
            scope=new.scope,
            defaults={"since": since, "created_by": actor.name},
        )
        if new.days or choice not in ({}, pull.choice):
            pull.cursor, pull.left_out, pull.caught_up_at = {}, [], None
            pull.choice, pull.since = choice or pull.choice, since if new.days else pull.since
        pull.secret, pull.user, pull.error, pull.limited_until = new.token, new.user or pull.user, "", None
        pull.save()
    return pull


def _check(new: NewPull) -> None:
    if new.tool not in PULLERS:
        raise InvalidInputError(f"should be one of {', '.join(PULLERS)}", field="tool")
    address = urlsplit(new.url)
    is_repository = re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", new.scope, re.ASCII)
    for is_wrong, field, problem in (
        (not re.fullmatch(r"[!-~]+", new.token), "token", "has a space or a character that no token has"),
        (not (new.url or PULLERS[new.tool].URL), "url", "is required, as in https://acme.atlassian.net"),
        (address.username or address.query or address.fragment, "url", "should hold no password, ? or #"),
        (new.tool == "pagerduty" and address.scheme == "http", "url", "should start with https://"),
        (new.tool == "github" and not is_repository, "scope", "should be a repository, as in acme/ops"),
        (new.tool in ("pagerduty", "slack") and new.scope, "scope", "is only for Jira and GitHub"),
        (re.search(r"\border\s+by\b", new.scope, re.IGNORECASE), "scope", "should have no ORDER BY"),
    ):
        if is_wrong:
            raise InvalidInputError(problem, field=field)


def pull_soon(pull: Pull, *, actor: Actor) -> None:
    actor.require(Ability.ADMINISTER)
    with locked(actor.workspace):
        Pull.objects.filter(pk=pull.pk).update(due_at=pull.limited_until or timezone.now())
        enqueue(actor.workspace, PULL_JOB)


def disconnect(pull: Pull, *, actor: Actor) -> None:
    """The token goes. What was pulled stays in memory, as a source that can be retracted."""
    actor.require(Ability.ADMINISTER)
    pull.delete()


def pulls_of(workspace: Workspace) -> QuerySet[Pull]:
    return Pull.objects.filter(workspace=workspace).order_by("created_at")


def name_of(pull: Pull) -> str:
    return f"{TOOLS[pull.tool].TITLE} ({pull.scope or urlsplit(pull.url).hostname})"
