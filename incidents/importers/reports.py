"""What an import found and did, for the command and the page to show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from causalops.lib.errors import InvalidInputError, RefusedError
from incidents.importers.plan import Clash
from memory.files.text import MAX_BAD_ROWS
from memory.record_data import RecordData

MAX_EXAMPLES = 3
HISTORY, POSTMORTEMS, RUNBOOKS = "History", "Postmortems", "Runbooks"
_COUNTED_AS = {"retracted": "left out, as retracted earlier"}


@dataclass
class FileReport:
    # How many records were "new", "changed", "unchanged" or "retracted".
    counts: Counter[str] = field(default_factory=Counter)
    detail: str = ""
    name: str = ""
    # A tool's title, or one of the three above.
    kind: str = ""
    examples: list[str] = field(default_factory=list)
    # What is sound but no incident, counted by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # Of a file that its bad rows keep out, how many records are good.
    good_records: int = 0
    clashes: list[Clash] = field(default_factory=list)

    def refuse(self, error: RefusedError) -> None:
        if len(self.problems) >= MAX_BAD_ROWS:
            del self.problems[MAX_EXAMPLES:]
            raise RefusedError(
                f"{self.name}: has more than {MAX_BAD_ROWS:,} bad rows, and was read no further"
            )
        is_placed = not isinstance(error, InvalidInputError) or error.place
        self.problems.append(str(error) if is_placed else f"{self.name}: {error}")

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return self.left_out.most_common()

    @property
    def written(self) -> int:
        return self.counts["new"] + self.counts["changed"]

    @property
    def summary(self) -> str:
        counts = [f"{count:,} {_COUNTED_AS.get(what, what)}" for what, count in self.counts.items() if count]
        return (", ".join(counts) or "no records") + (f" ({self.detail})" if self.detail else "")


def example_of(record: RecordData) -> str:
    facts = [record.get("service"), record.get("started_at", "")[:10]]
    facts += [
        f"{attempt['action'].replace('_', ' ')}: {attempt['outcome'].replace('_', ' ')}"
        for attempt in record.get("interventions", [])[:MAX_EXAMPLES]
    ]
    title = " ".join(record["title"].split())[:120]
    return " · ".join(filter(None, dict.fromkeys((record.get("key"), title, *facts))))


def by_kind(reports: Iterable[FileReport]) -> list[FileReport]:
    """One report for each kind of file that was recognised, named by how many files it had."""
    grouped: dict[str, list[FileReport]] = {}
    for report in reports:
        if report.counts.total() or report.left_out or report.examples:
            grouped.setdefault(report.kind, []).append(report)
    return [
        FileReport(
            sum((one.counts for one in some), Counter()),
            name=some[0].name if len(some) == 1 else f"{len(some):,} files",
            kind=kind,
            examples=list(islice(chain.from_iterable(one.examples for one in some), MAX_EXAMPLES)),
            left_out=sum((one.left_out for one in some), Counter()),
        )
        for kind, some in grouped.items()
    ]
