"""A server's connection, which follows its file when that is deleted, moved or replaced.

The connection is closed whenever the server is idle. Otherwise a write-ahead log would lie beside
the file, and SQLite would replay it onto any other file that is put in its place.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.storage.checkpoints import busy_timeout
from ghostpaw_core.storage.connection import log_files
from ghostpaw_core.storage.queries import fetch_value, file_of

_IDLE_SECONDS = 0.5
_CHECKPOINT_WAIT_MS = 1_000
# The byte at this offset of a SQLite file is 2 in WAL mode. A backup is not in that mode.
_MODE_OFFSET = 18
_WAL_MODE = b"\2"

# A file's device and inode, or None if it is missing.
_FileId = tuple[int, int] | None


class LiveFile:
    """One connection that calls take turns on. It is reopened when its file has changed."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._last_use_time = 0.0
        # The file, its log files and its schema, as they were when the connection was opened.
        self._file: Path | None = None
        self._file_id: _FileId = None
        self._log_ids: dict[Path, _FileId] = {}
        self._schema_version = 0

    @contextmanager
    def use(self) -> Iterator[sqlite3.Connection]:
        """Lend the connection for one call, and raise if its changes went to a replaced file."""
        with self._lock:
            if self._db and self._is_outdated(self._db):
                self.close()
            db = self._db or self._open()
            changes_before = db.total_changes
            try:
                yield db
            finally:
                self._last_use_time = time.monotonic()
            if db.total_changes != changes_before and self._is_replaced():
                raise StorageError(
                    f"{self._file} was replaced during this call, so the change isn't in it.",
                    recovery="Look at what it holds now, and repeat the call if that is needed.",
                )

    def close(self) -> None:
        with self._lock:
            if self._db is None:
                return
            if self._is_replaced():
                self._remove_old_log(self._db)
            self._db.close()
            self._db = None

    def _open(self) -> sqlite3.Connection:
        db = self._connect()
        self._db = db
        self._schema_version = _read_schema_version(db)
        self._file = file_of(db)
        self._log_ids = {}
        if self._file is None:
            return db
        self._file_id = _read_file_id(self._file)
        if fetch_value(db, "PRAGMA journal_mode") == "wal":
            self._log_ids = {log: _read_file_id(log) for log in log_files(self._file)}
        threading.Thread(target=self._close_when_idle, args=[db], daemon=True).start()
        return db

    def _close_when_idle(self, db: sqlite3.Connection) -> None:
        while self._db is db:
            time.sleep(_IDLE_SECONDS / 2)
            with self._lock:
                if self._db is db and time.monotonic() > self._last_use_time + _IDLE_SECONDS:
                    self.close()

    def _is_outdated(self, db: sqlite3.Connection) -> bool:
        return self._is_replaced() or _read_schema_version(db) != self._schema_version

    def _is_replaced(self) -> bool:
        """Whether the file or its log was deleted, moved or overwritten since it was opened."""
        if self._file is None:
            return False
        if _read_file_id(self._file) != self._file_id:
            return True
        if any(_read_file_id(log) != log_id for log, log_id in self._log_ids.items()):
            return True
        return self._is_overwritten()

    def _is_overwritten(self) -> bool:
        """Whether a backup was copied into the same inode, as `cp` does it."""
        if self._file is None or not self._log_ids or os.name != "posix":
            return False
        if _read_file_id(self._file) != self._file_id:
            return False
        descriptor = _permanent_descriptor(self._file, self._file_id)
        return os.pread(descriptor, 1, _MODE_OFFSET) != _WAL_MODE

    def _remove_old_log(self, db: sqlite3.Connection) -> None:
        """Move the log into the old file if that still exists, and never into the new one."""
        old_logs = [log for log, log_id in self._log_ids.items() if _read_file_id(log) == log_id]
        if self._is_overwritten():
            for log in old_logs:
                if log.name.endswith("-wal"):
                    os.truncate(log, 0)
        else:
            with suppress(GhostPawError), busy_timeout(db, _CHECKPOINT_WAIT_MS):
                fetch_value(db, "PRAGMA wal_checkpoint(TRUNCATE)")
        for log in old_logs:
            log.unlink(missing_ok=True)


def _read_schema_version(db: sqlite3.Connection) -> int:
    """A number that changes when a backup is restored or the file is migrated; -1 on failure."""
    try:
        return int(fetch_value(db, "PRAGMA schema_version"))
    except GhostPawError:
        return -1


def _read_file_id(path: Path) -> _FileId:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@cache
def _permanent_descriptor(path: Path, file_id: _FileId) -> int:
    """Open each file once and never close it, as closing releases this process's locks on it."""
    return os.open(path, os.O_RDONLY)
