"""Removes credentials from text before it is stored or sent anywhere.

Only named shapes are matched: entropy detectors flag commit hashes, pod names and ordinary words,
which are the very things that responders search for. Every repeat is bounded, so time is linear.
"""

import re

REDACTED = "[REDACTED]"

_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|account|routing|integration|encryption|license)[_ -]?key"
    r"(?:[_-]?base)?)"
)

_ISSUED_KEYS = re.compile(
    r"""\b(?:
        (?:AKIA|ASIA)[0-9A-Z]{16}
      | gh[pousr]_[A-Za-z0-9]{20,255} | github_pat_\w{20,255} | glpat-[\w-]{20,255} | gl(?:sa|c)_[\w=]{20,255}
      | xox[abeprs]-[A-Za-z0-9-]{10,255} | xapp-[A-Za-z0-9-]{10,255}
      | sk-(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{16,255} | [sr]k_(?:live|test)_[A-Za-z0-9]{10,255}
      | whsec_[A-Za-z0-9+/=]{16,255} | AIza[\w-]{35} | ya29\.[\w.-]{20,2000} | SG\.[\w-]{16,64}\.[\w-]{16,64}
      | (?:hf|npm)_[A-Za-z0-9]{30,255} | pypi-[\w-]{50,500} | hv[sb]\.[\w-]{20,500} | cops_[\w-]{30,255}
      | eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{0,2000}
    )""",
    re.VERBOSE,
)
# A key pasted without its last line is still a key, so the body is matched and the footer is optional.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\n|>){0,40}(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))*"
    r"(?:[\sA-Za-z0-9+/=\\>]{0,120}-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
# Each of these keeps its first group, which says what kind of thing was there.
_LABELLED = (
    re.compile(r"(://[^\s/:@]{0,128}:)(?!\d{1,5}[/?#,])[^\s\"'<>]{1,256}(?=@[\w\[])"),
    re.compile(r"(hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/]{10,200}"),
    re.compile(r"(\bauthorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:basic|bearer|token) )[\w.~+/=-]{6,}", re.I),
    re.compile(r"(\bbearer )(?=[\w.~+/=-]{0,64}\d)[\w.~+/=-]{12,}", re.I),
    re.compile(r"([?&](?:sig|signature|x-amz-signature|key|auth)=)[\w%.~+/=-]{12,}", re.I),
    re.compile(r"(--(?:password|token|api-key) )(?![-<$\[])[^\s\"'`]{4,}", re.I),
)
_ASSIGNED = re.compile(
    rf"""(?P<name>{_SECRET_NAME}["'*`]{{0,2}}[ \t]{{0,3}}(?P<sign>=>?|:|\b(?:is|was)\b)[*]{{0,2}}[ \t]{{0,3}})
         (?:(?P<quote>["'`])(?P<quoted>[^\n]{{1,512}}?)(?P=quote)|(?P<bare>[^\s"'`&;,)]+))""",
    re.I | re.VERBOSE,
)
_PROSE = re.compile(r"[A-Za-z][a-z]*(?:[-'][a-z]+)*[.:!?]?|[A-Z]+|\d{1,4}\w{0,3}\.?|\d{4}-\d\d-\d\d\S*|\W+")
# Most text holds none of these, and skips the patterns above.
_HINT = re.compile(
    r"[:=_]|-----|akia|asia|aiza|eyj|bearer |xox|xapp-|sk-|glpat-|pypi-|ya29|sg\.|hv[sb]\.|slack\.com"
    r"|pass|pwd|secret|token|key|credential"
)


def redact(text: str) -> str:
    """Redacting twice gives the same text, so a quote from redacted text stays a part of it."""
    if not _HINT.search(text.lower()):
        return text
    text = _PRIVATE_KEY.sub(REDACTED, text)
    text = _ISSUED_KEYS.sub(REDACTED, text)
    for pattern in _LABELLED:
        text = pattern.sub(rf"\g<1>{REDACTED}", text)
    return _ASSIGNED.sub(_redact_assignment, text)


def _redact_assignment(match: re.Match[str]) -> str:
    name, quote, bare = match["name"], match["quote"], match["bare"]
    if quote:
        return f"{name}{quote}{REDACTED}{quote}"
    # "token: expired" and "the secret was rotated" are sentences; "token=expired" is a setting.
    names_password = match["sign"] == ":" and name.lower().startswith(("pass", "pwd"))
    is_sentence = not match["sign"].startswith("=") and not names_password and _PROSE.fullmatch(bare)
    return match[0] if is_sentence or bare.startswith(REDACTED) else f"{name}{REDACTED}"


def clean_text(text: str) -> str:
    """Text as it may be stored: redacted, and without the code points that databases refuse."""
    return redact(text.replace("\x00", "").encode(errors="replace").decode())
