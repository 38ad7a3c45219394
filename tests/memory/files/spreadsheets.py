"""Writing and reading small CSV histories."""

import csv
import io

import pytest

from causalops.lib.errors import InvalidInputError
from memory.files.history import ReadOptions, read_history


def read(text, warnings=None, **options):
    warn = (lambda line: None) if warnings is None else warnings.append
    return [r.to_data() for _, r in read_history("h.csv", text.encode(), ReadOptions(**options), warn=warn)]


def refusal(text, **options):
    with pytest.raises(InvalidInputError) as caught:
        read(text, **options)
    return str(caught.value)


def table(*rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()
