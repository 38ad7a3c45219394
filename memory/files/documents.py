"""Turns a postmortem file into redacted Markdown or plain text.

Each format's library is imported when it is needed, so that commands start quickly.
"""

import io
import re
import zipfile
from collections import Counter
from itertools import islice
from pathlib import PurePath

from causalops.lib.errors import InvalidInputError
from causalops.lib.redaction import clean_text
from memory.files.text import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_MARKUP_BYTES,
    MEGABYTE,
    check_length,
    check_size,
    decode,
)

__all__ = ["MAX_DOCUMENT_BYTES", "MAX_DOCUMENT_CHARACTERS", "document_text"]

MAX_DOCUMENT_BYTES = 25 * MEGABYTE
MAX_DOCUMENT_LINES = 40_000
MAX_DOCX_PARTS = 2_000
MAX_DOCX_TAGS = 100_000
MAX_DOCX_PARAGRAPHS = 20_000
MAX_DOCX_RUNS = 20_000
MAX_DOCX_ATTRIBUTES = 300_000

_ADVICE = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "is in a format that is not read: save it as .docx"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "is a workbook: save it as CSV"),
    **dict.fromkeys((".pptx", ".ppt", ".odp"), "is a slide deck: save it as PDF"),
    **dict.fromkeys((".zip", ".gz", ".tgz", ".tar", ".7z"), "is an archive: unpack it first"),
    **dict.fromkeys((".mht", ".mhtml"), "is a web archive: save it as HTML"),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tiff"), "is an image, and has no text to read"
    ),
    ".gdoc": "is only a link to a Google Doc: download it as .docx or Markdown",
}
# Google Docs puts whole images in its Markdown, which would count as text.
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w.+-]{1,20};base64,[A-Za-z0-9+/=]+")
_MEDIA = re.compile(r"media/|fonts/")
_DOCX_LIMITS = (
    ("tags", re.compile(rb"<(?!/)"), MAX_DOCX_TAGS),
    ("paragraphs, rows and cells", re.compile(rb"<(?:\w++:)?(?:p|tbl|tr|tc)[\s/>]"), MAX_DOCX_PARAGRAPHS),
    ("runs of text", re.compile(rb"<(?:\w++:)?r[\s/>]"), MAX_DOCX_RUNS),
    ("attributes", re.compile(rb"=\s*+[\"']"), MAX_DOCX_ATTRIBUTES),
)
_ZIP, _PDF, _OLD_OFFICE = b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0"


def document_text(name: str, content: bytes, *, encoding: str | None = None) -> str:
    """`encoding` is that of a text or HTML file, and is UTF-8 unless given."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _ADVICE:
        raise InvalidInputError(_ADVICE[suffix], place=name)
    check_size(name, len(content), MAX_DOCUMENT_BYTES)
    if not content:
        raise InvalidInputError("is empty", place=name)
    text = _convert(name, suffix, content, encoding)
    check_length(name, len(text))
    if sum(1 for line in text.splitlines() if line.strip()) > MAX_DOCUMENT_LINES:
        raise InvalidInputError(f"has more than {MAX_DOCUMENT_LINES:,} lines of text", place=name)
    if not text.strip():
        raise InvalidInputError("has no text", place=name)
    return clean_text(text)


def _convert(name: str, suffix: str, content: bytes, encoding: str | None) -> str:
    if content.startswith(_OLD_OFFICE):
        problem = "is an old or password-protected Office file: save it as .docx, with no password"
        raise InvalidInputError(problem, place=name)
    if suffix == ".pdf":
        from memory.files.pdf import pdf_to_markdown

        return pdf_to_markdown(name, content)
    if suffix == ".docx":
        return _markdown(name, _docx_html(name, content))
    if content.startswith((_ZIP, _PDF)):
        raise InvalidInputError("is not text: if it is a PDF or .docx file, end its name so", place=name)
    text = _EMBEDDED_IMAGE.sub("", decode(name, content, encoding))
    return _markdown(name, text) if suffix in (".html", ".htm", ".xhtml") else text


def _markdown(name: str, html: str) -> str:
    from memory.files.html import html_to_markdown

    return html_to_markdown(name, html)


def _docx_html(name: str, content: bytes) -> str:
    import mammoth

    try:
        result = mammoth.convert_to_html(
            _without_media(name, content),
            style_map="p[style-name='Title'] => h1:fresh",
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
    except InvalidInputError:
        raise
    except RecursionError:
        raise InvalidInputError("is nested too deeply", place=name) from None
    except Exception as error:  # A damaged file can raise anything from the zip, XML and Word layers.
        raise InvalidInputError("is damaged, or is not a .docx file", place=name) from error
    return str(result.value)


def _without_media(name: str, content: bytes) -> io.BytesIO:
    """A copy with only the parts that were checked, since a document may name any part as its text."""
    copy, counts = io.BytesIO(), Counter[str]()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(copy, "w") as checked:
        parts = {entry.filename: entry for entry in archive.infolist() if not _MEDIA.search(entry.filename)}
        if len(parts) > MAX_DOCX_PARTS:
            raise InvalidInputError(f"has more than {MAX_DOCX_PARTS:,} parts", place=name)
        if sum(entry.file_size for entry in parts.values()) > MAX_MARKUP_BYTES:
            raise InvalidInputError(f"unpacks to more than {MAX_MARKUP_BYTES // MEGABYTE} MB", place=name)
        for part_name, entry in parts.items():
            with archive.open(entry) as packed:
                part = packed.read(entry.file_size)
            markup = part.replace(b"\0", b"")  # UTF-16 pads it with zeros.
            for things, pattern, limit in _DOCX_LIMITS:
                counts[things] += sum(1 for _ in islice(pattern.finditer(markup), limit + 1))
                if counts[things] > limit:
                    raise InvalidInputError(f"has more than {limit:,} {things}", place=name)
            # Word writes no entities, and a few can stand for gigabytes.
            if b"<!ENTITY" not in markup:
                # The converter knows only a single line through text, and would show what is hidden.
                checked.writestr(part_name, re.sub(rb"(</?w:)(?:dstrike|vanish)\b", rb"\1strike", part))
    return copy
