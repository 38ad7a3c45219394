"""What every command shares: a database that is ready, a workspace, and refusals as one clear line."""

import getpass
import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock
from rich.console import Console
from rich.progress import Progress

from causalops.access import Actor
from causalops.errors import RefusedError
from causalops.models.workspaces import Role
from causalops.workspaces import DEFAULT_WORKSPACE, workspace_named

MIGRATION_LOCK_ID = 0xCA05A1


class ProductCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {"--version", "--verbosity", "--settings", "--pythonpath", "--force-color"}

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except RefusedError as error:
            raise CommandError(str(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database is unavailable: {' '.join(str(error).split())}") from error

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            sys.exit(141)

    def print_json(self, value: Any, *, indent: int | None = None) -> None:
        self.stdout.write(json.dumps(value, indent=indent, ensure_ascii=False))

    def tell(self, message: str) -> None:
        """For the person, on standard error, so that standard output holds only the result."""
        self.stderr.write(message, style_func=str)


class WorkspaceCommand(ProductCommand):
    """Whoever can run commands can read the database, so they act as an admin."""

    def create_parser(self, *args: Any, **kwargs: Any) -> Any:
        parser: ArgumentParser = super().create_parser(*args, **kwargs)
        parser.add_argument("--workspace", default=DEFAULT_WORKSPACE, help="created on first use")
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        self.run(Actor(workspace_named(options["workspace"]), local_user(), Role.ADMIN), **options)

    def run(self, actor: Actor, **options: Any) -> None:
        raise NotImplementedError


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "admin"


def progress_display() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def migrate() -> None:
    # Even switching a new SQLite file to WAL can fail beside another process, so connect under the lock.
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            with _other_hosts_kept_out():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _other_hosts_kept_out() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK_ID])
