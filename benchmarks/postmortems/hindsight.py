"""Recall of recurrences by built-in recall alone, by Hindsight alone, and by both.

HINDSIGHT_URL=... python -m benchmarks.postmortems.hindsight CORPUS

It fills a new bank at that server, and deletes it afterwards.
"""

import json
import re
import tempfile
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.postmortems.recall import Corpus, Product, places, summary
from memory.hindsight import client

Analysis = dict[str, Any]


def shown(analysis: Analysis) -> list[str]:
    return [past["source"] for past in analysis["similar"]]


def recalled(analysis: Analysis, sources: Mapping[str, str]) -> list[str]:
    """In Hindsight's own order. `sources` gives each incident's file."""
    names = (name for result in analysis["hindsight"]["results"] for name in result["document_ids"])
    keys = (name.split(":")[1] for name in names)
    return list(dict.fromkeys(sources[key] for key in keys if key in sources))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds docs/, labels.jsonl and recurrences.jsonl")
    corpus = Corpus.read(parser.parse_args().corpus)
    if not client.is_enabled():
        parser.error("set HINDSIGHT_URL first")
    no_model = {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}
    # This measures what is found, so it waits as long as an analysis may.
    patient = {"CAUSALOPS_HINDSIGHT_DEADLINE": str(client.MAX_DEADLINE_SECONDS)}
    with tempfile.TemporaryDirectory() as home:
        alone = Product(Path(home), {**no_model, "HINDSIGHT_URL": ""})
        together = Product(Path(home), {**no_model, **patient})
        alone.run("import", str(corpus.folder / "docs"))
        sources = {
            record["key"]: record["source"] for record in map(json.loads, alone.run("export").splitlines())
        }
        bank = re.findall(r"causalops-\S+", together.run("hindsight_sync"))[0]
        try:
            builtin = {later: alone.analyze(corpus.alerts[later]) for later in corpus.recurrences}
            both = {later: together.analyze(corpus.alerts[later]) for later in corpus.recurrences}
        finally:
            client.delete_bank(bank)
    print(summary("Built-in alone", places(corpus, lambda later: shown(builtin[later]))))
    print(summary("Hindsight alone", places(corpus, lambda later: recalled(both[later], sources))))
    print(summary("Both", places(corpus, lambda later: shown(both[later]))))
    answered = sum(analysis["hindsight"]["status"] == "ok" for analysis in both.values())
    print(f"Hindsight answered {answered} of {len(both)} recalls.")


if __name__ == "__main__":
    main()
