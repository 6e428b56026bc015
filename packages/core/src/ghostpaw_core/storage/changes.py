"""Counting what a connection has changed of the user's records."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

# By the connection's id, as the caller's connection takes no attributes. Only differences count.
_uncounted = Counter[int]()


def change_count(db: sqlite3.Connection) -> int:
    """A number that grows with each changed row, except within `uncounted_changes`."""
    return db.total_changes - _uncounted[id(db)]


@contextmanager
def uncounted_changes(db: sqlite3.Connection) -> Iterator[None]:
    """Writes that leave the records as they were, such as a cache's, and so spoil no `no_op`."""
    before = change_count(db)
    try:
        yield
    finally:
        _uncounted[id(db)] += change_count(db) - before
