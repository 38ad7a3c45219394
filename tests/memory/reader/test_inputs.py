import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalops.lib.errors import InvalidInputError
from memory.reader import read_postmortem
from memory.reader.structure import blocks

DOCS = sorted((Path(__file__).parent / "corpus" / "docs").iterdir())
STORY = (
    "Checkout threw 500s for 20 minutes. Restarting the pods didn't help. We rolled back and it recovered."
)


def as_wrapped_text(text):
    lines = re.sub(r"(?m)^#+ |\*\*|`", "", text).replace("\n- ", "\n• ").split("\n")
    return "\n".join(
        line if line.startswith("|") else textwrap.fill(line, 72, break_on_hyphens=False) for line in lines
    )


SAVINGS = {
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "bold headings": lambda text: re.sub(r"(?m)^#+ (.*)$", r"**\1**", text),
    "escaped": lambda text: re.sub(r"(?<=\w)([._-])", r"\\\1", text).replace("'", "’"),
    "wrapped plain text": as_wrapped_text,
    "template debris": lambda text: text + "\n\n<%= partial 'footer' %>\n<!-- We restarted the server. -->\n",
}


def attempts_of(text):
    attempts = read_postmortem(text).record.interventions
    assert all(one.quote and one.quote in text for one in attempts)
    return [(one.action, one.outcome, one.started_at) for one in attempts]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_it_reads_the_same_however_the_document_was_saved(path, saving):
    text = path.read_text(encoding="utf-8")
    assert attempts_of(SAVINGS[saving](text)) == attempts_of(text) != []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n\t", "is empty"),
        ("x" * 1_000_001, "1,000,000 characters"),
        (
            "# Pancakes\n\nWhisk the eggs. Rest the batter. If the first one failed, restart with a hotter pan.",
            "a recipe",
        ),
        (
            "# widget\n\nA client for the API.\n\n## Usage\n\nRestart the server if requests fail with errors.",
            "a README",
        ),
        (
            "# Runbook\n\n## Symptoms\n\nThe API is down.\n\n## Mitigation\n\n- Restart the pods\n- Roll back",
            "a runbook",
        ),
        (
            "# Changelog\n\n## 1.2 (2024-01-05)\n\n- Fixed a crash when the server was down\n- Added a cache",
            "a changelog",
        ),
        (
            "import os\n\ndef restart(server):\n    failed = os.system(server)\n    return failed\n",
            "source code",
        ),
        (
            "# Postmortem\n\n## Summary\n\nDescribe what failed.\n\n## Timeline\n\n## Root cause\n\nWhy was it down?",
            "an empty template",
        ),
    ],
    ids=["blank", "too long", "recipe", "readme", "runbook", "changelog", "code", "empty template"],
)
def test_it_refuses_what_is_not_a_postmortem(text, reason):
    with pytest.raises(InvalidInputError, match=reason):
        read_postmortem(text)


def test_it_accepts_three_sentences():
    record = read_postmortem(STORY).record
    assert record.title == "Checkout threw 500s for 20 minutes"
    assert [(one.action, one.outcome) for one in record.interventions] == [
        ("restart", "failed"),
        ("rollback", "success"),
    ]


def test_it_accepts_a_postmortem_in_which_nothing_was_tried():
    reading = read_postmortem("# DNS outage\n\nThe site was unreachable for an hour. We never found out why.")
    assert reading.record.interventions == []
    assert "No attempt was found. Add any that the text describes." in reading.notes


def test_it_stays_within_the_records_limits():
    entries = "".join(f"- {n // 60:02}:{n % 60:02} Restarted web{n}, with no effect\n" for n in range(230))
    reading = read_postmortem(f"# Outage {'long ' * 900}\n\n## Timeline\n\n{entries}", name="n" * 900)
    assert len(reading.record.interventions) == 200
    assert "Only the first 200 attempts were kept." in reading.notes


@pytest.mark.parametrize(
    "filler", ["> ", "- ", "[", "](", "<a ", "<!--", "_", "| a ", "10:00 ", "a", "*a ", "\n"]
)
def test_it_reads_past_a_long_run_of_anything(filler):
    text = f"# Outage\n\n## Summary\n\n{STORY}\n\n## Impact\n\n{filler * (20_000 // len(filler))}x"
    assert [action for action, _, _ in attempts_of(text)] == ["restart", "rollback"]


@pytest.mark.parametrize(
    "filler",
    ["word\n\n" * 50, "- - word\n" * 50, "> # word\n" * 50, "|a|b|\n|-|-|\n" + "|word|word|\n" * 50],
    ids=["paragraphs", "lists", "quotation", "table"],
)
def test_it_reads_what_follows_too_much_markup_as_plain_lines(monkeypatch, filler):
    monkeypatch.setattr(blocks, "MAX_TOKENS", 30)
    text = f"# Outage\n\n{filler}\n## Afterwards\n\n{STORY}"
    found = blocks.split(text, text)

    assert [text[one.start : one.end] for one in found if one.level == 2] == []
    assert sum(text[one.start : one.end].count("word") for one in found) == filler.count("word")
    assert [action for action, _, _ in attempts_of(text)] == ["restart", "rollback"]


FRAGMENTS = [
    *(
        "\n",
        "\r",
        " ",
        "\x00",
        "\ud800",
        "İ",
        "ß",
        "ſ",
        "٣",
        "- ",
        "# ",
        "|",
        "```",
        "**",
        "[",
        "](",
        ":",
        ". ",
        "\\",
    ),
    *(
        "23:59 ",
        "0:?? ",
        "9999-99-99 ",
        "1970-01-01 ",
        "Feb 29 ",
        "UTC+99 ",
        "PT ",
        "T+9999h ",
        "password: ",
        "token=abc123 ",
    ),
    *(
        "Timeline",
        "Resolved - ",
        "Update",
        "we restarted ",
        "rolled ",
        "back ",
        "the ",
        "of ",
        "pods ",
        "failed again ",
    ),
    *(
        "recovered ",
        "caused by ",
        "within 9999 days ",
        "never restart when ",
        "error rate 999% ",
        "it ",
        "and ",
        "to ",
    ),
]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_it_gives_exact_quotes_or_a_refusal_for_any_text(noise):
    text = f"# Outage 2024-01-01\n\n{STORY} {noise}"
    try:
        attempts = read_postmortem(text).record.interventions
    except InvalidInputError:
        return
    assert all(one.quote in text for one in attempts)


@pytest.mark.parametrize(
    "text",
    [
        "# Meal kits\n\nThe ingredients API was down, so no oven times were shown. We restarted it.",
        "# Changelog page down\n\nThe page returned 500s until we rolled back.",
        "# Apache licence server down\n\nBuilds failed until we restarted it.",
        "# Post-mortem du 3 mai\n\n## Installation\n\nLa base est tombée pendant la mise à jour.",
    ],
)
def test_it_accepts_a_report_that_only_shares_words_with_another_genre(text):
    assert read_postmortem(text).record.title in text
