from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from rich.progress import Progress

from causalops.access import Actor
from causalops.command import WorkspaceCommand, progress_display
from causalops.errors import InvalidInputError, RefusedError
from incidents.catalogue import action_names
from incidents.importing.history import file_origin, import_history
from incidents.importing.planning import Plan
from memory.catching_up import catch_up
from memory.files.history import ReadOptions, read_history
from memory.files.paths import expand, read_bytes
from memory.models.store import Channel


class Command(WorkspaceCommand):
    help = "Load history (.jsonl, .json, .csv) and postmortems (other files, or folders)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--trust", type=float, help="from 0 to 1; a new file is trusted fully")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="how to read 03/04/2026")
        parser.add_argument("--decimal", choices=["comma", "point"], help="how to read 1,234")
        parser.add_argument("--timezone", help="of times that name none, such as Europe/Berlin; default UTC")
        parser.add_argument("--encoding", help="of text files; default UTF-8")

    def run(self, actor: Actor, **options: Any) -> None:
        if options["trust"] is not None and not 0 <= options["trust"] <= 1:
            raise InvalidInputError("should be from 0 to 1", field="--trust")
        given = {
            name: options[name] for name in ("date_order", "decimal", "timezone", "encoding") if options[name]
        }
        paths, written, refusals = expand(options["paths"]), 0, []
        for path in paths:
            try:
                with progress_display() as display:
                    plan = self._import_file(path, ReadOptions(**given), options["trust"], actor, display)
            except RefusedError as error:
                refusals.append(str(error))
            else:
                written += len(plan.new) + len(plan.changed)
                self.stdout.write(f"{path.name}: {_summary(plan)}")
        if written:
            with progress_display() as display:
                pending = catch_up(actor.workspace, written, _bar(display, "Indexing"))
            if pending:
                self.stdout.write(
                    f"{pending:,} embeddings will follow in the background while the server runs."
                )
        if refusals:
            heading = [f"{len(refusals)} of {len(paths)} files were not imported:"] if len(paths) > 1 else []
            raise CommandError("\n".join(heading + refusals))

    def _import_file(
        self, path: Path, options: ReadOptions, trust: float | None, actor: Actor, display: Progress
    ) -> Plan:
        actions = action_names(actor.workspace)
        records = read_history(path.name, read_bytes(path), options, actions=actions, warn=self.tell)
        origin = file_origin(path, Channel.HISTORY, trust)
        return import_history(origin, records, actor=actor, progress=_bar(display, path.name))


def _bar(display: Progress, label: str) -> Callable[[int, int], None]:
    task = display.add_task(label, total=None)
    return lambda done, total: display.update(task, completed=done, total=total)


def _summary(plan: Plan) -> str:
    counts = {
        "new": len(plan.new),
        "changed": len(plan.changed),
        "unchanged": plan.unchanged,
        "left out because they were retracted": plan.retracted,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "no records"
