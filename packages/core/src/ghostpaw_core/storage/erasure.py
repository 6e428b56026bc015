"""Erasure: making deleted text vanish from the bytes of the file and its write-ahead log.

A DELETE leaves the text in free space, in the search index and in the log. The index is rebuilt
with the deletion. The rest can only be cleared after the commit, and not while another connection
still reads the old state, so the debt is recorded in the file, and any later write pays it.
"""

import sqlite3
from contextlib import suppress

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage.changes import bookkeeping
from ghostpaw_core.storage.fulltext import FullText
from ghostpaw_core.storage.queries import execute, rows, scalar

ERASURES_TABLE = """
CREATE TABLE IF NOT EXISTS ghostpaw_erasures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    vacuumed INTEGER NOT NULL DEFAULT 0
)"""

# The first try waits out ordinary reads. Later ones must not slow every write down.
_FIRST_WAIT_MS = 2_000
_LATER_WAIT_MS = 50


def mark_erased(db: sqlite3.Connection, *indexes: FullText) -> None:
    """Call in the transaction that deleted rows, with the search indexes that held their text."""
    for index in indexes:
        index.rebuild(db)
    execute(db, "INSERT INTO ghostpaw_erasures DEFAULT VALUES")


def erasure_pending(db: sqlite3.Connection) -> bool:
    """Whether erased text may still lie in the file, because a transaction is open somewhere."""
    return bool(scalar(db, "SELECT count(*) FROM ghostpaw_erasures"))


def finish_erasure(db: sqlite3.Connection) -> None:
    """Clear what pending erasures left behind, if that is possible now. Never raises."""
    with suppress(GhostPawError), bookkeeping(db):
        owed = rows(db, "SELECT id, vacuumed FROM ghostpaw_erasures ORDER BY id DESC LIMIT 1")
        if not owed or db.in_transaction:
            return
        newest, vacuumed = owed[0]
        if not vacuumed:
            execute(db, "VACUUM")
            _record(db, "UPDATE ghostpaw_erasures SET vacuumed = 1 WHERE id <= ?", newest)
        if _empty_log(db, _LATER_WAIT_MS if vacuumed else _FIRST_WAIT_MS):
            _record(db, "DELETE FROM ghostpaw_erasures WHERE id <= ?", newest)


def _record(db: sqlite3.Connection, sql: str, erasure_id: int) -> None:
    try:
        execute(db, sql, (erasure_id,))
    finally:
        # In its default mode, `sqlite3` opens a transaction before any change.
        if db.in_transaction:
            execute(db, "COMMIT")


def _empty_log(db: sqlite3.Connection, wait_ms: int) -> bool:
    usual_wait = scalar(db, "PRAGMA busy_timeout")
    scalar(db, f"PRAGMA busy_timeout = {wait_ms}")
    try:
        blocked = scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        scalar(db, f"PRAGMA busy_timeout = {usual_wait}")
    return not blocked
