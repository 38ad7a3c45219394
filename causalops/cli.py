"""The `causalops` command."""

import ctypes
import os
import platform
import sys
from importlib.metadata import PackageNotFoundError, version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

M_ARENA_MAX = -8


def main() -> None:
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each thread keeps a heap of its own, as large as the most that it ever needed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    os.environ["DJANGO_SETTINGS_MODULE"] = "causalops.settings"
    arguments = sys.argv[1:]
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"causalops: {error}")
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif arguments == ["--version"]:
        print(installed_version())
    else:
        execute_from_command_line(["causalops", *arguments])


def installed_version() -> str:
    try:
        return version("causalops-server")
    except PackageNotFoundError:
        return "unreleased"


def _overview() -> str:
    """Our commands alone: Django's own work too, but would bury them."""
    from django.conf import settings

    commands = {name: app for name, app in sorted(get_commands().items()) if app in settings.PRODUCT_APPS}
    width = max(map(len, commands))
    lines = [f"  {name:<{width}}  {load_command_class(app, name).help}" for name, app in commands.items()]
    return "\n".join(["Usage: causalops COMMAND [--help]", "", *lines])
