"""An import under way, and the report that it leaves."""

import sqlite3
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.storage import atomic, execute, fetch_value
from ghostpaw_core.storage.stored_rows import read_text_rows, texts_of
from ghostpaw_core.text import secrets
from ghostpaw_core.tools.secret_check import secret_question
from ghostpaw_core.transfer.line_counter import LineCounter
from ghostpaw_core.transfer.source import Source

T = TypeVar("T")
# Called with the name of a stage, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]
_MAX_LINES_NAMED = 20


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


@dataclass(frozen=True)
class ImportReport:
    """What was `added`, `skipped` as held already, or `unmapped`, and what deserves a look.

    `left` has what an earlier import took from the file, and it has lost since. `updated` counts
    what `update` did to the records that were held.
    """

    format: str
    dry_run: bool
    added: tuple[Added, ...]
    skipped: tuple[Remark, ...]
    unmapped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]
    left: tuple[Left, ...] = ()
    updated: Mapping[str, int] = field(default_factory=dict, hash=False)


class _DryRunError(Exception):
    """Rolls a dry run's transaction back."""


@dataclass
class ImportJob:
    """What a format's reader works with. It parses first, then writes inside `transaction()`.

    The reader notes here what became of each line, and that makes the report.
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

    @property
    def has_changes(self) -> bool:
        return bool(self.added or self.updated)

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
        if self.refuses_secrets:
            with _writing_only_on_commit(self.db), atomic(self.db), self._refusing_new_secrets():
                yield
            return
        with suppress(_DryRunError), atomic(self.db):
            yield
            if self.dry_run:
                raise _DryRunError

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
        for line in {line for line, _ in self._secrets_in_added_lines()}:
            self.warn(line, secrets.WARNING_CODE, message)

    def report(self, format_name: str) -> ImportReport:
        return ImportReport(
            format=format_name,
            dry_run=self.dry_run,
            added=tuple(self.added),
            skipped=tuple(sorted(self.skipped)),
            unmapped=tuple(sorted(self.unmapped)),
            warnings=tuple(sorted(self.warnings)),
            left=tuple(self.left),
            updated=dict(self.updated),
        )

    @contextmanager
    def _refusing_new_secrets(self) -> Iterator[None]:
        """Search both the file and what was written, as a format may encode or rearrange a text."""
        before = read_text_rows(self.db, self.derived_columns)
        yield
        after = read_text_rows(self.db, self.derived_columns)
        # A record that the import only edits may keep the secret that it has.
        kept_values = secrets.secrets_in_all(texts_of(before - after))
        new_values = secrets.secrets_in_all(texts_of(after - before)) - kept_values
        lines = set()
        located_values = set()
        for line, value in self._secrets_in_added_lines():
            if value not in kept_values:
                lines.add(line)
                located_values.add(value)
        if not lines and not new_values:
            return
        for value in sorted(new_values - located_values)[:_MAX_LINES_NAMED]:
            position = self.source.data.find(value.encode())
            if position >= 0:
                lines.add(self.source.data.count(b"\n", 0, position) + 1)
        place = _describe_lines(self.source.name, sorted(lines))
        raise secret_question(f"A key, token or password seems to be in {place}.")

    def _secrets_in_added_lines(self) -> Iterator[tuple[int, str]]:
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
    if not lines:
        return file_name
    noun = "line" if len(lines) == 1 else "lines"
    numbers = ", ".join(str(line) for line in lines[:_MAX_LINES_NAMED])
    if len(lines) > _MAX_LINES_NAMED:
        numbers += f" and {len(lines) - _MAX_LINES_NAMED:,} more"
    return f"{file_name}, {noun} {numbers}"
