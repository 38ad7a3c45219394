"""Finds the table in a CSV file: its separator, its header, and the rows that are data."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from causalops.lib.errors import InvalidInputError
from memory.files.columns import Column, is_guess, read_header, refuse_duplicates
from memory.files.quantities import SECONDS_IN
from memory.files.rows import filled_rows
from memory.files.text import at_line, plain_words, shown
from memory.files.words import status_named

SEPARATORS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 30
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
# A filled cell takes eight times the room of a blank one.
MAX_FILLED_CELLS = 10_000_000
ROWS_PER_REPORT = 500
_HEADER_SEARCH_CHARACTERS = 100_000

_LINE = re.compile(r".*+\n|.+")
_EMPTY = {"", "-", "--", "---", "–", "—", "?", "n/a", "n.a.", "na", "#n/a", "null", "nan", "\\n"}
_UNITS = {"", "-", "%", "utc", *SECONDS_IN}
_SIGNS = {"url": r"^https?://", "remedy": r"^\S+$", "resolution": r"\s", "follow_ups": r"\s"}
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|average|count)( (incidents|rows))?[\W\d]*", re.IGNORECASE)
_FOOTER = re.compile(
    r"# |(exported|generated|printed|downloaded|last updated) (on|at|by|from|\d)|(source|notes?):|page \d"
    r"|end of (report|file|data|export)|\(?\d+ (rows?|records?|incidents?)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    # Why its cells cannot be matched to the columns.
    problem: str = ""

    def cell(self, column: Column) -> str:
        """Blank also for the marks that people put in an empty cell."""
        text = self.cells[column.index] if column.index < len(self.cells) else ""
        return "" if text.lower() in _EMPTY else text

    def filled(self, columns: list[Column]) -> list[tuple[Column, str]]:
        """Those of the columns whose cell is not blank, each with its text."""
        cells, width = self.cells, len(self.cells)
        return [
            (one, text)
            for one in columns
            if one.index < width and cells[one.index] and (text := self.cell(one))
        ]


def read_table(
    name: str,
    text: str,
    warn: Callable[[str], None],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[list[Column], list[Row]]:
    separator, header = _find_header(name, text)
    overflow = f"has more cells than the header: put quotes around a cell that contains {separator!r}"
    rows = []
    for row in _counted(name, _rows(name, text, separator, from_line=header.line), len(header.cells)):
        if row.line > header.line and row.cells != header.cells and not _is_decoration(row):
            rows.append(Row(row.line, row.cells, overflow) if any(row.cells[len(header.cells) :]) else row)
            if len(rows) % ROWS_PER_REPORT == 0:
                progress(len(rows), 0)
    if rows and all(cell.strip("()[]").lower() in _UNITS for cell in rows[0].cells):
        header = _with_units(header, rows.pop(0))
    columns = read_header(header.cells)
    rows = _without_footers(name, rows, columns, warn)
    columns = [column for column in columns if not _holds_something_else(column, rows)]
    refuse_duplicates(columns, at_line(name, header.line))
    _warn_of_ignored_columns(name, header, columns, rows, warn)
    return columns, [row for row in rows if row.problem or any(map(row.cell, columns))]


def _counted(name: str, rows: Iterator[Row], width: int) -> Iterator[Row]:
    cells = filled = 0
    for row in rows:
        # A short row is still looked up in every column.
        if (cells := cells + max(len(row.cells), width)) > MAX_CELLS:
            raise InvalidInputError(f"has more than {MAX_CELLS:,} cells: split it", place=name)
        if (filled := filled + len(row.cells) - row.cells.count("")) > MAX_FILLED_CELLS:
            raise InvalidInputError(f"has more than {MAX_FILLED_CELLS:,} filled cells: split it", place=name)
        yield row


def _is_decoration(row: Row) -> bool:
    """A rule under the header, or the end of a Markdown code fence."""
    return not any(cell.strip("-=_+`: ") for cell in row.cells)


def _with_units(header: Row, units: Row) -> Row:
    cells = list(header.cells)
    for index, written in enumerate(units.cells[: len(cells)]):
        unit = written.strip("()[]-")
        if unit and plain_words(cells[index]).rpartition(" ")[2] not in SECONDS_IN:
            cells[index] += f" ({unit})"
    return Row(header.line, cells)


def _holds_something_else(column: Column, rows: list[Row]) -> bool:
    """Whether no cell looks as the header suggests. A tracker's "Resolution" is a word, such as "Done"."""
    if column.field == "status":
        return not any(status_named(cell) for cell in {row.cell(column) for row in rows})
    sign = r"\d" if is_guess(column) else _SIGNS.get(column.field)
    if sign is None:
        return False
    filled = [cell for row in rows if (cell := row.cell(column))]
    return bool(filled) and not any(re.search(sign, cell, re.IGNORECASE) for cell in filled)


