"""Moving the write-ahead log into the file, without meeting SQLite's WAL-reset race.

In that race a checkpoint starts on a log that was already moved, just as a writer starts the log
anew, and a committed write is later skipped. So where SQLite has it, our processes checkpoint one
at a time, and each first adds a page to the log, after which no writer can start it anew.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage.locks import hold_lock
from ghostpaw_core.storage.queries import execute, file_of, scalar

_LONG_LOG_BYTES = 4 * 2**20
# SQLite's own checkpoints stay as a last resort. The odd number marks a connection as ours.
_LAST_RESORT_PAGES = 250_007
# Looking at the log after each of a burst of small writes would add a quarter to their time.
_SECONDS_BETWEEN_LOOKS = 0.01
_looked_at = 0.0


def has_reset_race(version: tuple[int, ...] = sqlite3.sqlite_version_info) -> bool:
    mended = (3, 44, 6) <= version < (3, 45) or (3, 50, 7) <= version < (3, 51)
    return not mended and version < (3, 51, 3)


def take_over_checkpoints(db: sqlite3.Connection) -> None:
    if has_reset_race():
        scalar(db, f"PRAGMA wal_autocheckpoint = {_LAST_RESORT_PAGES}")
        # The log then shrinks when it starts anew, so its size tells how much it holds.
        scalar(db, f"PRAGMA journal_size_limit = {_LONG_LOG_BYTES}")


def checkpoint_if_long(db: sqlite3.Connection) -> None:
    """Call after a commit. What can't be done now is done after a later one."""
    global _looked_at
    if time.monotonic() < _looked_at + _SECONDS_BETWEEN_LOOKS:
        return
    _looked_at = time.monotonic()
    if scalar(db, "PRAGMA wal_autocheckpoint") == _LAST_RESORT_PAGES and (file := file_of(db)):
        with suppress(GhostPawError, OSError):
            if Path(f"{file}-wal").stat().st_size > _LONG_LOG_BYTES:
                checkpoint(db, "PASSIVE", wait_ms=20)


def checkpoint(db: sqlite3.Connection, mode: str, wait_ms: int) -> bool:
    """Says whether it could finish."""
    file = file_of(db) if has_reset_race() and scalar(db, "PRAGMA journal_mode") == "wal" else None
    with (
        busy_timeout(db, wait_ms),
        hold_lock(file, "log", wait_ms / 1000) if file else nullcontext(),
    ):
        if file:
            execute(db, f"PRAGMA user_version = {scalar(db, 'PRAGMA user_version')}")
        return not scalar(db, f"PRAGMA wal_checkpoint({mode})")


@contextmanager
def busy_timeout(db: sqlite3.Connection, ms: int) -> Iterator[None]:
    """Wait no longer than this for a lock."""
    usual = scalar(db, "PRAGMA busy_timeout")
    scalar(db, f"PRAGMA busy_timeout = {ms}")
    try:
        yield
    finally:
        scalar(db, f"PRAGMA busy_timeout = {usual}")
