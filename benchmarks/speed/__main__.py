"""python -m benchmarks.speed 10000 [--vectors pending] [--storm-seconds 60]"""

import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.engine import records
from benchmarks.engine.world import NOW, Shape, World
from benchmarks.speed.scan import ten_most_relevant
from benchmarks.speed.server import MANAGE, Home, seconds_for
from benchmarks.speed.storm import storm
from benchmarks.speed.trial import Trial, spread

ANALYSES = 100
SCANS = 10
PROCESSES = 4
# By then the workspace's one report of recurring faults is begun. It is no cost of an alert.
FIRST_REPORT_SECONDS = 70
PAGE_VIEWS = 20
PAGES = (
    *(
        "/",
        "/?status=all",
        "/?status=all&q=nothing",
        "/incidents/NEW-2",
        "/incidents/SIM-000001",
        "/new",
        "/ledger",
    ),
    *("/memory", "/memory?q={words}", "/memory/rules", "/memory/graph", "/memory/sources", "/memory/changes"),
    *("/memory/audit", "/postmortems", "/settings/status"),
)


def measure(options: Namespace, folder: Path) -> Iterator[tuple[str, str]]:
    world, home = World(Shape(), seed=0), Home(folder, f"speed-{options.incidents}", options.checkout)
    history = list(records.history(world, options.incidents, seed=0))
    asked = list(records.history(world, SCANS, seed=1))
    scan = float(np.median([seconds_for(partial(ten_most_relevant, one, history, NOW)) for one in asked]))
    yield "Plain Python scan", f"{scan:.2f} s"
    seconds = home.load(history)
    yield "Import, with fitting", f"{seconds:.1f} s, {seconds / scan:.0f} scans"
    if options.vectors == "copied":
        home.copy_vectors()

    with home.serving() as server:
        trial = Trial(server, world)
        yield "Serving after a start", f"{server.start_seconds:.1f} s"
        first = trial.analyze()
        yield "First analysis after that", f"{first:.1f} s, {first / scan:.1f} scans"
        while options.vectors == "real" and trial.pending_embeddings():
            time.sleep(5)
        yield "Embeddings still pending", f"{trial.pending_embeddings():,}"
        analyses = [trial.analyze() for _ in range(ANALYSES)]
        yield "Analysis", f"{spread(analyses)}, a scan ÷ {scan / np.median(analyses):.1f}"
        yield "Right after an outcome", spread([trial.analyze(after_outcome=True) for _ in range(ANALYSES)])
        time.sleep(FIRST_REPORT_SECONDS)
        stored = home.database_bytes()
        for _ in range(ANALYSES):
            trial.page()
        stored = home.database_bytes() - stored
        yield (
            "Stored for an alert's incident",
            f"{stored / ANALYSES / 1000:.1f} kB, with analysis and indexes",
        )
        for page in PAGES:
            address = page.format(words=history[0]["symptoms"][0])
            yield f"Page {page}", spread([trial.view(address) for _ in range(PAGE_VIEWS)])
        for size in options.alerts_per_delivery if options.storm_seconds else ():
            yield (
                f"Storm, {size} to a delivery",
                storm(server.api, trial.analyze, options.storm_seconds, size),
            )
        yield "Server's peak memory", f"{server.peak_megabytes():,} MB"
    with ExitStack() as running:
        servers = []
        for number in range(PROCESSES):
            servers.append(running.enter_context(home.serving("--no-worker")))
            trial = Trial(servers[-1], world, f"PROCESS{number}")
            first = trial.analyze()
            yield (
                f"Restart {number + 1}: first analysis",
                f"{first:.1f} s, {first / scan:.1f} scans",
            )
            yield f"Memory of {number + 1}", f"{sum(one.own_megabytes() for one in servers):,} MB"


def main() -> None:
    parser = ArgumentParser(description="Time the product on a simulated history.")
    parser.add_argument("incidents", type=int)
    parser.add_argument(
        "--vectors",
        choices=("copied", "real", "pending"),
        default="copied",
        help="embed a few memories and copy their vectors, wait for them all, or time while they are made",
    )
    parser.add_argument("--checkout", type=Path, default=MANAGE.parent, help="of another version to measure")
    parser.add_argument("--storm-seconds", type=int, default=0, help="of 200 alerts a second")
    parser.add_argument("--alerts-per-delivery", type=int, nargs="+", default=[10, 1])
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in measure(parser.parse_args(), Path(folder)):
            print(f"{name:<32}{figure}", flush=True)


if __name__ == "__main__":
    main()
