"""A CSV history's headers and rows, and what is refused or left out."""

import csv
import io
from pathlib import Path

import pytest

from tests.memory.files.spreadsheets import read, refusal, table

SAMPLE = (Path(__file__).parents[3] / "fixtures" / "sample-history.csv").read_text(encoding="utf-8")


def test_it_reads_the_sample_with_no_warning():
    warnings = []
    records = read(SAMPLE, warnings)
    assert warnings == []
    assert [record["key"] for record in records] == ["OPS-101", "OPS-102", "OPS-103", "OPS-104"]
    assert records[0]["metrics"] == {"error_rate": 0.22, "p95_latency_ms": 3500}
    assert records[0]["symptoms"] == ["timeouts", "slow requests"]
    assert records[0]["deployment"] == {"version": "v2.14.0", "deployed_at": "2026-03-17T09:15:00Z"}
    assert records[0]["interventions"][0] == {
        "action": "restart",
        "target": "search pods",
        "started_at": "2026-03-17T09:50:00Z",
        "outcome": "temporary",
        "recovery_seconds": 40,
        "recurred_after_seconds": 840,
        "why": "The new pods filled their heap too.",
    }
    assert [len(record["interventions"]) for record in records] == [2, 2, 1, 2]


HEADER, *ROWS = csv.reader(io.StringIO(SAMPLE))


SAVED_ANOTHER_WAY = {
    "semicolons and decimal commas": table(HEADER, *ROWS, separator=";").replace("3.5s", "3,5 s"),
    "tabs": table(HEADER, *ROWS, separator="\t"),
    "bars": table(HEADER, *ROWS, separator="|"),
    "byte-order mark": "\ufeff" + SAMPLE,
    "old Mac line ends": SAMPLE.replace("\n", "\r"),
    "separator hint": "sep=;\n" + table(HEADER, *ROWS, separator=";"),
    "header case": table([name.replace("_", " ").title() for name in HEADER], *ROWS),
    "title rows": table(["Incident"], ["Spring, by the platform team"], [], HEADER, *ROWS),
    "empty rows": table(HEADER, [""] * 19, *ROWS[:3], [], *ROWS[3:]),
    "empty first column": table(*(["", *row] for row in [HEADER, *ROWS])),
    "repeated header": table(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "footers": table(HEADER, *ROWS, ["Total", "4"], ["Exported on 2026-07-01"], ["For internal use"]),
    "merged keys": table(HEADER, *([row[0] if row[1] else "", *row[1:]] for row in ROWS)),
    "repeated cells": table(HEADER, ROWS[0], ROWS[0][:12] + ROWS[1][12:], *ROWS[2:]),
    "rows apart": table(HEADER, ROWS[0], *ROWS[2:], ROWS[1]),
    "dashes in empty cells": table(HEADER, *([cell or "-" for cell in row] for row in ROWS)),
    "code fence": f"```csv\n{SAMPLE}```\n",
}


@pytest.mark.parametrize("way", SAVED_ANOTHER_WAY)
def test_it_gives_the_clean_result_for_a_file_saved_another_way(way):
    assert read(SAVED_ANOTHER_WAY[way]) == read(SAMPLE)


def test_it_reads_everyday_headers():
    text = "Ticket,Summary,System,Root cause,What we tried,Did it work?,Notes\n"
    text += "7,Slow,api,leak,Rebooted,Yes,Quick"
    tried = [{"action": "restart", "outcome": "success", "why": "Quick"}]
    assert read(text) == [
        {"key": "7", "title": "Slow", "service": "api", "cause": "leak", "interventions": tried}
    ]


@pytest.mark.parametrize("header", ["Action 1,Outcome 1,Action 2,Outcome 2", "action,outcome,action,outcome"])
def test_it_reads_several_attempts_from_one_row(header):
    first, second = read(f"title,{header}\nDown,restart,no effect,reverted,worked\nSlow,waited,,,")
    assert [(a["action"], a["outcome"]) for a in first["interventions"]] == [
        ("restart", "failed"),
        ("rollback", "success"),
    ]
    assert second["interventions"] == [{"action": "do_nothing", "outcome": "unknown"}]


def test_it_keeps_same_titles_on_different_days_apart():
    text = "title,date,action\nFull,2026-01-01,restart\nFull,2026-01-01,scale\nFull,2026-02-01,scale"
    assert [len(record["interventions"]) for record in read(text)] == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "title,date\nA,03/04/2026",
            'line 2: date: "03/04/2026" may be day first or month first: say which with --date-order',
        ),
        ("title,date\nA,23/04/2026\nB,04/23/2026", 'line 3: date: "04/23/2026" is not day first'),
        ("title,date\nA,3 August", 'line 2: date: "3 August" is not a whole date'),
        ("title,date\nA,August 2026", "is not a whole date"),
        ("title,date\nA,2026-08-03 14:" + "9" * 30, "is not a whole date"),
        ("title,date\nA,31/02/2026", "is not a whole date"),
        ("title,date\nA,2026-08-03 14:02 IST", '"IST" does not name one time zone'),
        ("title,time\nA,14:02", 'line 2: time: "14:02" has no date'),
        (
            "title,lag\nA,1.234",
            'line 2: lag: "1.234" is 1.234 with --decimal point and 1234 with --decimal comma',
        ),
        ("title,cpu\nA,500m", 'line 2: cpu: "500m" is not a number'),
        ("title,action,recovery\nA,restart,4", 'line 2: recovery: "4" has no unit'),
        ("title,action,recovery\nA,restart,4:12", "may be hours and minutes, or minutes and seconds"),
        ("title,action,outcome\nA,restart,sort of", 'line 2: outcome: "sort of" is not an outcome'),
        ("key,title,outcome\n1,A,\n1,,worked", "line 3: action: is required"),
        (
            "key,title,action,Recovery (s)\n1,A,scale,1\n1,,scale,-5",
            "line 3: Recovery (s): should be greater",
        ),
        ('key,title,cause\n1,"A\nB",leak\n1,,disk', 'line 4: cause: "disk" contradicts "leak" on line 2'),
        ("key,title\n1,A\n2,", "line 3: title: is required"),
        ("title,service\nSlow, then down,api", "line 2: has more cells than the header"),
        ('title,service\nA,"api\nB,web', "line 2: has a quote that is not closed"),
        ("title,service,Service\nA,api,web", 'line 1: columns "service" and "Service" mean the same'),
        ("apples,pears\n1,2", 'has no header row with a "title" column'),
    ],
)
def test_it_names_the_line_and_the_cause(text, message):
    assert message in refusal(text)


