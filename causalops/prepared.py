"""Queries that are built once.

On the paths that a responder waits for, the database answers in a tenth of the time that Django takes
to write the SQL.
"""

from collections.abc import Callable, Hashable
from copy import copy
from datetime import datetime
from functools import lru_cache
from itertools import count, islice
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Expression, Field, Model, QuerySet, UUIDField

MAX_VARIANTS = 128
MAX_LISTED_VALUES = 32

_ADAPTED: dict[type, Any] = {UUID: UUIDField(), datetime: DateTimeField()}

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


class _Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turns a function that returns a queryset into one that returns its rows.

    `build` gets placeholders for its positional arguments, and a list of them for a list or a set. So it may only
    pass those on to filters, and must not read a clock. Keyword arguments reach it as they are.
    """
    untyped: Any = build

    @lru_cache(maxsize=MAX_VARIANTS)
    def statement(lengths: tuple[int | None, ...], **fixed: Hashable) -> tuple[Any, Any, str, Any]:
        placeholders = map(_Placeholder, count())
        arguments = (
            list(islice(placeholders, length)) if length else next(placeholders) for length in lengths
        )
        queryset = untyped(*arguments, **fixed)
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters(
            [column for column, _, _ in compiler.select[: compiler.col_count]]
        )
        compiler.get_converters = lambda _: converters
        return queryset, compiler, sql, parameters

    def rows(*values: Any, **fixed: Any) -> list[Row]:
        lengths = tuple(len(value) if isinstance(value, list | set) else None for value in values)
        if any(length is not None and not 0 < length <= MAX_LISTED_VALUES for length in lengths):
            return list(untyped(*values, **fixed))
        queryset, shared, sql, parameters = statement(lengths, **fixed)
        compiler, fresh = copy(shared), queryset.all()
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        flat = (one for value in values for one in (value if isinstance(value, list | set) else [value]))
        given = [_for_database(value, compiler) for value in flat]
        bound = [given[one.position] if isinstance(one, _Placeholder) else one for one in parameters]
        compiler.as_sql = lambda: (sql, bound)
        fresh.query.get_compiler = lambda *_, **__: compiler
        return list(fresh)

    return rows


def _for_database(value: object, compiler: Any) -> object:
    value = value.pk if isinstance(value, Model) else value
    field = _ADAPTED.get(type(value))
    return field.get_db_prep_value(value, compiler.connection) if field else value
