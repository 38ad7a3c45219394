"""The records of a JSON or CSV file, one at a time, so that a file of any size takes little memory."""

import codecs
import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

import ijson
from pydantic import ConfigDict

from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import MAX_NESTING, Shape
from incidents.importers.tools.values import File, Options, Problem
from memory.files.options import zone_named
from memory.files.rows import MAX_ROW_CHARACTERS, filled_rows
from memory.files.table import MAX_ROWS_ABOVE_HEADER, SEPARATORS
from memory.files.text import MAX_BAD_ROWS, at_line, plain_words
from memory.files.times import Times, date_order_of

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CSV_SUFFIXES = (".csv", ".tsv")
MAX_VALUES_IN_RECORD = 1_000_000
_BAD_ROWS_KEPT = 3
_CHUNK_CHARACTERS = 16_000
_GLANCE_RECORDS = 5
_GLANCE_VALUES = 50_000
_GLANCE_CHARACTERS = 300_000
_BLANK = {"", "null", "n/a", "#n/a", "na", "nan", "none", "-", "\\n"}

Data = dict[str, Any]


class Part(Shape):
    """Of a tool's record. Frozen, so that defaults are shared: copying them would take most of the time."""

    model_config = ConfigDict(frozen=True)


@contextmanager
def noting(problems: list[Problem], file: File, place: str = "") -> Iterator[None]:
    """Turns what is wrong with a file, or with one place in it, into a problem, so that the rest is read."""
    try:
        yield
    except InvalidInputError as error:
        words = (error.place or place or file.path.name, error.field, error.problem)
        problems.append(Problem(file.path, ": ".join(filter(None, words))))
    except UnicodeError:
        advice = "save it as UTF-8, or name its encoding with --encoding (such as cp1252 or utf-16)"
        problems.append(Problem(file.path, f"{file.path.name}: is in another encoding: {advice}"))
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        problems.append(Problem(file.path, f"{file.path.name}: cannot be read: {error}"))


def each_record(
    file: File, options: Options, lists: Collection[str], take: Callable[[Data], None]
) -> list[Problem]:
    """Hands over each object: alone, in arrays, one after another, or in a page's list named in `lists`.

    What is left of a page follows its records, with that list empty.
    """
    problems: list[Problem] = []
    count = 0
    with noting(problems, file), file.open() as raw:
        try:
            for data in _objects(_events(raw, options, "strict"), lists):
                count += 1
                with noting(problems, file, f"{file.path.name}, record {count}"):
                    if not isinstance(data, dict):
                        raise InvalidInputError("should be a JSON object")
                    take(data)
                _check_bad_rows(problems)
        except ijson.JSONError:
            # The parser's own words quote the file, which may hold a secret.
            raise InvalidInputError(f"is cut short, or is not valid JSON, after record {count}") from None
    return problems


def _check_bad_rows(problems: list[Problem]) -> None:
    if len(problems) > MAX_BAD_ROWS:
        del problems[_BAD_ROWS_KEPT:]
        raise InvalidInputError(f"has more than {MAX_BAD_ROWS:,} bad rows, and was read no further")


def first_records(file: File, options: Options, lists: Collection[str]) -> list[Data]:
    found: list[Any] = []
    if file.path.suffix.lower() in JSON_SUFFIXES:
        with noting([], file), suppress(ijson.JSONError, LookupError), file.open() as raw:
            events = islice(_events(raw, options, "replace"), _GLANCE_VALUES)
            for data in islice(_objects(events, lists), _GLANCE_RECORDS):
                found.append(data)
    return [data for data in found if isinstance(data, dict)]