def _rows(name: str, text: str, separator: str, *, from_line: int = 1, strict: bool = True) -> Iterator[Row]:
    # Not StringIO, which would hold the text again at four bytes a character.
    lines = (found[0] for found in _LINE.finditer(text))
    for line, cells in filled_rows(name, lines, separator, from_line=from_line, strict=strict):
        yield Row(line, [cell.strip() for cell in cells])


def _find_header(name: str, text: str) -> tuple[str, Row]:
    """The separator and row that give the most known columns, a title among them."""
    candidates = []
    for separator in SEPARATORS:
        rows = _rows(name, text[:_HEADER_SEARCH_CHARACTERS], separator, strict=False)
        with suppress(InvalidInputError):
            for row in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
                columns = read_header(row.cells[:MAX_COLUMNS])
                if any(column.field == "title" and column.part == "incident" for column in columns):
                    candidates.append((separator, row, columns))
    if not candidates:
        problem = 'has no header row with a "title" column, such as: key,title,started_at,action,outcome'
        raise InvalidInputError(problem, place=name)
    separator, header, _ = max(candidates, key=lambda found: (len(found[2]), -found[1].line))
    if any(header.cells[MAX_COLUMNS:]):
        raise InvalidInputError(f"has more than {MAX_COLUMNS:,} columns", place=at_line(name, header.line))
    return separator, header


def _without_footers(
    name: str, rows: list[Row], columns: list[Column], warn: Callable[[str], None]
) -> list[Row]:
    title = next(column for column in columns if column.part == "incident" and column.field == "title")
    starts_with_key = columns[0].index == 0 and columns[0].field == "key"
    actions = [column for column in columns if column.field == "action"]
    kept = []
    for row in rows:
        first, *others = filter(None, row.cells)
        has_words = any(re.search(r"[^\W\d]", row.cell(column)) for column in actions)
        has_title = row.cell(title) != first and re.match(r"[^\W\d]", row.cell(title))
        is_total = _TOTAL.fullmatch(first) and not has_words and not has_title
        is_alone = not others and row.cells[0]
        if is_total or (is_alone and (_FOOTER.match(first) or (starts_with_key and " " in first))):
            warn(f"{at_line(name, row.line)}: skipped {shown(first)}, which is a total or a remark")
        else:
            kept.append(row)
    return kept


def _warn_of_ignored_columns(
    name: str, header: Row, columns: list[Column], rows: list[Row], warn: Callable[[str], None]
) -> None:
    used = {column.index for column in columns}
    examples = {
        index: cell for row in rows for index, cell in enumerate(row.cells) if cell and not row.problem
    }
    for index, title in enumerate(header.cells):
        if index not in used and (title or index in examples):
            which = shown(title) if title else f"{index + 1}, which has no header"
            is_number = re.fullmatch(r"\d[\d.,]{0,20} ?(%|m?s)?", examples.get(index, ""))
            hint = ' (if it is a metric, start its header with "metrics.")' if is_number else ""
            warn(f"{at_line(name, header.line)}: ignored column {which}{hint}")
