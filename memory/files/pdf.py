"""A PDF's text as Markdown. A PDF holds only placed lines, so their size and spacing give the structure."""

import io
import math
import re
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

from causalops.lib.errors import InvalidInputError
from memory.files.text import LIGATURES, MAX_MARKUP_BYTES, MEGABYTE, check_length, with_whole_words

MAX_PAGES = 500
MAX_PLACED_OBJECTS = 20_000
# An operator takes ten to thirty bytes, so real pages reach the limit on bytes first.
MAX_OPERATORS = 1_500_000
MAX_PROCESSOR_SECONDS = 60
# A scan often carries a page number or a scanner's stamp as text.
MIN_CHARACTERS_PER_PAGE = 25

_TOO_INTRICATE = "is too intricate to read: import the original document"
_HEADING_SIZE_RATIO = 1.12
_MAX_HEADING_CHARACTERS = 120
_PARAGRAPH_GAP_RATIO = 1.2
_BULLET = re.compile("^[•●○◦■▪\uf0b7\uf0a7]\u200b? ?")


@dataclass
class Line:
    text: str
    height_points: float
    size_points: float


class _Budget:
    """Objects can place each other over and over, so a small file can take hours to draw."""

    def __init__(self, name: str) -> None:
        self._name, self._placed, self._operators = name, 0, 0
        self._deadline = time.thread_time() + MAX_PROCESSOR_SECONDS

    def spend(self, operator: bytes, *_: Any) -> None:
        self._placed += operator == b"Do"
        self._operators += 1
        is_spent = self._placed > MAX_PLACED_OBJECTS or self._operators > MAX_OPERATORS
        if is_spent or time.thread_time() > self._deadline:
            raise InvalidInputError(_TOO_INTRICATE, place=self._name)


def pdf_to_markdown(name: str, content: bytes) -> str:
    try:
        pages = _read_pages(name, content)
    except InvalidInputError:
        raise
    except (FileNotDecryptedError, DependencyError):
        raise InvalidInputError("is encrypted: save a copy with no password", place=name) from None
    except LimitReachedError:
        raise InvalidInputError(_TOO_INTRICATE, place=name) from None
    except Exception as error:  # pypdf raises built-in errors of many kinds for a damaged file.
        raise InvalidInputError("is damaged, or is not a PDF", place=name) from error
    pages = _without_running_lines(pages)
    if all(sum(len(line.text) for line in page) < MIN_CHARACTERS_PER_PAGE for page in pages):
        problem = "has no text to read, as with a scan: run OCR on it, or import the original document"
        raise InvalidInputError(problem, place=name)
    return with_whole_words(_markdown([line for page in pages for line in page]))


def _read_pages(name: str, content: bytes) -> list[list[Line]]:
    reader = PdfReader(io.BytesIO(content))
    if _declared_pages(reader) > MAX_PAGES or len(reader.pages) > MAX_PAGES:
        raise InvalidInputError(f"has more than {MAX_PAGES} pages", place=name)
    markup_bytes = 0
    for page in reader.pages:
        contents = page.get_contents()
        markup_bytes += 0 if contents is None else len(contents.get_data())
        if markup_bytes > MAX_MARKUP_BYTES:
            raise InvalidInputError(f"unpacks to more than {MAX_MARKUP_BYTES // MEGABYTE} MB", place=name)
    pages, characters, budget = [], 0, _Budget(name)
    for page in reader.pages:
        pages.append(_lines(page, budget))
        characters += sum(len(line.text) for line in pages[-1])
        check_length(name, characters)
    return pages


def _declared_pages(reader: PdfReader) -> int:
    """What the file says of itself, since counting its pages means reading each."""
    tree = reader.root_object["/Pages"]
    count = tree.get("/Count") if isinstance(tree, dict) else None
    return count if isinstance(count, int) else 0


def _lines(page: PageObject, budget: _Budget) -> list[Line]:
    """pypdf's own lines, each placed by the piece of text that it starts with."""
    pieces: list[Line] = []

    def note(text: str, page_matrix: Any, text_matrix: Any, font: Any, font_size: float) -> None:
        height = text_matrix[4] * page_matrix[1] + text_matrix[5] * page_matrix[3] + page_matrix[5]
        size = font_size * math.hypot(*text_matrix[2:4]) * math.hypot(*page_matrix[2:4])
        if math.isfinite(height + size):
            pieces.extend(Line(part.strip(), height, round(size, 1)) for part in text.splitlines())

    text = page.extract_text(visitor_text=note, visitor_operand_before=budget.spend)
    remaining = (piece for piece in pieces if piece.text)
    lines, piece = [], Line("", 0, 0)
    for written in filter(None, map(str.strip, text.splitlines())):
        piece = next((each for each in remaining if written.startswith(each.text)), piece)
        lines.append(Line(written.translate(LIGATURES), piece.height_points, piece.size_points))
    return lines


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Drops headers and footers: lines at the edge of every page that differ at most in its number."""

    def shape(line: Line, number: int) -> tuple[str, int]:
        text = re.sub(rf"\b{number}(?=( ?(/|of) ?\d+)?$)", "#", line.text, count=1)
        return text, round(line.height_points)

    edges = [{shape(line, n) for line in page[:2] + page[-3:]} for n, page in enumerate(pages, start=1)]
    running = set.intersection(*edges) if len(pages) > 1 else set()
    return [[line for line in page if shape(line, n) not in running] for n, page in enumerate(pages, start=1)]


def _markdown(lines: list[Line]) -> str:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size_points] += len(line.text)
    # The largest size in wide use, since logs and tables in small type can outweigh the prose.
    body_size = max((size for size, count in sizes.items() if count * 5 >= sizes.total()), default=0)
    heading_sizes = sorted(
        (size for size in sizes if size > body_size * _HEADING_SIZE_RATIO > 0), reverse=True
    )
    levels = {size: min(level, 6) for level, size in enumerate(heading_sizes, start=1)}
    gaps = [above.height_points - below.height_points for above, below in pairwise(lines)]
    line_gap = min((gap for gap in gaps if gap >= body_size * 1.1), default=0)

    written: list[str] = []
    for above, line, gap in zip([None, *lines], lines, [0, *gaps], strict=False):
        level = levels.get(line.size_points) if len(line.text) <= _MAX_HEADING_CHARACTERS else None
        is_same_size = above is not None and above.size_points == line.size_points
        if level and is_same_size and 0 < gap < line.size_points * 1.5:
            written.append(f" {line.text}")
        elif level:
            written.append(f"\n\n{'#' * level} {line.text}")
        else:
            # A line that is no lower starts a page or column, where a sentence may go on.
            goes_on = gap <= line_gap * _PARAGRAPH_GAP_RATIO if gap > 0 else line.text[0].islower()
            follows_heading = above is not None and above.size_points in levels
            written.append(
                ("\n" if goes_on and not follows_heading else "\n\n") + _BULLET.sub("- ", line.text)
            )
    return "".join(written).strip() + "\n"
