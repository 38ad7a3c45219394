"""Installed as users install it, and run from another folder."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.installation import ROOT, Installation
from tests.support import require

pytestmark = pytest.mark.outside

POSTMORTEM = (
    "# Outage\n\nThe API was down. We restarted it, but that did not help. We rolled back, and it recovered."
)


def run(*command, cwd=None):
    return subprocess.run([*map(str, command)], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def clone(tmp_path):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git clone")
    copy = tmp_path / "clone"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=copy)
    return copy


def install(requirement, folder):
    """Into a new environment that borrows this one's libraries, but not its link to the source."""
    venv.create(folder)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", requirement)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin" / "causalops"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_runs_the_loop_once_installed(clone, tmp_path, origin):
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, clone)
    requirement = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"git+{clone.as_uri()}"
    command = install(requirement, tmp_path / "environment")
    shutil.rmtree(clone)
    (tmp_path / "outage.md").write_text(POSTMORTEM)

    with (
        Installation(tmp_path, [str(command)]) as installed,
        httpx.Client(follow_redirects=True, timeout=60) as browser,
    ):
        api = installed.up("--demo").api(workspace="demo")
        assert "INC-1042" in browser.get(installed.sign_in_link).text
        assert "INC-0981" in browser.get(f"{installed.url}/incidents/INC-1042").text
        assert browser.get(f"{installed.url}/static/causalops.css").status_code == 200

        analysis = api.post("/api/incidents/INC-1042/analyze").json()
        decision = api.post(f"/api/analyses/{analysis['id']}/approve", json={"action": "rollback"}).json()
        api.post(f"/api/decisions/{decision['id']}/outcome", json={"outcome": "success"}).raise_for_status()

        assert analysis["recommended"] == "rollback"
        assert "intact" in installed.run("verify", "--workspace", "demo").stdout
        assert len(json.loads(installed.run("extract", "outage.md", "--json").stdout)["interventions"]) == 2
