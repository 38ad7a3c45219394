"""Copies a SQLite database to the empty PostgreSQL of DATABASE_URL, with its schema as old as it was.

python -m tests.upgrade.on_postgres FILE
"""

import os
import sqlite3
import sys
from contextlib import closing

import django
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor


def copy_to_postgres(file):
    with closing(sqlite3.connect(file)) as sqlite:
        applied = sqlite.execute("SELECT app, max(name) FROM django_migrations GROUP BY app").fetchall()
        models = MigrationExecutor(connection).migrate(applied).apps.get_models(include_auto_created=True)
        with transaction.atomic(), connection.cursor() as postgres:
            for table in (model._meta.db_table for model in models):
                rows = sqlite.execute(f"SELECT * FROM {table}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                with postgres.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                postgres.execute(statement)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "causalops.settings"
    django.setup()
    copy_to_postgres(sys.argv[1])
