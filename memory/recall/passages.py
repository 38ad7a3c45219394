"""What of a memory is searched, and what of an incident is searched for."""

import textwrap

from causalops.engine.values import Case

# The model was trained on texts of 128 tokens, and a vector of more says less about any of it.
PASSAGE_CHARACTERS = 600
MAX_EMBEDDED_CHARACTERS = 2 * PASSAGE_CHARACTERS
MAX_PASSAGES = 24
# Bare names of actions and outcomes are not worth a vector of their own.
MIN_PASSAGE_CHARACTERS = 250
MAX_QUERY_CHARACTERS = 4_000


def keyword_text(text: str, document: str) -> str:
    return f"{text}\n{document}"


def passages(text: str, document: str, symptoms: str = "") -> list[str]:
    """Each is embedded apart, and a memory scores as its best one.

    A new report tells only of symptoms, so a case's are kept apart from what was done about them.
    """
    rest = textwrap.wrap(document[: PASSAGE_CHARACTERS * MAX_PASSAGES], PASSAGE_CHARACTERS)
    has_more = not symptoms or (not document and len(text) - len(symptoms) > MIN_PASSAGE_CHARACTERS)
    first = [passage[:MAX_EMBEDDED_CHARACTERS] for passage in (symptoms, text * has_more) if passage]
    return [*first, *rest][:MAX_PASSAGES] or [""]


def query_for(incident: Case) -> str:
    """Built from what is seen, with the free text last because it is what a cut should lose."""
    tags = (incident.service, *incident.symptoms, *incident.conditions, incident.cause)
    parts = [
        incident.title,
        *(tag for tag in tags if f" {tag} " not in f" {incident.title.replace(':', ' ')} "),
    ]
    if incident.description != incident.title:
        parts.append(incident.description)
    return ". ".join(part for part in parts if part)[:MAX_QUERY_CHARACTERS]
