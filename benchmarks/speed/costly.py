"""`python -m benchmarks.speed.costly [WORD ...]`: what `import --dry-run` spends on files made to be costly.

Each is read under a cap on memory and processor time. Those named "inside" are just inside the limits.
"""

import io
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from multiprocessing import get_context
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from benchmarks.speed.server import MANAGE
from memory.files import documents, html, json_history, pdf, rows, table
from memory.files.text import MAX_DOCUMENT_CHARACTERS, MAX_MARKUP_BYTES, MEGABYTE

CAP_MEGABYTES = 1_500
CAP_SECONDS = 20
HISTORY_BYTES = 90 * MEGABYTE
# Left under each limit, for what surrounds the repeated part.
ROOM = 100
SHOWN_CHARACTERS = 100

OPENING = (
    "# Postmortem: checkout outage\n\n## Root cause\n\nA bad deploy. We rolled back, which fixed it.\n\n"
)
JIRA_HEADER = "Issue key,Summary,Issue id\n"
TAGS = html.MAX_ELEMENTS - ROOM
PARAGRAPHS, RUNS = documents.MAX_DOCX_PARAGRAPHS - ROOM, documents.MAX_DOCX_RUNS - ROOM


def filled(piece: str, size: int = HISTORY_BYTES) -> str:
    return piece * (size // len(piece))


def markdown(piece: str) -> str:
    most_by_lines = (documents.MAX_DOCUMENT_LINES - ROOM) // len(piece.strip().splitlines())
    return OPENING + piece * min(most_by_lines, (MAX_DOCUMENT_CHARACTERS - 2 * ROOM) // len(piece))


def tag(attributes: int) -> str:
    return f"<p {' '.join(f'a{number}=1' for number in range(attributes))}>x"


def zipped(members: Iterable[tuple[str, str]]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members:
            archive.writestr(name, text)
    return packed.getvalue()


def empty_members(count: int, suffix: str) -> bytes:
    return zipped((f"{number}{suffix}", "") for number in range(count))


def word(body: str, other_parts: int = 0) -> bytes:
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
    return zipped([("word/document.xml", document), *((str(number), "") for number in range(other_parts))])


def word_table(row_count: int, cells: int) -> bytes:
    cell = "<w:tc><w:p><w:r><w:t>x</w:t></w:r></w:p></w:tc>"
    return word(f"<w:tbl>{f'<w:tr>{cell * cells}</w:tr>' * row_count}</w:tbl>")


def pages(count: int, drawing: str = "") -> bytes:
    writer = PdfWriter()
    for _ in range(count):
        page = writer.add_blank_page(600, 800)
        if drawing:
            fonts = DictionaryObject({NameObject("/F"): DictionaryObject()})
            page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
            contents = ContentStream(None, writer)
            contents.set_data(drawing.encode())
            page.replace_contents(contents)
            page.compress_content_streams()
    writer.write(written := io.BytesIO())
    return written.getvalue()


FILES: dict[str, Callable[[], str | bytes]] = {
    "ordinary.md": lambda: OPENING,
    "objects.json": lambda: f"[{filled('{},')}{{}}]",
    "objects-in-a-record.json": lambda: f'{{"title":"x","symptoms":[{filled("{},")}{{}}]}}',
    "objects-inside.json": lambda: (
        f'{{"title":"x","symptoms":[{"{}," * (json_history.MAX_VALUES // 2 - ROOM)}{{}}]}}'
    ),
    "metrics-inside.json": lambda: (
        '{"title":"x","metrics":{'
        + ",".join(f'"{number}":"x"' for number in range(json_history.MAX_VALUES - ROOM))
        + "}}"
    ),
    "empty-arrays.json": lambda: filled("[]"),
    "nesting.json": lambda: filled("["),
    "nesting-inside.jsonl": lambda: filled(f'{{"title":"x","y":{"[" * 99}{"]" * 99}}}\n', MEGABYTE),
    "objects.jsonl": lambda: filled("{}\n"),
    "empty-lines.jsonl": lambda: filled("\n"),
    "columns.csv": lambda: "title" + filled(",a"),
    "columns-in-a-row.csv": lambda: "title\nx" + filled(",ab"),
    "columns-inside.csv": lambda: (
        "title"
        + "".join(f",metrics.m{number}" for number in range(table.MAX_COLUMNS - 1))
        + "".join(f"\nx{number}" for number in range(table.MAX_CELLS // table.MAX_COLUMNS - 1))
    ),
    "cells-inside.csv": lambda: (
        "title" + ",other" * 499 + ("\nx" + ",ab" * 99 + "," * 400) * (table.MAX_FILLED_CELLS // 100 - ROOM)
    ),
    "empty-rows.csv": lambda: "title,action\n" + filled(",\n"),
    "tiny-rows.csv": lambda: "title,action\n" + filled("x,y\n"),
    "tiny-rows-inside.csv": lambda: (
        "title" + "".join(f"\nx{number}" for number in range(rows.MAX_ROWS - ROOM))
    ),
    "jira-empty-rows.csv": lambda: JIRA_HEADER + filled(",\n"),
    "jira-bad-rows.csv": lambda: JIRA_HEADER + filled("x\n"),
    "jira-columns.csv": lambda: JIRA_HEADER + filled("ab,"),
    "jira-objects.json": lambda: f'{{"startAt":0,"issues":[{{"key":"A-1","fields":{{}}}}{filled(",{}")}]}}',
    "attributes.html": lambda: tag(1_500_000),
    "attributes-inside.html": lambda: (
        tag(html.MAX_TAG_ATTRIBUTES) * (html.MAX_ATTRIBUTES // html.MAX_TAG_ATTRIBUTES)
    ),
    "tags.html": lambda: filled("<p>x", 20 * MEGABYTE),
    "tags-inside.html": lambda: "<p>x" * TAGS,
    "cells-inside.html": lambda: "<table>" + ("<tr>" + "<td>x" * 9) * (TAGS // 10),
    "nesting-inside.html": lambda: "<div>" * (html.MAX_DEPTH - 2) + "<p>x" * (TAGS - ROOM),
    "paragraphs.docx": lambda: word(filled("<w:p/>", 9 * MEGABYTE)),
    "paragraphs-inside.docx": lambda: word("<w:p/>" * PARAGRAPHS),
    "runs-inside.docx": lambda: word(f"<w:p>{'<w:r/>' * RUNS}</w:p>"),
    "bold-runs-inside.docx": lambda: word(
        f"<w:p>{'<w:r><w:rPr><w:b/></w:rPr><w:t>x</w:t></w:r>' * RUNS}</w:p>"
    ),
    "tags-inside.docx": lambda: word(
        "<w:p><w:r><w:t>x</w:t><w:tab/><w:tab/></w:r></w:p>" * min(PARAGRAPHS, RUNS)
    ),
    "table-inside.docx": lambda: word_table(PARAGRAPHS // 21, 10),
    "parts.docx": lambda: word("<w:p/>", 200_000),
    "empty-pages.pdf": lambda: pages(50_000),
    "empty-pages-inside.pdf": lambda: pages(pdf.MAX_PAGES),
    "drawings-inside.pdf": lambda: pages(100, filled("q Q ", MAX_MARKUP_BYTES // 100 - ROOM)),
    "drawing-inside.pdf": lambda: pages(1, filled("q Q ", MAX_MARKUP_BYTES - ROOM)),
    "headings.md": lambda: filled("# x\n", MAX_DOCUMENT_CHARACTERS),
    "headings-inside.md": lambda: markdown("# x\n"),
    "paragraphs-inside.md": lambda: markdown("x\n\n"),
    "list-levels-inside.md": lambda: markdown("- " * 15 + "x\n"),
    "indented-lists-inside.md": lambda: markdown("".join("  " * level + "- x\n" for level in range(50))),
    "cells-inside.md": lambda: markdown("|x" * 100 + "\n" + "|-" * 100 + "\n" + "|x\n" * 600 + "\n"),
    "sentences-inside.md": lambda: OPENING + filled("We ran it. ", MAX_DOCUMENT_CHARACTERS - 2 * ROOM),
    "members.zip": lambda: empty_members(250_000, ".md"),
    "members-inside.zip": lambda: empty_members(200_000, ".md"),
    "history-members-inside.zip": lambda: empty_members(200_000, ".csv"),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the files with one of these in their name")
    words = parser.parse_args().words or [""]
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "CAUSALOPS_HOME": str(Path(folder, "home"))}
        command = [sys.executable, str(MANAGE)]
        subprocess.run([*command, "verify"], env=environment, check=True, stdout=subprocess.DEVNULL)
        for path in (Path(folder, name) for name in FILES if any(word in name for word in words)):
            # Made in another process, since a child's peak memory starts at its parent's.
            maker = get_context("spawn").Process(target=_write, args=(path,))
            maker.start()
            maker.join()
            cost = _cost([*command, "import", "--dry-run", str(path)], environment)
            print(f"{path.name:<28}{path.stat().st_size // 1_000:>7,} kB{cost}", flush=True)
            path.unlink()


def _write(path: Path) -> None:
    content = FILES[path.name]()
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _cost(command: list[str], environment: dict[str, str]) -> str:
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, preexec_fn=_cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        message = _message(output, Path(command[-1]).name) if process.returncode >= 0 else "STOPPED at a cap"
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1_024
    return f"{seconds:>6.1f} s{megabytes:>6,} MB  {message[:SHOWN_CHARACTERS]}"


def _message(lines: Iterable[str], name: str) -> str:
    """The last line about the file, or else the last of all."""
    last = named = ""
    for last in filter(None, map(str.strip, lines)):
        named = last.partition(name)[2].lstrip("):, ") or named
    return last if last.endswith("MemoryError") else named or last


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_MEGABYTES * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS,) * 2)


if __name__ == "__main__":
    main()
