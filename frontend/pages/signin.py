import time
from typing import cast

from django.contrib import messages
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from causalops.access import Ability, Actor
from causalops.accounts import redeem_sign_in_link
from causalops.errors import InvalidInputError, RefusedError
from frontend.forms import form_page
from frontend.page import SESSION_WORKSPACE, page
from frontend.passwords import MAX_PASSWORD_CHARACTERS, check_password

SESSION_LINK_OPENED = "link_opened_at"
# For this long after opening a link, someone who forgot their password can set another.
RESET_SECONDS = 15 * 60


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "signin.html")
    try:
        user = check_password(request, request.POST.get("user", "").strip(), request.POST.get("password", ""))
    except RefusedError as error:
        return render(request, "signin.html", {"error": error}, status=error.status)
    login(request, cast(User, user))
    wanted = request.GET.get("next", "")
    return redirect(
        wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/"
    )


@never_cache
@require_GET
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    membership = redeem_sign_in_link(secret)
    if membership:
        login(request, membership.user)
        request.session.update(
            {SESSION_WORKSPACE: membership.workspace.name, SESSION_LINK_OPENED: time.time()}
        )
    elif not request.user.is_authenticated:
        return render(request, "signin.html", {"link_is_spent": True}, status=403)
    return redirect("/")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("/signin")


@page(get=Ability.READ, post=Ability.READ)
def account(request: HttpRequest, actor: Actor) -> HttpResponse:
    user = cast(User, request.user)
    is_fresh = time.time() - request.session.get(SESSION_LINK_OPENED, 0) < RESET_SECONDS
    needs_current = user.has_usable_password() and not is_fresh

    def save() -> str:
        if needs_current:
            check_password(request, actor.name, request.POST.get("current", ""))
        user.set_password(_acceptable(request.POST.get("password", ""), user))
        user.save(update_fields=["password"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is set. Your other sessions are signed out.")
        return "/account"

    return form_page(request, "account.html", save=save, context=lambda: {"needs_current": needs_current})


def _acceptable(password: str, user: User) -> str:
    if len(password) > MAX_PASSWORD_CHARACTERS:
        raise InvalidInputError(f"A password has at most {MAX_PASSWORD_CHARACTERS:,} characters.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InvalidInputError(" ".join(error.messages)) from None
    return password


urlpatterns = [
    path("signin", sign_in),
    path("signin/<str:secret>", open_link),
    path("signout", sign_out),
    path("account", account),
]
