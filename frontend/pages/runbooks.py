from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from causalops.auth.permissions import Ability, Actor
from causalops.engine.wording import listed
from causalops.lib.errors import InvalidInputError
from frontend.web.forms import form_page
from frontend.web.page import page
from frontend.web.pagination import paged
from memory.runbooks.library import runbook_data
from memory.runbooks.recall import live_runbooks
from memory.runbooks.uploads import upload_runbooks
from memory.store.state import State

MAX_UPLOAD_MEGABYTES = 20
MAX_WARNINGS = 5


@page(get=Ability.READ, post=Ability.CURATE)
def runbooks(request: HttpRequest, actor: Actor) -> HttpResponse:
    def context() -> dict[str, Any]:
        shown = paged(request, live_runbooks(State.now(actor.workspace)).defer("document"))
        return {"page": shown, "runbooks": [runbook_data(memory) for memory in shown.rows]}

    return form_page(request, "runbooks/list.html", save=lambda: _upload(request, actor), context=context)


def _upload(request: HttpRequest, actor: Actor) -> str:
    files = request.FILES.getlist("files")
    if not files:
        raise InvalidInputError("Choose some runbooks, or a .zip of their repository.")
    if sum(file.size or 0 for file in files) > MAX_UPLOAD_MEGABYTES * 2**20:
        raise InvalidInputError(
            f"That is over {MAX_UPLOAD_MEGABYTES} MB: use causalops import PATH --runbooks."
        )
    upload = upload_runbooks(((file.name or "", file.read()) for file in files), actor=actor)
    counts = ", ".join(f"{count:,} {what}" for what, count in upload.counts.items())
    skipped = f" Left out: {listed(upload.skipped)}." if upload.skipped else ""
    messages.success(request, f"Runbooks: {counts}.{skipped}")
    if upload.refused:
        messages.warning(request, f"Not read: {listed(upload.refused, MAX_WARNINGS)}.")
    return "/runbooks"


urlpatterns = [path("runbooks", runbooks)]
