"""People, their tokens and their sign-in links. Only digests of secrets are stored."""

import hashlib
import re
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from causalops.auth.permissions import outranks
from causalops.lib.environment import public_url
from causalops.lib.errors import InvalidInputError
from causalops.lib.redaction import clean_text
from causalops.models.workspaces import Grant, Membership, Role, SignInLink, Token, Workspace

TOKEN_PREFIX = "cops_"
USER_NAME = re.compile(r"\w[\w .@+'-]{0,149}")
SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def accounts_named(name: str) -> list[User]:
    """Whatever the case. Older versions let names differ by case alone, so an exact match comes first."""
    if not USER_NAME.fullmatch(name):
        return []
    # On SQLite, `iexact` knows only ASCII.
    found = User.objects.filter(username__iregex=f"^{re.escape(name)}$")
    return sorted(found, key=lambda user: (user.username != name, user.pk))


def member_named(workspace: Workspace, name: str) -> Membership | None:
    members = Membership.objects.filter(workspace=workspace)
    return next(filter(None, (members.filter(user=user).first() for user in accounts_named(name))), None)


def add_member(workspace: Workspace, name: str, role: str) -> Membership:
    """Someone who is already a member keeps the role that they have."""
    if not USER_NAME.fullmatch(name):
        raise InvalidInputError("should be a name or email address of up to 150 characters", field="user")
    if role not in Role.values:
        raise InvalidInputError(f"should be one of {', '.join(Role.values)}", field="role")
    if member := member_named(workspace, name):
        return member
    user = next(iter(accounts_named(name)), None)
    user = user or User.objects.get_or_create(username=name, defaults={"password": make_password(None)})[0]
    return Membership.objects.get_or_create(workspace=workspace, user=user, defaults={"role": role})[0]


def set_role(membership: Membership, role: str, *, grant: Grant | None = None) -> None:
    """Tokens that can do more than the new role are revoked."""
    Membership.objects.filter(pk=membership.pk).update(role=role, grant=grant)
    for token in membership.tokens.all():
        if outranks(token.role, role):
            revoke_token(token)


def end_membership(membership: Membership) -> None:
    """Their tokens and links go too, and their account with its last workspace. The ledger keeps their name."""
    membership.delete()
    User.objects.filter(pk=membership.user_id, memberships=None).delete()


def issue_token(
    workspace: Workspace, name: str, role: str, *, label: str = "", expires_at: datetime | None = None
) -> str:
    membership = add_member(workspace, name, role)
    if outranks(role, membership.role):
        if not _is_a_program(membership):
            raise InvalidInputError(
                f"cannot be above that of {membership.user}, which is {membership.role}. "
                "Change their role first, or give the token another name",
                field="role",
            )
        set_role(membership, role)
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    Token.objects.create(
        workspace=workspace,
        membership=membership,
        role=role,
        label=clean_text(label),
        digest=secret_digest(secret),
        expires_at=expires_at,
    )
    return secret


def _is_a_program(membership: Membership) -> bool:
    """A name that only tokens have used has the role of its strongest one."""
    has_link = SignInLink.objects.filter(membership__user=membership.user).exists()
    return (
        not membership.user.last_login
        and not has_link
        and membership.tokens.filter(role=membership.role).exists()
    )


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def live_token(secret: str) -> Token | None:
    # Every request begins here, and a longer query takes longer to build than to run.
    found = Token.objects.select_related("workspace", "membership__user").filter(digest=secret_digest(secret))
    for token in found:
        has_expired = token.expires_at and token.expires_at <= timezone.now()
        if token.membership.user.is_active and not (token.revoked_at or has_expired):
            return token
    return None


def token_role(token: Token) -> str:
    """Never above its person's."""
    return token.membership.role if outranks(token.role, token.membership.role) else token.role


def issue_sign_in_link(membership: Membership, *, is_confined: bool = False) -> str:
    """It replaces their last link to that workspace."""
    link, stored = new_link()
    with transaction.atomic():
        cancel_links(membership.user, membership.workspace)
        SignInLink.objects.create(
            workspace=membership.workspace, membership=membership, is_confined=is_confined, **stored
        )
    return link


def new_link() -> tuple[str, dict[str, Any]]:
    """A one-time link, and the columns that are stored of it."""
    secret = secrets.token_urlsafe(32)
    stored = {"digest": secret_digest(secret), "expires_at": timezone.now() + SIGN_IN_LINK_LIFETIME}
    return f"{public_url()}/signin/{secret}", stored


def cancel_links(user: User, workspace: Workspace | None = None) -> None:
    links = SignInLink.objects.filter(membership__user=user)
    (links.filter(workspace=workspace) if workspace else links).delete()


def is_confined_link(secret: str) -> bool:
    return SignInLink.objects.filter(digest=secret_digest(secret), is_confined=True).exists()


def redeem_sign_in_link(secret: str) -> Membership | None:
    link = SignInLink.objects.filter(digest=secret_digest(secret), expires_at__gt=timezone.now()).first()
    # Of two people who open one link at once, only one deletes it.
    return link.membership if link and link.delete()[0] else None


def set_password(user: User, password: str, *, only_in: Workspace | None = None) -> None:
    """Unused links, which could replace it, are cancelled."""
    with transaction.atomic():
        if only_in:
            user.memberships.filter(workspace=only_in).update(password=make_password(password))
        else:
            user.set_password(password)
            user.save(update_fields=["password"])
            user.memberships.update(password="")
        cancel_links(user, only_in)


def secret_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
