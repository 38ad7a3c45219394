from typing import Annotated, Any

from django.urls import path
from pydantic import Field, model_validator

from causalops.auth.permissions import Ability, Actor
from causalops.lib.validation import NotBlank, Shape
from frontend.api.base import PAGING, Endpoint, each, operation, page_of
from memory.runbooks.library import runbook_data
from memory.runbooks.recall import live_runbooks
from memory.runbooks.uploads import MAX_FILES, upload_runbooks
from memory.store.state import State


class RunbookFile(Shape):
    name: Annotated[str, NotBlank] = Field(max_length=500, description="Its path within the repository.")
    text: str


class RunbookFiles(Shape):
    files: list[RunbookFile] = Field(min_length=1, max_length=MAX_FILES)

    @model_validator(mode="before")
    @classmethod
    def _accept_one(cls, body: Any) -> Any:
        return (
            {"files": [body]} if isinstance(body, dict) and "text" in body and "files" not in body else body
        )


class Runbooks(Endpoint):
    @operation(Ability.READ, query=PAGING)
    def get(self, actor: Actor) -> dict[str, Any]:
        """The runbooks in force, each with what was read from it."""
        runbooks = live_runbooks(State.now(actor.workspace)).defer("document")
        return page_of(self.request, runbooks, each(runbook_data))

    @operation(Ability.CURATE, body=RunbookFiles, status=201)
    def post(self, actor: Actor, sent: RunbookFiles) -> dict[str, Any]:
        """Takes `files`, or one file's `name` and `text`. A file with the name of an earlier one updates it."""
        files = ((file.name, file.text.encode(errors="replace")) for file in sent.files)
        upload = upload_runbooks(files, actor=actor)
        counts = {
            name: upload.counts[name] for name in ("new", "changed", "unchanged", "removed", "retracted")
        }
        return {**counts, "skipped": upload.skipped, "refused": upload.refused}


urlpatterns = [path("api/runbooks", Runbooks.as_view())]
