"""Moving the write-ahead log into the file, without meeting SQLite's WAL-reset race.

In that race, a checkpoint starts on a log that was already moved just as a writer restarts the log,
and a committed write is later skipped. On versions of SQLite that have the race, our processes
checkpoint one at a time. Each first adds a page to the log, so that no writer can restart it.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage.locks import hold_lock
from ghostpaw_core.storage.queries import execute, fetch_value, file_of

_LONG_LOG_BYTES = 4 * 2**20
# SQLite's own checkpoints stay as a last resort. The unusual number marks a connection as ours.
_LAST_RESORT_PAGES = 250_007
# Checking the log's size after every small write would make a burst of them a quarter slower.
_SECONDS_BETWEEN_CHECKS = 0.01
_PASSIVE_WAIT_MS = 20
_last_check_time = 0.0


def has_reset_race(version: tuple[int, ...] = sqlite3.sqlite_version_info) -> bool:
    has_backported_fix = (3, 44, 6) <= version < (3, 45) or (3, 50, 7) <= version < (3, 51)
    return version < (3, 51, 3) and not has_backported_fix


def take_over_checkpoints(db: sqlite3.Connection) -> None:
    """Where SQLite has the race, leave this connection's checkpoints to `checkpoint_if_long`."""
    if has_reset_race():
        fetch_value(db, f"PRAGMA wal_autocheckpoint = {_LAST_RESORT_PAGES}")
        # The log then shrinks when it restarts, so its size tells how much it holds.
        fetch_value(db, f"PRAGMA journal_size_limit = {_LONG_LOG_BYTES}")


def checkpoint_if_long(db: sqlite3.Connection) -> None:
    """Checkpoint a long log after a commit. If that fails, a later commit tries again."""
    global _last_check_time
    if time.monotonic() < _last_check_time + _SECONDS_BETWEEN_CHECKS:
        return
    _last_check_time = time.monotonic()
    if fetch_value(db, "PRAGMA wal_autocheckpoint") != _LAST_RESORT_PAGES:
        return
    file = file_of(db)
    if file is None:
        return
    with suppress(GhostPawError, OSError):
        if Path(f"{file}-wal").stat().st_size > _LONG_LOG_BYTES:
            checkpoint(db, "PASSIVE", _PASSIVE_WAIT_MS)


def checkpoint(db: sqlite3.Connection, mode: str, wait_ms: int) -> bool:
    """Move the log into the file, and return whether that could finish."""
    file = file_of(db)
    can_race = has_reset_race() and fetch_value(db, "PRAGMA journal_mode") == "wal"
    with busy_timeout(db, wait_ms):
        if file is None or not can_race:
            return _run_checkpoint(db, mode)
        with hold_lock(file, "log", wait_ms / 1000):
            # Setting this to its own value adds a page to the log, and changes nothing.
            user_version = fetch_value(db, "PRAGMA user_version")
            execute(db, f"PRAGMA user_version = {user_version}")
            return _run_checkpoint(db, mode)


def _run_checkpoint(db: sqlite3.Connection, mode: str) -> bool:
    was_blocked = fetch_value(db, f"PRAGMA wal_checkpoint({mode})")
    return not was_blocked


@contextmanager
def busy_timeout(db: sqlite3.Connection, ms: int) -> Iterator[None]:
    """Inside the block, wait at most `ms` for a lock."""
    previous_ms = fetch_value(db, "PRAGMA busy_timeout")
    fetch_value(db, f"PRAGMA busy_timeout = {ms}")
    try:
        yield
    finally:
        fetch_value(db, f"PRAGMA busy_timeout = {previous_ms}")
