"""The `causalops` command. Its overview loads nothing, so that it comes at once."""

import os
import sys

M_ARENA_MAX = -8
# At Python's 700, the collector takes a third of an import, and stops every thread in the middle of analyses.
OBJECTS_BETWEEN_COLLECTIONS = 100_000

# A test keeps this in step with the commands. Django's own work too, but would bury ours.
COMMANDS = {
    "Start": {
        "up": "Serve the pages, the API and a worker",
        "signin": "Print a one-time sign-in link",
        "token": "Print a new API token",
    },
    "Respond": {
        "incident": "Open, list, show, approve, reject, outcome, note, set, resolve",
        "analyze": "Analyse a stored incident, or one in a file",
        "postmortem": "Print a postmortem draft of an incident",
        "mcp": "Serve MCP to an agent, on standard input and output",
    },
    "Teach it": {
        "import": "Load history, other tools' exports, postmortems or runbooks",
        "pull": "Fetch history from PagerDuty, Jira, GitHub or Slack",
        "extract": "Print what postmortems say, storing nothing",
        "memory": "Search memory, and write notes and rules",
        "quarantine": "List the writes that are held, or promote or reject one",
    },
    "Check its advice": {
        "report": "Print what keeps coming back",
        "backtest": "Replay your history, with memory on and off",
        "investigate": "Say why a decision's advice was wrong",
        "replay": "Run an analysis again on exactly what it read",
        "recheck": "List past decisions that today's memory would change",
        "sources": "List the sources of memory",
        "retract": "Retract a source and what derives from it",
    },
    "Keep its data": {
        "export": "Print the history as JSON Lines",
        "backup": "Write every workspace to one file",
        "restore": "Load a backup into an empty installation",
        "verify": "Check the ledger's chain",
        "purge": "Erase a leaked secret or a personal detail",
    },
    "Operate": {
        "doctor": "Check each service that is set up",
        "worker": "Run a Celery worker beside the server",
        "reembed": "Embed what the present model has not",
        "hindsight_sync": "Send Hindsight what it lacks, or rebuild its bank",
    },
}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif arguments == ["--version"]:
        print(installed_version())
    else:
        _run(arguments)


def installed_version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("causalops-server")
    except PackageNotFoundError:
        return "unreleased"


def _run(arguments: list[str]) -> None:
    import ctypes
    import gc
    import platform

    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    if platform.libc_ver()[0] == "glibc":
        # Otherwise each thread keeps a heap of its own, as large as the most that it ever needed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    os.environ["DJANGO_SETTINGS_MODULE"] = "causalops.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"causalops: {error}")
    execute_from_command_line(["causalops", *arguments])


def _overview() -> str:
    width = max(len(name) for commands in COMMANDS.values() for name in commands)
    lines = ["Usage: causalops COMMAND [--help]"]
    for task, commands in COMMANDS.items():
        lines += ["", f"{task}:", *(f"  {name:<{width}}  {does}" for name, does in commands.items())]
    return "\n".join(lines)
