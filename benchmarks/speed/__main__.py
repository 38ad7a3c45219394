"""python -m benchmarks.speed 10000 [--embedded] [--storm-seconds 60]"""

import json
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.engine import records
from benchmarks.engine.world import NOW, Shape, World
from benchmarks.speed.scan import ten_most_relevant
from benchmarks.speed.server import Home, Server, seconds_for
from benchmarks.speed.storm import storm

ANALYSES = 60
PAGE_VIEWS = 20
PAGES = ("/", "/incidents/NEW-1", "/memory", "/ledger")


class Trial:
    def __init__(self, server: Server, world: World) -> None:
        self.server, self._world = server, world
        self._random, self._numbers = np.random.default_rng(0), count()

    def incident(self) -> records.Record:
        sighting = self._world.draw(self._random, NOW)
        return records.at_first_sight(self._world, sighting, f"NEW-{next(self._numbers)}", self._random)

    def post(self, path: str, body: records.Record | None = None) -> records.Record:
        answer: records.Record = self.server.api.post(f"/api/{path}", json=body).raise_for_status().json()
        return answer

    def analyze(self, after_outcome: bool = False) -> float:
        """Every analysis is of an incident that has not been analysed before."""
        key = self.post("incidents", self.incident())["key"]
        if after_outcome:
            other = self.post("incidents", self.incident())["key"]
            self.post(f"incidents/{other}/interventions", {"action": "restart", "outcome": "success"})
        return seconds_for(partial(self.post, f"incidents/{key}/analyze"))

    def pending_embeddings(self) -> int:
        return int(self.post("incidents/NEW-0/analyze")["recall"]["pending_embeddings"])

    def view(self, page: str) -> float:
        return seconds_for(lambda: self.server.browser.get(page).raise_for_status())


def spread(seconds: Sequence[float]) -> str:
    return f"median {1000 * np.median(seconds):.0f} ms, p95 {1000 * np.quantile(seconds, 0.95):.0f} ms"


def measure(options: Namespace, folder: Path) -> Iterator[tuple[str, str]]:
    world, home = World(Shape(), seed=0), Home(folder / "home", f"speed-{options.incidents}")
    history = list(records.history(world, options.incidents, seed=0))
    (folder / "history.jsonl").write_text("\n".join(map(json.dumps, history)))
    home.run("verify")
    seconds = seconds_for(partial(home.run, "import", str(folder / "history.jsonl")))
    yield "Import, with fitting", f"{seconds:.1f} s, {options.incidents / seconds:,.0f} a second"

    with home.serving() as server:
        trial = Trial(server, world)
        yield "Serving after a start", f"{server.start_seconds:.1f} s"
        yield "First analysis after that", f"{trial.analyze():.1f} s"
        while options.embedded and trial.pending_embeddings():
            time.sleep(5)
        yield "Embeddings still pending", f"{trial.pending_embeddings():,}"
        yield "Analysis", spread([trial.analyze() for _ in range(ANALYSES)])
        yield "Right after an outcome", spread([trial.analyze(after_outcome=True) for _ in range(ANALYSES)])
        scans = [seconds_for(partial(ten_most_relevant, trial.incident(), history, NOW)) for _ in range(5)]
        yield "Plain Python scan", spread(scans)
        for page in PAGES:
            yield f"Page {page}", spread([trial.view(page) for _ in range(PAGE_VIEWS)])
        if options.storm_seconds:
            yield (
                "Alert storm",
                storm(server.api, trial.analyze, options.storm_seconds, options.alerts_per_delivery),
            )
        yield "Server's peak memory", f"{server.peak_megabytes():,} MB"


def main() -> None:
    parser = ArgumentParser(description="Time the product on a simulated history.")
    parser.add_argument("incidents", type=int)
    parser.add_argument("--embedded", action="store_true", help="wait for every embedding before timing")
    parser.add_argument("--storm-seconds", type=int, default=0, help="of 200 alerts a second")
    parser.add_argument("--alerts-per-delivery", type=int, default=10)
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in measure(parser.parse_args(), Path(folder)):
            print(f"{name:<28}{figure}", flush=True)


if __name__ == "__main__":
    main()
