"""The npm package's tables, which stay in an adopted file beside ours."""

import sqlite3
from contextlib import suppress

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import execute, fetch_column, fetch_rows, in_json_list, json_list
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
    sql = f"SELECT id, claim FROM codex_beliefs WHERE id {in_json_list()}"
    claims = {belief["id"]: belief["claim"] for belief in fetch_rows(db, sql, _ids_parameter(ids))}
    # If that package went on writing, one of its ids may stand for another belief than ours.
    erased_ids = [
        old["id"] for old in original_beliefs(db, ids) if original_claim(old) == claims[old["id"]]
    ]
    if not erased_ids:
        return
    execute(db, "PRAGMA defer_foreign_keys = ON")
    foreign_keys_sql = """SELECT t.name, k."from"
        FROM sqlite_master t, pragma_foreign_key_list(t.name) k
        WHERE t.type = 'table' AND k."table" = 'beliefs' AND t.name != 'beliefs'"""
    for table, key in [*fetch_rows(db, foreign_keys_sql), ("beliefs", "id")]:
        execute(
            db,
            f"DELETE FROM {_quote_identifier(table)} "
            f"WHERE {_quote_identifier(key)} {in_json_list()}",
            _ids_parameter(erased_ids),
        )
    forget_orphans_sql = (
        f"UPDATE beliefs SET superseded_by = id WHERE superseded_by {in_json_list()}"
    )
    execute(db, forget_orphans_sql, _ids_parameter(erased_ids))
    indexes_sql = """SELECT name FROM sqlite_master
        WHERE name GLOB 'belief*' AND sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"""
    for index in map(_quote_identifier, fetch_column(db, indexes_sql)):
        execute(db, f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def original_beliefs(db: sqlite3.Connection, ids: list[int] | None = None) -> list[sqlite3.Row]:
    return original_rows(db, "beliefs", ("id", *_TEXTS, *_NUMBERS), ids)


def original_rows(
    db: sqlite3.Connection, table: str, names: tuple[str, ...], ids: list[int] | None = None
) -> list[sqlite3.Row]:
    """A missing column is NULL. Text comes as bytes, as JavaScript's need not be valid UTF-8."""
    present = columns_of(db, table)
    if not present:
        return []
    expressions = []
    for name in names:
        if name not in present:
            expressions.append(f"NULL AS {name}")
        elif name in _TEXTS:
            expressions.append(f"CAST({name} AS BLOB) AS {name}")
        else:
            expressions.append(name)
    selection = ", ".join(expressions)
    if ids is None:
        return fetch_rows(db, f"SELECT {selection} FROM {table}")
    return fetch_rows(
        db, f"SELECT {selection} FROM {table} WHERE id {in_json_list()}", _ids_parameter(ids)
    )


def original_claim(old: sqlite3.Row) -> str:
    return decode_text(old["claim"]) or _BLANK_CLAIM


def decode_text(stored: bytes | None) -> str | None:
    text = (stored or b"").decode(errors="replace").replace("\0", "\ufffd")
    with suppress(InvalidInputError):
        return limits.text(text, "text", len(text))
    return None


def _ids_parameter(ids: list[int]) -> tuple[str]:
    return (json_list(ids),)


def _quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
