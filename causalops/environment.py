"""Settings that code outside Django also needs."""

import os
from pathlib import Path

from platformdirs import user_data_path


def text(name: str) -> str:
    """An empty variable counts as unset, as Compose files and shells often leave them."""
    return os.environ.get(name, "").strip()


def home() -> Path:
    return Path(text("CAUSALOPS_HOME") or user_data_path("causalops")).expanduser().absolute()


def models_folder() -> Path:
    return Path(text("CAUSALOPS_MODELS") or home() / "models").expanduser()
