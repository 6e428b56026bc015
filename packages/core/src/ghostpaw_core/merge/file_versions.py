"""Telling the values that an import wrote from those that somebody edited, on any copy.

An edit's stamp counts microseconds. An import stamps its values with the file's time in
milliseconds, so every edit outranks them, and a later file outranks an earlier one.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ghostpaw_core.merge.tables import EVERY_FIELD
from ghostpaw_core.storage import execute, fetch_rows

# As milliseconds this is in the year 33658, and as microseconds in 2001.
_FIRST_EDIT_STAMP = 10**15
_OF_ROW = "kind = ? AND a = ? AND b = ?"


class RowAddress(NamedTuple):
    """A record's id, or the two columns of a link's key."""

    kind: str
    a: int
    b: int | str = ""


def edited_fields(db: sqlite3.Connection, row: RowAddress) -> set[str]:
    return {name for name, stamp in _read_stamps(db, row) if stamp >= _FIRST_EDIT_STAMP}


def latest_file_time(db: sqlite3.Connection, row: RowAddress) -> int:
    """In milliseconds, or about 0 if no file gave one."""
    stamps = [stamp for _, stamp in _read_stamps(db, row) if stamp < _FIRST_EDIT_STAMP]
    return max(stamps, default=0)


@contextmanager
def writing_from_file(db: sqlite3.Connection, row: RowAddress, file_time: int) -> Iterator[None]:
    """What the block changes in the row counts as the file's, and not as an edit."""
    earlier = _read_stamps(db, row)
    yield
    _restamp(db, row, earlier, file_time)


def mark_as_from_file(db: sqlite3.Connection, row: RowAddress, file_time: int) -> None:
    """For a link that an import has just made."""
    _restamp(db, row, set(), file_time)


def _restamp(
    db: sqlite3.Connection, row: RowAddress, earlier: set[tuple[str, int]], file_time: int
) -> None:
    for name, stamp in _read_stamps(db, row) - earlier:
        seen_stamps = [seen for field, seen in earlier if field in (name, EVERY_FIELD)]
        # As for any edit, the stamp is at least 2 above the field's last.
        file_stamp = max(file_time, max(seen_stamps, default=0) + 2)
        sql = f"UPDATE ghostpaw_edits SET stamp = ? WHERE {_OF_ROW} AND field = ? AND stamp = ?"
        execute(db, sql, (file_stamp, *row, name, stamp))


def _read_stamps(db: sqlite3.Connection, row: RowAddress) -> set[tuple[str, int]]:
    sql = f"SELECT field, stamp FROM ghostpaw_edits WHERE {_OF_ROW}"
    return {(name, stamp) for name, stamp in fetch_rows(db, sql, row)}
