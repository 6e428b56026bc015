"""Uids, which are the same in every copy, and the short keys that people see of them."""

import re
import sqlite3
from collections.abc import Iterable

from ghostpaw_core.errors import ConflictError, NotFoundError
from ghostpaw_core.storage.queries import execute, fetch_rows, fetch_value, in_json_list, json_list

UID_RANGE = 2**62
# A key such as `q-7m2x9qdk` is the first letter of the record's kind, and the top 40 bits of its
# uid in base 32. The alphabet leaves out the letters that look like digits.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_KEY_LENGTH = 8
_BITS_NOT_IN_KEY = 22
_KEY_PATTERN = re.compile(rf"\b[a-z]-[{_ALPHABET}]{{{_KEY_LENGTH}}}\b")
# Added to a time, so that even the earliest one that a file can hold is positive.
_TIME_SHIFT_MS = 2_300_000_000_000
# A prime above 2**22, so that occurrences one second apart have different keys.
_UIDS_PER_SECOND = 15_485_863


def derive_uid(*facts: object) -> int:
    """The uid that any copy works out from the same facts."""
    from hashlib import blake2b

    digest = blake2b(ascii(facts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) % UID_RANGE


def recurring_uid(series_uid: int, time_ms: int) -> int:
    """The uid of a series' occurrence at that time, which is the same in every copy."""
    seconds = (time_ms + _TIME_SHIFT_MS) // 1000
    return (series_uid + seconds * _UIDS_PER_SECOND) % UID_RANGE


def recurring_uid_sql(series_uid: str, time_ms: str) -> str:
    """`recurring_uid` as an SQL expression, for triggers. The arguments are SQL too."""
    seconds = f"({time_ms} + {_TIME_SHIFT_MS}) / 1000"
    return f"({series_uid} + {seconds} * {_UIDS_PER_SECOND}) % {UID_RANGE}"


def uid_of(db: sqlite3.Connection, kind: str, record_id: int) -> int | None:
    sql = "SELECT uid FROM ghostpaw_uids WHERE kind = ? AND id = ?"
    uid: int | None = fetch_value(db, sql, (kind, record_id))
    return uid


def assign_uid(db: sqlite3.Connection, kind: str, record_id: int, uid: int) -> bool:
    """Give a new record a derived uid. False if another record has it, and this keeps its own."""
    sql = "UPDATE OR IGNORE ghostpaw_uids SET uid = ? WHERE kind = ? AND id = ?"
    return bool(execute(db, sql, (uid, kind, record_id)).rowcount)


def is_any_erased(db: sqlite3.Connection, uids: Iterable[int]) -> bool:
    sql = f"SELECT 1 FROM ghostpaw_erased WHERE uid {in_json_list()}"
    return bool(fetch_value(db, sql, (json_list(uids),)))


def key_of(db: sqlite3.Connection, kind: str, record_id: int) -> str | None:
    """The record's key, such as `q-7m2x9qdk`, or None if it has no uid."""
    uid = uid_of(db, kind, record_id)
    if uid is None:
        return None
    return format_key(kind, uid)


def format_key(kind: str, uid: int) -> str:
    return f"{kind[0]}-{_to_base32(uid >> _BITS_NOT_IN_KEY)}"


def is_key(text: object) -> bool:
    return isinstance(text, str) and bool(_KEY_PATTERN.fullmatch(text.strip().lower()))


def find_by_key(db: sqlite3.Connection, key: str) -> tuple[str, int] | None:
    """The kind and id of the record that has this key."""
    letter, _, digits = key.strip().lower().partition("-")
    top_bits = _from_base32(digits)
    first_uid = top_bits << _BITS_NOT_IN_KEY
    end_uid = (top_bits + 1) << _BITS_NOT_IN_KEY
    sql = "SELECT kind, id FROM ghostpaw_uids WHERE uid >= ? AND uid < ? AND kind GLOB ? || '*'"
    records = fetch_rows(db, sql, (first_uid, end_uid, letter))
    if not records:
        return None
    if len(records) > 1:
        names = " and ".join(f"{kind} {record_id}" for kind, record_id in records)
        raise ConflictError(f"The key {key} fits {names}.", recovery="Give the id.")
    kind, record_id = records[0]
    return kind, record_id


def get_by_key(db: sqlite3.Connection, key: str) -> tuple[str, int]:
    record = find_by_key(db, key)
    if record is None:
        raise NotFoundError(
            f"No record has the key {key}.", recovery="If it was made elsewhere, run `sync` first."
        )
    return record


def authors_of(db: sqlite3.Connection, kind: str, ids: Iterable[int]) -> dict[int, str]:
    """Who made each of these records, if it came from another copy."""
    sql = f"""SELECT id, author FROM ghostpaw_uids
        WHERE kind = ? AND id {in_json_list()} AND author NOT NULL"""
    return {row["id"]: row["author"] for row in fetch_rows(db, sql, (kind, json_list(ids)))}


def lost_texts(db: sqlite3.Connection, kind: str, record_id: int) -> list[tuple[str, str]]:
    """The field and text of each edit to the record that lost against another copy's edit."""
    sql = "SELECT field, text FROM ghostpaw_lost WHERE kind = ? AND a = ? ORDER BY 1, 2"
    return [(row["field"], row["text"]) for row in fetch_rows(db, sql, (kind, record_id))]


def _to_base32(number: int) -> str:
    digits = ""
    for _ in range(_KEY_LENGTH):
        number, remainder = divmod(number, len(_ALPHABET))
        digits = _ALPHABET[remainder] + digits
    return digits


def _from_base32(digits: str) -> int:
    number = 0
    for digit in digits:
        number = number * len(_ALPHABET) + _ALPHABET.index(digit)
    return number
