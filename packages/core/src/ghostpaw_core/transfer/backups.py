"""Saving a backup, and putting one in the place of a database that may be in use, or damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from ghostpaw_core import clock, limits, notices
from ghostpaw_core.errors import ConflictError, GhostPawError, InvalidInputError, StorageError
from ghostpaw_core.storage import Schema, execute, fetch_column, fetch_value, file_of, open_database
from ghostpaw_core.storage.connection import log_files
from ghostpaw_core.storage.copies import BEFORE_RESTORE, copy_database, copy_file
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.storage.queries import columns_of, has_columns
from ghostpaw_core.transfer import checkup

_NOTHING_CHANGED = "Nothing was changed."
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_LOCK_WAIT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Restored:
    """`replaced` is where the file's earlier state is kept. `products` all went back with it."""

    file: Path
    replaced: Path | None
    products: tuple[str, ...]


def save_backup(db: sqlite3.Connection, target: Path, *, overwrite: bool) -> None:
    if db.in_transaction:
        raise ConflictError("A transaction is open.", recovery="End it before the backup.")
    if file := file_of(db):
        own_paths = [f"{file.resolve()}{suffix}" for suffix in ("", "-wal", "-shm")]
        if str(target) in own_paths:
            raise limits.invalid_field("The backup's path", "is the database itself")
    if target.exists() and not overwrite:
        raise ConflictError(f"{target} exists.", recovery="Name a new file, or overwrite it.")
    if Path(f"{target}-wal").exists():
        raise ConflictError(f"{target} is in use.", recovery="Name another file.")
    copy_database(db, target)


def restore_backup(schema: Schema, backup: Path, file: Path, now: datetime) -> Restored:
    if not backup.is_file():
        raise InvalidInputError(f"There is no file {backup}.", recovery="Check the path.")
    if file.exists() and backup.samefile(file):
        raise limits.invalid_field("The backup", "is the database itself")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    old_state_path = _path_for_old_state(file, now)
    with _open_checked_copy(schema, backup, file.parent) as staged:
        products = _list_products(staged)
        replaced = old_state_path if file.exists() else None
        try:
            _overwrite_database(file, staged, products, replaced)
        except StorageError as error:
            if checkup.sqlite_result_code(error) not in _DAMAGE_CODES:
                raise
            _replace_damaged_file(file, staged, old_state_path)
    return Restored(file=file, replaced=replaced, products=tuple(products))


@contextmanager
def _open_checked_copy(schema: Schema, backup: Path, folder: Path) -> Iterator[sqlite3.Connection]:
    """A temporary copy of the backup, sound and migrated. The backup itself is only read."""
    with TemporaryDirectory(prefix=".restoring-", dir=folder) as scratch:
        copy = Path(scratch, backup.name)
        try:
            _copy_backup(schema, backup, copy)
            staged = open_database(schema, copy)
        except GhostPawError as error:
            cause = error.message.removeprefix(f"{copy}: ")
            raise InvalidInputError(
                f"{backup} can't be restored. {cause}", recovery=_NOTHING_CHANGED
            ) from error
        with closing(staged):
            if damage := checkup.find_damage(staged, schema):
                message = f"{backup} is damaged: {damage[0]}"
                raise InvalidInputError(message, recovery=_NOTHING_CHANGED)
            yield staged


def _copy_backup(schema: Schema, backup: Path, copy: Path) -> None:
    # Without a write-ahead log there is nothing to lock, so this works in a read-only folder.
    has_log = log_files(backup)[0].exists()
    option = "mode=ro" if has_log else "immutable=1"
    with closing(sqlite3.connect(f"{backup.as_uri()}?{option}", uri=True)) as source:
        is_npm_file = schema.npm_tables and has_columns(source, schema.npm_tables.tables)
        if not schema.version_in(source) and not is_npm_file:
            raise InvalidInputError(f"It holds no {schema.product} data.")
        copy_database(source, copy)


def _overwrite_database(
    file: Path, staged: sqlite3.Connection, products: list[str], old_state_path: Path | None
) -> None:
    """As one ordinary transaction, so other connections see it whole, and a kill undoes it.

    `old_state_path` is None if there is no file yet.
    """
    if old_state_path is None:
        # A log that a deleted file left behind would be replayed onto the new one.
        for log_file in log_files(file):
            log_file.unlink(missing_ok=True)
        file.touch(0o600)

    def after_step(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise ConflictError(
                "Another connection is keeping the database busy.", recovery=_NOTHING_CHANGED
            )
        # After the first step the lock is held, so this copy misses no other agent's write.
        if old_state_path and not old_state_path.exists():
            copy_file(file, old_state_path)

    with closing(sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as live:
        missing_products = set(_list_products(live)) - set(products)
        if missing_products:
            names = " and ".join(sorted(missing_products))
            raise ConflictError(
                f"{file} also holds {names}, which the backup lacks.",
                recovery=f"{_NOTHING_CHANGED} Restore it to another file, with --db.",
            )
        _set_page_size(staged, fetch_value(live, "PRAGMA page_size"))
        _warn_of_sync_places(_list_places(live), _list_places(staged))
        try:
            # With a write-ahead log, the old state can be read while the new one is written.
            fetch_value(live, "PRAGMA journal_mode = WAL")
            # Half at a time, so that `after_step` runs once before the commit.
            pages_per_step = fetch_value(staged, "PRAGMA page_count") // 2
            staged.backup(live, pages=pages_per_step, progress=after_step)
        except sqlite3.Error as error:
            raise translate_sqlite_error(error) from error


def _replace_damaged_file(file: Path, staged: sqlite3.Connection, old_state_path: Path) -> None:
    """A file that SQLite can't read is set aside whole, with its log."""
    sources = [*log_files(file), file]
    targets = [*log_files(old_state_path), old_state_path]
    for source, target in zip(sources, targets, strict=True):
        if source.exists():
            source.replace(target)
    copy_database(staged, file)


def _set_page_size(db: sqlite3.Connection, size: int) -> None:
    """SQLite copies into a file with a write-ahead log only if their page sizes are equal."""
    if fetch_value(db, "PRAGMA page_size") != size:
        for statement in ("PRAGMA journal_mode = DELETE", f"PRAGMA page_size = {size}", "VACUUM"):
            execute(db, statement).fetchall()


def _list_products(db: sqlite3.Connection) -> list[str]:
    if not columns_of(db, "ghostpaw_migrations"):
        return []
    return fetch_column(db, "SELECT DISTINCT product FROM ghostpaw_migrations ORDER BY 1")


def _list_places(db: sqlite3.Connection) -> set[str]:
    if not columns_of(db, "ghostpaw_places"):
        return set()
    return set(fetch_column(db, "SELECT name FROM ghostpaw_places"))


def _warn_of_sync_places(before: set[str], after: set[str]) -> None:
    """The places are stored in the file, so a restore takes them back too."""
    if not before and not after:
        return
    sentences = []
    for name in sorted(before - after):
        sentences.append(f"The backup has no place {name}; `sync add` adds it.")
    for name in sorted(after - before):
        sentences.append(f"The backup syncs with {name}.")
    sentences.append("A sync brings back what was published since.")
    notices.add("sync_after_restore", " ".join(sentences))


def _path_for_old_state(file: Path, now: datetime) -> Path:
    """A path beside the file that doesn't exist yet."""
    name = f"{file}{BEFORE_RESTORE}{clock.to_local(now):%Y%m%d-%H%M%S}"
    path = Path(name)
    number = 1
    while path.exists():
        number += 1
        path = Path(f"{name}-{number}")
    return path
