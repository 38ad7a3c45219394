import json

import pytest

from tests.incidents.importers.tools.exports import Read, page

ONE, TWO = page("Q1"), page("Q2", title="Büro down")
HEADER = "id,incident_number,description,service_name,created_on\n"


@pytest.mark.parametrize(
    "content",
    [
        [ONE, TWO],
        [[ONE], [TWO]],
        [{"incidents": [ONE], "more": True}, {"incidents": [TWO], "more": False}],
        f"{json.dumps(ONE)}\r\n{json.dumps(TWO)}\r\n",
        json.dumps([ONE], indent=2) + json.dumps([TWO], indent=2),
        "\ufeff" + json.dumps({"limit": 25, "incidents": [ONE, TWO]}),
    ],
)
def test_it_reads_records_however_pages_were_put_together(content):
    read = Read({"a.json": content})

    assert (read.keys, read.problems) == (["PD-Q1", "PD-Q2"], [])


def test_it_leaves_other_files_alone():
    files = {"h.json": [{"title": "x", "id": 1}], "h.csv": "key,title\n1,x\n", "a.md": "# x", "e.json": "{"}

    assert Read(files).others == list(files)


def test_an_export_with_attempts_added_is_left_to_be_read_as_history():
    files = {"a.json": page(interventions=[]), "a.csv": HEADER.strip() + ",Action,Outcome\n"}

    assert Read(files).others == list(files)


def test_half_an_emoji_or_a_huge_number_does_not_spoil_a_file():
    item = Read({"a.json": page(title="Cut \ud83d", trace=10**30)}).item

    assert item.record.title.startswith("Cut")


def test_a_bad_record_is_named_and_the_rest_are_read():
    read = Read({"a.json": [ONE, page("Q3", created_at="soon"), 4, TWO]})

    assert read.keys == ["PD-Q1", "PD-Q2"]
    assert read.problems[0].startswith("a.json, record 2: created_at: ")
    assert read.problems[1] == "a.json, record 3: should be a JSON object"


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        ('{"id": "Q', "is cut short, or is not valid JSON, after record 1"),
        ("[" * 100_000, "is nested too deeply: the limit is 100 levels"),
    ],
    ids=["cut", "nested"],
)
def test_a_damaged_file_gives_what_came_before_and_says_so(ending, problem):
    read = Read({"a.json": f"[{json.dumps(ONE)}, {ending}"})

    assert (read.keys, read.problems) == (["PD-Q1"], [f"a.json: {problem}"])


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", [ONE, *[4] * 50]), ("a.csv", HEADER + "Q2,2,Down,web,soon\n" * 50)]
)
def test_it_gives_up_on_too_many_bad_rows_and_names_the_first_few(monkeypatch, name, content):
    monkeypatch.setattr("incidents.importers.tools.saved.MAX_BAD_ROWS", 5)

    assert Read({name: content}).problems[3:] == [
        f"{name}: has more than 5 bad rows, and was read no further"
    ]


def test_a_row_that_is_too_long_is_refused():
    read = Read({"a.csv": HEADER + "ab," * 2_000_000})

    assert read.problems == ["a.csv, line 2: has a row of more than 5,000,000 characters"]


def test_another_encoding_is_refused_until_it_is_named():
    files = {"a.json": json.dumps(TWO, ensure_ascii=False).encode("cp1252")}

    assert "--encoding" in Read(files).problems[0]
    assert Read(files, {"encoding": "cp1252"}).item.record.title == "Büro down"


def test_it_reads_a_csv_as_a_spreadsheet_saves_it():
    rows = f"Report\n\n{HEADER}Q1,1,a,b,03/04/2026 10:00\n,,,,\n{HEADER}Q2,2,a,b,13/04/2026 10:00\n"

    read = Read(
        {"a.csv": "\ufeff" + rows.replace(",", ";").replace("\n", "\r\n")}, {"timezone": "Asia/Tokyo"}
    )

    assert [f"{item.record.started_at:%m-%d %H}" for item in read.items] == ["04-03 01", "04-13 01"]
    assert read.problems == []


def test_a_bad_row_is_named_by_its_line():
    rows = 'Q1,1,"two\nlines",b,2026-04-03\nQ2,2,a,b,03/04/2026\nQ3,3,a,b,2026-04-03,x\nQ4,4,"a\n'

    read = Read({"a.csv": HEADER + rows})

    assert read.keys == ["PD-Q1"]
    assert [problem.partition(":")[0] for problem in read.problems] == [f"a.csv, line {n}" for n in (4, 5, 6)]
    assert "--date-order" in read.problems[0]


def test_secrets_are_redacted_and_long_text_is_cut():
    secret = "postgres://app:hunter2secret@db/x"

    item = Read({"a.json": page(title=f"{secret} {'x' * 5000}", notes=[{"content": secret}])}).item

    assert "hunter2" not in repr(item)
    assert len(item.record.title) == 500
