"""Finding and opening a product's file."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ghostpaw_core.errors import ConflictError, GhostPawError, InvalidInputError, StorageError
from ghostpaw_core.settings import read_setting, variable_name
from ghostpaw_core.storage.checkpoints import take_over_checkpoints
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.storage.locks import hold_lock
from ghostpaw_core.storage.migrations import Schema
from ghostpaw_core.storage.queries import execute, fetch_value

MEMORY = ":memory:"

_BUSY_SECONDS = 60
_opening_seconds = ContextVar[float]("opening_seconds", default=_BUSY_SECONDS)
_SMALLEST_PAGE_BYTES = 512
# Checking a larger file would slow every start. Its damage shows when read, and in `doctor`.
_ALWAYS_CHECKED_BYTES = 1024 * 1024


def database_path(product: str, path: str | os.PathLike[str] | None = None) -> Path:
    """`path`, else the setting `<product>_db`, else `~/.ghostpaw/<product>.db`."""
    if path is not None:
        return _expand_home(path)
    key = f"{product}_db"
    file = _expand_home(read_setting(key) or f"~/.ghostpaw/{product}.db")
    if not file.is_absolute() and str(file) != MEMORY:
        raise InvalidInputError(
            f"{variable_name(key)} is the relative path {str(file)!r}, but MCP clients start "
            "servers in any folder.",
            recovery="Give an absolute path, or one that starts with ~.",
        )
    return file


def open_database(
    schema: Schema, path: str | os.PathLike[str] | None = None, *, refuse_damage: bool = True
) -> sqlite3.Connection:
    """Open the product's file with its tables ready. A file that we can't use is left untouched.

    The connection commits each statement by itself, and may move between threads, one at a time.
    """
    file = database_path(schema.product, path)
    size = 0
    if str(file) != MEMORY:
        size = _ensure_file(file)
    try:
        db = sqlite3.connect(
            file, timeout=_opening_seconds.get(), isolation_level=None, check_same_thread=False
        )
    except sqlite3.Error as error:
        raise _add_file_name(file, translate_sqlite_error(error)) from error
    try:
        _prepare_connection(db, schema, size, refuse_damage)
    except GhostPawError as error:
        db.close()
        raise _add_file_name(file, error) from error
    fetch_value(db, f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    return db


def open_unchanged(schema: Schema, file: Path) -> sqlite3.Connection:
    """Open a sound file for reading, in whichever format it has. Nothing is created or migrated."""
    if not file.is_file():
        raise InvalidInputError(f"There is no database at {file}.", recovery="Check the path.")
    file = file.resolve()
    # On closing, a writable connection would move a log into the file, and a read-only one would
    # leave an empty log behind.
    mode = "ro" if log_files(file)[0].exists() else "rw"
    try:
        db = sqlite3.connect(f"{file.as_uri()}?mode={mode}", uri=True, timeout=_BUSY_SECONDS)
    except sqlite3.Error as error:
        raise _add_file_name(file, translate_sqlite_error(error)) from error
    try:
        _check_size(file.stat().st_size)
        schema.version_in(db)  # This refuses a newer format.
        _check_integrity(db)
    except GhostPawError as error:
        db.close()
        raise _add_file_name(file, error) from error
    return db


@contextmanager
def opening_timeout(seconds: float) -> Iterator[None]:
    """Inside the block, `open_database` waits at most this long for a locked file."""
    token = _opening_seconds.set(seconds)
    try:
        yield
    finally:
        _opening_seconds.reset(token)


def _expand_home(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InvalidInputError(f"The home folder in {str(path)!r} is unknown.") from None


def _ensure_file(file: Path) -> int:
    """Create the file, private to the user, if it is missing. Returns its size."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            _drop_orphaned_log(file)
        # Don't open an existing file: closing it would release this process's locks on it.
        with suppress(FileExistsError):
            if not file.exists():
                os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
        return file.stat().st_size
    except OSError as error:
        raise StorageError(
            f"Can't create {file}: {error.strerror} ({error.filename}).",
            recovery="Name a file in a folder that you can write to.",
        ) from error


def log_files(file: Path) -> list[Path]:
    return [Path(f"{file}-wal"), Path(f"{file}-shm")]


def _drop_orphaned_log(file: Path) -> None:
    """Delete the log of a deleted file. A server may still use it, so a new file must not."""
    if not any(log.exists() for log in log_files(file)):
        return
    with hold_lock(file, "log", _opening_seconds.get()):
        # Another process may have created the file while we waited for the lock.
        if not file.exists():
            for log in log_files(file):
                log.unlink(missing_ok=True)
            file.touch(0o600)


def _prepare_connection(
    db: sqlite3.Connection, schema: Schema, size: int, refuse_damage: bool
) -> None:
    _check_size(size)
    is_current = schema.version_in(db) == schema.version
    if (refuse_damage and size <= _ALWAYS_CHECKED_BYTES) or not is_current:
        _check_integrity(db)
    _switch_to_wal(db)
    execute(db, "PRAGMA foreign_keys = ON")
    execute(db, "PRAGMA synchronous = NORMAL")
    take_over_checkpoints(db)
    if not is_current:
        schema.install(db)


def _check_size(size: int) -> None:
    # SQLite would take a one-byte file for an empty database, and overwrite it.
    if 0 < size < _SMALLEST_PAGE_BYTES:
        raise StorageError("The file is not a SQLite database.", recovery="Name another file.")


def _check_integrity(db: sqlite3.Connection) -> None:
    verdict = fetch_value(db, "PRAGMA quick_check(1)")
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise translate_sqlite_error(error)


def _switch_to_wal(db: sqlite3.Connection) -> None:
    # The busy timeout doesn't cover this switch when several processes make it at once.
    deadline = time.monotonic() + _opening_seconds.get()
    while True:
        try:
            # A read-only file keeps its mode, and can still be read.
            with suppress(StorageError):
                fetch_value(db, "PRAGMA journal_mode = WAL")
            return
        except ConflictError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _add_file_name(file: Path, error: GhostPawError) -> GhostPawError:
    return type(error)(f"{file}: {error.message}", recovery=error.recovery, details=error.details)
