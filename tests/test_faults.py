"""Real processes, stopped and killed."""

import json
import random
import shutil
import socket
import sys
import threading
from contextlib import suppress
from itertools import count, islice

import httpx
import pytest

from tests.installation import ROOT, Installation
from tests.support import eventually, leak, require

COUNT = "from {module} import {model}; print({model}.objects.filter({where}).count())"


def rows(installation, module, model, where=""):
    script = COUNT.format(module=module, model=model, where=where)
    return int(installation.run("shell", "-v0", "-c", script).stdout)


def analyses_made_unasked(installation):
    return rows(installation, "incidents.models.analyses", "Analysis", "requested_by='CausalOps'")


@pytest.fixture
def with_own_redis(tmp_path):
    """An installation, and a function that starts its Redis."""
    program = require(shutil.which("redis-server"), "redis-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Installation(
        tmp_path, REDIS_URL=f"redis://127.0.0.1:{port}/0", CAUSALOPS_RATE_LIMIT="1000"
    ) as installation:
        options = ("--bind", "127.0.0.1", "--port", str(port), "--save", "")
        yield (
            installation,
            lambda: installation.start(*options, command=[program], until="Ready to accept")[0],
        )


def test_it_answers_without_a_broker_and_catches_up_with_an_ordinary_worker(with_own_redis):
    installation, start_redis = with_own_redis
    redis = start_redis()
    api = installation.up("--no-worker").api()
    api.post("/api/incidents", json=leak("SLOW-QUEUE")).raise_for_status()
    assert api.post("/api/incidents/SLOW-QUEUE/analyze").status_code == 201

    redis.kill()
    api.post("/api/incidents", json=leak("NO-BROKER")).raise_for_status()
    assert api.post("/api/incidents/NO-BROKER/analyze?memory=off").status_code == 201

    start_redis()
    celery = [sys.executable, "-m", "celery", "--workdir", str(ROOT), "-A", "causalops"]
    installation.start(
        "worker", "--concurrency=1", "--loglevel=info", command=celery, until="causalops.run_job"
    )
    eventually(lambda: analyses_made_unasked(installation))


def test_it_loses_and_doubles_nothing_that_it_acknowledged_when_killed(installation):
    seeded, acknowledged, numbers = random.Random(7), [], count()
    api = installation.up().api()
    api.post("/api/incidents", json=leak("NOW")).raise_for_status()

    def keep_writing():
        with suppress(httpx.TransportError):
            for number in islice(numbers, 60):
                tried = {"action": "restart", "outcome": "failed", "why": str(number)}
                if api.post("/api/incidents/NOW/interventions", json=tried).status_code == 201:
                    acknowledged.append(str(number))

    for _ in range(2):
        enough, writer = len(acknowledged) + seeded.randrange(3, 12), threading.Thread(target=keep_writing)
        writer.start()
        eventually(lambda enough=enough: len(acknowledged) >= enough)
        installation.server.kill()
        writer.join()
        api.base_url = installation.up().url

    stored = [told["why"] for told in api.get("/api/incidents/NOW").json()["interventions"]]
    assert set(acknowledged) <= set(stored)
    assert (
        sorted(set(stored), key=int)
        == stored
        == [entry["why"] for entry in api.get("/api/ledger").json()["results"]]
    )
    assert "intact" in installation.run("verify").stdout


def test_it_shows_nothing_of_a_killed_import_and_completes_it_next_time(installation):
    history = installation.folder / "history.jsonl"
    history.write_text("\n".join(json.dumps(leak(f"OLD-{n}", ("rollback", "success"))) for n in range(20)))
    die_before_publishing = (
        "import os; from incidents.importing import history; from django.core.management import call_command; "
        f"history.publish = lambda write: os.kill(os.getpid(), 9); call_command('import', {str(history)!r})"
    )

    installation.run("shell", "-v0", "-c", die_before_publishing, succeeds=False)

    assert rows(installation, "incidents.models.incidents", "Incident") == 20
    assert installation.run("export").stdout == ""
    assert "20 new" in installation.run("import", history).stdout
