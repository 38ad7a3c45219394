"""`python -m benchmarks.postmortems CORPUS`: the reader's scores beside a keyword baseline's."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.postmortems import baseline
from benchmarks.postmortems.scoring import MEASURES, Attempt, Counts, score
from causalops.errors import InvalidInputError
from causalops.redaction import clean_text
from memory.reader import read_postmortem


@dataclass(frozen=True, slots=True)
class Result:
    organisation: str
    scores: dict[str, dict[str, Counts]]
    exact_quotes: list[bool]
    right_date: bool
    refused: bool
    seconds: float


def measure(corpus: Path, label: dict[str, Any]) -> Result:
    text = clean_text((corpus / "docs" / label["file"]).read_text(encoding="utf-8"))
    started = time.process_time()
    try:
        # The corpus names its files by date, which would give the answer away.
        record = read_postmortem(text).record
    except InvalidInputError:
        record = None
    seconds = time.process_time() - started
    found = record.interventions if record else []
    truth = [Attempt(one["action"], one["outcome"], one.get("alt_action")) for one in label["interventions"]]
    return Result(
        organisation=label["org"],
        scores={
            "reader": score([Attempt(one.action, one.outcome) for one in found], truth),
            "keywords": score(baseline.extract(text), truth),
        },
        exact_quotes=[bool(one.quote) and one.quote in text for one in found],
        right_date=bool(
            record and record.started_at and record.started_at.date().isoformat() == label["date"]
        ),
        refused=record is None,
        seconds=seconds,
    )


def report(results: list[Result]) -> str:
    groups = {name: [one for one in results if one.organisation == name] for name in _organisations(results)}
    lines = [f"{'':<14}{'documents':>10}  {'':<10}" + "".join(f"{name + ' F1':>12}" for name in MEASURES)]
    for name, group in {"all": results, **groups}.items():
        for method in ("reader", "keywords"):
            totals = (sum((one.scores[method][kind] for one in group), Counts()) for kind in MEASURES)
            lines.append(
                f"{name:<14}{len(group):>10}  {method:<10}" + "".join(f"{one.f1:>12.2f}" for one in totals)
            )
    quotes = [is_exact for one in results for is_exact in one.exact_quotes]
    seconds = [one.seconds for one in results]
    return "\n".join(
        [
            *lines,
            "",
            f"Exact quotes: {sum(quotes)} of {len(quotes)} ({sum(quotes) / max(len(quotes), 1):.0%})",
            f"Start (UTC) on the labelled date: {sum(one.right_date for one in results)} of {len(results)}",
            f"Refused: {sum(one.refused for one in results)}",
            f"Processor seconds per document: median {statistics.median(seconds):.3f}, slowest {max(seconds):.3f}",
        ]
    )


def _organisations(results: list[Result]) -> list[str]:
    return sorted({one.organisation for one in results})


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.postmortems", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that holds labels.jsonl and docs/")
    parser.add_argument("--org", action="append", help="score only this organisation; may be repeated")
    parser.add_argument("--no-recall", action="store_true", help="skip recall, which imports the corpus")
    options = parser.parse_args(arguments)
    if not (path := options.corpus / "labels.jsonl").is_file():
        parser.error(f"{path} does not exist")
    labels = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    labels = [label for label in labels if not options.org or label["org"] in options.org]
    if not labels:
        parser.error("no labelled documents to score")
    measure(options.corpus, labels[0])  # Loading happens once, so it is not timed.
    print(report([measure(options.corpus, label) for label in labels]), flush=True)
    if not (options.no_recall or options.org) and (options.corpus / "recurrences.jsonl").is_file():
        print("\nRecall of an earlier recurrence, from the alert alone:", flush=True)
        subprocess.run([sys.executable, "-m", "benchmarks.postmortems.recall", options.corpus], check=True)


if __name__ == "__main__":
    main()
