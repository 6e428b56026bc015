"""The npm package's tables, which stay in an adopted file beside ours."""

import sqlite3
from contextlib import suppress

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import among, column, execute, json_list, rows
from ghostpaw_core.storage.queries import columns_of, has_columns

IDENTIFYING_COLUMNS = {
    "beliefs": ("id", "claim", "certainty", "source", "category", "superseded_by")
}
_TEXTS = ("claim", "source", "category", "provenance")
_NUMBERS = ("certainty", "evidence", "created_at", "verified_at", "deferred_until", "superseded_by")
_BLANK_CLAIM = "(blank)"


def erase_originals(db: sqlite3.Connection, ids: list[int]) -> None:
    """Take beliefs that are about to be erased out of the npm package's tables too."""
    if not has_columns(db, IDENTIFYING_COLUMNS):
        return
    sql = f"SELECT id, claim FROM codex_beliefs WHERE id {among()}"
    ours = {each["id"]: each["claim"] for each in rows(db, sql, _bound(ids))}
    # If that package went on writing, one of its ids may stand for another belief than ours.
    doomed = [
        old["id"] for old in original_beliefs(db, ids) if original_claim(old) == ours[old["id"]]
    ]
    if not doomed:
        return
    execute(db, "PRAGMA defer_foreign_keys = ON")
    links = """SELECT t.name, k."from" FROM sqlite_master t, pragma_foreign_key_list(t.name) k
        WHERE t.type = 'table' AND k."table" = 'beliefs' AND t.name != 'beliefs'"""
    for table, key in [*rows(db, links), ("beliefs", "id")]:
        execute(db, f"DELETE FROM {_quoted(table)} WHERE {_quoted(key)} {among()}", _bound(doomed))
    orphans = f"UPDATE beliefs SET superseded_by = id WHERE superseded_by {among()}"
    execute(db, orphans, _bound(doomed))
    indexes = """SELECT name FROM sqlite_master
        WHERE name GLOB 'belief*' AND sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"""
    for index in map(_quoted, column(db, indexes)):
        execute(db, f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def original_beliefs(db: sqlite3.Connection, ids: list[int] | None = None) -> list[sqlite3.Row]:
    return original_rows(db, "beliefs", ("id", *_TEXTS, *_NUMBERS), ids)


def original_rows(
    db: sqlite3.Connection, table: str, names: tuple[str, ...], ids: list[int] | None = None
) -> list[sqlite3.Row]:
    """A missing column is NULL. Text comes as bytes, as JavaScript's need not be valid UTF-8."""
    if not (present := columns_of(db, table)):
        return []
    values = (f"CAST({name} AS BLOB)" if name in _TEXTS else name for name in names)
    listed = ", ".join(
        f"{value if name in present else 'NULL'} AS {name}"
        for name, value in zip(names, values, strict=True)
    )
    if ids is None:
        return rows(db, f"SELECT {listed} FROM {table}")
    return rows(db, f"SELECT {listed} FROM {table} WHERE id {among()}", _bound(ids))


def original_claim(old: sqlite3.Row) -> str:
    return decode_text(old["claim"]) or _BLANK_CLAIM


def decode_text(stored: bytes | None) -> str | None:
    text = (stored or b"").decode(errors="replace").replace("\0", "\ufffd")
    with suppress(InvalidInputError):
        return limits.text(text, "text", len(text))
    return None


def _bound(ids: list[int]) -> tuple[str]:
    return (json_list(ids),)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
