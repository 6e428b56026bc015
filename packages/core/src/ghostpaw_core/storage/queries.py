"""Running SQL on any connection, whatever its row factory, with failures explained."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_core.storage.failures import FAILURES, translate_sqlite_error

Params = Sequence[Any] | Mapping[str, Any]


def execute(db: sqlite3.Connection, sql: str, params: Params = ()) -> sqlite3.Cursor:
    """Run a statement. The cursor yields `sqlite3.Row`, and has `rowcount` and `lastrowid`."""
    try:
        cursor = db.cursor()
        cursor.row_factory = sqlite3.Row  # type: ignore[assignment, unused-ignore]
        return cursor.execute(sql, params)
    except FAILURES as error:
        raise translate_sqlite_error(error) from error


def execute_many(db: sqlite3.Connection, sql: str, params: Iterable[Params]) -> None:
    try:
        db.executemany(sql, params)
    except FAILURES as error:
        raise translate_sqlite_error(error) from error


def rows(db: sqlite3.Connection, sql: str, params: Params = ()) -> list[sqlite3.Row]:
    try:
        return execute(db, sql, params).fetchall()
    except FAILURES as error:
        raise translate_sqlite_error(error) from error


def row(db: sqlite3.Connection, sql: str, params: Params = ()) -> sqlite3.Row | None:
    """The result of a query that has at most one."""
    found = rows(db, sql, params)
    return found[0] if found else None


def scalar(db: sqlite3.Connection, sql: str, params: Params = ()) -> Any:
    found = row(db, sql, params)
    return None if found is None else found[0]


def column(db: sqlite3.Connection, sql: str, params: Params = ()) -> list[Any]:
    return [found[0] for found in rows(db, sql, params)]


def page(
    db: sqlite3.Connection,
    select: str,
    source: str,
    params: Mapping[str, Any],
    *,
    order_by: str,
    limit: int | None,
    offset: int,
) -> Page[sqlite3.Row]:
    """One window of `SELECT select FROM source`. Only a window that hides the total counts it."""
    check_window(limit, offset)
    sql = f"SELECT {select} FROM {source} ORDER BY {order_by} LIMIT :limit OFFSET :offset"
    found = rows(db, sql, {**params, "limit": -1 if limit is None else limit, "offset": offset})
    if len(found) != limit and (found or not offset):
        return Page(found, offset=offset)
    return Page(found, scalar(db, f"SELECT count(*) FROM {source}", params), offset)


def insert(db: sqlite3.Connection, table: str, /, **values: Any) -> int:
    """Insert one row and return its id."""
    sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return execute(db, sql, tuple(values.values())).lastrowid or 0


def update(db: sqlite3.Connection, table: str, record_id: int, /, **values: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    execute(db, f"UPDATE {table} SET {assignments} WHERE id = ?", (*values.values(), record_id))


def among(parameter: str = "?") -> str:
    """`id {among(":ids")}` tests against a `json_list`: one variable, however long the list."""
    return f"IN (SELECT value FROM json_each({parameter}))"


def json_list(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def columns_of(db: sqlite3.Connection, table: str) -> list[str]:
    """The table's column names; none if there is no such table."""
    return column(db, "SELECT name FROM pragma_table_info(?)", (table,))


def has_columns(db: sqlite3.Connection, tables: Mapping[str, Sequence[str]]) -> bool:
    return all(set(needed) <= set(columns_of(db, name)) for name, needed in tables.items())


def file_of(db: sqlite3.Connection) -> Path | None:
    """The database's file, or None if it lives in memory."""
    name = rows(db, "PRAGMA database_list")[0]["file"]
    return Path(name) if name else None
