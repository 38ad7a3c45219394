"""A real server on a home of its own. DATABASE_URL and REDIS_URL are passed on, so give it an empty database."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psycopg

from benchmarks.engine.records import Record

MANAGE = Path(__file__).parents[2] / "manage.py"
JOBS_SECONDS = 5


def seconds_for(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@dataclass(frozen=True)
class Server:
    api: httpx.Client
    browser: httpx.Client
    process_id: int
    start_seconds: float

    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) // 1024

    def own_megabytes(self) -> int:
        """What it shares with other processes is divided among them."""
        totals = Path(f"/proc/{self.process_id}/smaps_rollup").read_text()
        return int(re.findall(r"Pss:\s+(\d+)", totals)[0]) // 1024


def processor_seconds(process_id: int) -> float:
    user, system = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Home:
    """`checkout` is the version of the product to run, so that two can be measured alike.

    Another version needs its own packages, so run `make install` there first.
    """

    def __init__(self, folder: Path, workspace: str, checkout: Path = MANAGE.parent) -> None:
        self._folder, self._workspace = folder, ["--workspace", workspace]
        self._manage = checkout.resolve() / MANAGE.name
        is_this_one = self._manage == MANAGE.resolve()
        self._interpreter = sys.executable if is_this_one else str(self._manage.parent / ".venv/bin/python")
        self._environment = {
            **os.environ,
            "CAUSALOPS_HOME": str(folder / "home"),
            "CAUSALOPS_RATE_LIMIT": "0",
        }

    def run(self, *arguments: str) -> str:
        return self._python(str(self._manage), *arguments, *self._workspace)

    def lines_with_seconds(self, *arguments: str) -> Iterator[tuple[str, float]]:
        """Each line that a command prints, with the processor time that it had used by then."""
        command = [self._interpreter, "-u", str(self._manage), *arguments, *self._workspace]
        with subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                yield line, processor_seconds(process.pid)

    def copy_vectors(self) -> None:
        self._python("-m", "benchmarks.speed.inside", "copy_vectors", self._workspace[1])

    def database_bytes(self) -> int:
        """Once no job is running, so that what an earlier step set off is not put down to a later one."""
        time.sleep(JOBS_SECONDS)
        while self._number("SELECT count(*) FROM causalops_job WHERE state = 'running'"):
            time.sleep(JOBS_SECONDS)
        if os.environ.get("DATABASE_URL"):
            return self._number("SELECT pg_database_size(current_database())")
        return self._number(
            """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        )

    def _number(self, query: str) -> int:
        url, file = os.environ.get("DATABASE_URL"), self._folder / "home" / "causalops.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file)) as database:
            return int(next(database.execute(query))[0])

    def _python(self, *arguments: str) -> str:
        command = [self._interpreter, *arguments]
        return subprocess.check_output(command, env=self._environment, cwd=self._manage.parent, text=True)

    def load(self, history: list[Record], name: str = "history.jsonl") -> float:
        """Returns the seconds that `causalops import` took, into a database that was already set up."""
        file = self._folder / name
        file.write_text("\n".join(map(json.dumps, history)))
        self.run("verify")
        return seconds_for(lambda: self.run("import", str(file)))

    @contextmanager
    def working(self) -> Iterator[int]:
        command = [self._interpreter, str(self._manage), "worker"]
        with subprocess.Popen(command, env=self._environment, stdout=subprocess.DEVNULL) as process:
            try:
                yield process.pid
            finally:
                process.kill()

    @contextmanager
    def serving(self, *options: str) -> Iterator[Server]:
        headers = {
            "Authorization": f"Bearer {self.run('token', '--user', 'bench', '--role', 'admin').strip()}"
        }
        command = [self._interpreter, str(self._manage), "up", "--port", "0", *options, *self._workspace]
        started = time.perf_counter()
        with subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                link = next(line for line in process.stdout or () if "/signin/" in line).split()[-1]
                url = link.partition("/signin/")[0]
                with (
                    httpx.Client(base_url=url, headers=headers, timeout=600) as api,
                    httpx.Client(base_url=url, timeout=600) as browser,
                ):
                    api.get("/healthz").raise_for_status()
                    start_seconds = time.perf_counter() - started
                    browser.get(link)
                    yield Server(api, browser, process.pid, start_seconds)
            finally:
                process.kill()
