"""A product's import, export, backup and check-up, as the functions that its library exports."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConflictError, ConstraintError, InvalidInputError, StorageError
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.selection import IdsByKind, records_in_project
from ghostpaw_core.merge.tables import LayoutsByKind, TableSpec, read_layouts
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import Schema, atomic
from ghostpaw_core.storage.checkpoints import has_reset_race
from ghostpaw_core.storage.connection import open_unchanged
from ghostpaw_core.transfer import backups, checkup, import_run
from ghostpaw_core.transfer.backups import Restored
from ghostpaw_core.transfer.checkup import Diagnosis
from ghostpaw_core.transfer.export_writer import ProjectSelection, export_lines
from ghostpaw_core.transfer.folders import FileFinder
from ghostpaw_core.transfer.formats import Reader, Writer, is_own_export
from ghostpaw_core.transfer.import_job import ImportJob, ImportReport, Progress
from ghostpaw_core.transfer.source import FileOrPath

if TYPE_CHECKING:
    from ghostpaw_core.embeddings import Embedder
    from ghostpaw_core.embeddings.vector_table import VectorTable

# The name of the format of a product's own export.
OWN_EXPORT_FORMAT = "jsonl"


def _quiet(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def _default_embedder() -> "Embedder":
    from ghostpaw_core.embeddings import get_embedder

    return get_embedder()


def _check_found_files(finder: FileFinder, readers: Mapping[str, Reader], update: bool) -> None:
    formats = dict.fromkeys(format_name for _, format_name in finder.found)
    if not formats:
        raise InvalidInputError(
            f"There is no file to import; {len(finder.passed_over):,} passed over.",
            recovery=f"The formats are {', '.join(readers)}. Name a file to have it read.",
        )
    if update and not any(readers[name].updates for name in formats):
        raise limits.invalid_field("update", f"doesn't apply to the format {', '.join(formats)}")


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """A product's tables, formats and rules, from which these functions are made."""

    schema: Schema
    tables: Sequence[TableSpec]
    # By format name. The first that recognizes a file reads it.
    readers: Mapping[str, Reader] = field(default_factory=dict)
    writers: Mapping[str, Writer] = field(default_factory=dict)
    vectors: Sequence["VectorTable"] = ()
    embedder: Callable[[], "Embedder"] = _default_embedder
    # Rebuilds the derived data that is neither a search index nor a vector.
    rebuild_derived: Callable[[sqlite3.Connection], None] = lambda db: None
    # Works out what needs the vectors, once they are made. It runs outside any transaction.
    after_embedding: Callable[[sqlite3.Connection, Progress], None] = lambda db, progress: None
    # Describes what breaks the product's rules, among those that the tables can't enforce.
    find_violations: Callable[[sqlite3.Connection], Iterable[str]] = lambda db: ()
    # What the product adds to a merge.
    make_rules: Callable[[], MergeRules] = MergeRules
    # The records that an export of one project holds, where that isn't simply those in it.
    project_records: Callable[[sqlite3.Connection, LayoutsByKind, str | None], IdsByKind] = (
        records_in_project
    )

    def import_file(
        self,
        db: sqlite3.Connection,
        file: FileOrPath,
        *,
        format: str | None = None,
        dry_run: bool = False,
        update: bool = False,
        keep_secret: bool = True,
        scope: str | None = None,
        progress: Progress = _quiet,
        now: datetime | None = None,
    ) -> ImportReport:
        """Add the records of a file or a folder, all or nothing. Importing it again adds nothing.

        The format is told from the file unless it is given. The product's own export keeps the
        scopes in it; other formats go to `scope`. With `update`, in a format that has it, the
        records of an earlier import follow the file's edits. What seems to be a secret is stored
        with a warning.

        Raises:
            ClarificationError: `keep_secret` is false, and another program's file holds a secret.
        """
        return self.import_files(
            db,
            [file],
            format=format,
            dry_run=dry_run,
            update=update,
            keep_secret=keep_secret,
            scope=scope,
            progress=progress,
            now=now,
        )

    def import_files(
        self,
        db: sqlite3.Connection,
        files: Iterable[FileOrPath],
        *,
        format: str | None = None,
        dry_run: bool = False,
        update: bool = False,
        keep_secret: bool = True,
        scope: str | None = None,
        progress: Progress = _quiet,
        now: datetime | None = None,
    ) -> ImportReport:
        """`import_file` for several files and folders. If one file is bad, none is imported.

        A folder gives the files in it and below it that are in a known format.
        """
        if isinstance(files, str | os.PathLike):
            raise limits.invalid_field("files", "must be a list")
        own_reader = Reader(is_own_export, self._queue_own_export, limits.IMPORT_BYTES)
        readers = {OWN_EXPORT_FORMAT: own_reader, **self.readers}
        finder = FileFinder(readers, format)
        finder.read_all(files)
        _check_found_files(finder, readers, update)

        derived_columns = {name for table in self.tables for name in table.derived}
        moment = clock.now(now)
        jobs = []
        for source, format_name in finder.found:
            job = ImportJob(db, source, moment, scope, dry_run, progress, format=format_name)
            job.update = update and readers[format_name].updates
            job.refuses_secrets = not (keep_secret or dry_run or format_name == OWN_EXPORT_FORMAT)
            job.derived_columns = derived_columns
            jobs.append(job)
        jobs = import_run.parse_files(jobs, readers)
        import_run.write_files(jobs)
        for job in jobs:
            job.warn_of_secrets()
        if not dry_run and any(job.has_changes for job in jobs):
            self.embed_new_records(db, progress)
        if len(jobs) == 1 and not finder.has_folder:
            return jobs[0].report()
        read_labels = {job.source.label for job in jobs}
        passed_over = [entry for entry in finder.passed_over if entry.path not in read_labels]
        return import_run.combine_reports(jobs, passed_over)

    def export(
        self,
        db: sqlite3.Connection,
        out: TextIO,
        *,
        format: str = OWN_EXPORT_FORMAT,
        only: str | None = None,
        now: datetime | None = None,
    ) -> None:
        """Write one state of the file to `out`.

        "jsonl" holds everything, or with `only` one project alone, and imports whole. The other
        formats are for reading elsewhere, and `only` picks their scope or soul.
        """
        writers = {OWN_EXPORT_FORMAT: self._write_own_export, **self.writers}
        write = writers[limits.choice(format, "format", writers)]
        with storage.snapshot(db):
            out.writelines(write(db, only, clock.now(now)))

    def backup(
        self,
        db: sqlite3.Connection | str | os.PathLike[str] | None,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
    ) -> Path:
        """Save a consistent copy of the whole file, also while others write. Returns its path.

        `db` is a connection, a database's path, or None for the usual one. Connecting upgrades a
        file, so for a copy that the release which wrote it can open, don't pass a connection.
        """
        target = Path(path).expanduser().resolve()
        if isinstance(db, sqlite3.Connection):
            backups.save_backup(db, target, overwrite=overwrite)
        else:
            file = storage.database_path(self.schema.product, db)
            with closing(open_unchanged(self.schema, file)) as source:
                backups.save_backup(source, target, overwrite=overwrite)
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
        backup_file = Path(backup).expanduser().resolve()
        return backups.restore_backup(self.schema, backup_file, file, clock.now(now))

    def doctor(
        self, db: sqlite3.Connection, *, rebuild: bool = False, progress: Progress = _quiet
    ) -> Diagnosis:
        """Check the file. `rebuild` first makes the search index and other derived data anew."""
        if rebuild:
            self._rebuild_derived_data(db, progress)
        storage.finish_erasure(db)
        damage = checkup.find_damage(db, self.schema)
        problems = damage or list(self.find_violations(db))
        index_is_sound, index_description = checkup.check_indexes(db, self.schema.indexes)

        # Reading the rows of a damaged file could fail.
        records = {}
        model = None
        missing_vectors = None
        if not damage:
            records = checkup.count_rows(db, self.tables)
            if self.vectors:
                model, missing_vectors = checkup.check_model(db, self.vectors, self.embedder)

        file = storage.file_of(db)
        return Diagnosis(
            healthy=index_is_sound and not problems,
            file=file,
            file_bytes=file.stat().st_size if file else None,
            format_version=self.schema.version_in(db),
            sqlite_version=sqlite3.sqlite_version,
            integrity=" ".join(problems[: checkup.MAX_PROBLEMS]) or checkup.OK,
            search_index=index_description,
            records=records,
            model=model,
            missing_vectors=missing_vectors,
            erasure_pending=storage.erasure_pending(db),
            npm_copy=storage.find_npm_copy(db),
            wal_reset_race=has_reset_race(),
        )

    def embed_new_records(self, db: sqlite3.Connection, progress: Progress = _quiet) -> None:
        """Call after an import or a sync. Vectors that can't be saved now are made when needed."""
        with suppress(StorageError, ConflictError):
            self._fill_vectors(db, progress)

    def _write_own_export(
        self, db: sqlite3.Connection, only: str | None, now: datetime
    ) -> Iterable[str]:
        layouts = read_layouts(db, self.tables)
        selection = None
        if only is not None:
            selection = self._select_project(db, layouts, only)
        return export_lines(db, self.schema, layouts, now, selection)

    def _select_project(
        self, db: sqlite3.Connection, layouts: LayoutsByKind, only: str
    ) -> ProjectSelection | None:
        """None if `only` asks for all projects."""
        project = scopes.resolve_for_reading(db, only)
        if project is None:
            return None
        # A project that is yet to be joined from several has each of their names on a line.
        names = [name for name in project.split("\n") if name]
        records: dict[str, set[int]] = defaultdict(set)
        for name in names:
            scope = None if name == scopes.GLOBAL else name
            for kind, ids in self.project_records(db, layouts, scope).items():
                records[kind] |= ids
        if not any(records.values()):
            raise InvalidInputError(
                f"The project {only} has no records.", recovery="`projects` lists them."
            )
        return ProjectSelection([name for name in names if name != scopes.GLOBAL], records)

    def _queue_own_export(self, job: ImportJob) -> None:
        # What is new in it depends on the files before it, so it is read only in its turn.
        job.queue_write(lambda: self._read_own_export(job))

    def _read_own_export(self, job: ImportJob) -> None:
        from ghostpaw_core.merge.merger import Merger
        from ghostpaw_core.transfer.export_reader import ExportReader

        layouts = read_layouts(job.db, self.tables)
        merger = Merger(job.db, layouts, self.make_rules(), self.schema.indexes, job.now)
        reader = ExportReader(job, self.schema, merger)
        with job.transaction():
            reader.write()
            if job.has_changes:
                self._refuse_violations(job.db)

    def _refuse_violations(self, db: sqlite3.Connection) -> None:
        violation = next(iter(self.find_violations(db)), None)
        if violation is not None:
            raise ConstraintError(violation, recovery="Nothing was imported.")

    def _rebuild_derived_data(self, db: sqlite3.Connection, progress: Progress) -> None:
        with atomic(db):
            for index in self.schema.indexes:
                index.rebuild(db)
            for table in self.vectors:
                storage.execute(db, f"DELETE FROM {table.name}")
            self.rebuild_derived(db)
            # The terms come last, as they may draw on derived columns.
            for index in self.schema.indexes:
                index.refresh_terms(db)
        self._fill_vectors(db, progress)

    def _fill_vectors(self, db: sqlite3.Connection, progress: Progress) -> None:
        for table in self.vectors:
            checkup.fill_vectors(db, table, self.embedder(), progress)
        self.after_embedding(db, progress)
