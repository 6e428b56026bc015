"""An import under way, and the report that it leaves."""

import sqlite3
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.storage import atomic, execute, fetch_value
from ghostpaw_core.storage.stored_rows import read_text_rows, texts_of
from ghostpaw_core.text import secrets
from ghostpaw_core.tools.secret_check import secret_question
from ghostpaw_core.transfer.line_counter import LineCounter
from ghostpaw_core.transfer.source import SizeLimit, Source

T = TypeVar("T")
# Called with the name of a stage, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]
_MAX_LINES_NAMED = 20
_MAX_FILES_NAMED = 10


class Added(NamedTuple):
    line: int
    kind: str
    id: int | None


class Remark(NamedTuple):
    line: int
    message: str
    code: str = "note"


class Left(NamedTuple):
    """A record from an earlier import that the file no longer has, and the line in its place."""

    kind: str
    id: int
    text: str
    replaced_by_line: int | None


class PassedOver(NamedTuple):
    """A file or folder that was found in a folder, and not read."""

    path: str
    reason: str


@dataclass(frozen=True)
class ImportReport:
    """What was `added`, `skipped` as held already, or `unmapped`, and what deserves a look.

    `left` has what an earlier import took from the file, and it has lost since. `updated` counts
    what `update` did to the records that were held.

    After a folder or several files, this is the sum of the reports in `by_file`.
    """

    format: str
    dry_run: bool
    added: tuple[Added, ...]
    skipped: tuple[Remark, ...]
    unmapped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]
    left: tuple[Left, ...] = ()
    updated: Mapping[str, int] = field(default_factory=dict, hash=False)
    by_file: Mapping[str, "ImportReport"] = field(default_factory=dict, hash=False)
    passed_over: tuple[PassedOver, ...] = ()


class _DryRunError(Exception):
    """Rolls a dry run's transaction back."""


@dataclass(eq=False)
class ImportJob:
    """One file, as a format's reader works with it.

    The reader parses it, and gives `queue_write` a function that writes inside `transaction()`.
    It notes here what became of each line, and that makes the report.
    """

    db: sqlite3.Connection
    source: Source
    now: datetime
    scope: str | None
    dry_run: bool
    progress: Progress
    added: list[Added] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    unmapped: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    update: bool = False
    left: list[Left] = field(default_factory=list)
    updated: Counter[str] = field(default_factory=Counter)
    # Whether to ask about a secret, and store nothing. Derived columns aren't searched for one.
    refuses_secrets: bool = False
    derived_columns: Collection[str] = ()
    format: str = ""
    # Whether the file is one of several, around which the transaction is open already.
    shares_transaction: bool = False
    linked_jobs: list["ImportJob"] = field(default_factory=list)
    _writes: list[Callable[[], None]] = field(default_factory=list)

    @property
    def has_changes(self) -> bool:
        return bool(self.added or self.updated)

    def queue_write(self, write: Callable[[], None]) -> None:
        """It runs once all of the import's files are parsed."""
        self._writes.append(write)

    def run_queued_writes(self) -> None:
        for write in self._writes:
            write()

    def add_linked_file(self, path: Path, max_bytes: int) -> "ImportJob":
        """The job for a further file of this format, which the caller goes on to parse."""
        limit = SizeLimit(max_bytes, self.format)
        source = Source.read(path, lambda start: limit, show_path=True)
        limit.check(source.label, len(source.data))
        job = ImportJob(
            self.db,
            source,
            self.now,
            self.scope,
            self.dry_run,
            self.progress,
            update=self.update,
            refuses_secrets=self.refuses_secrets,
            derived_columns=self.derived_columns,
            format=self.format,
        )
        self.linked_jobs.append(job)
        return job

    def add(self, line: int, kind: str, record_id: int | None) -> None:
        """Note that the line gave a new record."""
        if self.dry_run:
            record_id = None
        self.added.append(Added(line, kind, record_id))

    def skip(self, line: int, why: str) -> None:
        """Lines with the same words are reported together, so keep the record's text out of it."""
        self.skipped.append(Remark(line, why))

    def cannot_map(self, line: int, what: str) -> None:
        self.unmapped.append(Remark(line, what))

    def warn(self, line: int, code: str, message: str) -> None:
        self.warnings.append(Remark(line, message, code))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The import's one transaction, which a dry run rolls back."""
        with ExitStack() as stack:
            if not self.shares_transaction:
                stack.enter_context(import_transaction(self.db, self.dry_run, self.refuses_secrets))
                if self.refuses_secrets:
                    stack.enter_context(refusing_new_secrets([self]))
            yield

    @contextmanager
    def at_line(self, line: int) -> Iterator[None]:
        """Name the line in any error that a record's values cause."""
        try:
            yield
        except GhostPawError as error:
            if isinstance(error, StorageError) or "line" in error.details:
                raise
            raise self.source.error(line, error.message) from error

    def with_progress(self, stage: str, items: Collection[T]) -> Iterator[T]:
        """Yield the items, and report the progress after each."""
        for done, item in enumerate(items, 1):
            yield item
            self.progress(stage, done, len(items))

    def warn_of_secrets(self) -> None:
        """Name the lines with a secret, where they are part of a record that was added."""
        message = f"This seems to hold a key, token or password. {secrets.ADVICE}"
        for line in {line for line, _ in self.find_secrets_in_added_lines()}:
            self.warn(line, secrets.WARNING_CODE, message)

    def report(self) -> ImportReport:
        return ImportReport(
            format=self.format,
            dry_run=self.dry_run,
            added=tuple(self.added),
            skipped=tuple(sorted(self.skipped)),
            unmapped=tuple(sorted(self.unmapped)),
            warnings=tuple(sorted(self.warnings)),
            left=tuple(self.left),
            updated=dict(self.updated),
        )

    def find_secrets_in_added_lines(self) -> Iterator[tuple[int, str]]:
        """Each secret in the file after its line, if that is part of a record that was added."""
        if not self.added:
            return
        added_lines = {added.line for added in self.added}
        other_lines = {remark.line for remark in self.skipped + self.unmapped}
        record_starts = sorted(added_lines | other_lines)
        text = self.source.data.decode(errors="replace")
        counter = LineCounter(text)
        for start, end in secrets.secret_spans(text):
            line = counter.line_at(start)
            # A line belongs to the last record that starts at or before it, or else to the first.
            index = max(0, bisect_right(record_starts, line) - 1)
            if record_starts[index] in added_lines:
                yield line, text[start:end]


