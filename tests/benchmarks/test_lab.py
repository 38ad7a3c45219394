import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest

from benchmarks.lab import faults, remedies
from benchmarks.lab.database import Database, start_postgres
from benchmarks.lab.processes import ROOT, Supervisor, missing_programs
from benchmarks.lab.report import report
from benchmarks.lab.responder import Attempt, Response
from benchmarks.lab.rounds import Played, Trial, plan
from benchmarks.lab.shop import Shop
from tests.support import eventually, require

LAB = (sys.executable, "-m", "benchmarks.lab")


@pytest.fixture
def folder():
    """Not under pytest's own folder, which PostgreSQL's user may not enter."""
    require(not missing_programs(), f"the lab needs {', '.join(missing_programs())}")
    with TemporaryDirectory() as name:
        Path(name).chmod(0o711)
        yield Path(name)


@pytest.fixture
def shop(folder):
    with closing(Supervisor(folder)) as supervisor:
        database = Database(start_postgres(supervisor), "shop")
        yield Shop(supervisor, database, lambda release: None)
        database.close()


def assert_outage(shop):
    answers, before = shop.traffic.answers, shop.traffic.answers.copy()
    eventually(lambda: answers["5xx"] > before["5xx"] + 5)
    assert answers["2xx"] == before["2xx"]


def assert_recovery(shop):
    answers, before = shop.traffic.answers, shop.traffic.answers.copy()
    eventually(lambda: answers["2xx"] > before["2xx"] + 5 and time.time() - shop.traffic.last_bad_at > 1)


def start_lab(folder, *arguments):
    environment = {**os.environ, "TMPDIR": str(folder)}
    return subprocess.Popen([*LAB, *arguments], cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)


def processes_of(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if str(folder).encode() in (process / "cmdline").read_bytes():
                found.append(process.name)
    return found


def played(memory, number, seconds, *outcomes):
    attempts = [Attempt("restart", outcome, {}) for outcome in outcomes]
    return Played(Trial(memory, number, "leak", ""), Response("INC-1", attempts, seconds), {})


@pytest.mark.outside
def test_it_closes_the_loop_on_a_live_fault(folder, tmp_path):
    record = tmp_path / "record.jsonl"
    arguments = ("--rounds", "1", "--faults", "leak", "--memory", "on", "--minutes", "5", "--record", record)

    with start_lab(folder, *arguments) as lab:
        printed = lab.stdout.read()

    assert lab.returncode == 0
    assert "matched what customers saw in 1 of 1" in printed
    incident = json.loads(record.read_text())["incident"]
    assert incident["status"] == "resolved"
    assert incident["deployment"]["version"] == "v1.3.0"
    assert "db connection saturation climbing" in incident["conditions"]
    assert incident["metrics"]["db_connections_of_other_clients"] == 0
    assert incident["interventions"][-1]["outcome"] == "success"
    assert incident["interventions"][-1]["recovery_seconds"] > 0
    assert "leak" not in json.dumps(incident)
    assert (list(folder.iterdir()), processes_of(folder)) == ([], [])


@pytest.mark.outside
def test_it_leaves_nothing_behind_after_ctrl_c(folder):
    with start_lab(folder, "--memory", "on", "--minutes", "2") as lab:
        eventually(lambda: list(folder.glob("*/postgres/.s.PGSQL.*")) and processes_of(folder))
        lab.send_signal(signal.SIGINT)

    assert lab.returncode == 130
    assert (list(folder.iterdir()), processes_of(folder)) == ([], [])


@pytest.mark.outside
def test_it_breaks_every_request_by_rolling_back_past_a_migration(shop):
    faults.migrating_release(shop, Random(1))

    remedies.roll_back(shop)
    assert_outage(shop)

    remedies.fix_forward(shop)
    assert_recovery(shop)


@pytest.mark.outside
def test_it_frees_a_batch_jobs_connections_only_by_stopping_the_job(shop):
    faults.batch_job(shop, Random(1))
    eventually(lambda: shop.database.sessions().count(("export", False)) == shop.database.connection_limit)

    remedies.restart(shop)
    remedies.end_idle_sessions(shop)
    assert_outage(shop)

    eventually(lambda: remedies.stop_long_work(shop) or ("export", False) not in shop.database.sessions())
    assert_recovery(shop)


def test_it_gives_both_modes_the_same_faults():
    on, *off = plan(list(faults.FAULTS), 5, ["on", "off"], seed=1)

    assert [trial.round for trial in on] == sorted([1, 2, 3, 4, 5] * 5)
    assert [trial.seed for trial in on] == [
        trial.seed for trial in sorted(off[0] + off[1], key=lambda trial: trial.round)
    ]


def test_it_judges_from_the_third_round_and_counts_no_recovery_as_the_limit():
    run = [
        played("on", 2, 90, "failed", "success"),
        played("on", 3, 10, "success"),
        played("on", 4, 30, "not_run", "success"),
        played("off", 3, 40, "success"),
        played("off", 4, None, "success"),
    ]

    printed = "\n".join(report(run))

    assert "| **All, from round 3** | 1 of 2 | 1 of 2 | 20.0 | 80.0 | 1.5 | 1.0 |" in printed
    assert "50%; target at least 85%: MISSED" in printed
    assert "25% of that with memory off; target at most 50%: met" in printed
    assert "in 4 of 5 incidents" in printed
