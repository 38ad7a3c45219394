"""Other clients of the shop's database. Each runs until it is stopped."""

import signal
import sys
import time

import psycopg

RETRY_SECONDS = 0.1


def export(database: str) -> None:
    """Runs a long query on every connection that it can get."""
    held = []
    while True:
        try:
            connection = psycopg.connect(database)
        except psycopg.OperationalError:
            time.sleep(RETRY_SECONDS)
        else:
            connection.pgconn.send_query(b"SELECT pg_sleep(3600)")
            held.append(connection)


def stocktake(database: str) -> None:
    """Updates every product, and never commits."""
    with psycopg.connect(database) as connection:
        connection.execute("UPDATE products SET counted_at = now()")
        signal.pause()


if __name__ == "__main__":
    {"export": export, "stocktake": stocktake}[sys.argv[1]](sys.argv[2])
