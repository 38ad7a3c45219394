"""History as JSON Lines or JSON, with the line on which each record starts."""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, tzinfo
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel

from causalops.lib.errors import InvalidInputError, refuse_at_once
from causalops.lib.validation import check_nesting, parse
from memory.files.text import at_line, shown
from memory.files.times import in_zone
from memory.files.words import Actions, outcome_fields, status_named
from memory.record import Deployment, HistoryAttempt, HistoryRecord, IncidentRecord

MAX_UNKNOWN_FIELDS_REPORTED = 50
MAX_VALUES = 4_000_000
RECORDS_PER_REPORT = 500
_FIRST_PIECE_CHARACTERS = 4_096
# Of those that are no string, such as "-Infinity" or an escaped pair of surrogates.
_LONGEST_TOKEN = 16

Refuse = Callable[[InvalidInputError], None]

_FIELDS: dict[type[BaseModel], frozenset[str]] = {
    shape: frozenset(shape.model_fields) for shape in (HistoryRecord, HistoryAttempt, Deployment)
}
_ADDED_BY_THE_API = {"id", "merged_into", "observed", "unsourced", "alert_history"}
# Teams use these names for fields of their own, which are ignored unless they have an export's shape.
_IS_OURS: dict[str, Callable[[Any], bool]] = {
    "actions": lambda given: (
        isinstance(given, list)
        and all(isinstance(one, dict) and one.keys() >= {"name", "risk"} for one in given)
    ),
    "original": lambda given: isinstance(given, dict) and "tool" in given,
    "document": lambda given: isinstance(given, str),
    "status": lambda given: isinstance(given, str),
}
# With the blank lines above it, so that any number of them is one step.
_LINE = re.compile(r"(?:\s*\n)?(?P<text>.*)")
_SPACE = re.compile(r"[ \t\n]*")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_BETWEEN_RECORDS = re.compile(r"(?:\[[ \t\n]*+\]|[\s,:]++)*+")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        repeated = next(name for name, _ in pairs if data.pop(name, pairs) is pairs)
        raise InvalidInputError("is given twice", field=shown(repeated).strip('"'))
    return data


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats)
_PLAIN = json.JSONDecoder()


