"""SQLite and backups on a disk that fills up: a small file system that only this test's processes can see."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.alerting import alert, group
from tests.faults.load import KEY, Responder
from tests.installation import ROOT, Installation
from tests.support import eventually, leak, require

pytestmark = pytest.mark.outside

MOUNT = 'mount -t tmpfs -o size=100m tmpfs "$0" && echo mounted && exec cat'


class Disk:
    def __init__(self, folder, holder):
        self.folder = folder
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self._seen_from_here = Path(f"/proc/{holder.pid}/root{folder}")

    def fill(self):
        with (
            pytest.raises(OSError) as full,
            (self._seen_from_here / "filler").open("ab", buffering=0) as file,
        ):
            while True:
                file.write(bytes(2**20))
        assert full.value.errno == errno.ENOSPC

    def make_room(self):
        (self._seen_from_here / "filler").unlink()

    def files(self):
        return {path.name: path.is_file() and path.stat().st_size for path in self._seen_from_here.iterdir()}


@pytest.fixture
def disk(tmp_path):
    require(shutil.which("unshare") and shutil.which("nsenter"), "util-linux is not installed")
    (folder := tmp_path / "disk").mkdir()
    line = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, folder]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        require(holder.stdout.readline(), "this machine lets no test mount a file system")
        yield Disk(folder, holder)


@pytest.fixture
def on_disk(tmp_path, disk):
    command = [*disk.enter, sys.executable, str(ROOT / "manage.py")]
    home = str(disk.folder / "home")
    with Installation(tmp_path, command, CAUSALOPS_HOME=home, DATABASE_URL="", REDIS_URL="") as installation:
        yield installation


def test_it_reads_on_a_full_disk_and_writes_again_when_there_is_room(on_disk, disk):
    api, browser = on_disk.up().api(), on_disk.browser()
    backup = disk.folder / "all.backup"
    on_disk.run("backup", backup)
    api.post("/api/incidents", json=leak("NOW")).raise_for_status()
    analysis = api.post("/api/incidents/NOW/analyze").json()

    with Responder(api) as responder:
        responder.wait_for_more()
        disk.fill()
        # SQLite first uses up the room that its files already have.
        eventually(lambda: api.post("/api/webhooks/alertmanager", json=group(alert())).status_code == 503)
        eventually(lambda: responder.refusals)
        assert "disk" in responder.refusals[0].json()["detail"]
        reads = [
            f"/api/incidents/{KEY}",
            f"/api/analyses/{analysis['id']}",
            "/api/memories?q=cart",
            "/metrics",
        ]
        assert [api.get(path).status_code for path in reads] == [200] * 4
        pages = [
            "/",
            "/incidents/NOW",
            "/memory?q=cart",
            "/ledger",
            "/settings/status",
        ]
        assert [browser.get(path).status_code for path in pages] == [200] * 5
        assert browser.get("/incidents/NOW?memory=off").status_code == 503
        assert "may be out of date" in browser.get("/incidents/NOW").text
        assert api.get("/readyz").json()["disk"] == "full"

        before = disk.files()
        assert "No space left" in on_disk.run("backup", backup, succeeds=False).stderr
        assert disk.files() == before
        on_disk.run("backup", on_disk.folder / "elsewhere.backup")
        disk.make_room()

    assert api.get("/readyz").json()["disk"] == "ok"
    responder.check(on_disk)
    assert "Traceback" not in on_disk.server.log.read_text()
