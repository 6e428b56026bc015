"""A product's tables, and the numbered migrations that bring a file up to them."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.errors import StorageError
from ghostpaw_core.storage.copies import copy_file
from ghostpaw_core.storage.erasure import ERASURES_TABLE
from ghostpaw_core.storage.fulltext import FullText
from ghostpaw_core.storage.queries import (
    columns_of,
    execute,
    fetch_column,
    fetch_value,
    file_of,
    has_columns,
    insert,
)
from ghostpaw_core.storage.transactions import atomic

_MIGRATIONS_TABLE = """
CREATE TABLE IF NOT EXISTS ghostpaw_migrations (
    product TEXT NOT NULL,
    version INTEGER NOT NULL,
    applied_at INTEGER NOT NULL,
    PRIMARY KEY (product, version)
)"""

_NPM_COPY_SUFFIX = ".npm-backup"
# Ends the name of each trigger that stamps edits for the merge.
TRACKING_SUFFIX = "_tracked"

# An SQL script, or several steps: scripts, and functions for what SQL can't work out.
Migration = str | Sequence[str | Callable[[sqlite3.Connection], None]]


class NpmTables(NamedTuple):
    """The npm package's tables: the columns that identify them, and how to copy their rows."""

    tables: Mapping[str, Sequence[str]]
    adopt: Callable[[sqlite3.Connection], None]


class Schema(NamedTuple):
    """A product's tables. Migration n makes format version n, and is fixed once it is released."""

    product: str
    migrations: Sequence[Migration]
    indexes: Sequence[FullText] = ()
    npm_tables: NpmTables | None = None
    # Run after any migration, to create what is derived from the current tables, such as triggers.
    post_migration_steps: Sequence[Callable[[sqlite3.Connection], None]] = ()

    @property
    def version(self) -> int:
        return len(self.migrations)

    def version_in(self, db: sqlite3.Connection) -> int:
        """The file's format version, 0 if it has none of our tables. A newer one is refused."""
        if not columns_of(db, "ghostpaw_migrations"):
            return 0
        sql = "SELECT coalesce(max(version), 0) FROM ghostpaw_migrations WHERE product = ?"
        file_version: int = fetch_value(db, sql, (self.product,))
        if file_version > self.version:
            raise StorageError(
                f"The file has {self.product} format {file_version}, which is newer than this "
                f"release's format {self.version}.",
                recovery=f"Upgrade ghostpaw-{self.product}. The file was not changed.",
            )
        return file_version

    def install(self, db: sqlite3.Connection) -> None:
        """Create or migrate the tables, all or nothing. A current file is only read."""
        if self.version_in(db) == self.version:
            return
        with atomic(db):
            # Another process may have done it while we waited for the lock.
            file_version = self.version_in(db)
            npm_tables = self._find_npm_tables(db, file_version)
            if npm_tables:
                _save_npm_copy(db)
            execute(db, _MIGRATIONS_TABLE)
            execute(db, ERASURES_TABLE)
            self._drop_tracking_triggers(db)
            for version in range(file_version + 1, self.version + 1):
                self._run_migration(db, version)
            if file_version > 0:
                # `extra_terms` may spell out more than it did when the rows were written.
                for index in self.indexes:
                    index.refresh_terms(db)
            if npm_tables:
                npm_tables.adopt(db)
            for step in self.post_migration_steps:
                step(db)

    def _find_npm_tables(self, db: sqlite3.Connection, file_version: int) -> NpmTables | None:
        """The npm package's tables, if the file has those and none of ours."""
        if file_version == 0 and self.npm_tables and has_columns(db, self.npm_tables.tables):
            return self.npm_tables
        return None

    def _drop_tracking_triggers(self, db: sqlite3.Connection) -> None:
        """Keep a migration's repairs from being stamped as edits: every copy makes the same ones.

        A post-migration step creates the triggers again.
        """
        sql = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB ?"
        for name in fetch_column(db, sql, (f"{self.product}_*{TRACKING_SUFFIX}",)):
            execute(db, f"DROP TRIGGER {name}")

    def _run_migration(self, db: sqlite3.Connection, version: int) -> None:
        steps = self.migrations[version - 1]
        if isinstance(steps, str):
            steps = [steps]
        for step in steps:
            if callable(step):
                step(db)
            else:
                for statement in _split_statements(step):
                    execute(db, statement)
        now = clock.to_ms(clock.now())
        insert(db, "ghostpaw_migrations", product=self.product, version=version, applied_at=now)


def find_npm_copy(db: sqlite3.Connection) -> Path | None:
    """The copy that was saved before an npm package's file was adopted, while it exists."""
    file = file_of(db)
    if file is None:
        return None
    copy = file.with_name(file.name + _NPM_COPY_SUFFIX)
    return copy if copy.exists() else None


def _save_npm_copy(db: sqlite3.Connection) -> None:
    file = file_of(db)
    if file and not find_npm_copy(db):
        copy_file(file, file.with_name(file.name + _NPM_COPY_SUFFIX))


def _split_statements(script: str) -> Iterator[str]:
    """The script's statements, to run one by one: `executescript` would commit the transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
