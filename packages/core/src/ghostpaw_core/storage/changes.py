"""Counting what a connection has changed of the user's records."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

# Keyed by `id(db)`, as a `sqlite3.Connection` takes no attributes. An id may be reused, which does
# no harm: callers only compare two counts of one connection.
_uncounted = Counter[int]()


def change_count(db: sqlite3.Connection) -> int:
    """A number that grows with each changed row, except within `uncounted_changes`."""
    return db.total_changes - _uncounted[id(db)]


@contextmanager
def uncounted_changes(db: sqlite3.Connection) -> Iterator[None]:
    """Leave these writes out of `change_count`, so that a call that fills a cache is a `no_op`."""
    before = change_count(db)
    try:
        yield
    finally:
        _uncounted[id(db)] += change_count(db) - before
