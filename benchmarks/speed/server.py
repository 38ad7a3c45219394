"""A real server on a home of its own. DATABASE_URL and REDIS_URL are passed on, so give it an empty database."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

MANAGE = Path(__file__).parents[2] / "manage.py"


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


class Home:
    def __init__(self, folder: Path, workspace: str) -> None:
        self._workspace = ["--workspace", workspace]
        self._environment = {**os.environ, "CAUSALOPS_HOME": str(folder), "CAUSALOPS_RATE_LIMIT": "0"}

    def run(self, *arguments: str) -> str:
        command = [sys.executable, str(MANAGE), *arguments, *self._workspace]
        return subprocess.run(
            command, env=self._environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    @contextmanager
    def serving(self) -> Iterator[Server]:
        headers = {
            "Authorization": f"Bearer {self.run('token', '--user', 'bench', '--role', 'admin').strip()}"
        }
        command = [sys.executable, str(MANAGE), "up", "--port", "0", *self._workspace]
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
