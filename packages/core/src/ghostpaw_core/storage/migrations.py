"""A product's tables, and the numbered migrations that bring a file up to them."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostpaw_core import clock
from ghostpaw_core.errors import StorageError
from ghostpaw_core.storage.copies import copy_file
from ghostpaw_core.storage.erasure import ERASURES_TABLE
from ghostpaw_core.storage.fulltext import FullText
from ghostpaw_core.storage.queries import (
    column,
    columns_of,
    execute,
    file_of,
    has_columns,
    insert,
    scalar,
)
from ghostpaw_core.storage.transactions import atomic

_MIGRATIONS_TABLE = """
CREATE TABLE IF NOT EXISTS ghostpaw_migrations (
    product TEXT NOT NULL,
    version INTEGER NOT NULL,
    applied_at INTEGER NOT NULL,
    PRIMARY KEY (product, version)
)"""

_COPY_SUFFIX = ".npm-backup"
# Ends the name of each trigger that stamps edits for the merge.
TRACKING_SUFFIX = "_tracked"

# An SQL script, or several steps: scripts, and functions for what SQL can't work out.
Migration = str | Sequence[str | Callable[[sqlite3.Connection], None]]


@dataclass(frozen=True)
class NpmTables:
    """The npm package's tables: the columns that identify them, and how to copy their rows."""

    tables: Mapping[str, Sequence[str]]
    adopt: Callable[[sqlite3.Connection], None]


@dataclass(frozen=True)
class Schema:
    """Migration n makes format version n. Released ones are never edited."""

    product: str
    migrations: Sequence[Migration]
    indexes: Sequence[FullText] = ()
    npm_tables: NpmTables | None = None
    # Run after any migration. They renew what follows from today's tables, such as triggers.
    post_migration_steps: Sequence[Callable[[sqlite3.Connection], None]] = ()

    @property
    def version(self) -> int:
        return len(self.migrations)

    def version_in(self, db: sqlite3.Connection) -> int:
        """The file's format version, 0 if it has none of our tables. A newer one is refused."""
        if not columns_of(db, "ghostpaw_migrations"):
            return 0
        sql = "SELECT coalesce(max(version), 0) FROM ghostpaw_migrations WHERE product = ?"
        found: int = scalar(db, sql, (self.product,))
        if found > self.version:
            raise StorageError(
                f"The file has {self.product} format {found}, which is newer than this "
                f"release's format {self.version}.",
                recovery=f"Upgrade ghostpaw-{self.product}. The file was not changed.",
            )
        return found

    def install(self, db: sqlite3.Connection) -> None:
        """Create or migrate the tables, all or nothing. A current file is only read."""
        if self.version_in(db) == self.version:
            return
        with atomic(db):
            # Another process may have done it while we waited for the lock.
            found = self.version_in(db)
            old = self.npm_tables
            adopt = old.adopt if old and not found and has_columns(db, old.tables) else None
            if adopt:
                _save_npm_copy(db)
            execute(db, _MIGRATIONS_TABLE)
            execute(db, ERASURES_TABLE)
            self._drop_tracking_triggers(db)
            for version in range(found + 1, self.version + 1):
                self._migrate(db, version)
            # What `terms` spells out may have grown since the rows were written.
            for index in self.indexes if found else ():
                index.refresh_terms(db)
            if adopt:
                adopt(db)
            for fit in self.post_migration_steps:
                fit(db)

    def _drop_tracking_triggers(self, db: sqlite3.Connection) -> None:
        """What a migration repairs is no edit: every copy repairs it alike. They are made anew."""
        sql = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB ?"
        for name in column(db, sql, (f"{self.product}_*{TRACKING_SUFFIX}",)):
            execute(db, f"DROP TRIGGER {name}")

    def _migrate(self, db: sqlite3.Connection, version: int) -> None:
        migration = self.migrations[version - 1]
        for step in [migration] if isinstance(migration, str) else migration:
            if callable(step):
                step(db)
            else:
                for statement in _statements(step):
                    execute(db, statement)
        now = clock.to_ms(clock.now())
        insert(db, "ghostpaw_migrations", product=self.product, version=version, applied_at=now)


def find_npm_copy(db: sqlite3.Connection) -> Path | None:
    """The copy that was saved before an npm package's file was adopted, while it exists."""
    file = file_of(db)
    copy = file and file.with_name(file.name + _COPY_SUFFIX)
    return copy if copy and copy.exists() else None


def _save_npm_copy(db: sqlite3.Connection) -> None:
    file = file_of(db)
    if file and not find_npm_copy(db):
        copy_file(file, file.with_name(file.name + _COPY_SUFFIX))


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the caller's transaction.
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