@contextmanager
def _refusing_bad_json(name: str, line: int, *, text_starts_on: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise InvalidInputError(problem, place=at_line(name, text_starts_on + error.lineno - 1)) from None
    except InvalidInputError as error:
        place = error.place or at_line(name, line)
        raise InvalidInputError(error.problem, field=error.field, place=place) from None
    except RecursionError:
        raise InvalidInputError("is nested too deeply", place=at_line(name, line)) from None
    except ValueError:
        raise InvalidInputError("has a number with too many digits", place=at_line(name, line)) from None


def json_lines(name: str, text: str, refuse: Refuse = refuse_at_once) -> Iterator[tuple[int, Any]]:
    # Not splitlines(): U+2028 and its like may stand unescaped inside a JSON string.
    line = 1
    for found in _LINE.finditer(text):
        line += text.count("\n", found.start(), found.start("text"))
        written = found["text"]
        try:
            if written.strip():
                with _refusing_bad_json(name, line, text_starts_on=line):
                    _check_values(written)
                    # Files joined with `cat` keep their byte-order marks.
                    data = _STRICT.decode(written.removeprefix("\ufeff"))
                    check_nesting(data)
                yield line, data
        except InvalidInputError as error:
            refuse(error)


def json_values(name: str, text: str, refuse: Refuse = refuse_at_once) -> Iterator[tuple[int, Any]]:
    """Records, arrays of them or API pages, one after another. An array is never held whole."""
    line, counted_to = 1, 0
    with _refusing_bad_json(name, 0, text_starts_on=1):
        for start, end in _record_spans(name, text):
            line += text.count("\n", counted_to, start)
            counted_to = start
            try:
                with _refusing_bad_json(name, line, text_starts_on=line):
                    data = _STRICT.decode(text[start:end])
                    check_nesting(data)
                yield line, data
            except InvalidInputError as error:
                refuse(error)


def _record_spans(name: str, text: str) -> Iterator[tuple[int, int]]:
    start = _next_value(text, 0, _BETWEEN_RECORDS)
    while start < len(text):
        if text[start] == "[":
            end = yield from _items(name, text, start)
        else:
            data, end = _value_at(name, text, start)
            is_page = isinstance(data, dict) and "title" not in data and isinstance(data.get("results"), list)
            # Or a large record is held twice while it is read.
            del data
            if is_page:
                yield from _items(name, text, _results_of(name, text, start))
            else:
                yield start, end
        start = _next_value(text, end, _BETWEEN_RECORDS)


def _items(name: str, text: str, opening: int) -> Generator[tuple[int, int], None, int]:
    """Where each item of an array starts and ends. Returns where the array ends."""
    position = _next_value(text, opening + 1, _SPACE)
    is_closed = text.startswith("]", position)
    while not is_closed:
        end = _value_at(name, text, position)[1]
        yield position, end
        position = _next_value(text, end, _SPACE)
        is_closed = text.startswith("]", position)
        if not is_closed:
            if not text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' delimiter", text, position)
            position = _next_value(text, position + 1, _SPACE)
    return position + 1


def _results_of(name: str, text: str, opening: int) -> int:
    position = opening + 1
    while True:
        key, position = _value_at(name, text, _next_value(text, position))
        position = _next_value(text, position)
        if key == "results" and text[position] == "[":
            return position
        position = _value_at(name, text, position)[1]


def _value_at(name: str, text: str, start: int) -> tuple[Any, int]:
    """The value and its end, from a piece of the text that grows until it holds all of it."""
    size = _FIRST_PIECE_CHARACTERS
    while True:
        piece, is_last = text[start : start + size], start + size >= len(text)
        try:
            _check_values(piece)
            data, end = _PLAIN.raw_decode(piece)
        except json.JSONDecodeError as error:
            is_cut = error.pos > size - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if is_last or not is_cut:
                raise json.JSONDecodeError(error.msg, text, start + error.pos) from None
        except (InvalidInputError, RecursionError, ValueError):
            with _refusing_bad_json(name, text.count("\n", 0, start) + 1, text_starts_on=1):
                raise
        else:
            if is_last or end < size:
                return data, start + end
        size *= 2


def _check_values(text: str) -> None:
    """Before it is parsed, since an empty object takes thirty times the room of its two characters."""
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise InvalidInputError(f"has a record of more than {MAX_VALUES:,} values")


def _next_value(text: str, position: int, between: re.Pattern[str] = _BETWEEN_VALUES) -> int:
    gap = between.match(text, position)
    return gap.end() if gap else position


class JsonRecords:
    """Checks one file's values as records."""

    def __init__(self, name: str, zone: tzinfo, actions: Actions, warn: Callable[[str], None]) -> None:
        self._name = name
        self._zone = zone
        self._defined = self._actions = actions
        self._warn = warn
        self._reported: set[tuple[type, str]] = set()

    def read(
        self,
        values: Iterable[tuple[int, Any]],
        refuse: Refuse = refuse_at_once,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Iterator[tuple[str, IncidentRecord]]:
        for done, (line, data) in enumerate(values):
            if done % RECORDS_PER_REPORT == 0:
                progress(done, 0)
            place = at_line(self._name, line)
            try:
                yield place, self._record(data, place)
            except InvalidInputError as error:
                refuse(error)

    def _record(self, data: Any, place: str) -> HistoryRecord:
        if isinstance(data, dict):
            self._prepare(HistoryRecord, data, "", place)
            self._prepare(Deployment, data.get("deployment"), "deployment.", place)
            self._actions = self._defined.including([str(one["name"]) for one in data.get("actions", ())])
            attempts = data.get("interventions")
            for index, attempt in enumerate(attempts if isinstance(attempts, list) else ()):
                self._prepare(HistoryAttempt, attempt, f"interventions[{index}].", place)
        return parse(HistoryRecord, data, place=place)

    def _prepare(self, shape: type[BaseModel], data: Any, path: str, place: str) -> None:
        """Puts everyday words and local times in the record's terms. Wrong types are left to `parse`."""
        if not isinstance(data, dict):
            return
        for field, value in list(data.items()):
            if field not in _FIELDS[shape] or (field in _IS_OURS and not _IS_OURS[field](value)):
                del data[field]
                self._report_unknown(shape, field, path, place)
            elif isinstance(value, str):
                try:
                    self._translate(data, field, value)
                except InvalidInputError as error:
                    raise InvalidInputError(error.problem, field=path + field, place=place) from None

    def _translate(self, data: dict[str, Any], field: str, text: str) -> None:
        if field == "action":
            data[field] = self._actions.named(text)
        elif field == "status":
            data[field] = status_named(text)
        elif field == "outcome":
            data.update(outcome_fields(text.strip() or "unknown"))
        elif field.endswith("_at") and not text.strip():
            data[field] = None
        elif field.endswith("_at") and self._zone is not UTC and "-" in text:
            with suppress(ValueError):
                data[field] = in_zone(datetime.fromisoformat(text.strip()), self._zone)

    def _report_unknown(self, shape: type[BaseModel], field: str, path: str, place: str) -> None:
        is_new = field not in _ADDED_BY_THE_API and (shape, field) not in self._reported
        if is_new and len(self._reported) < MAX_UNKNOWN_FIELDS_REPORTED:
            self._reported.add((shape, field))
            close = get_close_matches(field.lower(), _FIELDS[shape] - {field}, n=1, cutoff=0.75)
            hint = f' (did you mean "{close[0]}"?)' if close else ""
            self._warn(f"{place}: ignored unknown field {shown(path + field)}{hint}")
