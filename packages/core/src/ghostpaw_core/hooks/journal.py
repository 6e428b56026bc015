"""What hooks keep between events, in a small file of their own beside the product's.

Being apart, it is in no export, backup or sync, and can be written while the product's file is
locked. Nothing depends on it: the user may delete it at any time.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.hooks.arrivals import ARRIVALS_TABLE, Arrival
from ghostpaw_core.hooks.usage import USAGE_TABLES, Usage
from ghostpaw_core.storage import (
    execute,
    execute_many,
    fetch_column,
    fetch_rows,
    fetch_value,
    file_of,
    in_json_list,
    json_list,
)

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
# No rollback file, which would keep erased text, and no waiting for the disk.
_SETTINGS = "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
# Only other hooks write here, each for about a millisecond.
_WAIT_SECONDS = 0.25
_KEPT_MS = 30 * clock.DAY_MS
_REPLIES_KEPT = 3
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class HookRun(NamedTuple):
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
        self.usage = Usage(db)

    @property
    def is_on_disk(self) -> bool:
        """If it isn't, the next hook won't know what this one has told."""
        return file_of(self._db) is not None

    def last_told_at(self, conversation: str) -> datetime | None:
        """When the conversation last got a brief or an answer to a prompt."""
        sql = "SELECT told_at FROM conversations WHERE id = ?"
        told_at_ms: int | None = fetch_value(self._db, sql, (conversation,))
        return clock.from_ms(told_at_ms)

    def set_last_told_at(self, conversation: str, now: datetime) -> None:
        sql = "INSERT OR REPLACE INTO conversations VALUES (?, ?)"
        execute(self._db, sql, (conversation, clock.to_ms(now)))

    def add_conversation(self, conversation: str, now: datetime) -> None:
        """As `set_last_told_at`, but a conversation that is already known keeps its time."""
        sql = "INSERT OR IGNORE INTO conversations VALUES (?, ?)"
        execute(self._db, sql, (conversation, clock.to_ms(now)))

    def filter_untold(self, conversation: str, keys: Iterable[str]) -> list[str]:
        keys = list(keys)
        sql = f"SELECT key FROM told WHERE conversation = ? AND key {in_json_list()}"
        # While another hook holds the journal, it is better to repeat than to withhold.
        with suppress(GhostPawError):
            told_keys = set(fetch_column(self._db, sql, (conversation, json_list(keys))))
            return [key for key in keys if key not in told_keys]
        return keys

    def mark_told(self, conversation: str, keys: Iterable[str]) -> list[str]:
        """Returns the keys that were new. Of hooks that run at once, only one gets each."""
        sql = "INSERT OR IGNORE INTO told SELECT ?, value FROM json_each(?) RETURNING key"
        return fetch_column(self._db, sql, (conversation, json_list(keys)))

    def forget_conversation(self, conversation: str, now: datetime) -> None:
        """Forget what this conversation was told, and everything that is a month old."""
        cutoff_ms = clock.to_ms(now) - _KEPT_MS
        sql = "DELETE FROM conversations WHERE id = ? OR told_at < ? RETURNING id"
        deleted_ids = fetch_column(self._db, sql, (conversation, cutoff_ms))
        sql = "DELETE FROM told WHERE conversation = ?"
        execute_many(self._db, sql, [(deleted_id,) for deleted_id in deleted_ids])
        execute(self._db, "DELETE FROM replies WHERE said_at < ?", (cutoff_ms,))

    def arrival(self, event: str, route: str) -> Arrival:
        return Arrival(self._db, event, route)

    def record_run(self, run: HookRun) -> None:
        values = (run.client, run.kind, clock.to_ms(run.ran_at), run.failure)
        execute(self._db, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", values)

    def last_runs(self) -> dict[str, HookRun]:
        """By the client's name."""
        runs = {}
        for client, kind, ran_at_ms, failure in fetch_rows(self._db, "SELECT * FROM runs"):
            runs[client] = HookRun(client, kind, clock.from_ms(ran_at_ms), failure)
        return runs

    def keep_reply(self, worktree: str, conversation: str, reply: LastReply) -> None:
        """A worktree keeps the last reply of each of its latest few conversations."""
        values = (worktree, conversation, reply.text, clock.to_ms(reply.said_at))
        execute(self._db, "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", values)
        older = f"""SELECT rowid FROM replies WHERE worktree = ?
            ORDER BY rowid DESC LIMIT -1 OFFSET {_REPLIES_KEPT}"""
        execute(self._db, f"DELETE FROM replies WHERE rowid IN ({older})", (worktree,))

    def find_reply_text(self, worktree: str, conversation: str) -> str | None:
        sql = "SELECT text FROM replies WHERE worktree = ? AND conversation = ?"
        text: str | None = fetch_value(self._db, sql, (worktree, conversation))
        return text

    def list_replies(self) -> list[tuple[str, LastReply]]:
        """Each reply with its worktree, latest first."""
        sql = "SELECT worktree, text, said_at FROM replies ORDER BY rowid DESC"
        return [
            (worktree, LastReply(text, clock.from_ms(said_at_ms)))
            for worktree, text, said_at_ms in fetch_rows(self._db, sql)
        ]

    def erase_replies(self, is_chosen: Callable[[str], bool] = lambda text: True) -> int:
        """Erase all replies, or those whose text is chosen. Returns how many."""
        replies = fetch_rows(self._db, "SELECT rowid, text FROM replies")
        rowids = json_list(rowid for rowid, text in replies if is_chosen(text))
        sql = f"DELETE FROM replies WHERE rowid {in_json_list()}"
        count = execute(self._db, sql, (rowids,)).rowcount
        execute(self._db, "VACUUM")
        return count


@contextmanager
def open_journal(file: Path | None, *, create: bool = True) -> Iterator[Journal]:
    """The journal of a product's file. Where there is none, this is an empty one in memory."""
    path = None
    if file:
        path = file.with_name(f"{file.name}-hooks")
    try:
        db = _connect_to_journal(path, create=create)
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


def _connect_to_journal(path: Path | None, *, create: bool) -> sqlite3.Connection:
    """A damaged journal is replaced by an empty one."""
    if path is None:
        return _connect(":memory:")
    if not path.exists():
        if not create:
            return _connect(":memory:")
        # Only its owner may read it, as it holds the agent's replies.
        os.close(os.open(path, os.O_CREAT, 0o600))
    try:
        return _connect(path)
    except sqlite3.Error as error:
        if error.sqlite_errorcode not in _DAMAGE_CODES:
            raise
    path.unlink()
    return _connect_to_journal(path, create=True)


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        db.executescript(_SETTINGS + _TABLES + ARRIVALS_TABLE + USAGE_TABLES)
    except sqlite3.Error:
        db.close()
        raise
    return db
