"""`python -m benchmarks.speed.documents FOLDER`: importing postmortems, and the commands that follow."""

import re
import resource
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.server import MANAGE, Home
from benchmarks.speed.trial import spread

ANALYSES = 60
CHARACTERS_OF_A_PAGE = 200
YEARS_BETWEEN_COPIES = 15


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--analyse-with", type=int, default=0, help="postmortems, made up by redated copies")
    parser.add_argument("--checkout", type=Path, default=MANAGE.parent, help="of another version to measure")
    options = parser.parse_args()
    *documents, last = sorted(options.folder.resolve().iterdir())
    with tempfile.TemporaryDirectory() as folder:
        home, page = Home(Path(folder), "documents", options.checkout), Path(folder, "page.txt")
        home.run("verify")
        page.write_text("Requests are timing out since the deploy, and the database is at its limit.")
        with _timed("the whole import"):
            # A version may refuse some documents, and then exits with an error.
            lines = home.lines_with_seconds("import", *map(str, documents))
            stored = [seconds for line, seconds in lines if ": 1 new" in line]
            _show(f"{len(stored)} by keyword", stored[-1])
        for name, arguments in {
            "import of one": ("import", str(last)),
            "analyze": ("analyze", str(page)),
        }.items():
            with _timed(name):
                home.run(*arguments)
        if copies := _copies(documents, options.analyse_with - len(documents) - 1, Path(folder)):
            home.run("import", *map(str, copies))
            home.run("reembed")
        print(f"{'analysis':<20}{spread(_analysis_seconds(home, documents)[1:])}")


def _copies(documents: list[Path], count: int, folder: Path) -> list[Path]:
    """Moved back in time, or each would be taken for the incident that it was copied from."""
    copies = []
    for number in range(count):
        earlier, original = divmod(number, len(documents))
        copy = folder / f"copy-{number}{documents[original].suffix}"
        copy.write_text(_redated(documents[original].read_text(), (earlier + 1) * YEARS_BETWEEN_COPIES))
        copies.append(copy)
    return copies


def _redated(text: str, years: int) -> str:
    return re.sub(r"\b20[012]\d", lambda year: str(int(year[0]) - years), text) + f"\n\nRedated by {years}."


def _analysis_seconds(home: Home, documents: list[Path]) -> list[float]:
    waits = []
    with home.serving() as server:
        for document in documents[:: max(1, len(documents) // ANALYSES)]:
            opened = {"title": " ".join(document.read_text().split())[:CHARACTERS_OF_A_PAGE]}
            key = server.api.post("/api/incidents", json=opened).raise_for_status().json()["key"]
            answer = server.api.post(f"/api/incidents/{key}/analyze").raise_for_status()
            waits.append(answer.elapsed.total_seconds())
    return waits


@contextmanager
def _timed(name: str) -> Iterator[None]:
    before = _processor_seconds_of_children()
    yield
    _show(name, _processor_seconds_of_children() - before)


def _show(name: str, seconds: float) -> None:
    print(f"{name:<20}{seconds:.1f} s of processor time", flush=True)


def _processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
