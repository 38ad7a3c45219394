from django.contrib.auth import login, logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from causalops.accounts import redeem_sign_in_link
from frontend.page import SESSION_WORKSPACE


def sign_in(request: HttpRequest) -> HttpResponse:
    return render(request, "signin.html")


@never_cache
@require_GET
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    membership = redeem_sign_in_link(secret)
    if membership:
        login(request, membership.user)
        request.session[SESSION_WORKSPACE] = membership.workspace.name
    elif not request.user.is_authenticated:
        return render(request, "signin.html", {"link_is_spent": True}, status=403)
    return redirect("/")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("/signin")


urlpatterns = [path("signin", sign_in), path("signin/<str:secret>", open_link), path("signout", sign_out)]
