"""Finds the table in a CSV file: its separator, its header, and the rows that are data."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from causalops.errors import InvalidInputError
from memory.files.columns import Column, read_header, refuse_duplicates
from memory.files.text import at_line, shown

SEPARATORS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 30
MAX_COLUMNS = 1_000
_HEADER_SEARCH_CHARACTERS = 100_000

_EMPTY = {"", "-", "--", "---", "–", "—", "?", "n/a", "n.a.", "na", "#n/a", "null", "nan", "\\n"}
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|average|count)( (incidents|rows))?[\W\d]*", re.IGNORECASE)
_FOOTER = re.compile(
    r"(exported|generated|printed|downloaded|last updated) (on|at|by|from|\d)|(source|notes?):|page \d"
    r"|end of (report|file|data|export)|\(?\d+ (rows?|records?|incidents?)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]

    def cell(self, column: Column) -> str:
        """Blank also for the marks that people put in an empty cell."""
        text = self.cells[column.index] if column.index < len(self.cells) else ""
        return "" if text.lower() in _EMPTY else text


def read_table(name: str, text: str, warn: Callable[[str], None]) -> tuple[list[Column], list[Row]]:
    separator, header, columns = _find_header(name, text)
    refuse_duplicates(columns, at_line(name, header.line))
    rows = [
        row
        for row in _rows(name, text, separator, from_line=header.line)
        if row.line > header.line and row.cells != header.cells
    ]
    rows = _without_footers(name, rows, columns, warn)
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            problem = f"has more cells than the header: put quotes around a cell that contains {separator!r}"
            raise InvalidInputError(problem, place=at_line(name, row.line))
    _warn_of_ignored_columns(name, header, columns, rows, warn)
    return columns, rows


def _rows(name: str, text: str, separator: str, *, from_line: int = 1, strict: bool = True) -> Iterator[Row]:
    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    lines = islice(io.StringIO(text), from_line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = from_line
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = from_line + reader.line_num
    except csv.Error as error:
        problem = f"has a quote that is not closed or doubled, or a cell that is too long ({error})"
        raise InvalidInputError(problem, place=at_line(name, line)) from None


def _find_header(name: str, text: str) -> tuple[str, Row, list[Column]]:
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
    separator, header, columns = max(candidates, key=lambda found: (len(found[2]), -found[1].line))
    if any(header.cells[MAX_COLUMNS:]):
        raise InvalidInputError(f"has more than {MAX_COLUMNS:,} columns", place=at_line(name, header.line))
    return separator, header, columns


def _without_footers(
    name: str, rows: list[Row], columns: list[Column], warn: Callable[[str], None]
) -> list[Row]:
    actions = [column for column in columns if column.field == "action"]
    kept = []
    for row in rows:
        first, *others = filter(None, row.cells)
        is_total = _TOTAL.fullmatch(first) and not any(re.search(r"[^\W\d]", row.cell(c)) for c in actions)
        is_remark = not others and row.cells[0] and (_FOOTER.match(first) or first.startswith("# "))
        if is_total or is_remark:
            warn(f"{at_line(name, row.line)}: skipped {shown(first)}, which is a total or a remark")
        elif any(row.cell(column) for column in columns) or any(row.cells[columns[-1].index + 1 :]):
            kept.append(row)
    return kept


def _warn_of_ignored_columns(
    name: str, header: Row, columns: list[Column], rows: list[Row], warn: Callable[[str], None]
) -> None:
    used = {column.index for column in columns}
    filled = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    for index, title in enumerate(header.cells):
        if index not in used and (title or index in filled):
            which = shown(title) if title else f"{index + 1}, which has no header"
            warn(f"{at_line(name, header.line)}: ignored column {which}")
