"""Analyses a second with one separate worker and with two. It needs DATABASE_URL and REDIS_URL."""

import os
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.engine import records
from benchmarks.engine.world import Shape, World
from benchmarks.speed.server import Home, processor_seconds, seconds_for
from benchmarks.speed.trial import Trial, spread

OPEN_INCIDENTS = 50
ANALYSES = 400
# Few enough that no analysis waits so long that the server makes it itself.
CLIENTS = 4
LOAD_SECONDS = 15


def throughput(trial: Trial, keys: list[str], processes: dict[str, int]) -> str:
    def analyze(key: str) -> float:
        return seconds_for(partial(trial.post, f"incidents/{key}/analyze"))

    with ThreadPoolExecutor(CLIENTS) as clients:
        # Each worker loads its copy of memory on its first analysis.
        list(clients.map(analyze, keys))
        used = {name: processor_seconds(process) for name, process in processes.items()}
        started = time.perf_counter()
        waits = list(clients.map(analyze, islice(cycle(keys), ANALYSES)))
        seconds = time.perf_counter() - started
    shares = (
        f"{name} {1000 * (processor_seconds(process) - used[name]) / ANALYSES:.0f} ms"
        for name, process in processes.items()
    )
    return f"{ANALYSES / seconds:.1f} a second; {spread(waits)}; processor time for each: {', '.join(shares)}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("incidents", type=int)
    size = parser.parse_args().incidents
    if not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")):
        parser.error("set DATABASE_URL, to an empty database, and REDIS_URL")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        world, home = World(Shape(), seed=0), Home(Path(folder), f"workers-{size}")
        print(f"Import: {size / home.load(list(records.history(world, size, seed=0))):,.0f} a second")
        home.copy_vectors()
        server = running.enter_context(home.serving("--no-worker"))
        trial, processes = Trial(server, world), {"server": server.process_id}
        keys = [trial.post("incidents", trial.incident())["key"] for _ in range(OPEN_INCIDENTS)]
        for workers in (1, 2):
            processes[f"worker {workers}"] = running.enter_context(home.working())
            time.sleep(LOAD_SECONDS)
            print(f"Workers: {workers}. {throughput(trial, keys, processes)}", flush=True)


if __name__ == "__main__":
    main()
