"""Recall of recurrences by built-in recall alone, by Hindsight alone, and by both.

HINDSIGHT_URL=... python -m benchmarks.postmortems.hindsight CORPUS

It fills a new bank at that server, and deletes it afterwards.
"""

import io
import json
import os
import re
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command

from benchmarks.postmortems.recall import Corpus, places, summary
from memory.hindsight import client

Analysis = dict[str, Any]


def shown(analysis: Analysis) -> list[str]:
    return [past["source"] for past in analysis["similar"]]


def recalled(analysis: Analysis, sources: Mapping[str, str]) -> list[str]:
    """In Hindsight's own order. `sources` gives each incident's file."""
    names = (name for result in analysis["hindsight"]["results"] for name in result["document_ids"])
    keys = (name.split(":")[1] for name in names)
    return list(dict.fromkeys(sources[key] for key in keys if key in sources))


def compare(corpus: Corpus, home: Path, hindsight_url: str) -> None:
    _run("import", str(corpus.folder / "docs"))
    sources = {record["key"]: record["source"] for record in map(json.loads, _run("export").splitlines())}
    alone = _analyses(corpus, home)
    print(summary("Built-in alone", places(corpus, lambda later: shown(alone[later]))), flush=True)

    os.environ["HINDSIGHT_URL"] = hindsight_url
    bank = re.findall(r"causalops-\S+", _run("hindsight_sync"))[0]
    try:
        both = _analyses(corpus, home)
    finally:
        client.delete_bank(bank)
    print(summary("Hindsight alone", places(corpus, lambda later: recalled(both[later], sources))))
    print(summary("Both", places(corpus, lambda later: shown(both[later]))))
    answered = sum(analysis["hindsight"]["status"] == "ok" for analysis in both.values())
    print(f"Hindsight answered {answered} of {len(both)} recalls.")


def _analyses(corpus: Corpus, home: Path) -> dict[str, Analysis]:
    alert, analyses = home / "alert.txt", {}
    for later in corpus.recurrences:
        alert.write_text(corpus.alerts[later], encoding="utf-8")
        analyses[later] = json.loads(_run("analyze", str(alert), "--json"))
    return analyses


def _run(*command: str) -> str:
    output = io.StringIO()
    call_command(*command, stdout=output, stderr=sys.stderr)
    return output.getvalue()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds docs/, labels.jsonl and recurrences.jsonl")
    corpus = Corpus.read(parser.parse_args().corpus)
    if not client.is_enabled():
        parser.error("set HINDSIGHT_URL first")
    hindsight_url = client.service().url
    with tempfile.TemporaryDirectory() as home:
        unset = ("DATABASE_URL", "REDIS_URL", "HINDSIGHT_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL")
        os.environ.update(
            dict.fromkeys(unset, ""),
            CAUSALOPS_HOME=home,
            DJANGO_SETTINGS_MODULE="causalops.settings",
            # This measures what is found, so it waits as long as an analysis may.
            CAUSALOPS_HINDSIGHT_DEADLINE=str(client.MAX_DEADLINE_SECONDS),
        )
        django.setup()
        compare(corpus, Path(home), hindsight_url)


if __name__ == "__main__":
    main()
