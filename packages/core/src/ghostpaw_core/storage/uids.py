"""Uids, which are the same in every copy, and the short keys that people see of them."""

import re
import sqlite3
from collections.abc import Iterable

from ghostpaw_core.errors import ConflictError, NotFoundError
from ghostpaw_core.storage import among, json_list, rows, scalar

UID_RANGE = 2**62
# A key is the uid's first 40 bits, without the letters that pass for digits.
_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
_HIDDEN_BITS, _KEY_DIGITS = 22, 8
KEY = re.compile(rf"\b[a-z]-[{_DIGITS}]{{{_KEY_DIGITS}}}\b")
# Seconds from before any time that a file can hold, spread so that their keys differ.
_EARLIEST, _SPREAD = 2_300_000_000_000, 15_485_863


def uid_from(*facts: object) -> int:
    """The uid that any copy works out from the same facts."""
    from hashlib import blake2b

    return int.from_bytes(blake2b(ascii(facts).encode(), digest_size=8).digest()) % UID_RANGE


def recurring_uid(series: int, at: int) -> int:
    return (series + (at + _EARLIEST) // 1000 * _SPREAD) % UID_RANGE


def recurring_uid_sql(series: str, at: str) -> str:
    return f"({series} + ({at} + {_EARLIEST}) / 1000 * {_SPREAD}) % {UID_RANGE}"


def uid_of(db: sqlite3.Connection, kind: str, record_id: int) -> int | None:
    sql = "SELECT uid FROM ghostpaw_uids WHERE kind = ? AND id = ?"
    uid: int | None = scalar(db, sql, (kind, record_id))
    return uid


def key_of(db: sqlite3.Connection, kind: str, record_id: int) -> str | None:
    """As in `q-7m2x9qdk`, after the first letter of its kind."""
    if (uid := uid_of(db, kind, record_id)) is None:
        return None
    places = reversed(range(_KEY_DIGITS))
    return f"{kind[0]}-" + "".join(_DIGITS[uid >> _HIDDEN_BITS + 5 * at & 31] for at in places)


def is_key(text: object) -> bool:
    return isinstance(text, str) and bool(KEY.fullmatch(text.strip().lower()))


def find_by_key(db: sqlite3.Connection, key: str) -> tuple[str, int] | None:
    """The kind and id of the record that has this key."""
    letter, _, digits = key.strip().lower().partition("-")
    first = sum(_DIGITS.index(digit) << 5 * at for at, digit in enumerate(reversed(digits)))
    sql = "SELECT kind, id FROM ghostpaw_uids WHERE uid >= ? AND uid < ? AND kind GLOB ? || '*'"
    found = rows(db, sql, (first << _HIDDEN_BITS, first + 1 << _HIDDEN_BITS, letter))
    if len(found) > 1:
        both = " and ".join(f"{kind} {record_id}" for kind, record_id in found)
        raise ConflictError(f"The key {key} fits {both}.", recovery="Give the id.")
    return (found[0][0], found[0][1]) if found else None


def get_by_key(db: sqlite3.Connection, key: str) -> tuple[str, int]:
    if found := find_by_key(db, key):
        return found
    raise NotFoundError(
        f"No record has the key {key}.", recovery="If it was made elsewhere, run `sync` first."
    )


def authors_of(db: sqlite3.Connection, kind: str, ids: Iterable[int]) -> dict[int, str]:
    """Who made each of these records, if it came from another copy."""
    sql = (
        f"SELECT id, author FROM ghostpaw_uids WHERE kind = ? AND id {among()} AND author NOT NULL"
    )
    return {found[0]: found[1] for found in rows(db, sql, (kind, json_list(ids)))}


def lost_texts(db: sqlite3.Connection, kind: str, record_id: int) -> list[tuple[str, str]]:
    """The column and the text of what the record lost in clashes."""
    sql = "SELECT field, text FROM ghostpaw_lost WHERE kind = ? AND a = ? ORDER BY 1, 2"
    return [(found[0], found[1]) for found in rows(db, sql, (kind, record_id))]
