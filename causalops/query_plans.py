"""Telling the database how selective each index is, so that no query scans a workspace to find one row."""

from typing import Any

from django.db import connection

ASSUMED_ROWS = 100_000
# How many values a column is assumed to take. Any other is taken to be close to unique.
_DISTINCT_VALUES = {
    "workspace_id": 1,
    "model": 1,
    **dict.fromkeys(("form", "kind", "mode", "state", "status"), 4),
    **dict.fromkeys(("source_id", "write_id"), 1_000),
}


def describe_indexes_to_sqlite(**_: Any) -> None:
    """SQLite otherwise assumes that a workspace holds ten rows.

    The figures are fixed rather than measured, because an open connection never reads new ones.
    """
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")
        cursor.execute("DELETE FROM sqlite_stat1")
        cursor.execute("SELECT tbl_name, name FROM sqlite_master WHERE type = 'index'")
        for table, index in cursor.fetchall():
            cursor.execute("SELECT name FROM pragma_index_info(%s) ORDER BY seqno", [index])
            rows = [ASSUMED_ROWS]
            for (column,) in cursor.fetchall():
                rows.append(max(1, rows[-1] // _DISTINCT_VALUES.get(column, ASSUMED_ROWS)))
            cursor.execute(
                "INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, " ".join(map(str, rows))]
            )
        cursor.execute("ANALYZE sqlite_master")


def measure_tables_for_postgresql() -> None:
    """After a bulk write. PostgreSQL would do it by itself, but only a minute of slow queries later."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE memory_memory, memory_write, memory_source, incidents_incident")
