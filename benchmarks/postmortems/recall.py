"""Does an alert bring up the earlier postmortem of the same mechanism?

python -m benchmarks.postmortems.recall CORPUS
"""

import json
import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

FIRST = 3
MANAGE = Path(__file__).parents[2] / "manage.py"

Ranker = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    alerts: dict[str, str]
    # For each later document, the earlier ones with its mechanism.
    recurrences: dict[str, list[str]]

    @classmethod
    def read(cls, folder: Path) -> "Corpus":
        # A document that tells of no incident has no alert.
        alerts = {row["file"]: row.get("alert_text", "") for row in _rows(folder / "labels.jsonl")}
        return cls(
            folder, alerts, {row["later"]: row["earlier"] for row in _rows(folder / "recurrences.jsonl")}
        )


class Product:
    """The commands, as a user runs them, on a home of their own."""

    def __init__(self, home: Path, environment: Mapping[str, str] | None = None) -> None:
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")
        }
        self._environment = {**inherited, "CAUSALOPS_HOME": str(home), **(environment or {})}

    def run(self, *arguments: str, given: str = "") -> str:
        command = [sys.executable, str(MANAGE), *arguments]
        return subprocess.run(
            command, input=given, env=self._environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def analyze(self, alert: str) -> dict[str, Any]:
        analysis: dict[str, Any] = json.loads(self.run("analyze", "-", "--json", given=alert))
        return analysis


def places(corpus: Corpus, rank: Ranker) -> dict[str, int | None]:
    """For each recurrence, the place of its best-placed earlier document among the other documents."""
    found = {}
    for later, earlier in corpus.recurrences.items():
        others = [name for name in rank(later) if name != later]
        found[later] = next((place for place, name in enumerate(others, 1) if name in earlier), None)
    return found


def summary(name: str, found: Mapping[str, int | None]) -> str:
    hits = sum(place is not None and place <= FIRST for place in found.values())
    each = " ".join(str(place or "-") for place in found.values())
    return f"{name:<16}{hits} of {len(found)} in the first {FIRST} ({hits / len(found):.0%}); places: {each}"


def tf_idf(corpus: Corpus) -> Ranker:
    paths = sorted((corpus.folder / "docs").iterdir())
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    documents = vectorizer.fit_transform(path.read_text(encoding="utf-8") for path in paths)

    def rank(later: str) -> list[str]:
        scores = (documents @ vectorizer.transform([corpus.alerts[later]]).T).toarray().ravel()
        return [paths[index].name for index in (-scores).argsort(kind="stable")]

    return rank


def setbacks_shown(corpus: Corpus, analyses: Mapping[str, dict[str, Any]]) -> tuple[int, int]:
    """Of the setbacks read from the recurrences in the first places, how many are cited in a branch."""
    shown = []
    for later, analysis in analyses.items():
        others = [past for past in analysis["similar"] if past["source"] != later][:FIRST]
        cited = {
            (one["incident"], branch["action"])
            for branch in analysis["branches"]
            for one in branch["evidence"]
        }
        shown += [
            (past["incident"], attempt["action"]) in cited
            for past in others
            for attempt in past["attempts"]
            if past["source"] in corpus.recurrences[later] and attempt["outcome"] in ("failed", "temporary")
        ]
    return sum(shown), len(shown)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds docs/, labels.jsonl and recurrences.jsonl")
    corpus = Corpus.read(parser.parse_args().corpus)
    with tempfile.TemporaryDirectory() as home:
        product = Product(Path(home))
        product.run("import", str(corpus.folder / "docs"))
        analyses = {later: product.analyze(corpus.alerts[later]) for later in corpus.recurrences}
    print(
        summary(
            "CausalOps", places(corpus, lambda later: [past["source"] for past in analyses[later]["similar"]])
        )
    )
    print(summary("Plain TF-IDF", places(corpus, tf_idf(corpus))))
    print(
        "Their failed and temporary attempts cited in a branch: {} of {}".format(
            *setbacks_shown(corpus, analyses)
        )
    )


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


if __name__ == "__main__":
    main()
