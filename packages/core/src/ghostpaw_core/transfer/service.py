"""A product's ways in and out, as the four functions that its library exports."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConflictError, ConstraintError, InvalidInputError, StorageError
from ghostpaw_core.merge import store
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.store import IdsByKind
from ghostpaw_core.merge.tables import Layouts, Table, layouts_of
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import Schema, atomic
from ghostpaw_core.storage.checkpoints import has_reset_race
from ghostpaw_core.storage.copies import copy_database
from ghostpaw_core.transfer import backups, checkup
from ghostpaw_core.transfer.archive import archive_lines, counts
from ghostpaw_core.transfer.backups import Restored
from ghostpaw_core.transfer.checkup import Diagnosis
from ghostpaw_core.transfer.import_job import ImportJob, ImportReport, Progress
from ghostpaw_core.transfer.source import DATA_BYTES, FileOrPath, SizeLimit, Source

if TYPE_CHECKING:
    from ghostpaw_core.embeddings import Embedder
    from ghostpaw_core.embeddings.table import VectorTable
    from ghostpaw_core.merge.merger import Merger

NATIVE = "jsonl"

# Makes a document's text from the file, the scope or soul that was asked for, and the time.
Writer = Callable[[sqlite3.Connection, str | None, datetime], Iterable[str]]


class Reader(NamedTuple):
    recognizes: Callable[[Source], bool]
    load: Callable[[ImportJob], None]
    max_bytes: int = DATA_BYTES
    # Whether it can bring what it imported earlier in line with the edited file.
    updates: bool = False


def _quiet(stage: str, done: int, total: int) -> None:
    """Shows no progress."""


def _usual_embedder() -> "Embedder":
    from ghostpaw_core.embeddings import get_embedder

    return get_embedder()


@dataclass(frozen=True, kw_only=True)
class Transfer:
    schema: Schema
    tables: Sequence[Table]
    # By format name. The first that recognizes a file reads it.
    readers: Mapping[str, Reader] = field(default_factory=dict)
    writers: Mapping[str, Writer] = field(default_factory=dict)
    vectors: Sequence["VectorTable"] = ()
    embedder: Callable[[], "Embedder"] = _usual_embedder
    # Works out the derived data that is neither a search index nor a vector.
    derive: Callable[[sqlite3.Connection], None] = lambda db: None
    # Works out what needs the vectors, outside any transaction.
    finish: Callable[[sqlite3.Connection, Progress], None] = lambda db, progress: None
    # Describes what breaks the product's rules, among those that the tables can't enforce.
    violations: Callable[[sqlite3.Connection], Iterable[str]] = lambda db: ()
    # What the product adds to a merge.
    rules: Callable[[], MergeRules] = MergeRules
    # The records that an export of one project holds, where that isn't simply those in it.
    project_records: Callable[[sqlite3.Connection, Layouts, str | None], IdsByKind] = (
        store.in_project
    )

    def import_file(
        self,
        db: sqlite3.Connection,
        file: FileOrPath,
        *,
        format: str | None = None,
        dry_run: bool = False,
        update: bool = False,
        scope: str | None = None,
        progress: Progress = _quiet,
        now: datetime | None = None,
    ) -> ImportReport:
        """Add a file's records, all or nothing. Importing it again adds nothing.

        The format is told from the file unless it is given. The product's own export keeps the
        scopes in it; other formats go to `scope`. With `update`, in a format that has it, the
        records of an earlier import follow the file's edits.
        """
        readers = {NATIVE: Reader(_is_export, self._restore, limits.IMPORT_BYTES), **self.readers}
        named = limits.choice(format, "format", readers) if format else None
        source = Source.read(file, lambda start: _size_limit(start, named, readers))
        name = named or _told(source, readers)
        _size_limit(source, name, readers).check(source.name, len(source.data))
        if update and not readers[name].updates:
            raise limits.invalid("update", f"doesn't apply to the format {name}")
        job = ImportJob(db, source, clock.now(now), scope, dry_run, progress, update=update)
        readers[name].load(job)
        job.warn_of_secrets()
        if (job.added or job.updated) and not dry_run:
            self.catch_up(db, progress)
        return job.report(name)

    def export(
        self,
        db: sqlite3.Connection,
        out: TextIO,
        *,
        format: str = NATIVE,
        only: str | None = None,
        now: datetime | None = None,
    ) -> None:
        """Write one state of the file to `out`.

        "jsonl" holds everything, or with `only` one project alone, and imports whole. The other
        formats are for reading elsewhere, and `only` picks their scope or soul.
        """
        writers = {NATIVE: self._archive, **self.writers}
        write = writers[limits.choice(format, "format", writers)]
        with storage.snapshot(db):
            out.writelines(write(db, only, clock.now(now)))

    def backup(
        self, db: sqlite3.Connection, path: str | os.PathLike[str], *, overwrite: bool = False
    ) -> Path:
        """Save a consistent copy of the whole file, also while others write. Returns its path."""
        target = Path(path).expanduser().resolve()
        if db.in_transaction:
            raise ConflictError("A transaction is open.", recovery="End it before the backup.")
        own = storage.file_of(db)
        if own and str(target) in [f"{own.resolve()}{end}" for end in ("", "-wal", "-shm")]:
            raise limits.invalid("The backup's path", "is the database itself")
        if target.exists() and not overwrite:
            raise ConflictError(f"{target} exists.", recovery="Name a new file, or overwrite it.")
        if Path(f"{target}-wal").exists():
            raise ConflictError(f"{target} is in use.", recovery="Name another file.")
        copy_database(db, target)
        return target

    def restore_backup(
        self,
        backup: str | os.PathLike[str],
        path: str | os.PathLike[str] | None = None,
        *,
        now: datetime | None = None,
    ) -> Restored:
        """Put a backup in the place of the database at `path`, by default the usual one.

        This is safe beside running servers and after a kill. What it replaces is kept beside it.

        Raises:
            InvalidInputError: The backup is damaged, newer than this release, or another product's.
            ConflictError: The database also holds a product that the backup lacks, or stays busy.
        """
        file = storage.database_path(self.schema.product, path).resolve()
        return backups.restore(
            self.schema, Path(backup).expanduser().resolve(), file, clock.now(now)
        )

    def doctor(
        self, db: sqlite3.Connection, *, rebuild: bool = False, progress: Progress = _quiet
    ) -> Diagnosis:
        """Check the file. `rebuild` first makes the search index and other derived data anew."""
        if rebuild:
            self._rebuild(db, progress)
        storage.finish_erasure(db)
        damage = checkup.damage(db, self.schema)
        problems = damage or list(self.violations(db))
        index_is_sound, index = checkup.index_state(db, self.schema.indexes)
        model, missing_vectors = checkup.model_state(
            db, () if damage else self.vectors, self.embedder
        )
        file = storage.file_of(db)
        return Diagnosis(
            healthy=index_is_sound and not problems,
            file=file,
            file_bytes=file.stat().st_size if file else None,
            format_version=self.schema.version_in(db),
            sqlite_version=sqlite3.sqlite_version,
            integrity=" ".join(problems[:5]) or checkup.OK,
            search_index=index,
            records={} if damage else counts(db, self.tables),
            model=model,
            missing_vectors=missing_vectors,
            erasure_pending=storage.erasure_pending(db),
            npm_copy=storage.find_npm_copy(db),
            wal_reset_race=has_reset_race(),
        )

    def merger(self, db: sqlite3.Connection, now: datetime) -> "Merger":
        from ghostpaw_core.merge.merger import Merger

        return Merger(db, layouts_of(db, self.tables), self.rules(), self.schema.indexes, now)

    def catch_up(self, db: sqlite3.Connection, progress: Progress = _quiet) -> None:
        """After new records are in. Vectors that can't be saved now are made when needed."""
        with suppress(StorageError, ConflictError):
            self._embed(db, progress)

    def _archive(self, db: sqlite3.Connection, only: str | None, now: datetime) -> Iterable[str]:
        layouts = layouts_of(db, self.tables)
        if (project := None if only is None else scopes.for_reading(db, only)) is None:
            return archive_lines(db, self.schema, layouts, now)
        chosen: dict[str, set[int]] = defaultdict(set)
        for name in filter(None, project.split("\n")):
            stored = None if name == scopes.GLOBAL else name
            for kind, ids in self.project_records(db, layouts, stored).items():
                chosen[kind] |= ids
        if not any(chosen.values()):
            raise InvalidInputError(
                f"The project {only} has no records.", recovery="`projects` lists them."
            )
        return archive_lines(db, self.schema, layouts, now, chosen, stored)

    def _restore(self, job: ImportJob) -> None:
        from ghostpaw_core.transfer.restore import Restoration

        restoration = Restoration(job, self.schema, self.merger(job.db, job.now))
        with job.writing():
            restoration.apply()
            for violation in self.violations(job.db) if job.added or job.updated else ():
                raise ConstraintError(violation, recovery="Nothing was imported.")

    def _rebuild(self, db: sqlite3.Connection, progress: Progress) -> None:
        with atomic(db):
            for index in self.schema.indexes:
                index.rebuild(db)
            for table in self.vectors:
                storage.execute(db, f"DELETE FROM {table.name}")
            self._derive(db)
        self._embed(db, progress)

    def _derive(self, db: sqlite3.Connection) -> None:
        # The terms come last, as they may draw on derived columns.
        self.derive(db)
        for index in self.schema.indexes:
            index.refresh_terms(db)

    def _embed(self, db: sqlite3.Connection, progress: Progress) -> None:
        for table in self.vectors:
            checkup.fill_vectors(db, table, self.embedder(), progress)
        self.finish(db, progress)


def _is_export(source: Source) -> bool:
    return str(source.first_record.get("format")).startswith("ghostpaw-")


def _size_limit(start: Source, name: str | None, readers: Mapping[str, Reader]) -> SizeLimit:
    """Our own export is always told by its first line. Another format may not be."""
    with suppress(InvalidInputError):
        name = name or _told(start, readers)
    return SizeLimit(readers[name].max_bytes, name) if name else SizeLimit(DATA_BYTES)


def _told(source: Source, readers: Mapping[str, Reader]) -> str:
    if not source.opening.strip() and not source.text.strip():
        raise limits.invalid(source.name, "is empty")
    for name, reader in readers.items():
        if reader.recognizes(source):
            return name
    _ = source.text  # If it isn't UTF-8, that is the cause to name.
    raise InvalidInputError(
        f"Can't tell the format of {source.name}.",
        recovery=f"If it is one of {', '.join(readers)}, name it with --format.",
    )
