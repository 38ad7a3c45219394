"""Cuts a document into headings and entries, whether it has Markdown's markup or has lost it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.front_matter import front_matter_plugin

from memory.reader.structure import markup, sections, times

UNMARKED_LEVEL = 7
LEAD_CHARACTERS = 160
# A heading, paragraph or table cell is three tokens. A long postmortem has a few thousand.
MAX_TOKENS = 150_000


def _skip_the_rest(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """A parser's rule that leaves what follows as plain lines, since a few characters can make many tokens."""
    is_spent = len(state.tokens) > MAX_TOKENS
    if is_spent and not silent:
        state.line = end_line
    return is_spent


# An indented line is far more often wrapped prose than code, and HTML blocks hold prose too.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 40})
    .enable("table")
    .disable(["inline", "text_join", "code", "html_block", "reference"])
    .use(front_matter_plugin)
)
# The rules that can end a quotation are also asked at each row of a table.
_PARSER.block.ruler.before("table", "skip_the_rest", _skip_the_rest, {"alt": ["blockquote"]})
_BULLET = re.compile(
    r" *+(?:(?:[-–*+•◦▪●‣·]|\d{1,3}[.)]|#{1,6}|={2,6}) ++){0,8}+(?P<box>\\?\[[ xX]\\?\] |[☐☑☒] )?"
)
_NO_PROSE = re.compile(r" *+(?:\[[^\]]{1,100}\]: *\S+ *$|```|~~~|[-=_*|:+ ]*+$)")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]{2,100}\1:?|={2,6}[^=]{2,100}={2,6}")
FIELD = re.compile(r"(?P<name>[A-Za-z][\w /()'-]{1,32}?) ?(?::(?: |$)|\| ?)")
STATUS = re.compile(r"(?:Resolved|Monitoring|Identified|Investigating|Update|Mitigated)(?: ?[-–—:(] ?|$)")
MILESTONE = re.compile(
    r"(?:first |incident |time |impact |outage )?(?:detected|declared|start(?:ed)?|began|end(?:ed)?|resolved|repaired"
    r"|mitigated)(?: time| at| on)?:? (?=\w)",
    re.I,
)
SPEAKER = re.compile(r"(?=[^\W\d]|@)(?:[\w.@-]{1,20} ){1,3}\(?(?=\d\d?:\d\d(?: ?[AP]M)?\)?(?:$|:))")


@dataclass(slots=True)
class Block:
    start: int
    end: int
    level: int = 0
    """A heading's depth; 0 for anything else."""
    listed: bool = False
    box: str = ""
    """The checkbox that opens it."""
    row: bool = False
    code: bool = False
    front_matter: bool = False


def split(source: str, masked: str) -> list[Block]:
    lines = source.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    kinds = _line_kinds(source, len(lines))
    blocks: list[Block] = []
    previous = ""
    is_plain = not any(kind in ("h2", "h3") for kind in kinds)
    for number, line in enumerate(lines):
        if _NO_PROSE.match(line):
            previous = ""
            continue
        block = _line_block(line, offsets[number], kinds[number])
        words = markup.prose(masked[block.start : block.end])
        if not block.level and _is_unmarked_heading(source[block.start : block.end], words, block, previous):
            block.level = UNMARKED_LEVEL
        stands_alone = not previous and not "".join(lines[number + 1 : number + 2]).strip()
        if (
            is_plain
            and stands_alone
            and not (block.listed or block.code)
            and sections.could_be_section_name(words)
        ):
            block.level = UNMARKED_LEVEL
        if previous and _continues(blocks[-1], previous, block, words, is_marked=line.lstrip()[:1] in "[*`"):
            blocks[-1].end = block.end
        else:
            blocks.append(block)
        previous = words or previous
    return blocks


def _line_kinds(source: str, count: int) -> list[str]:
    kinds = [""] * count
    for kind, first, last in _leaves(source):
        kinds[first:last] = [kind] * (min(last, count) - first)
    return kinds


def _leaves(source: str) -> Iterator[tuple[str, int, int]]:
    for token in _PARSER.parse(source):
        if not token.map:
            continue
        first, last = token.map
        # Several lines above a rule of dashes are a paragraph and a divider, whatever the standard says.
        if token.type == "heading_open" and last - first <= 2:
            yield token.tag, first, last
        elif token.type in ("fence", "tr_open", "front_matter"):
            yield token.type, first, last


def _line_block(line: str, offset: int, kind: str) -> Block:
    bullet = _BULLET.match(line)
    assert bullet is not None  # Every part of the pattern is optional.
    return Block(
        start=offset + bullet.end(),
        end=offset + len(line.rstrip()),
        level=int(kind[1]) if kind.startswith("h") else 0,
        listed=bool(bullet[0].strip()),
        box=bullet["box"] or "",
        row=kind == "tr_open" or line.lstrip().startswith("|"),
        code=kind == "fence" or line.startswith("$ ", bullet.end()),
        front_matter=kind == "front_matter",
    )


def _is_unmarked_heading(line: str, words: str, block: Block, previous: str) -> bool:
    if block.row or block.code or block.front_matter or STATUS.match(words) or MILESTONE.match(words):
        return False
    if sections.is_section_name(words.strip("= ")):
        return True
    is_bold = bool(_BOLD_LINE.fullmatch(line)) and not words.endswith((".", "!")) and ": " not in words
    return is_bold and not block.listed and not previous


def _is_byline(line: str) -> bool:
    speaker = SPEAKER.match(line)
    return speaker is not None and len(line) - speaker.end() <= len("12:00 PM)")


def _continues(last: Block, previous: str, block: Block, words: str, *, is_marked: bool) -> bool:
    """Whether a line is the wrapped remainder of the one above."""
    if block.listed or any(one.level or one.row or one.code or one.front_matter for one in (last, block)):
        return False
    lead = words[:LEAD_CHARACTERS]
    if not is_marked and re.search(
        r"\b(?:at|on|from|to|by|until|since|around|about|and|between|of|approximately)$",
        previous[-20:].lower(),
    ):
        return True
    if times.leading_stamp(lead) or STATUS.match(lead) or SPEAKER.match(lead):
        return False
    if _is_byline(previous) or (lead[:1].isupper() and FIELD.match(lead)):
        return False
    # A short line was ended on purpose, unless the next one reads on.
    return len(previous) > 50 or not lead[:1].isupper()
