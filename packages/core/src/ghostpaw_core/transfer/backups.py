"""Putting a backup in the place of a database that may be in use, or damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ghostpaw_core import clock, limits, notices
from ghostpaw_core.errors import ConflictError, GhostPawError, InvalidInputError, StorageError
from ghostpaw_core.storage import Schema, column, execute, open_database, scalar
from ghostpaw_core.storage.connection import log_files
from ghostpaw_core.storage.copies import BEFORE_RESTORE, copy_database, copy_file
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.storage.queries import columns_of, has_columns
from ghostpaw_core.transfer import checkup

_UNCHANGED = "Nothing was changed."
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@dataclass(frozen=True, kw_only=True)
class Restored:
    """`replaced` is where the file's earlier state is kept. `products` all went back with it."""

    file: Path
    replaced: Path | None
    products: tuple[str, ...]


def restore(schema: Schema, backup: Path, file: Path, now: datetime) -> Restored:
    if not backup.is_file():
        raise InvalidInputError(f"There is no file {backup}.", recovery="Check the path.")
    if file.exists() and backup.samefile(file):
        raise limits.invalid("The backup", "is the database itself")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = _free_name(file, now)
    with _checked_copy(schema, backup, file.parent) as staged:
        products = _products(staged)
        had_file = file.exists()
        try:
            _write_into(file, staged, products, kept if had_file else None)
        except StorageError as error:
            if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                raise
            _swap(file, staged, kept)
    return Restored(file=file, replaced=kept if had_file else None, products=tuple(products))


@contextmanager
def _checked_copy(schema: Schema, backup: Path, folder: Path) -> Iterator[sqlite3.Connection]:
    """The backup, sound and in today's format. The backup itself is only read."""
    with TemporaryDirectory(prefix=".restoring-", dir=folder) as scratch:
        copy = Path(scratch, backup.name)
        # Without a log there is nothing to lock, and a read-only folder will do.
        how = "mode=ro" if log_files(backup)[0].exists() else "immutable=1"
        try:
            with closing(sqlite3.connect(f"{backup.as_uri()}?{how}", uri=True)) as source:
                is_npm = schema.npm_tables and has_columns(source, schema.npm_tables.tables)
                if not (schema.version_in(source) or is_npm):
                    raise InvalidInputError(f"It holds no {schema.product} data.")
                copy_database(source, copy)
            staged = open_database(schema, copy)
        except GhostPawError as error:
            cause = error.message.removeprefix(f"{copy}: ")
            raise InvalidInputError(
                f"{backup} can't be restored. {cause}", recovery=_UNCHANGED
            ) from error
        with closing(staged):
            if damage := checkup.damage(staged, schema):
                raise InvalidInputError(f"{backup} is damaged: {damage[0]}", recovery=_UNCHANGED)
            yield staged


def _write_into(
    file: Path, staged: sqlite3.Connection, products: list[str], kept: Path | None
) -> None:
    """As one ordinary transaction, so other connections see it whole, and a kill undoes it."""
    if kept is None:
        for orphan in log_files(file):
            orphan.unlink(missing_ok=True)
        file.touch(0o600)
    with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as live:
        if others := set(_products(live)) - set(products):
            raise ConflictError(
                f"{file} also holds {' and '.join(sorted(others))}, which the backup lacks.",
                recovery=f"{_UNCHANGED} Restore it to another file, with --db.",
            )
        _match_page_size(staged, scalar(live, "PRAGMA page_size"))
        _tell_of_places(_places(live), _places(staged))

        def step_done(status: int, remaining: int, total: int) -> None:
            # After the first step the lock is held, so this copy misses no other agent's write.
            if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise ConflictError(
                    "Another connection is keeping the database busy.", recovery=_UNCHANGED
                )
            if kept and not kept.exists():
                copy_file(file, kept)

        try:
            # With a log, the old state can be read while the new one is written.
            scalar(live, "PRAGMA journal_mode = WAL")
            staged.backup(live, pages=scalar(staged, "PRAGMA page_count") // 2, progress=step_done)
        except sqlite3.Error as error:
            raise translate_sqlite_error(error) from error


def _swap(file: Path, staged: sqlite3.Connection, kept: Path) -> None:
    """A file that SQLite can't read is set aside whole, with its log."""
    for old, new in zip([*log_files(file), file], [*log_files(kept), kept], strict=True):
        if old.exists():
            old.replace(new)
    copy_database(staged, file)


def _match_page_size(db: sqlite3.Connection, size: int) -> None:
    if scalar(db, "PRAGMA page_size") != size:
        for statement in ("PRAGMA journal_mode = DELETE", f"PRAGMA page_size = {size}", "VACUUM"):
            execute(db, statement).fetchall()


def _products(db: sqlite3.Connection) -> list[str]:
    sql = "SELECT DISTINCT product FROM ghostpaw_migrations ORDER BY 1"
    return column(db, sql) if columns_of(db, "ghostpaw_migrations") else []


def _places(db: sqlite3.Connection) -> set[str]:
    sql = "SELECT name FROM ghostpaw_places"
    return set(column(db, sql) if columns_of(db, "ghostpaw_places") else ())


def _tell_of_places(before: set[str], after: set[str]) -> None:
    """Where a file syncs is in the file, so that goes back too."""
    said = [
        f"The backup has no place {name}; `sync add` adds it." for name in sorted(before - after)
    ]
    said += (f"The backup syncs with {name}." for name in sorted(after - before))
    if said or after:
        again = "A sync brings back what was published since."
        notices.add("sync_after_restore", " ".join([*said, again]))


def _free_name(file: Path, now: datetime) -> Path:
    start = f"{file}{BEFORE_RESTORE}{clock.local(now):%Y%m%d-%H%M%S}"
    names = (Path(start + f"-{number}" * (number > 1)) for number in count(1))
    return next(name for name in names if not name.exists())
