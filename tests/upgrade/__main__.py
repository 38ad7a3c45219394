"""Makes the database that test_upgrade.py opens: python -m tests.upgrade

Run it only for a format that has never been released. The fixture's worth is that it stays as it was written.
"""

import os
import tempfile
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.upgrade.first_format import write_fixture  # noqa: E402

with tempfile.TemporaryDirectory() as scratch:
    write_fixture(Path(scratch))
