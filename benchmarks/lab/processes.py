"""Starting programs, waiting for them, and leaving none behind."""

import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).parents[2]
START_SECONDS = 120
STOP_SECONDS = 10
POLL_SECONDS = 0.1
# Debian's name comes first.
PROGRAMS = {
    "initdb": ("initdb",),
    "postgres": ("postgres",),
    "prometheus": ("prometheus",),
    "alertmanager": ("prometheus-alertmanager", "alertmanager"),
}

T = TypeVar("T")


class LabError(Exception):
    """The lab cannot go on."""


def find_program(name: str) -> str | None:
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = os.pathsep.join([*os.get_exec_path(), *debian])
    return next(filter(None, (shutil.which(each, path=path) for each in PROGRAMS[name])), None)


def missing_programs() -> list[str]:
    return [name for name in PROGRAMS if not find_program(name)]


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Process(subprocess.Popen[bytes]):
    def __init__(self, command: Sequence[object], log: Path, stop_with: int, **options: Any) -> None:
        self.log, self._stop_with = log, stop_with
        with log.open("w") as output:
            # In a session of its own, Ctrl-C does not reach it, and the lab stops things in order.
            super().__init__(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **{"cwd": ROOT, **options},
            )

    def stop(self) -> None:
        self.send_signal(self._stop_with)
        try:
            self.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self.pid, signal.SIGKILL)
            self.wait()


class Supervisor:
    """Owns every process. Once it is closed, each thread of the lab ends at its next pause."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.closed = folder, threading.Event()
        self._processes: list[Process] = []
        self._numbers, self._lock = count(), threading.Lock()

    def start(
        self, name: str, command: Sequence[object], stop_with: int = signal.SIGKILL, **options: Any
    ) -> Process:
        with self._lock:
            self.pause(0)
            log = self.folder / f"{next(self._numbers)}-{name}.log"
            self._processes.append(Process(command, log, stop_with, **options))
            return self._processes[-1]

    def run(self, name: str, command: Sequence[object], **options: Any) -> str:
        process = self.start(name, command, **options)
        self.wait_for(lambda: process.poll() is not None, f"{name} to finish")
        if process.returncode:
            raise LabError(f"{name} failed: {process.log.read_text()}")
        return process.log.read_text()

    def output(self, process: Process, pattern: str) -> re.Match[str]:
        def printed() -> re.Match[str] | None:
            if process.poll() is not None:
                raise LabError(f"{process.log.stem} stopped: {process.log.read_text()}")
            return re.search(pattern, process.log.read_text())

        return self.wait_for(printed, f"{process.log.stem} to start")

    def wait_for(self, check: Callable[[], T | None], what: str, every_seconds: float = POLL_SECONDS) -> T:
        deadline = time.monotonic() + START_SECONDS
        while not (found := check()):
            if time.monotonic() > deadline:
                raise LabError(f"Waited {START_SECONDS} seconds for {what}.")
            self.pause(every_seconds)
        return found

    def pause(self, seconds: float) -> None:
        if self.closed.wait(seconds):
            raise LabError("The lab was stopped.")

    def close(self) -> None:
        with self._lock:
            self.closed.set()
        for process in reversed(self._processes):
            process.stop()