def test_it_warns_once_of_each_thing_that_it_leaves_out():
    warnings = []
    assert read("title,Owner,Resolved,Users\nA,Ann,yes,5\nB,Bo,no,7\nTotal,,,12", warnings) == [
        {"title": "A"},
        {"title": "B"},
    ]
    assert warnings == [
        'h.csv, line 4: skipped "Total", which is a total or a remark',
        'h.csv, line 1: ignored column "Owner"',
        'h.csv, line 1: ignored column "Resolved"',
        'h.csv, line 1: ignored column "Users" (if it is a metric, start its header with "metrics.")',
    ]


def test_it_keeps_an_incident_whose_title_starts_like_a_total():
    assert read("title\nTotal outage") == [{"title": "Total outage"}]


@pytest.mark.parametrize(
    "header", ["action", "outcome", "date", "error_rate", "metrics", "recovery", "made_worse"]
)
def test_it_never_echoes_a_secret(header):
    message = refusal(f"title,{header}\nA,postgres://app:hunter2@db/shop")
    assert "hunter2" not in message
    assert "line 2" in message


def test_it_reads_the_link_the_ending_the_follow_ups_and_the_approved_remedy():
    header = ["title", "url", "resolution", "follow_ups", "action", "remedy", "inferred"]
    row = [
        "Down",
        "https://wiki.example/1",
        "It came back.",
        "[x] Add an alert; Fix it, soon",
        "restart",
        "r-1",
        "yes",
    ]
    assert read(table(header, row)) == [
        {
            "title": "Down",
            "url": "https://wiki.example/1",
            "resolution": "It came back.",
            "follow_ups": [{"text": "Add an alert", "done": True}, {"text": "Fix it, soon"}],
            "interventions": [{"action": "restart", "outcome": "unknown", "remedy": "r-1", "inferred": True}],
        }
    ]


def test_a_remedy_column_is_the_action_unless_the_attempt_has_one():
    [record] = read(table(["title", "Remedy 1", "Action 2", "Remedy 2"], ["Down", "restart", "scale", "r-1"]))
    assert [(one["action"], one.get("remedy")) for one in record["interventions"]] == [
        ("restart", None),
        ("scale", "r-1"),
    ]


def test_it_ignores_a_column_that_only_shares_a_fields_name():
    warnings = []
    header, row = (
        ["title", "Link", "Resolution", "action", "Remedy"],
        ["Down", "OPS-1", "Done", "restart", "by hand"],
    )
    [record] = read(table(header, row), warnings)
    assert record == {"title": "Down", "interventions": [{"action": "restart", "outcome": "unknown"}]}
    assert len(warnings) == 3


def test_it_takes_a_closed_ticket_with_no_date_as_resolved():
    text = "key,title,Status\nA,Down,Open\nA,,Closed\nB,Slow,In Progress\nC,Late,Waiting for vendor"

    assert [record.get("status") for record in read(text)] == ["resolved", None, None]
