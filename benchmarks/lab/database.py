"""A PostgreSQL of the lab's own, reached only through a socket in a private folder."""

import os
import pwd
import signal
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from benchmarks.lab.processes import Supervisor, find_program

CONNECTION_LIMIT = 16


def start_postgres(supervisor: Supervisor) -> Path:
    """Returns the folder of its socket."""
    folder = supervisor.folder / "postgres"
    folder.mkdir(mode=0o700)
    options: dict[str, Any] = {"cwd": folder, "stop_with": signal.SIGQUIT}
    if os.geteuid() == 0:
        # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        supervisor.folder.chmod(0o711)
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    settings = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username=postgres"]
    supervisor.run("initdb", [find_program("initdb"), *settings, "data"], **options)
    serve = [find_program("postgres"), "-D", "data", "-F", "-h", "", "-p", 5432, "-k", folder]
    supervisor.output(supervisor.start("postgres", serve, **options), "ready to accept connections")
    return folder


class Database:
    """One shop's database, as its administrator sees it."""

    def __init__(self, socket_folder: Path, name: str) -> None:
        self.name, self._folder = name, socket_folder
        # Connected to another database, this session takes none of the shop's connections.
        self._admin = psycopg.connect(self._address("postgres", "postgres"), autocommit=True)
        self._admin.execute(f"CREATE ROLE {name} LOGIN")
        self._admin.execute(f"CREATE DATABASE {name}")
        self.allow_connections(CONNECTION_LIMIT)

    def address_for(self, application: str) -> str:
        return make_conninfo(self._address(self.name, self.name), application_name=application)

    def migrate(self, statements: str) -> None:
        with psycopg.connect(self._address("postgres", self.name)) as connection:
            connection.execute(statements)

    def allow_connections(self, limit: int) -> None:
        self._admin.execute(f"ALTER DATABASE {self.name} CONNECTION LIMIT {limit}")
        self.connection_limit = limit

    def sessions(self) -> list[tuple[str, bool]]:
        """Each session's application, and whether it waits for a lock."""
        return self._select("application_name, wait_event_type IS NOT DISTINCT FROM 'Lock'", "true")

    def end_sessions(self, condition: str) -> set[str]:
        """Returns the applications that they belonged to."""
        return {name for name, _ in self._select("application_name, pg_terminate_backend(pid)", condition)}

    def close(self) -> None:
        self._admin.close()

    def _select(self, columns: str, condition: str) -> list[Any]:
        query = f"SELECT {columns} FROM pg_stat_activity WHERE usename = %s AND {condition}"
        return self._admin.execute(query, [self.name]).fetchall()

    def _address(self, user: str, database: str) -> str:
        return make_conninfo(host=str(self._folder), port=5432, user=user, dbname=database)
