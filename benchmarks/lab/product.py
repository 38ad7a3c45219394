"""CausalOps itself, from an empty folder, used only through its commands and its API."""

import os
import sys
from typing import Any

import httpx

from benchmarks.lab.processes import ROOT, LabError, Supervisor
from benchmarks.lab.shop import SERVICE, Release

COMMAND = (sys.executable, ROOT / "manage.py")
# Nothing of the user's own installation, and no outside service, may be reached.
NOT_INHERITED = ("CAUSALOPS_", "DATABASE_URL", "REDIS_URL", "HINDSIGHT_", "OPENAI_", "DJANGO_")
INHERITED = ("CAUSALOPS_MODELS", "CAUSALOPS_EMBEDDING_MODEL")

Data = dict[str, Any]


class Server:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        home = supervisor.folder / "causalops"
        self._environment = {
            "CAUSALOPS_EMBEDDING_MODEL": "none",
            **{
                name: value
                for name, value in os.environ.items()
                if name in INHERITED
                or not (name.startswith(NOT_INHERITED) or name.lower().endswith("_proxy"))
            },
            "CAUSALOPS_HOME": str(home),
        }
        self._process = supervisor.start("causalops", [*COMMAND, "up", "--port", 0], env=self._environment)

    def url(self) -> str:
        return self._supervisor.output(self._process, r"(http://\S+)/signin/")[1]

    def token(self, workspace: str, user: str, role: str) -> str:
        command = [*COMMAND, "token", "--workspace", workspace, "--user", user, "--role", role]
        return self._supervisor.run("token", command, env=self._environment).split()[-1]


class Api(httpx.Client):
    def __init__(self, url: str, token: str) -> None:
        super().__init__(
            base_url=f"{url}/api", headers={"Authorization": f"Bearer {token}"}, timeout=30, trust_env=False
        )

    def call(self, method: str, path: str, body: Data | None = None) -> Data:
        response = self.request(method, path, json=body)
        if response.status_code == httpx.codes.CONFLICT:
            raise ChangedError(response.text)
        if response.is_error:
            raise LabError(f"{method} {path} answered {response.status_code}: {response.text}")
        return response.json()

    def open_incidents(self) -> list[Data]:
        return self.call("GET", "/incidents?status=open")["results"]

    def report_change(self, release: Release) -> None:
        """What a pipeline knows: the version, its title, and whether it ran a migration."""
        change = {"service": SERVICE, "version": release.version, "description": release.description}
        self.call(
            "POST", "/changes", {**change, "conditions": ["schema migration"] if release.migration else []}
        )


class ChangedError(LabError):
    """The incident moved on between reading it and answering."""
