"""Reads one spreadsheet cell as the value of its field."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timezone, tzinfo
from functools import lru_cache
from typing import Any, Self

from causalops.lib.errors import InvalidInputError
from causalops.lib.redaction import clean_text
from memory.files import quantities
from memory.files.columns import Column
from memory.files.options import ReadOptions, zone_named
from memory.files.table import Row
from memory.files.text import shown
from memory.files.times import AMBIGUOUS_ZONE_HOURS, ZONES, TimeOfDay, Times, date_order_of, is_time_of_day
from memory.files.words import Actions, outcome_fields, status_named, yes_or_no
from memory.steps import is_command, step_lines

_TIMES = {"started_at", "resolved_at", "deployed_at", "date"}
_DURATIONS = {"recovery_seconds", "recurred_after_seconds"}
_LISTS = {
    "symptoms",
    "conditions",
    "ruled_out",
    "causal_chain",
    "not_when",
    "steps",
    "follow_ups",
    "alert_names",
}
_NOTHING = {"none", "unknown", "never", "tbd", "ongoing"}

_ARROW = r"-{1,2}>|=>|→|⇒"
# The first of these that a cell contains separates its items. "1,000" and "(eu, us)" stay whole.
_LIST_SEPARATORS = (r"\n", r";", r"\|", r"(?:(?<!\d),|,(?!\d))(?![^()]{0,200}\))")
_BULLET = re.compile(r"^([-*•]|\d\d?[.)])\s+")
_TICK_BOX = re.compile(r"\[([ xX]?)\]\s*")
_OWN_SEMICOLONS = re.compile(r"[\"'{(\\]|;\s*(?:do|then)\b|;$")
_METRIC_SEPARATOR = re.compile(r"[;\n|]|,(?!\d)")


@dataclass(frozen=True)
class Cells:
    """How one file spells its values."""

    times: Times
    decimal_mark: str | None
    actions: Actions

    @classmethod
    def settle(cls, columns: list[Column], rows: list[Row], options: ReadOptions, actions: Actions) -> Self:
        """An option wins; without one, the file's unambiguous cells speak for the others."""

        def cells_of(fields: set[str], *, metrics: bool = False) -> Iterator[str]:
            chosen = [c for c in columns if (metrics if c.part == "metric" else c.field in fields)]
            return (text for row in rows for _, text in row.filled(chosen))

        order = options.date_order or date_order_of(cells_of(_TIMES))
        numbers = cells_of(_DURATIONS | {"metrics", "confidence"}, metrics=True)
        mark = options.decimal or quantities.decimal_mark_of(numbers)
        return cls(Times(order, zone_named(options.timezone)), mark, actions)

    def read(self, column: Column, text: str) -> dict[str, Any]:
        """The fields that a cell fills: usually its column's alone."""
        field = column.field
        is_typed = column.part == "metric" or field in _TIMES | _DURATIONS | _LISTS | {"metrics"}
        if is_typed and text.lower() in _NOTHING:
            return {}
        if column.part == "metric":
            return dict([quantities.metric(field, text, column.unit, self.decimal_mark)])
        if field == "metrics":
            return self._metrics(text)
        if field == "outcome":
            return outcome_fields(text)
        if field == "status":
            return {"status": status} if (status := status_named(text)) else {}
        if field == "action":
            action, target = self.actions.with_target(text)
            return {"action": action, "target": target, "steps": [text]} if target else {"action": action}
        return {field: self._value(column, text)}

    def _value(self, column: Column, text: str) -> Any:
        if column.field in _TIMES:
            return self._time(text, column.zone)
        if column.field in _DURATIONS:
            return quantities.seconds(text, column.unit, self.decimal_mark)
        if column.field == "follow_ups":
            return [
                _follow_up(item) if isinstance(item, str) else item for item in _items(column.field, text)
            ]
        if column.field in _LISTS:
            return _items(column.field, text)
        if column.field in ("made_worse", "shared_credit", "inferred", "cleared_by_itself"):
            return yes_or_no(text)
        if column.field == "confidence":
            return quantities.share(text, self.decimal_mark)
        return text

    def _time(self, text: str, header_zone: str) -> datetime | TimeOfDay:
        zone = _zone_in_header(header_zone, self.times.zone) if header_zone else None
        if is_time_of_day(text):
            is_bare = re.fullmatch(r"[\d:]+ ?([ap]\.?m\.?)?", text, re.IGNORECASE)
            return TimeOfDay(f"{text} {header_zone}" if zone and is_bare else text)
        return (replace(self.times, zone=zone) if zone else self.times).read(text)

    def _metrics(self, text: str) -> dict[str, Any]:
        if isinstance(data := _json(text), dict):
            return data
        metrics: dict[str, float] = {}
        for pair in filter(str.strip, _METRIC_SEPARATOR.split(clean_text(text))):
            name, *value = re.split("[=:]", pair, maxsplit=1)
            if not value or not name.strip():
                raise InvalidInputError(f'{shown(pair)} should be a name and a value, as in "error_rate=37%"')
            name, number = quantities.metric(name.strip(), value[0], "", self.decimal_mark)
            if metrics.setdefault(name, number) != number:
                raise InvalidInputError(f"gives {shown(name)} two values")
        return metrics


@lru_cache
def _zone_in_header(name: str, chosen: tzinfo) -> tzinfo | None:
    """None for one that names several zones, once a person has said which is meant."""
    if name not in AMBIGUOUS_ZONE_HOURS:
        read, day = Times(None, UTC).read, "2000-01-02 00:00"
        return ZONES.get(name) or timezone(read(day) - read(f"{day} {name}"))
    if chosen is UTC:
        raise InvalidInputError(f"{shown(name)} does not name one time zone: say which with --timezone")
    return None


def _json(text: str) -> Any:
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def _items(field: str, text: str) -> list[Any]:
    if isinstance(data := _json(text), list):
        return data
    # Redacted first: once cut into lines, a private key would not be recognised.
    text = clean_text(text)
    separators = {"causal_chain": (_ARROW, " > ", *_LIST_SEPARATORS), "follow_ups": _LIST_SEPARATORS[:2]}
    splits = (re.split(separator, text) for separator in separators.get(field, _LIST_SEPARATORS))
    items = _steps(text) if field == "steps" else next((split for split in splits if len(split) > 1), [text])
    return [_BULLET.sub("", item.strip()) for item in items if item.strip()]


def _steps(text: str) -> list[str]:
    """Semicolons separate the steps of a single line, unless they may belong to its command."""
    lines = step_lines(text)
    is_one_command = is_command(text) and _OWN_SEMICOLONS.search(text)
    return lines if len(lines) > 1 or is_one_command else text.split(";")


def _follow_up(text: str) -> dict[str, Any]:
    box = _TICK_BOX.match(text)
    return {"text": text[box.end() :], "done": bool(box[1].strip())} if box else {"text": text}
