"""What hooks keep between events, in a small file of their own beside the product's.

Being apart, it is in no export, backup or sync, and can be written while the product's file is
locked. Nothing depends on it: the user may delete it at any time.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.storage import among, column, execute, execute_many, json_list, rows, scalar

_TABLES = """
CREATE TABLE IF NOT EXISTS conversations (id TEXT PRIMARY KEY, told_at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS told (
    conversation TEXT, key TEXT, PRIMARY KEY (conversation, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS runs (
    client TEXT PRIMARY KEY, kind TEXT NOT NULL, ran_at INTEGER NOT NULL, failure TEXT);
CREATE TABLE IF NOT EXISTS replies (
    worktree TEXT NOT NULL, conversation TEXT NOT NULL, text TEXT NOT NULL,
    said_at INTEGER NOT NULL, UNIQUE (worktree, conversation));
"""
# No log, which would keep what was erased, and no waiting for the disk.
_SETTINGS = "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
# Only other hooks write here, each for about a millisecond.
_WAIT_SECONDS = 0.25
_KEPT_MS = 30 * clock.DAY_MS
_REPLIES_KEPT = 3


class Run(NamedTuple):
    """The last hook that a client ran."""

    client: str
    kind: str
    ran_at: datetime
    failure: str | None


class LastReply(NamedTuple):
    text: str
    said_at: datetime


class Journal:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def told_at(self, conversation: str) -> datetime | None:
        sql = "SELECT told_at FROM conversations WHERE id = ?"
        found: int | None = scalar(self._db, sql, (conversation,))
        return clock.from_ms(found)

    def untold(self, conversation: str, keys: Iterable[str]) -> list[str]:
        asked = list(keys)
        sql = f"SELECT key FROM told WHERE conversation = ? AND key {among()}"
        told = set(column(self._db, sql, (conversation, json_list(asked))))
        return [key for key in asked if key not in told]

    def mark_told(self, conversation: str, keys: Iterable[str]) -> list[str]:
        """Returns the keys that were new. Of hooks that run at once, only one gets each."""
        sql = "INSERT OR IGNORE INTO told SELECT ?, value FROM json_each(?) RETURNING key"
        return column(self._db, sql, (conversation, json_list(keys)))

    def note_telling(self, conversation: str, now: datetime, *, only_first: bool = False) -> None:
        sql = f"INSERT OR {'IGNORE' if only_first else 'REPLACE'} INTO conversations VALUES (?, ?)"
        execute(self._db, sql, (conversation, clock.to_ms(now)))

    def forget(self, conversation: str, now: datetime) -> None:
        """Forget what this conversation was told, and all that is a month old."""
        long_ago = clock.to_ms(now) - _KEPT_MS
        sql = "DELETE FROM conversations WHERE id = ? OR told_at < ? RETURNING id"
        ended = rows(self._db, sql, (conversation, long_ago))
        execute_many(self._db, "DELETE FROM told WHERE conversation = ?", map(tuple, ended))
        execute(self._db, "DELETE FROM replies WHERE said_at < ?", (long_ago,))

    def note_run(self, run: Run) -> None:
        values = (run.client, run.kind, clock.to_ms(run.ran_at), run.failure)
        execute(self._db, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", values)

    def last_runs(self) -> dict[str, Run]:
        found = rows(self._db, "SELECT * FROM runs")
        return {name: Run(name, kind, clock.from_ms(at), why) for name, kind, at, why in found}

    def keep_reply(self, worktree: str, conversation: str, reply: LastReply) -> None:
        """A worktree keeps the last reply of each of its latest few conversations."""
        values = (worktree, conversation, reply.text, clock.to_ms(reply.said_at))
        execute(self._db, "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", values)
        older = f"""SELECT rowid FROM replies WHERE worktree = ?
            ORDER BY rowid DESC LIMIT -1 OFFSET {_REPLIES_KEPT}"""
        execute(self._db, f"DELETE FROM replies WHERE rowid IN ({older})", (worktree,))

    def replies(self) -> list[tuple[str, LastReply]]:
        """Each with its worktree, latest first."""
        found = rows(self._db, "SELECT worktree, text, said_at FROM replies ORDER BY rowid DESC")
        return [(worktree, LastReply(text, clock.from_ms(at))) for worktree, text, at in found]

    def erase_replies(self) -> int:
        count = execute(self._db, "DELETE FROM replies").rowcount
        execute(self._db, "VACUUM")
        return count


@contextmanager
def open_journal(file: Path | None, *, create: bool = True) -> Iterator[Journal]:
    """The journal of a product's file. Where there is none, this is an empty one in memory."""
    path = file and file.with_name(f"{file.name}-hooks")
    try:
        db = _open(path if path and (create or path.exists()) else None)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"Can't use {path}: {error}.", recovery="Delete that file.") from error
    with closing(db):
        yield Journal(db)


@contextmanager
def open_journal_or_empty(file: Path | None, *, create: bool = True) -> Iterator[Journal]:
    """As `open_journal`, but one that can't be used counts as empty."""
    with ExitStack() as stack:
        try:
            journal = stack.enter_context(open_journal(file, create=create))
        except GhostPawError:
            journal = stack.enter_context(open_journal(None))
        yield journal


def _open(path: Path | None) -> sqlite3.Connection:
    if path and not path.exists():
        os.close(os.open(path, os.O_CREAT, 0o600))
    db = sqlite3.connect(path or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        db.executescript(_SETTINGS + _TABLES)
    except sqlite3.Error as error:
        db.close()
        if not path or error.sqlite_errorcode not in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
        ):
            raise
        path.unlink()
        return _open(path)
    return db
