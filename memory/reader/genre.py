"""Tells a postmortem from other text."""

import re

from causalops.errors import InvalidInputError
from memory.reader.document import Document
from memory.reader.sections import Role

MAX_CHARACTERS = 1_000_000
SAMPLE_SENTENCES = 400

_NAMES_ITSELF = re.compile(
    r"\b(?:post-?\s?mortem|incident|outage|rca|root cause|degradation|disruption|downtime)s?\b", re.I
)
_TROUBLE = re.compile(
    r"\b(?:outage|incident|down(?:time)?|unavailable|unre(?:sponsive|achable)|inaccessible|degrad\w+|fail\w*|errors?"
    r"|erroring|crash\w*|tim(?:ed|ing) out|timeouts?|5\d\ds?|5xx|latency|slow\w*|stuck|stalled|unable to"
    r"|could(?: not|n't)"
    r"|broke\w*|paged|alert\w*|oom\w*|ran out|exhausted|expired|filled up|full|leak\w*|stopped|hung|offline|delay\w*"
    r"|lost|corrupt\w*|backlog|overload\w*|spik\w+|disrupt\w+)\b",
    re.I,
)
_COMPUTING = re.compile(
    r"\b(?:outage|incident|server|service|database|db|deploy\w*|release|api|site|website|cluster|pod|node|disk|cpu"
    r"|memory"
    r"|dns|certificate|traffic|request|user|customer|queue|cache|network|latency|5\d\d|5xx|alert|on-?call|config\w*"
    r"|rollback|rolled back|restart\w*|reboot\w*|job|login|checkout|production|prod|host|app|worker|replica|error)s?\b",
    re.I,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|didn't|wasn't|weren't|couldn't|went|began|became|took|ran|saw|broke|fell|came|got|hung|rose"
    r"|failed|crashed|stopped|started|caused|experienced|returned|noticed|reported|restarted|rolled|reverted|recovered"
    r"|filled|fired|paged|spiked|timed|stalled|resolved)\b",
    re.I,
)
_SKELETON = {Role.TIMELINE, Role.CAUSE, Role.IMPACT, Role.RESPONSE, Role.DETECTION, Role.LESSONS}
_CODE = re.compile(
    r"^\s*+(?:(?:def|class|import|from|func|const|let|var|return|#include) |[^\n]*[;{}]\r?$|\w+ = )", re.M
)


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InvalidInputError(f"is longer than a postmortem may be ({MAX_CHARACTERS:,} characters)")
    if not text.strip():
        raise InvalidInputError("is empty, so there is no postmortem to read")


def check_genre(document: Document) -> None:
    prose = [one for one in document.sentences if not one.machine and one.role != Role.FOLLOW_UP]
    sample = prose[:SAMPLE_SENTENCES]
    troubled = [one for one in sample if _TROUBLE.search(one.words)]
    text = " ".join([document.title, *(one.words for one in sample)])
    is_named = bool(_NAMES_ITSELF.search(document.title))
    if not (troubled or is_named) or not _COMPUTING.search(text):
        raise _refusal("it tells of no outage, errors or other trouble with a service")
    told = sum(bool(one.logged and one.stamp) or bool(_PAST.search(one.words)) for one in sample)
    form = len(document.roles & _SKELETON) + is_named
    if not form and len(_CODE.findall(document.text[:20_000])) > document.text.count("\n", 0, 20_000) / 5 + 1:
        raise _refusal("it looks like source code")
    is_story = told >= len(sample) * (0.1 if form > 1 else 0.25) and len(troubled) >= len(sample) * 0.06
    if not told or not (is_story or form > 2):
        raise _refusal("it does not tell of an incident that happened, in prose or as a timeline")


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(f"does not read as a postmortem in English: {reason}")
