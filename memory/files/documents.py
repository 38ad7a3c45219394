"""Turns a postmortem file into redacted Markdown or plain text.

Each format's library is imported when it is needed, so that commands start quickly.
"""

import io
import re
import zipfile
from pathlib import PurePath

from causalops.errors import InvalidInputError
from causalops.redaction import clean_text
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
MAX_UNPACKED_BYTES = 200 * MEGABYTE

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
        _check_unpacked_size(name, content)
        result = mammoth.convert_to_html(
            io.BytesIO(content),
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


def _check_unpacked_size(name: str, content: bytes) -> None:
    # zipfile never returns more than the size that an entry declares.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
    xml = [entry for entry in entries if "media/" not in entry.filename and "fonts/" not in entry.filename]
    for counted, limit_bytes in ((entries, MAX_UNPACKED_BYTES), (xml, MAX_MARKUP_BYTES)):
        if sum(entry.file_size for entry in counted) > limit_bytes:
            raise InvalidInputError(f"unpacks to more than {limit_bytes // MEGABYTE} MB", place=name)
