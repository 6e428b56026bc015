"""Transactions that nest in the caller's."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ghostpaw_core.storage.erasure import finish_erasure
from ghostpaw_core.storage.queries import execute


@contextmanager
def atomic(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing: `BEGIN IMMEDIATE`, or a savepoint inside an open transaction."""
    nested = db.in_transaction
    execute(db, "SAVEPOINT ghostpaw" if nested else "BEGIN IMMEDIATE")
    try:
        yield
        execute(db, "RELEASE ghostpaw" if nested else "COMMIT")
    except BaseException:
        # After some failures, such as a full disk, SQLite has rolled back already.
        if db.in_transaction:
            execute(db, "ROLLBACK TO ghostpaw" if nested else "ROLLBACK")
            if nested:
                execute(db, "RELEASE ghostpaw")
        raise
    if not nested:
        finish_erasure(db)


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
