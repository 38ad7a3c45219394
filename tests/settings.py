"""The product's settings, kept away from the user's data and outside services."""

import atexit
import os
import shutil
import tempfile

from platformdirs import user_cache_path

_home = tempfile.mkdtemp(prefix="causalops-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

# Tests in this process run jobs themselves. Redis is for those that start real servers and workers.
if "REDIS_URL" in os.environ:
    os.environ["TEST_REDIS_URL"] = os.environ.pop("REDIS_URL")
for _name in list(os.environ):
    if _name.startswith(("HINDSIGHT_", "OPENAI_", "CAUSALOPS_")) and _name != "CAUSALOPS_MODELS":
        del os.environ[_name]
os.environ.update(CAUSALOPS_HOME=_home, CAUSALOPS_EMBEDDING_MODEL="none")
os.environ.setdefault("CAUSALOPS_MODELS", str(user_cache_path("causalops") / "models"))

from causalops.settings import *  # noqa: E402, F403
from causalops.settings import DATABASES  # noqa: E402

# A file rather than memory, so that threads and locks behave as they do for users.
_is_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
DATABASES["default"]["TEST"] = {
    "NAME": f"{_home}/test.sqlite3" if _is_sqlite else f"test_causalops_{os.getpid()}"
}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
