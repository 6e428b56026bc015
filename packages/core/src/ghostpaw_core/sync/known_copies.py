"""What this file remembers of each copy at a place, so that a sync reads only what is new."""

import sqlite3
from typing import NamedTuple

from ghostpaw_core.storage import atomic, execute, fetch_rows, uncounted_changes

LINE_HASH_BYTES = 8
# `hashes` has the hash of each of the copy's lines that needn't be read again.
COPIES_TABLE = """CREATE TABLE IF NOT EXISTS ghostpaw_copies (
        product TEXT, place TEXT, copy TEXT, version TEXT, author TEXT, published_at INTEGER,
        problem TEXT, hashes BLOB NOT NULL, PRIMARY KEY (product, place, copy)
    )"""
_OF_PLACE = "WHERE product = ? AND place = ?"

# The names of a product and of one of its places.
PlaceKey = tuple[str, str]


class KnownCopy(NamedTuple):
    """A copy's file as it was last read, or the `problem` with reading it."""

    version: str | None = None
    author: str | None = None
    published_at: int | None = None
    problem: str | None = None


def load_copies(db: sqlite3.Connection, place: PlaceKey) -> dict[str, KnownCopy]:
    """By the copies' names. This file's own copy is among them."""
    sql = f"""SELECT copy, version, author, published_at, problem
        FROM ghostpaw_copies {_OF_PLACE} ORDER BY copy"""
    return {copy: KnownCopy(*details) for copy, *details in fetch_rows(db, sql, place)}


def load_line_hashes(db: sqlite3.Connection, place: PlaceKey) -> dict[str, set[bytes]]:
    """By the copies' names."""
    hashes = {}
    for copy, packed in fetch_rows(
        db, f"SELECT copy, hashes FROM ghostpaw_copies {_OF_PLACE}", place
    ):
        starts = range(0, len(packed), LINE_HASH_BYTES)
        hashes[copy] = {packed[start : start + LINE_HASH_BYTES] for start in starts}
    return hashes


def save_copy(
    db: sqlite3.Connection, place: PlaceKey, copy: str, details: KnownCopy, line_hashes: set[bytes]
) -> None:
    sql = "INSERT OR REPLACE INTO ghostpaw_copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    values = (*place, copy, *details, b"".join(line_hashes))
    with uncounted_changes(db), atomic(db):
        execute(db, sql, values)


def forget_copy(db: sqlite3.Connection, place: PlaceKey, copy: str) -> None:
    with atomic(db):
        execute(db, f"DELETE FROM ghostpaw_copies {_OF_PLACE} AND copy = ?", (*place, copy))


def forget_all_copies(db: sqlite3.Connection, place: PlaceKey) -> None:
    for table in ("ghostpaw_copies", "ghostpaw_team_links"):
        execute(db, f"DELETE FROM {table} {_OF_PLACE}", place)