@contextmanager
def import_transaction(db: sqlite3.Connection, dry_run: bool, may_refuse: bool) -> Iterator[None]:
    """With `may_refuse`, a rollback leaves no trace of the text."""
    if may_refuse:
        with _writing_only_on_commit(db), atomic(db):
            yield
        return
    with suppress(_DryRunError), atomic(db):
        yield
        if dry_run:
            raise _DryRunError


@contextmanager
def refusing_new_secrets(jobs: Sequence[ImportJob]) -> Iterator[None]:
    """Search both the files and what was written, as a format may encode or rearrange a text."""
    db = jobs[0].db
    before = read_text_rows(db, jobs[0].derived_columns)
    yield
    after = read_text_rows(db, jobs[0].derived_columns)
    # A record that the import only edits may keep the secret that it has.
    kept_values = secrets.secrets_in_all(texts_of(before - after))
    new_values = secrets.secrets_in_all(texts_of(after - before)) - kept_values
    places = []
    for job in jobs:
        if lines := _find_secret_lines(job, new_values, kept_values):
            places.append(_describe_lines(job.source.label, lines))
    if not places and not new_values:
        return
    if not places:
        places = [job.source.label for job in jobs]
    place = "; ".join(places[:_MAX_FILES_NAMED])
    if len(places) > _MAX_FILES_NAMED:
        place += f"; and {len(places) - _MAX_FILES_NAMED:,} more files"
    raise secret_question(f"A key, token or password seems to be in {place}.")


def _find_secret_lines(job: ImportJob, new_values: Set[str], kept_values: Set[str]) -> list[int]:
    lines = set()
    located_values = set()
    for line, value in job.find_secrets_in_added_lines():
        if value not in kept_values:
            lines.add(line)
            located_values.add(value)
    for value in sorted(new_values - located_values)[:_MAX_LINES_NAMED]:
        position = job.source.data.find(value.encode())
        if position >= 0:
            lines.add(job.source.data.count(b"\n", 0, position) + 1)
    return sorted(lines)


@contextmanager
def _writing_only_on_commit(db: sqlite3.Connection) -> Iterator[None]:
    """Otherwise a large transaction leaves its text in the log, even if it is rolled back."""
    spills = fetch_value(db, "PRAGMA cache_spill")
    execute(db, "PRAGMA cache_spill = OFF")
    try:
        yield
    finally:
        if spills:
            execute(db, "PRAGMA cache_spill = ON")


def _describe_lines(file_name: str, lines: list[int]) -> str:
    noun = "line" if len(lines) == 1 else "lines"
    numbers = ", ".join(str(line) for line in lines[:_MAX_LINES_NAMED])
    if len(lines) > _MAX_LINES_NAMED:
        numbers += f" and {len(lines) - _MAX_LINES_NAMED:,} more"
    return f"{file_name}, {noun} {numbers}"
