"""What an admin does to a workspace's people and tokens."""

from datetime import timedelta
from typing import Annotated

from django.contrib.auth.models import User
from django.utils import timezone
from pydantic import Field

from causalops.access import ABILITIES, Ability, Actor
from causalops.accounts import add_member, issue_sign_in_link, issue_token, revoke_token
from causalops.errors import ConflictError, InvalidInputError
from causalops.models.workspaces import Membership, Role, Token
from causalops.validation import Label, NotBlank, Shape
from causalops.workspaces import locked

MAX_TOKEN_DAYS = 3_650


class Person(Shape):
    user: Annotated[Label, NotBlank]
    role: Role


class TokenRequest(Person):
    label: Label = ""
    days: Annotated[int, Field(ge=1, le=MAX_TOKEN_DAYS)] | None = None


def add_person(person: Person, *, actor: Actor) -> Membership:
    actor.require(Ability.ADMINISTER)
    with locked(actor.workspace):
        if Membership.objects.filter(workspace=actor.workspace, user__username=person.user).exists():
            raise InvalidInputError("is already in this workspace", field="user")
        return add_member(actor.workspace, person.user, person.role)


def change_role(membership: Membership, role: Role, *, actor: Actor) -> None:
    """Tokens that can do more than the new role are revoked."""
    actor.require(Ability.ADMINISTER)
    with locked(actor.workspace):
        if role != Role.ADMIN:
            _keep_an_admin(membership, actor)
        Membership.objects.filter(pk=membership.pk).update(role=role)
        for token in membership.tokens.all():
            if not ABILITIES[token.role] <= ABILITIES[role]:
                revoke_token(token)


def remove_person(membership: Membership, *, actor: Actor) -> None:
    """Their tokens and links go too, and their account with its last workspace. The ledger keeps their name."""
    actor.require(Ability.ADMINISTER)
    with locked(actor.workspace):
        _keep_an_admin(membership, actor)
        membership.delete()
        if not membership.user.memberships.exists():
            User.objects.filter(pk=membership.user_id).delete()


def may_link(membership: Membership, *, actor: Actor) -> bool:
    """A link opens all of a person's workspaces, so only an admin of them all may make one."""
    administered = Membership.objects.filter(user__username=actor.name, role=Role.ADMIN).values("workspace")
    return not membership.user.memberships.exclude(workspace__in=administered).exists()


def sign_in_link_for(membership: Membership, *, actor: Actor) -> str:
    actor.require(Ability.ADMINISTER)
    if membership.user.get_username() != actor.name and not may_link(membership, actor=actor):
        raise ConflictError(
            f"{membership.user} is also in a workspace that you do not administer, and a link would open that too. "
            "They can sign in as they do there, or get a link from causalops signin."
        )
    return issue_sign_in_link(membership)


def create_token(wanted: TokenRequest, *, actor: Actor) -> str:
    actor.require(Ability.ADMINISTER)
    expires_at = timezone.now() + timedelta(days=wanted.days) if wanted.days else None
    return issue_token(actor.workspace, wanted.user, wanted.role, label=wanted.label, expires_at=expires_at)


def withdraw_token(token: Token, *, actor: Actor) -> None:
    actor.require(Ability.ADMINISTER)
    revoke_token(token)


def _keep_an_admin(leaving: Membership, actor: Actor) -> None:
    """Nobody demotes themselves, and of two admins who demote each other at once, one stays."""
    admins = Membership.objects.filter(workspace=actor.workspace, role=Role.ADMIN).exclude(pk=leaving.pk)
    if leaving.user.get_username() == actor.name or not admins.exists():
        raise ConflictError("Another admin must do that, so that the workspace always keeps one.")
