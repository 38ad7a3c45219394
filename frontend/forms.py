"""Reading a submitted form, and showing it again with its error and what was typed."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from causalops.errors import ConflictError, InvalidInputError


def filled(request: HttpRequest, *names: str) -> dict[str, Any]:
    """A field left blank was not given."""
    return {name: request.POST[name] for name in names if request.POST.get(name, "").strip()}


def lines(request: HttpRequest, name: str) -> list[str]:
    return [line.strip() for line in request.POST.get(name, "").splitlines() if line.strip()]


def form_page(
    request: HttpRequest,
    template: str,
    *,
    save: Callable[[], str],
    context: Callable[[], dict[str, Any]] = dict,
) -> HttpResponse:
    """On a POST, `save` makes the change and returns where to go next."""
    if request.method != "POST":
        return render(request, template, context())
    try:
        return redirect(save())
    except (InvalidInputError, ConflictError) as error:
        return render(request, template, {**context(), "error": error}, status=error.status)
