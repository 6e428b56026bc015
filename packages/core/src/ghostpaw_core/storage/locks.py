"""A lock between processes. It is SQLite's, which is portable and ends when its holder dies."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ghostpaw_core.storage.failures import translate_sqlite_error


@contextmanager
def hold_lock(file: Path, purpose: str, wait_seconds: float) -> Iterator[None]:
    """Hold `<file>.<purpose>-lock`, an empty file. Raises `ConflictError` if it stays taken."""
    lock_file = Path(f"{file}.{purpose}-lock")
    # Don't open an existing file: closing it would release this process's locks on it.
    with suppress(OSError):
        lock_file.touch(file.stat().st_mode & 0o666 | 0o600, exist_ok=False)
    try:
        lock = sqlite3.connect(lock_file, timeout=wait_seconds, isolation_level=None)
    except sqlite3.Error as error:
        raise translate_sqlite_error(error) from error
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise translate_sqlite_error(error) from error
        yield
