"""Tells a postmortem from other text."""

import re

from causalops.errors import InvalidInputError
from memory.files.text import MAX_DOCUMENT_CHARACTERS
from memory.reader.document import Document, Sentence
from memory.reader.sections import Role

SAMPLE_SENTENCES = 400
SAMPLE_CHARACTERS = 20_000

_NAMES_ITSELF = re.compile(
    r"\b(?:post-?\s?mortem|incident|outage|rca|root cause|degradation|disruption|downtime)s?\b", re.I
)
_TROUBLE = re.compile(
    r"\b(?:outage|incident|down(?:time)?|unavailable|unre(?:sponsive|achable)|inaccessible|degrad\w+|fail\w*|errors?"
    r"|erroring|crash\w*|tim(?:ed|ing) out|timeouts?|5\d\ds?|5xx|latency|slow\w*|stuck|stalled|unable to"
    r"|could(?: not|n't)"
    r"|broke\w*|paged|alert\w*|oom\w*|ran out|exhausted|expired|filled up|full|leak\w*|stopped|hung|offline|delay\w*"
    r"|lost|missing|corrupt\w*|backlog|overload\w*|spik\w+|disrupt\w+|attack|d?dos|halt\w*|declined|rejected|fell over"
    r"|overwhelm\w+|froze|dropp\w+|mismatch\w*|(?:was|were)(?: not|n't) \w+ing)\b",
    re.I,
)
_COMPUTING = re.compile(
    r"\b(?:outage|incident|server|service|database|db|deploy\w*|release|api|site|website|cluster|pod|node|disk|cpu"
    r"|memory"
    r"|dns|certificate|traffic|request|user|customer|queue|cache|network|latency|5\d\d|5xx|alert|on-?call|config\w*"
    r"|rollback|rolled back|restart\w*|reboot\w*|job|login|checkout|production|prod|host|app|worker|replica|error"
    r"|e?mail|webhook|payment|build|page|search|upload|sync|backup|pipeline|dashboard|cdn|storage|router|bandwidth"
    r"|validator|registry"
    r"|software|system|platform|data)s?\b",
    re.I,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|didn't|wasn't|weren't|could(?: not|n't)|went|began|became|took|ran|saw|broke|fell|came"
    r"|got|hung|rose"
    r"|(?<=\w )failed(?! (?:attempts?|fix))|threw|served|affected|occurred|happened|crashed|stopped|started|caused"
    r"|experienced|returned|noticed|reported|restarted|rolled|reverted|recovered"
    r"|filled|fired|paged|spiked|timed|stalled|resolved|(?:we|i)(?: then| also)? \w+ed)\b",
    re.I,
)
_SKELETON = {Role.TIMELINE, Role.CAUSE, Role.IMPACT, Role.RESPONSE, Role.DETECTION, Role.LESSONS}
_CODE = re.compile(
    r"^[ \t]*+(?:(?:def|class|import|from \S+ import|func|const|let|var|return|assert|#include) |[^\n]*[;{}(]\r?$"
    r"|[\w.]+ = )",
    re.M,
)
# A changelog's lines and a template's prompts are in the past tense, and tell of no incident.
_TIMELESS = re.compile(
    r"\?$|^(?:If|Bugfix|Fix(?:ed|es)?|Describe|Explain|List|Summari[sz]e|Write|Provide|Include)\b(?! by)"
)


def check_size(text: str) -> None:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InvalidInputError(
            f"is longer than a postmortem may be ({MAX_DOCUMENT_CHARACTERS:,} characters)"
        )
    if not text.strip():
        raise InvalidInputError("is empty, so there is no postmortem to read")


def check_genre(document: Document) -> None:
    if _is_source_code(document.text[:SAMPLE_CHARACTERS]) and Role.TIMELINE not in document.roles:
        raise _refusal("it looks like source code")
    prose = [one for one in document.sentences if not (one.machine or one.role == Role.FOLLOW_UP)]
    sample = [one for one in prose if " " in one.words and not _TIMELESS.search(one.words)][:SAMPLE_SENTENCES]
    troubled = [one for one in sample if _TROUBLE.search(one.words)]
    title = document.fields.get("title") or document.title
    is_named = bool(_NAMES_ITSELF.search(title))
    text = " ".join([document.title, *(one.words for one in sample)])
    has_a_bad_title = is_named or bool(_TROUBLE.search(title))
    if not (troubled or has_a_bad_title) or not _COMPUTING.search(text):
        raise _refusal("it tells of no outage, errors or other trouble with a service")
    form = len(document.roles & _SKELETON) + is_named
    told, mishaps = sum(map(_is_told, sample)), sum(map(_is_told, troubled))
    size = min(len(prose), SAMPLE_SENTENCES)
    has_the_form = form >= 2 and told >= min(3, size / 3)
    is_a_story = told >= size * (0.15 if form else 0.25) and mishaps >= max(1 - form, size * 0.08)
    is_a_report = has_a_bad_title and told >= max(3, size * 0.4)
    if not told or not (has_the_form or is_a_story or is_a_report):
        raise _refusal("it does not tell of an incident that happened, in prose or as a timeline")


def _is_told(sentence: Sentence) -> bool:
    is_timed = sentence.logged and sentence.stamp is not None and sentence.stamp.minute is not None
    return is_timed or bool(_PAST.search(sentence.words))


def _is_source_code(text: str) -> bool:
    outside_fences = "".join(text.split("```")[::2])
    lines = sum(bool(line.strip()) for line in outside_fences.splitlines())
    return len(_CODE.findall(outside_fences)) > max(1, lines / 4)


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(f"does not read as a postmortem in English: {reason}")
