"""Erasure: making deleted text vanish from the bytes of the file and its write-ahead log.

A DELETE leaves the text in free space, in the search index and in the log. The index is rebuilt
with the deletion. The rest can only be cleared after the commit, and not while another connection
still reads the old state. So each erasure is recorded as pending, and any later write finishes it.
"""

import sqlite3
from contextlib import suppress

from ghostpaw_core import notices
from ghostpaw_core.errors import ConflictError, GhostPawError, StorageError
from ghostpaw_core.storage.changes import uncounted_changes
from ghostpaw_core.storage.checkpoints import checkpoint
from ghostpaw_core.storage.fulltext import FullText
from ghostpaw_core.storage.queries import execute, fetch_row, fetch_value

ERASURES_TABLE = """
CREATE TABLE IF NOT EXISTS ghostpaw_erasures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    vacuumed INTEGER NOT NULL DEFAULT 0
)"""

# The code of the warning that erased text is still in the file, and its usual message.
DELAY_CODE = "erasure_delayed"
DELAY_MESSAGE = "An open transaction keeps erased text in the file until the next write after it."
# The first try waits out ordinary reads. Later ones must not slow every write down.
_FIRST_WAIT_MS = 2_000
_LATER_WAIT_MS = 50


def mark_erased(db: sqlite3.Connection, *indexes: FullText) -> None:
    """Rebuild the indexes and record a pending erasure. Call it in the deleting transaction."""
    for index in indexes:
        index.rebuild(db)
    execute(db, "INSERT INTO ghostpaw_erasures DEFAULT VALUES")


def erasure_pending(db: sqlite3.Connection) -> bool:
    """Whether erased text may still lie in the file: a transaction is open, or the disk is full."""
    return bool(fetch_value(db, "SELECT count(*) FROM ghostpaw_erasures"))


def count_erasures(db: sqlite3.Connection) -> int:
    """How many there have been in this file, finished or not."""
    return fetch_value(db, "SELECT seq FROM sqlite_sequence WHERE name = 'ghostpaw_erasures'") or 0


def finish_erasure(db: sqlite3.Connection) -> None:
    """Clear what pending erasures left behind, or else say why that must wait. Never raises."""
    try:
        with uncounted_changes(db):
            if _clear_erased_text(db):
                return
        cause = DELAY_MESSAGE
    except ConflictError:
        cause = DELAY_MESSAGE
    except GhostPawError as error:
        cause = (
            f"Erased text is still in the file, which couldn't be rewritten without it. "
            f"{error.message} Rewriting needs twice the file's size free; every write tries again."
        )
    notices.add(DELAY_CODE, cause)


def _clear_erased_text(db: sqlite3.Connection) -> bool:
    """Rewrite the file and empty its log. Returns whether no erasure is left pending."""
    newest = fetch_row(db, "SELECT id, vacuumed FROM ghostpaw_erasures ORDER BY id DESC LIMIT 1")
    if newest is None:
        return True
    if db.in_transaction:
        return False
    wait_ms = _LATER_WAIT_MS
    if not newest["vacuumed"]:
        _vacuum(db)
        _save_progress(db, "UPDATE ghostpaw_erasures SET vacuumed = 1 WHERE id <= ?", newest["id"])
        wait_ms = _FIRST_WAIT_MS
    if not checkpoint(db, "TRUNCATE", wait_ms):
        return False
    _save_progress(db, "DELETE FROM ghostpaw_erasures WHERE id <= ?", newest["id"])
    return True


def _vacuum(db: sqlite3.Connection) -> None:
    try:
        execute(db, "VACUUM")
    except StorageError:
        # Emptying the log gives back the disk space that the attempt took.
        with suppress(GhostPawError):
            checkpoint(db, "TRUNCATE", _LATER_WAIT_MS)
        raise


def _save_progress(db: sqlite3.Connection, sql: str, erasure_id: int) -> None:
    try:
        execute(db, sql, (erasure_id,))
    finally:
        # In its default mode, `sqlite3` opens a transaction before any change.
        if db.in_transaction:
            execute(db, "COMMIT")
