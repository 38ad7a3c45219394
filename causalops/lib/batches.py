from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet
from more_itertools import chunked

Row = TypeVar("Row")


class PreparedRows:
    """New rows, made ready before their transaction begins.

    `bulk_create` holds SQLite's one write lock while it builds its SQL, which is most of its time.
    """

    def __init__(self, model: type[Model], rows: Iterable[Model]) -> None:
        self._connection = connection = connections[DEFAULT_DB_ALIAS]
        fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
        quote = connection.ops.quote_name
        table, columns = quote(model._meta.db_table), [quote(str(field.column)) for field in fields]
        self._sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
        self._values = [
            [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
            for row in rows
        ]

    def insert(self) -> None:
        with self._connection.cursor() as cursor:
            cursor.executemany(self._sql, self._values)


def in_batches(rows: QuerySet[Any, Row], size: int) -> Iterator[Row]:
    """In their own order. Without server-side cursors, `iterator` would have PostgreSQL send all at once."""
    for ids in chunked(rows.values_list("pk", flat=True), size):
        yield from rows.filter(pk__in=ids)
