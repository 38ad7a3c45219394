import pytest

from memory.files.rows import MAX_ROW_CHARACTERS, MAX_ROWS
from tests.memory.files.spreadsheets import read, refusal


def test_it_reads_a_sheet_saved_with_all_its_blank_rows():
    assert read("title,service\nA,web\n" + ",\n" * (2**20 - 2)) == [{"title": "A", "service": "web"}]


def test_it_refuses_too_many_rows_even_if_they_are_blank():
    assert refusal("title\n" + "\n" * MAX_ROWS) == "h.csv: has more than 1,100,000 rows: split it"


@pytest.mark.parametrize("cell", [",ab", ',"a\nb"'], ids=["one line", "many lines"])
def test_it_refuses_a_row_that_is_too_long(cell):
    row = "B" + cell * (MAX_ROW_CHARACTERS // len(cell) + 1)

    assert refusal(f"title\nA\n{row}") == "h.csv, line 3: has a row of more than 5,000,000 characters"


def test_it_measures_each_row_by_itself(monkeypatch):
    monkeypatch.setattr("memory.files.rows.MAX_ROW_CHARACTERS", 6)

    assert len(read("title\nDisk\nQueue\nCache\n")) == 3


@pytest.mark.parametrize(
    ("limit", "count", "things"), [("MAX_CELLS", 9, "cells"), ("MAX_FILLED_CELLS", 5, "filled cells")]
)
def test_it_refuses_too_many_cells(monkeypatch, limit, count, things):
    monkeypatch.setattr(f"memory.files.table.{limit}", count)
    text = "title,service,cause\nA,,\nB\n"

    assert len(read(text)) == 2
    assert refusal(text + "C\n") == f"h.csv: has more than {count} {things}: split it"
