"""The rows of a CSV file, within limits that bound the time and memory of reading them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice

from causalops.lib.errors import InvalidInputError
from memory.files.text import at_line

# Excel may save all 1,048,576 rows of a sheet, however few are filled.
MAX_ROWS = 1_100_000
MAX_ROW_CHARACTERS = 5_000_000


def filled_rows(
    name: str, lines: Iterable[str], separator: str, *, from_line: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts.

    Strict by default, because a quote that is never closed would otherwise swallow the rows after it.
    """
    line, characters = from_line, 0

    def measured() -> Iterator[str]:
        """Before a row is split, since a short cell takes twenty times the room of its text."""
        nonlocal characters
        for text in islice(lines, from_line - 1, None):
            if (characters := characters + len(text)) > MAX_ROW_CHARACTERS:
                problem = f"has a row of more than {MAX_ROW_CHARACTERS:,} characters"
                raise InvalidInputError(problem, place=at_line(name, line))
            yield text

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for count, cells in enumerate(reader, start=1):
            if count > MAX_ROWS:
                raise InvalidInputError(f"has more than {MAX_ROWS:,} rows: split it", place=name)
            if "".join(cells).strip():
                yield line, cells
            line, characters = from_line + reader.line_num, 0
    except csv.Error as error:
        problem = f"has a quote that is not closed or doubled, or a cell that is too long ({error})"
        raise InvalidInputError(problem, place=at_line(name, line)) from None
