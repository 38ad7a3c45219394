import pytest

from causalops.lib.errors import InvalidInputError
from causalops.lib.validation import parse
from memory.browse.search import Query
from memory.record import IncidentRecord


def test_it_names_a_field_without_the_branch_of_its_union():
    with pytest.raises(InvalidInputError, match=r"^outcome: should be 'success', .* or 'unknown'$"):
        parse(Query, {"outcome": "fine"})


@pytest.mark.parametrize("name", ["latency[p99]", "float"])
def test_it_keeps_a_key_that_looks_like_a_branch(name):
    with pytest.raises(InvalidInputError) as caught:
        parse(IncidentRecord, {"title": "Down", "metrics": {name: "high"}})
    assert caught.value.field == f"metrics.{name}"
