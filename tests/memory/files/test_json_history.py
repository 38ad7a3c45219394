import json
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalops.engine.values import BUILTIN_ACTIONS
from causalops.lib.errors import InvalidInputError
from memory.files.history import ReadOptions, read_history
from memory.record import IncidentRecord


def read(name, text, *options, **arguments):
    content = text if isinstance(text, bytes) else text.encode()
    return [(place, record.to_data()) for place, record in read_history(name, content, *options, **arguments)]


def refusal(*arguments):
    with pytest.raises(InvalidInputError) as caught:
        read(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("h.jsonl", '\ufeff{"title": "A"}\r\n\r\n{"title": "B"}', [1, 3]),
        ("h.NDJSON", '[\n{"title": "A"},\n{"title": "B"}]', [2, 3]),
        ("h.json", '[\n{\n"title": "A"\n},\n{"title": "B"}\n]', [2, 5]),
        ("h.json", '{"next": "results",\n"results": [\n{"title": "A"},\n\n{"title": "B"}]}', [3, 5]),
        ("h.json", '{"title": "A"}\n{"title": "B"}\n', [1, 2]),
        ("h.jsonl", '\n \n  {"title": "A"}\n\t\n\n{"title": "B"}\n\n ', [3, 6]),
        ("h.json", '[][ ]\n[{"title": "A"}]\n[\n],[]\n[ {"title": "B"}][]', [2, 5]),
    ],
)
def test_it_gives_each_record_the_line_where_it_starts(name, text, lines):
    assert read(name, text) == [
        (f"{name}, line {line}", {"title": title}) for line, title in zip(lines, "AB", strict=True)
    ]


WORDS = st.text(max_size=20) | st.sampled_from(["n/a", "a\u2028b", "03/04/2026", "password=hunter2"])
TIMES = st.datetimes(timezones=st.just(UTC)).map(lambda time: time.replace(year=2024).isoformat())
ATTEMPTS = st.fixed_dictionaries(
    {"action": st.sampled_from(BUILTIN_ACTIONS)},
    optional={
        "outcome": st.sampled_from(["success", "temporary", "failed", "not_run", "unknown"]),
        "started_at": TIMES,
        "recovery_seconds": st.floats(0, 1e6),
        "made_worse": st.booleans(),
        "why": WORDS,
        "not_when": st.lists(WORDS, max_size=2),
    },
)
RECORDS = st.fixed_dictionaries(
    {"title": WORDS.map("Down {}.".format)},
    optional={
        "key": st.integers().map("INC-{}".format),
        "started_at": TIMES,
        "metrics": st.dictionaries(WORDS, st.floats(-1e9, 1e9), max_size=2),
        "deployment": st.fixed_dictionaries({"version": WORDS}),
        "interventions": st.lists(ATTEMPTS, max_size=2),
    },
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(RECORDS)
def test_it_reads_an_exported_record_back_unchanged(data):
    # Twice, since dropping a NUL can leave a space at the end of a text.
    exported = IncidentRecord.model_validate(IncidentRecord.model_validate(data).to_data()).to_data()
    text = json.dumps(exported, ensure_ascii=False)
    assert read("h.jsonl", text, ReadOptions(timezone="Asia/Tokyo")) == [("h.jsonl, line 1", exported)]


def test_it_prefers_the_actions_of_the_workspace_to_everyday_words():
    words = ["Flush cache", "reboot", "rolled back"]
    text = json.dumps({"title": "A", "interventions": [{"action": a, "outcome": "worked"} for a in words]})
    ((_, record),) = read("h.json", text, actions=[*BUILTIN_ACTIONS, "flush_cache", "reboot"])
    assert record["interventions"] == [
        {"action": action, "outcome": "success"} for action in ("flush_cache", "reboot", "rollback")
    ]


def test_it_applies_the_time_zone_to_times_that_have_none():
    text = '{"title": "A", "started_at": "2026-08-03T14:00:00", "resolved_at": "2026-08-03T14:00:00Z"}'
    ((_, record),) = read("h.json", text, ReadOptions(timezone="Europe/Berlin"))
    assert (record["started_at"], record["resolved_at"]) == ("2026-08-03T12:00:00Z", "2026-08-03T14:00:00Z")


def test_it_warns_once_of_each_unknown_field():
    warnings = []
    line = '{"title": "A", "id": 1, "status": "open", "interventons": [], "deployment": {"sha": "1"}}\n'
    read("h.jsonl", line * 3, warn=warnings.append)
    assert warnings == [
        'h.jsonl, line 1: ignored unknown field "interventons" (did you mean "interventions"?)',
        'h.jsonl, line 1: ignored unknown field "deployment.sha"',
    ]


def test_it_warns_of_a_file_with_no_records():
    warnings = []
    assert read("h.jsonl", "\n", warn=warnings.append) == []
    assert warnings == ["h.jsonl: has no records"]


@pytest.mark.parametrize("name", ["h.jsonl", "h.json"])
@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"service": "api"}', "title: is required"),
        ('"A"', "should be a JSON object"),
        ('{"title": "A" "key": 1}', "is not valid JSON at column 15"),
        ('{"title": "A", "title": "B"}', "title: is given twice"),
        ('{"title": "A", "metrics": {"rate": NaN}}', "metrics.rate: should be"),
        ('{"title": "A", "started_at": "03/04/2026"}', "started_at: should be"),
        ('{"title": "A", "interventions": [7]}', "interventions[0]: should be a JSON object"),
        (
            '{"title": "A", "interventions": [{"action": "pray"}]}',
            'interventions[0].action: "pray" is not an action',
        ),
        pytest.param('{"title": ' + "[" * 100_000, "is nested too deeply", id="deep"),
        pytest.param('{"title": ' + "9" * 5_000 + "}", "has a number with too many digits", id="long"),
    ],
)
def test_it_names_the_file_line_and_field_of_a_bad_record(name, record, message):
    assert refusal(name, '{"title": "Fine"}\n' + record).startswith(f"{name}, line 2: {message}")


def test_it_counts_metrics_before_it_checks_each():
    record = {"title": "A", "metrics": {f"m{number}": "x" for number in range(201)}}

    assert refusal("h.json", json.dumps(record)) == "h.json, line 1: metrics: should have at most 200 items"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_it_asks_for_an_encoding_and_then_uses_it(encoding):
    content = '{"title": "Café"}'.encode(encoding)
    assert "--encoding" in refusal("h.jsonl", content)
    assert read("h.jsonl", content, ReadOptions(encoding=encoding))[0][1] == {"title": "Café"}


def test_it_refuses_an_encoding_that_does_not_exist():
    assert refusal("h.jsonl", "{}", ReadOptions(encoding="elvish")).startswith('--encoding: "elvish" is not')


@pytest.mark.parametrize(
    ("option", "flag"), [("timezone", "--timezone"), ("date_order", "--date-order"), ("decimal", "--decimal")]
)
def test_it_refuses_a_bad_option(option, flag):
    with pytest.raises(InvalidInputError, match=flag):
        ReadOptions(**{option: "../Mars"})