def _encoding(options: Options) -> str:
    name = codecs.lookup(options.reading.encoding or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name


def _events(raw: Any, options: Options, errors: str) -> Iterator[tuple[str, Any]]:
    text = io.TextIOWrapper(raw, _encoding(options), errors)
    chunks = iter(lambda: text.read(_CHUNK_CHARACTERS).encode(), b"")
    return ijson.basic_parse(ijson.from_iter(chunks), multiple_values=True)


def _objects(events: Iterable[tuple[str, Any]], lists: Collection[str]) -> Iterator[Any]:
    # Each level is its container and the key being filled. A list of records has no container.
    levels: list[tuple[Any, Any]] = []
    holder: Any = None
    key, size = None, 0
    for event, value in events:
        if event == "map_key":
            key = value
            continue
        if event in ("start_map", "start_array"):
            levels.append((holder, key))
            holder, key = _container(event, levels, lists), None
            continue
        if event in ("end_map", "end_array"):
            value, (holder, key) = holder, levels.pop()
            if value is None and holder is None:
                continue
            value = [] if value is None else value
        if (size := size + 1) > MAX_VALUES_IN_RECORD:
            raise InvalidInputError(f"has a record of more than {MAX_VALUES_IN_RECORD:,} values")
        if holder is None:
            size = 0
            yield value
        elif key is None:
            holder.append(value)
        else:
            holder[key] = value


def _container(event: str, levels: list[tuple[Any, Any]], lists: Collection[str]) -> Any:
    if len(levels) > MAX_NESTING:
        raise InvalidInputError(f"is nested too deeply: the limit is {MAX_NESTING} levels")
    if event == "start_map":
        return {}
    holder, key = levels[-1]
    is_page = key in lists and "id" not in holder and all(outer is None for outer, _ in levels[:-1])
    return None if holder is None or is_page else []


@dataclass(frozen=True, slots=True)
class Row:
    """Columns are named in plain words, as in "issue key". A tracker repeats one for each of its values."""

    cells: dict[str, list[str]]
    times: Times

    def all(self, *names: str) -> list[str]:
        return [cell for name in names for cell in self.cells.get(name, ())]

    def one(self, *names: str) -> str:
        return next(iter(self.all(*names)), "")

    def required(self, *names: str) -> str:
        if not (cell := self.one(*names)):
            raise InvalidInputError("is required", field=names[0])
        return cell

    def time(self, *names: str) -> datetime | None:
        try:
            return self.times.read(cell) if (cell := self.one(*names)) else None
        except InvalidInputError as error:
            raise InvalidInputError(error.problem, field=next(filter(self.one, names))) from None


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    names: list[str]


def find_header(file: File, options: Options, is_known: Callable[[set[str]], bool]) -> Header | None:
    if file.path.suffix.lower() not in CSV_SUFFIXES:
        return None
    with noting([], file), suppress(csv.Error, LookupError), file.open() as raw:
        text = io.TextIOWrapper(raw, _encoding(options), "replace").read(_GLANCE_CHARACTERS)
        for line, written in enumerate(text.split("\n")[: MAX_ROWS_ABOVE_HEADER + 1], start=1):
            separator = max(SEPARATORS, key=written.count)
            cells = next(csv.reader([written], delimiter=separator, skipinitialspace=True), [])
            if is_known(set(names := [plain_words(cell) for cell in cells])):
                return Header(separator, line, names)
    return None


def each_row(file: File, options: Options, header: Header, take: Callable[[Row], None]) -> list[Problem]:
    problems: list[Problem] = []
    dated = [index for index, name in enumerate(header.names) if name.startswith(("created", "resolved"))]
    order: str | None = options.reading.date_order
    with noting([], file):
        rows = _rows(file, options, header)
        order = order or date_order_of(cells[i] for _, cells in rows for i in dated if i < len(cells))
    times = Times(order, zone_named(options.reading.timezone))
    with noting(problems, file):
        for line, cells in _rows(file, options, header):
            with noting(problems, file, at_line(file.path.name, line)):
                take(Row(_by_name(header, cells), times))
            _check_bad_rows(problems)
    return problems


def each_row_or_record(
    files: Iterable[File],
    options: Options,
    knows_header: Callable[[set[str]], bool],
    lists: Collection[str],
    *,
    take_row: Callable[[File, Row], None],
    take_record: Callable[[File, Data], None],
) -> Iterator[Problem]:
    """For a tool that exports both CSV and JSON."""
    for file in files:
        if header := find_header(file, options, knows_header):
            yield from each_row(file, options, header, partial(take_row, file))
        else:
            yield from each_record(file, options, lists, partial(take_record, file))


def _by_name(header: Header, cells: list[str]) -> dict[str, list[str]]:
    if any(cells[len(header.names) :]):
        raise InvalidInputError(
            f"has more cells than the header: put quotes around a cell that contains {header.separator!r}"
        )
    named: dict[str, list[str]] = {}
    for name, cell in zip(header.names, cells, strict=False):
        if cell and (cell := cell.strip()).lower() not in _BLANK:
            named.setdefault(name, []).append(cell)
    return named


def _rows(file: File, options: Options, header: Header) -> Iterator[tuple[int, list[str]]]:
    with file.open() as raw:
        text = io.TextIOWrapper(raw, _encoding(options))
        lines, titles = iter(partial(text.readline, MAX_ROW_CHARACTERS + 1), ""), None
        for line, cells in filled_rows(file.path.name, lines, header.separator, from_line=header.line):
            titles = titles or cells
            # Exports are limited in rows, so people join several, each with its header.
            if cells != titles:
                yield line, cells
