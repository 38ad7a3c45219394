"""An agent reads a postmortem by the language model's rules. Its reading is held for a person."""

from collections.abc import Iterator

from causalops.auth.permissions import Ability, Actor
from causalops.lib.errors import ConflictError, InvalidInputError
from causalops.lib.validation import parse
from causalops.models.workspaces import Workspace
from causalops.workspaces import locked
from incidents.catalogue import action_names, check_action
from incidents.postmortems.queue import Place, QueueQuery, ranked
from incidents.postmortems.readings import held_reading, hold_reading
from incidents.postmortems.review import review_queue
from memory.models.postmortems import Postmortem
from memory.reader.llm.attempts import (
    MAX_QUOTE_CHARACTERS,
    MIN_QUOTE_BYTES,
    QUOTED_FACTS,
    Found,
    as_written,
    quoted_attempts,
    quoted_facts,
)
from memory.reader.llm.reading import reading_from
from memory.record import Intervention


def awaiting_reading(workspace: Workspace) -> list[Place]:
    """Those that only the built-in reader has read, in the order of the review queue."""
    unread = set(review_queue(workspace).filter(reader__startswith="builtin").values_list("pk", flat=True))
    return [place for place in ranked(workspace, QueueQuery()) if place.pk in unread and not place.is_held]


def submit_agent_reading(postmortem: Postmortem, found: Found, *, actor: Actor) -> None:
    """Where a model's bad quote is dropped, an agent's is refused, since it can try again."""
    actor.require(Ability.PROPOSE)
    with locked(actor.workspace):
        postmortem.refresh_from_db()
        if not review_queue(actor.workspace).filter(pk=postmortem.pk).exists():
            raise ConflictError("A person has reviewed, discarded or retracted this postmortem already.")
        if (held := held_reading(postmortem)) and held.reader.startswith("llm/"):
            raise ConflictError(
                "The language model's reading of this postmortem is waiting for a person already."
            )
        text, actions = postmortem.text, action_names(actor.workspace)
        for index, told in enumerate(found.attempts):
            check_action(told.action, actions, field=f"attempts[{index}].action")
            parse(Intervention, told.model_dump(), place=f"attempts[{index}]")
        for field, quote, least, most in _quotes(found):
            if not 0 < len(as_written(quote, text, min_bytes=least)) <= most:
                problem = f"should be an exact part of the text, of {least} to {most:,} characters"
                raise InvalidInputError(problem, field=field)
        attempts, facts = quoted_attempts(found, text, actions), quoted_facts(found, text)
        hold_reading(
            postmortem, reading_from(attempts, facts, postmortem.reading, reader=f"agent/{actor.name}")
        )


def _quotes(found: Found) -> Iterator[tuple[str, str, int, int]]:
    """Each with its field, and its least and greatest length."""
    for index, told in enumerate(found.attempts):
        yield f"attempts[{index}].quote", told.quote, MIN_QUOTE_BYTES, MAX_QUOTE_CHARACTERS
        for at, step in enumerate(told.steps):
            yield f"attempts[{index}].steps[{at}]", step, 2, MAX_QUOTE_CHARACTERS
    for name, limit in QUOTED_FACTS.items():
        if quote := getattr(found, name):
            yield name, quote, 2, limit
    for index, item in enumerate(found.follow_ups or ()):
        yield f"follow_ups[{index}].text", item.text, 2, MAX_QUOTE_CHARACTERS
