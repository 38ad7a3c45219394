"""Actions, outcomes, quantities and lists in the cells of a CSV history."""

import pytest

from tests.memory.files.spreadsheets import read, refusal, table


def attempt(header, cell, **options):
    return read(table(["title", "action", header], ["Down", "restart", cell]), **options)[0]["interventions"][
        0
    ]


def test_it_takes_the_target_from_the_words_after_an_action():
    (tried,) = read("title,action\nDown,Restarted the checkout pods")[0]["interventions"]
    assert (tried["action"], tried["target"]) == ("restart", "checkout pods")


@pytest.mark.parametrize(
    "words",
    [
        "did not roll back",
        "restart then rollback",
        "restart failed",
        "scaled down",
        "restart made it worse",
    ],
)
def test_it_does_not_guess_an_action(words):
    [tried] = read(f"title,action\nDown,{words}")[0]["interventions"]
    assert (tried["action"], tried["target"]) == ("other", words)


def test_it_refuses_one_word_that_names_no_action():
    assert refusal("title,action\nDown,rollbak").startswith(
        'h.csv, line 2: action: "rollbak" is not an action: use one of rollback, restart,'
    )


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        ("Didn’t work", "failed"),
        ("helped for a while", "temporary"),
        ("Not run", "not_run"),
        ("worked?", "unknown"),
    ],
)
def test_it_reads_everyday_outcomes(words, outcome):
    assert attempt("Result", words)["outcome"] == outcome


def test_it_marks_an_attempt_that_made_things_worse():
    assert attempt("outcome", "made it worse") == {
        "action": "restart",
        "outcome": "failed",
        "made_worse": True,
    }


def test_it_does_not_take_an_unticked_box_for_an_attempt():
    assert read("title,action,made_worse\nDown,,FALSE") == [{"title": "Down"}]


@pytest.mark.parametrize(
    ("header", "cell", "seconds"),
    [
        *(("Recovery time", cell, 252) for cell in ("4 min 12 s", "4m12s", "0:04:12", "4,2 min", "PT4M12S")),
        ("Recovery time", "about 1 hour and 5 minutes", 3900),
        ("Recovery (min)", "4.2", 252),
        ("Recovery (min)", "4:12", 252),
        ("recovery_minutes", "30 s", 30),
        ("Time to recover in hours", "1:30", 5400),
        ("recovery_seconds", "1 200", 1200),
    ],
)
def test_it_reads_durations(header, cell, seconds):
    assert attempt(header, cell)["recovery_seconds"] == seconds


def test_it_reads_units_from_a_row_under_the_header():
    (record,) = read("title,error rate,action,recovery\n,%,,min\nDown,37,restart,2")
    assert (record["metrics"], record["interventions"][0]["recovery_seconds"]) == ({"error_rate": 0.37}, 120)


@pytest.mark.parametrize(
    ("header", "cell", "metrics"),
    [
        ("error_rate", "37%", {"error_rate": 0.37}),
        ("Error rate (%)", "37", {"error_rate": 0.37}),
        ("error_rate", "3.7E-01", {"error_rate": 0.37}),
        ("cpu_percent", "37%", {"cpu_percent": 37}),
        ("p95_latency_ms", "4.8s", {"p95_latency_ms": 4800}),
        ("p95LatencyMs", "4800", {"p95_latency_ms": 4800}),
        ("P95 latency (s)", "4,8", {"p95_latency_ms": 4800}),
        ("p95 latency", "4.8 s", {"p95_latency_ms": 4800}),
        ("metrics.Open.Files", "1.234.567", {"Open.Files": 1234567}),
        ("metrics.drift", "−1,234.5", {"drift": -1234.5}),
        ("metrics", "error_rate=37%, lag_seconds: 2 min", {"error_rate": 0.37, "lag_seconds": 120}),
        ("metrics", '{"error_rate": 0.37}', {"error_rate": 0.37}),
    ],
)
def test_it_reads_metrics(header, cell, metrics):
    assert read(table(["title", header], ["Down", cell]))[0]["metrics"] == metrics


@pytest.mark.parametrize(
    ("header", "cell", "items"),
    [
        ("symptoms", "5xx, slow (eu, us), 1,000 queued", ["5xx", "slow (eu, us)", "1,000 queued"]),
        ("symptoms", "- slow, then down\n- 5xx", ["slow, then down", "5xx"]),
        ("symptoms", '["a, b", "c"]', ["a, b", "c"]),
        ("causal_chain", "release -> leak, slowly → 5xx", ["release", "leak, slowly", "5xx"]),
    ],
)
def test_it_reads_lists(header, cell, items):
    assert read(table(["title", header], ["Down", cell]))[0][header] == items


@pytest.mark.parametrize(
    ("other", "options", "value"), [("0,5", {}, 1.234), ("0.5", {}, 1234), ("", {"decimal": "comma"}, 1.234)]
)
def test_it_settles_the_decimal_mark_for_the_whole_file(other, options, value):
    assert read(f"title;queue depth\nA;1,234\nB;{other}", **options)[0]["metrics"] == {"queue_depth": value}


@pytest.mark.parametrize(
    "command",
    ['psql -c "select 1; select 2"', "for n in a b; do drain $n; done", "kubectl drain n1 \\\n  --force"],
)
def test_it_keeps_a_command_whole(command):
    assert attempt("commands", command)["steps"] == [command]


def test_it_keeps_free_text_as_another_action():
    [attempt] = read("title,action,outcome\nSlow,Ran VACUUM on orders,worked")[0]["interventions"]

    assert (attempt["action"], attempt["target"], attempt["outcome"]) == (
        "other",
        "Ran VACUUM on orders",
        "success",
    )
