"""A server's connection, which follows its file when that is deleted, moved or replaced.

Between bursts of calls it is closed. So no log is left lying beside an idle server's file, to be
replayed onto whatever is put in its place.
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
from ghostpaw_core.storage.queries import file_of, scalar

_IDLE_SECONDS = 0.5
# The bytes of a file's header that say whether it has a log. A backup has none.
_MODE_AT, _WITH_LOG = 18, b"\2"


class LiveFile:
    """Calls take turns on one connection."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._turn = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._paths: list[Path] = []
        self._identities: list[tuple[int, int] | None] = []
        self._schema = 0
        self._used_at = 0.0

    @contextmanager
    def use(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            if self._db and (self._is_displaced() or self._schema != _schema_of(self._db)):
                self.close()
            db = self._db or self._open()
            changes = db.total_changes
            try:
                yield db
            finally:
                self._used_at = time.monotonic()
            if db.total_changes != changes and self._is_displaced():
                raise StorageError(
                    f"{self._paths[0]} was replaced during this call, so the change isn't in it.",
                    recovery="Look at what it holds now, and repeat the call if that is needed.",
                )

    def close(self) -> None:
        with self._turn:
            if self._db:
                if self._is_displaced():
                    self._let_go(self._db)
                self._db.close()
                self._db = None

    def _open(self) -> sqlite3.Connection:
        db = self._db = self._connect()
        self._schema, file = _schema_of(db), file_of(db)
        has_log = file and scalar(db, "PRAGMA journal_mode") == "wal"
        self._paths = [file, *log_files(file)] if file and has_log else [file] if file else []
        self._identities = list(map(_identity, self._paths))
        if file:
            threading.Thread(target=self._close_when_idle, args=[db], daemon=True).start()
        return db

    def _close_when_idle(self, db: sqlite3.Connection) -> None:
        while self._db is db:
            time.sleep(_IDLE_SECONDS / 2)
            with self._turn:
                if self._db is db and time.monotonic() > self._used_at + _IDLE_SECONDS:
                    self.close()

    def _is_displaced(self) -> bool:
        return list(map(_identity, self._paths)) != self._identities or self._is_overwritten()

    def _is_overwritten(self) -> bool:
        if (
            len(self._paths) < 2
            or os.name != "posix"
            or _identity(self._paths[0]) != self._identities[0]
        ):
            return False
        return os.pread(_descriptor(self._paths[0], self._identities[0]), 1, _MODE_AT) != _WITH_LOG

    def _let_go(self, db: sqlite3.Connection) -> None:
        """The log belongs to the old file: it goes into that, and never into the new one."""
        logs = zip(self._paths[1:], self._identities[1:], strict=True)
        ours = [path for path, identity in logs if _identity(path) == identity]
        if self._is_overwritten():
            for path in filter(lambda each: each.name.endswith("-wal"), ours):
                os.truncate(path, 0)
        else:
            with suppress(GhostPawError), busy_timeout(db, 1_000):
                scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)")
        for path in ours:
            path.unlink(missing_ok=True)


def _schema_of(db: sqlite3.Connection) -> int:
    """This changes when a backup is restored, or a newer release upgrades the file."""
    with suppress(GhostPawError):
        return int(scalar(db, "PRAGMA schema_version"))
    return -1


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


@cache
def _descriptor(path: Path, identity: tuple[int, int]) -> int:
    """It is never closed, as that would end every lock that this process has on the file."""
    return os.open(path, os.O_RDONLY)
