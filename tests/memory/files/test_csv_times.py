"""Dates, times of day and zones in a CSV history."""

import pytest

from causalops.lib.errors import InvalidInputError
from tests.memory.files.spreadsheets import read, refusal, table


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-08-23T16:02:00+02:00", "2026/08/23 14:02", "23/08/2026 14:02", "8/23/26 2:02 PM"),
        *(
            "23.08.2026 14.02",
            "23 Aug 2026 14:02 UTC",
            "Sunday, August 23rd, 2026 at 2:02pm",
            "23/Aug/26 2:02 PM",
        ),
        *("August 23, 2026 4:02 PM (GMT+2)", "2026-08-23 07:02 PDT", "46257.5847222", "1787493720"),
    ],
)
def test_it_reads_date_spellings(cell):
    assert read(table(["title", "started_at"], ["Down", cell]))[0]["started_at"] == "2026-08-23T14:02:00Z"


@pytest.mark.parametrize(
    ("other", "options", "day"),
    [("23/04/2026", {}, "04-03"), ("04/23/2026", {}, "03-04"), ("", {"date_order": "dmy"}, "04-03")],
)
def test_it_settles_the_date_order_for_the_whole_file(other, options, day):
    assert read(f"title,date\nA,03/04/2026\nB,{other}", **options)[0]["started_at"] == f"2026-{day}T00:00:00Z"


def test_it_puts_times_of_day_beside_the_start():
    text = "title,date,time,deployed,ended,action,tried at\nDown,2026-08-03,23:50,22:00,00:40,restart,00:10"
    (record,) = read(text, timezone="Europe/Berlin")
    assert record["deployment"]["deployed_at"] == "2026-08-03T20:00:00Z"
    assert record["started_at"] == "2026-08-03T21:50:00Z"
    assert record["interventions"][0]["started_at"] == "2026-08-03T22:10:00Z"
    assert record["resolved_at"] == "2026-08-03T22:40:00Z"


def test_it_keeps_a_late_attempt_on_the_day_of_an_incident_that_has_only_a_date():
    (record,) = read("title,date,action,tried at\nDown,2026-08-03,restart,23:30")
    assert record["interventions"][0]["started_at"] == "2026-08-03T23:30:00Z"


def test_it_believes_a_header_that_says_utc():
    (record,) = read("title,Start (UTC),End (UTC)\nDown,2026-08-03 14:00,15:00", timezone="Asia/Tokyo")
    assert (record["started_at"], record["resolved_at"]) == ("2026-08-03T14:00:00Z", "2026-08-03T15:00:00Z")


def test_it_refuses_a_local_time_that_happened_twice():
    assert "when the clocks change" in refusal("title,start\nA,2026-10-25 02:30", timezone="Europe/Berlin")


@pytest.mark.parametrize(
    ("header", "cell", "options"),
    [
        ("created_on", "2026-06-17T09:40:00-07:00", {}),
        ("Started (PDT)", "2026-06-17 09:40", {}),
        ("Started （PDT）", "2026-06-17 09:40", {}),
        ("Start time PT", "2026-06-17 09:40", {}),
        ("started_at_utc", "2026-06-17 16:40", {"timezone": "Asia/Tokyo"}),
        ("Opened [UTC+2]", "2026-06-17 18:40", {}),
        ("Date,Time (PDT)", "2026-06-17,09:40", {}),
        ("Started (IST)", "2026-06-17 22:10", {"timezone": "Asia/Kolkata"}),
    ],
)
def test_it_finds_the_start_and_the_zone_in_its_header(header, cell, options):
    assert read(f"title,{header}\nDown,{cell}", **options)[0]["started_at"] == "2026-06-17T16:40:00Z"


def test_it_asks_which_zone_a_header_means():
    with pytest.raises(InvalidInputError, match=r"CST.*--timezone"):
        read("title,Started (CST)\nDown,2026-06-17 09:40")
