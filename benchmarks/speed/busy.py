"""`python -m benchmarks.speed.busy`: six senders, two responders and an import, all at once."""

import tempfile
import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.engine import records
from benchmarks.engine.world import Shape, World
from benchmarks.speed.server import MANAGE, Home
from benchmarks.speed.storm import delivery
from benchmarks.speed.trial import Trial, spread

SENDERS, RESPONDERS = 6, 2
RESPONDER_PAUSE_SECONDS = 1


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=10_000, help="in memory, and in the import")
    parser.add_argument("--checkout", type=Path, default=MANAGE.parent, help="of another version to measure")
    options = parser.parse_args()
    size, world = options.incidents, World(Shape(), seed=0)
    history, numbers, done = list(records.history(world, 2 * size, seed=0)), count(), threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), "busy", options.checkout)
        home.load(history[:size])
        home.copy_vectors()
        with home.serving() as server, ThreadPoolExecutor(SENDERS + RESPONDERS) as pool:
            trial = Trial(server, world)
            trial.analyze()

            def send() -> list[int]:
                statuses = []
                while not done.is_set():
                    body = delivery(next(numbers), 1)
                    statuses.append(server.api.post("/api/webhooks/alertmanager", json=body).status_code)
                return statuses

            def respond() -> list[float]:
                waits = []
                while not done.wait(RESPONDER_PAUSE_SECONDS):
                    waits.append(trial.analyze())
                return waits

            started = time.perf_counter()
            senders = [pool.submit(send) for _ in range(SENDERS)]
            responders = [pool.submit(respond) for _ in range(RESPONDERS)]
            home.load(history[size:], "more.jsonl")
            done.set()
            seconds = time.perf_counter() - started
            statuses = [status for sender in senders for status in sender.result()]
            waits = [wait for responder in responders for wait in responder.result()]
    refused = sum(status >= 300 for status in statuses)
    print(f"{len(statuses) / seconds:.0f} deliveries a second for {seconds:.0f} s, {refused} refused")
    print(f"Analyses: {spread(waits)}, slowest {1000 * max(waits):.0f} ms")


if __name__ == "__main__":
    main()
