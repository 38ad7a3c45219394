"""One import of any files. Each is one source, and one bad file does not stop the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal, TypeVar

from causalops.auth.permissions import Ability, Actor
from causalops.lib.digests import digest
from causalops.lib.errors import RefusedError
from causalops.lib.redaction import clean_text
from incidents.catalogue import action_names
from incidents.importers.archives import content_of, watched, with_members
from incidents.importers.documents import take_postmortem, take_runbooks
from incidents.importers.history import file_origin, store_plan
from incidents.importers.items import item_records, read_prose
from incidents.importers.joining import Joins, join_related, joins_after
from incidents.importers.plan import OnClash, Plan, plan_records
from incidents.importers.reports import HISTORY, MAX_EXAMPLES, POSTMORTEMS, RUNBOOKS, FileReport, example_of
from incidents.importers.tools import Export, File, Item, LeftOut, Options, Problem, find_exports
from memory.files.documents import document_text
from memory.files.history import HISTORY_SUFFIXES, read_history
from memory.models.store import Channel, Source
from memory.reader.genre import NotAPostmortemError
from memory.record_data import RecordData
from memory.runbooks.formats import is_document
from memory.runbooks.library import runbook_origin
from memory.screening.holds import waiting_holds
from memory.store.revisions import Origin

RUNBOOK_FOLDERS = {"runbook", "runbooks", "playbooks"}
RECORDS_PER_REPORT = 200

T = TypeVar("T")

# What is being done, how much of it is done, and of how much: 0 if that is not known yet.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Settings:
    options: Options = field(default_factory=Options)
    trust: float | None = None
    dry_run: bool = False
    skip_bad_rows: bool = False
    on_clash: OnClash = ""
    # "found": the documents that look like runbooks, or are in a folder of them.
    runbooks: Literal["none", "found", "all"] = "none"
    # For runbooks in a folder, each one's path within it.
    runbook_paths: Mapping[File, str] = field(default_factory=dict)
    insist: bool = False
    # An upload has no path to show that it is the same file as before, so it replaces nothing unasked.
    is_upload: bool = False


class Import:
    def __init__(self, settings: Settings, *, actor: Actor, progress: Progress = lambda *_: None) -> None:
        actor.require(Ability.CURATE)
        self._settings, self._actor, self._progress = settings, actor, progress
        self._unstored: list[RecordData] = []
        self._may_join = False

    def read(self, files: Iterable[File]) -> Iterator[FileReport]:
        """Stores each source as it goes, unless this is a dry run. Call `join` afterwards."""
        with ExitStack() as opened:
            sound = []
            for found in with_members(files, opened):
                if isinstance(found, Problem):
                    yield FileReport(name=clean_text(found.source.name), problems=[clean_text(found.message)])
                else:
                    sound.append(found)
            exports, others = ([], sound) if self._settings.runbooks == "all" else self._recognise(sound)
            for export in exports:
                yield from self._export(export)
            # A postmortem looks for the incident that its name gives, so history goes first.
            others.sort(key=lambda file: not _is_history(file))
            for file in self._counted("Files", others):
                with self._report(file.path) as report:
                    self._file(file, report)
                yield report

    def join(self) -> Joins:
        if not self._may_join:
            return Joins(0, [])
        self._progress("Joining", 0, 0)
        if self._settings.dry_run:
            return joins_after(self._actor.workspace, self._unstored)
        return join_related(self._actor)

    def _counted(self, label: str, things: list[T]) -> Iterator[T]:
        for done, thing in enumerate(things):
            self._progress(label, done, len(things))
            yield thing

    def _recognise(self, files: list[File]) -> tuple[list[Export], list[File]]:
        self._progress("Recognising files", 0, 0)
        return find_exports(files, self._settings.options)

    @contextmanager
    def _report(self, path: PurePosixPath, kind: str = "") -> Iterator[FileReport]:
        report = FileReport(name=clean_text(path.name), kind=kind)
        try:
            yield report
        except RefusedError as error:
            report.counts, report.good_records = Counter(), 0
            is_named = report.name in str(error)
            report.problems.append(str(error) if is_named else f"{report.name}: {error}")

    def _origin(self, path: PurePosixPath, channel: str) -> Origin:
        if self._settings.is_upload:
            return Origin(channel, f"upload:{path}", path.name or "upload", self._settings.trust)
        return file_origin(Path(path), channel, self._settings.trust)

    def _export(self, export: Export) -> Iterator[FileReport]:
        results: defaultdict[PurePosixPath, list[Item | LeftOut | Problem]] = defaultdict(list)
        read_bytes = 0

        # A tool's reader gives nothing until it has been through all of its files.
        def on_read(size_bytes: int) -> None:
            nonlocal read_bytes
            read_bytes += size_bytes
            self._progress(f"Reading {export.title}, in kB", read_bytes // 1_000, 0)

        export = replace(export, files=[watched(file, on_read) for file in export.files])
        for count, result in enumerate(export.read(self._settings.options)):
            results[result.source].append(result)
            if count % RECORDS_PER_REPORT == 0:
                self._progress(f"Records of {export.title}", count, 0)
        paths = {file.path for file in export.files}
        if not results:
            yield FileReport(name=clean_text(export.files[0].path.name), kind=export.title)
        for source in list(results):
            with self._report(source, export.title) as report:
                self._items(source, results.pop(source), report, is_one_file=source in paths)
            yield report

    def _items(
        self,
        source: PurePosixPath,
        found: list[Item | LeftOut | Problem],
        report: FileReport,
        *,
        is_one_file: bool,
    ) -> None:
        report.left_out.update(one.reason for one in found if isinstance(one, LeftOut))
        problems = [clean_text(one.message) for one in found if isinstance(one, Problem)]
        # In a folder, a bad file is no reason to leave out the others.
        report.problems += problems if is_one_file else []
        items = [one for one in found if isinstance(one, Item)]
        found.clear()
        for item in self._counted("Postmortems", [item for item in items if item.kind == "postmortem"]):
            # Known by its page, so that a later export updates it.
            name = source.name if source.suffix == ".html" else item.record.title
            origin = Origin(Channel.POSTMORTEM, f"{item.tool}:{item.id}", name, self._settings.trust)
            self._postmortem(origin, item.text, report, insist=True)
        if items := [item for item in items if item.kind != "postmortem"]:
            origin = self._origin(source, Channel.HISTORY)
            records = item_records(self._counted(f"Comparing {report.name}", items))
            self._history(origin, records, report, [item for item in items if item.prose])
        report.problems += [] if is_one_file else problems

    def _file(self, file: File, report: FileReport) -> None:
        settings, name = self._settings, file.path.name
        if settings.runbooks != "all" and _is_history(file):
            report.kind = HISTORY
            records = read_history(
                name,
                content_of(file),
                settings.options.reading,
                actions=action_names(self._actor.workspace),
                warn=report.warnings.append,
                refuse=report.refuse,
                progress=partial(self._progress, f"Reading {report.name}"),
            )
            data = ((place, record.to_data()) for place, record in records)
            self._history(self._origin(file.path, Channel.HISTORY), data, report, [])
            return
        is_filed_so = not RUNBOOK_FOLDERS.isdisjoint(
            part.lower().removesuffix(".zip") for part in file.path.parts
        )
        if settings.runbooks == "all" or (settings.runbooks == "found" and is_filed_so):
            if is_document(name) or file in settings.runbook_paths:
                self._runbooks(file, report)
            else:
                report.kind, report.left_out["no document"] = RUNBOOKS, 1
            return
        report.kind = POSTMORTEMS
        text = document_text(name, content_of(file), encoding=settings.options.reading.encoding)
        try:
            self._postmortem(
                self._origin(file.path, Channel.POSTMORTEM), text, report, insist=settings.insist
            )
        except NotAPostmortemError as error:
            if settings.runbooks == "found" and error.genre == "a runbook":
                self._runbooks(file, report)
            else:
                report.problems.append(f"{report.name}: {error}. To keep it as a postmortem, add --insist")

    def _runbooks(self, file: File, report: FileReport) -> None:
        report.kind, path = RUNBOOKS, clean_text(str(file.path))
        within = self._settings.runbook_paths.get(file, "")
        within = clean_text(within) if within else path.rpartition(".zip/")[2]
        locator = f"upload:{within}" if self._settings.is_upload else path
        origin = runbook_origin(locator, within, self._settings.trust)
        reading, dry_run = self._settings.options.reading, self._settings.dry_run
        take_runbooks(origin, within, content_of(file), reading, report, actor=self._actor, dry_run=dry_run)
        report.detail = surprise(origin, self._actor) or report.detail

    def _postmortem(self, origin: Origin, text: str, report: FileReport, *, insist: bool) -> None:
        settings = self._settings
        take = partial(take_postmortem, actor=self._actor, insist=insist)
        if origin.locator.startswith("upload:") and not settings.dry_run:
            trial = FileReport()
            take(origin, text, trial, dry_run=True)
            report.clashes += trial.clashes
            if trial.clashes and settings.on_clash == "keep_both":
                origin = _beside(origin, digest(text))
            elif trial.clashes and self._is_undecided(report):
                return
        take(origin, text, report, dry_run=settings.dry_run)
        report.detail = surprise(origin, self._actor) or report.detail
        self._may_join = True

    def _history(
        self,
        origin: Origin,
        records: Iterator[tuple[str, RecordData]],
        report: FileReport,
        with_prose: list[Item],
    ) -> None:
        settings = self._settings
        examples: list[RecordData] = []

        def noted() -> Iterator[tuple[str, RecordData]]:
            for place, record in records:
                examples.extend([record] if len(examples) < MAX_EXAMPLES else [])
                yield place, record

        plan = plan_records(
            self._actor.workspace,
            origin,
            noted(),
            # So that an upload's clashes are listed to choose from, and not refused one by one.
            on_clash=settings.on_clash or ("update" if settings.is_upload else ""),
            refuse=report.refuse,
            progress=partial(self._progress, f"Checking {report.name}"),
        )
        is_kept_out = bool(report.problems) and not settings.skip_bad_rows
        is_stored = not (is_kept_out or settings.dry_run)
        unread = plan if is_stored else Plan(new=examples)
        read_prose(unread, with_prose, partial(self._progress, f"Reading what was said in {report.name}"))
        report.examples, report.clashes = [example_of(record) for record in examples], plan.clashes
        if is_kept_out:
            report.good_records = len(plan.new) + len(plan.changed)
            return
        if settings.is_upload and plan.clashes and self._is_undecided(report):
            return
        if settings.is_upload and plan.clashes and settings.on_clash == "keep_both":
            origin, plan.dropped = _beside(origin, plan.content_digest), 0
        if is_stored:
            store_plan(origin, plan, actor=self._actor, progress=partial(self._storing, report.name))
        else:
            self._unstored += plan.new + plan.changed
        report.counts.update(
            new=len(plan.new), changed=len(plan.changed), unchanged=plan.unchanged, retracted=plan.retracted
        )
        dropped = f"{plan.dropped:,} no longer in the file stay in memory" if plan.dropped else ""
        report.detail = surprise(origin, self._actor) or dropped
        self._may_join = True

    def _storing(self, name: str, done: int, total: int) -> None:
        if done < total:
            self._progress(f"Storing {name}", done, total)
        else:
            self._progress(f"Indexing {name}", 0, 0)

    def _is_undecided(self, report: FileReport) -> bool:
        if self._settings.on_clash or self._settings.dry_run:
            return False
        report.problems.append(
            f"{report.name}: would replace what was imported before: add --update or --keep-both"
        )
        return True


def _is_history(file: File) -> bool:
    return file.path.suffix.lower() in HISTORY_SUFFIXES


def _beside(origin: Origin, content_digest: str) -> Origin:
    """Another source, for another file of the same name."""
    return replace(origin, locator=f"{origin.locator} ({content_digest[:8]})")


def surprise(origin: Origin, actor: Actor) -> str:
    """What a person would otherwise wrongly assume of the file, now that it is in."""
    source = Source.objects.filter(
        workspace=actor.workspace, locator=clean_text(origin.locator), retracted_revision=None
    ).first()
    if source is None:
        return ""
    if hold := waiting_holds(actor.workspace).filter(write__source=source).first():
        return f"in quarantine, with no effect until a person promotes it. {hold.reason}"
    if origin.trust not in (None, source.trust):
        return f"its trust stays {source.trust:g}: --trust applies only to what is new or changed"
    return ""
