"""What every reader shares: size checks, bytes to text, and showing a user's value in a message."""

import re
import unicodedata

from causalops.lib.errors import InvalidInputError
from causalops.lib.redaction import clean_text

MEGABYTE = 1_000_000
MAX_DOCUMENT_CHARACTERS = 1_000_000
# What has to be parsed: the XML of a .docx file or the pages of a PDF, without images and fonts.
MAX_MARKUP_BYTES = 10 * MEGABYTE
MAX_BAD_ROWS = 10_000
MAX_SHOWN_CHARACTERS = 60

LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
_BROKEN_WORD = re.compile(r"(?<![\w/.=-])([A-Za-z][a-z]++)([-\xad\u2010] *+\n *+)([a-z]{2,}+)(?![\w/=-])")


def check_size(name: str, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise InvalidInputError(f"is larger than the limit of {limit_bytes // MEGABYTE} MB", place=name)


def check_length(name: str, characters: int) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise InvalidInputError(f"has more than {MAX_DOCUMENT_CHARACTERS:,} characters of text", place=name)


def decode(name: str, content: bytes, encoding: str | None) -> str:
    """The text, with \\n line ends and no byte-order mark."""
    encoding = encoding or "UTF-8"
    advice = "save it as UTF-8, or name its encoding with --encoding (such as cp1252 or utf-16)"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"is not {encoding} text: {advice}", place=at_line(name, line)) from None
    except (LookupError, ValueError):
        raise InvalidInputError(f"{shown(encoding)} is not a text encoding", field="--encoding") from None
    if "\x00" in text:
        raise InvalidInputError(f"is binary, or not {encoding} text: {advice}", place=name)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def with_whole_words(text: str, filler: str = "") -> str:
    """Joins words that a line end broke. `filler` stands in for each character that is taken out."""
    known = set(re.findall(r"[a-z]+(?:-[a-z]+)*", _BROKEN_WORD.sub(" ", text).lower()))

    def join(found: re.Match[str]) -> str:
        head, gap, tail = found.groups()
        has_own_hyphen = f"{head}-{tail}".lower() in known or {head.lower(), tail} <= known
        hyphen = "-" if has_own_hyphen and (head + tail).lower() not in known else ""
        return head + hyphen + filler * (len(gap) - len(hyphen)) + tail

    return _BROKEN_WORD.sub(join, text)


def at_line(name: str, line: int) -> str:
    return f"{name}, line {line}"


def shown(value: str) -> str:
    """Redacted before it is cut short, since half a secret would not be recognised."""
    text = " ".join(clean_text(value).split())
    text = "".join(filter(str.isprintable, text[: MAX_SHOWN_CHARACTERS + 1]))
    return f'"{text[:MAX_SHOWN_CHARACTERS]}…"' if len(text) > MAX_SHOWN_CHARACTERS else f'"{text}"'


def plain_words(text: str) -> str:
    """Lower-case words without punctuation, so that "Didn't work!" and "didnt_work" are the same."""
    return " ".join(
        re.findall(r"[^\W_]+", re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))
    )
