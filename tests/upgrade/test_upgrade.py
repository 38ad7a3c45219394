"""Today's code opens a database of the first format, and finds everything whole."""

import json
import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from uuid import UUID

import httpx
import psycopg
import pytest

from causalops import engine
from tests.installation import ROOT, Installation
from tests.servers import Postgres, Redis
from tests.support import eventually
from tests.upgrade.first_format import ANSWERS, DATABASE

pytestmark = pytest.mark.outside

# Worked out from the clock at each read.
FADING = {"importance"}
RETENTION = "SELECT DISTINCT retention_days FROM causalops_workspace"


def lost(then, now, path=""):
    """Where today's answer lacks or differs from the first release's. It may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = [(name, value, now.get(name, ...)) for name, value in then.items() if name not in FADING]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = [(at, *pair) for at, pair in enumerate(zip(then, now, strict=True))]
    else:
        return [] if then == now else [(path, then, now)]
    return [found for step, old, new in pairs for found in lost(old, new, f"{path}.{step}")]


@pytest.fixture
def database(tmp_path):
    file = tmp_path / "home/causalops.sqlite3"
    file.parent.mkdir()
    file.write_bytes(lzma.decompress(DATABASE.read_bytes()))
    return file


def check_that_it_is_whole(upgraded, database):
    known = json.loads(lzma.decompress(ANSWERS.read_bytes()))
    with closing(sqlite3.connect(database)) as rows:
        analyses = rows.execute("SELECT id, engine_version FROM incidents_analysis").fetchall()
    head = known["answers"]["ledger?limit=1000"]["results"][-1]["hash"]

    # With no worker, since years of overdue upkeep would rightly change what memory holds.
    url, headers = upgraded.up("--no-worker").url, {"Authorization": f"Bearer {known['token']}"}
    api = httpx.Client(base_url=f"{url}/api", headers=headers, timeout=60)

    assert lost(known["answers"], {path: api.get(path).json() for path in known["answers"]}) == []
    assert len(analyses) >= 4
    for analysis_id, version in analyses:
        replay = api.post(f"analyses/{UUID(analysis_id)}/replay").json()
        if not replay["identical"]:
            assert version != engine.VERSION, replay
            assert (
                f"from version {version} to {engine.VERSION}, and the answer now differs" in replay["reason"]
            )

    analysis = api.post("incidents/CART-1/analyze").json()
    assert api.post(f"analyses/{analysis['id']}/approve", json={"action": "rollback"}).status_code == 201
    assert "intact" in upgraded.run("verify", "--workspace", "demo", "--head", head).stdout


def test_it_opens_a_database_of_the_first_format(tmp_path, database):
    with Installation(tmp_path, DATABASE_URL="", REDIS_URL="") as upgraded:
        check_that_it_is_whole(upgraded, database)
    with closing(sqlite3.connect(database)) as rows:
        assert rows.execute(RETENTION).fetchall() == [(None,)]


def test_it_opens_one_on_postgresql_and_a_worker_does_the_jobs_that_it_held(tmp_path, database):
    with (
        Postgres() as postgres,
        Redis() as redis,
        Installation(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url) as upgraded,
        psycopg.connect(postgres.url, autocommit=True) as rows,
    ):
        copy = [sys.executable, "-m", "tests.upgrade.on_postgres", database]
        subprocess.run(copy, cwd=ROOT, env=upgraded.environment, check=True)
        held = set(rows.execute("UPDATE causalops_job SET due_at = now() RETURNING id"))

        check_that_it_is_whole(upgraded, database)
        upgraded.worker()

        assert held
        eventually(lambda: held.isdisjoint(rows.execute("SELECT id FROM causalops_job")))
        assert rows.execute(RETENTION).fetchall() == [(None,)]
        assert "intact" in upgraded.run("verify", "--workspace", "demo").stdout
