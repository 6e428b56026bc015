"""Transactions that nest in the caller's."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage.changes import uncounted_changes
from ghostpaw_core.storage.checkpoints import busy_timeout, checkpoint_if_long
from ghostpaw_core.storage.erasure import finish_erasure
from ghostpaw_core.storage.queries import execute

# What is to run after the commit, for each connection that is inside `atomic`.
_commit_actions: dict[sqlite3.Connection, list[Callable[[], None]]] = {}


@contextmanager
def atomic(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing: `BEGIN IMMEDIATE`, or a savepoint inside an open transaction."""
    is_nested = db.in_transaction
    execute(db, "SAVEPOINT ghostpaw" if is_nested else "BEGIN IMMEDIATE")
    is_outermost = db not in _commit_actions
    actions = _commit_actions.setdefault(db, [])
    earlier_count = len(actions)
    try:
        yield
        execute(db, "RELEASE ghostpaw" if is_nested else "COMMIT")
    except BaseException:
        del actions[earlier_count:]
        _roll_back(db, is_nested)
        raise
    finally:
        if is_outermost:
            del _commit_actions[db]
    if is_outermost:
        for action in actions:
            action()
    if not is_nested:
        finish_erasure(db)
        checkpoint_if_long(db)


class _UndoError(Exception):
    pass


@contextmanager
def rolled_back(db: sqlite3.Connection) -> Iterator[None]:
    """Like `atomic`, but what was written is always undone."""
    with suppress(_UndoError), atomic(db):
        yield
        raise _UndoError


def after_commit(db: sqlite3.Connection, action: Callable[[], None]) -> None:
    """Put off a change outside the file until the outermost `atomic` ends. A rollback drops it."""
    if db in _commit_actions:
        _commit_actions[db].append(action)
    else:
        action()


def _roll_back(db: sqlite3.Connection, is_nested: bool) -> None:
    # After some failures, such as a full disk, SQLite has rolled back already.
    if not db.in_transaction:
        return
    if is_nested:
        execute(db, "ROLLBACK TO ghostpaw")
        execute(db, "RELEASE ghostpaw")
    else:
        execute(db, "ROLLBACK")


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Several reads of one state of the file, without the write lock. Don't write inside it."""
    if db.in_transaction:
        yield
        return
    execute(db, "BEGIN")
    try:
        yield
    finally:
        if db.in_transaction:
            execute(db, "COMMIT")


def write_unless_busy(db: sqlite3.Connection, write: Callable[[], object]) -> bool:
    """Let a reader save derived data, unless the file is busy or read-only. Says whether it did."""
    # A read must not turn the caller's transaction into a writing one.
    if db.in_transaction:
        return False
    try:
        with busy_timeout(db, 0), uncounted_changes(db), atomic(db):
            write()
    except GhostPawError:
        return False
    return True
