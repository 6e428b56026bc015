"""Running SQL on any connection, whatever its row factory, with failures explained."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_core.storage.failures import FAILURES, translate_sqlite_error

Params = Sequence[Any] | Mapping[str, Any]

_NO_LIMIT = -1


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


def fetch_rows(db: sqlite3.Connection, sql: str, params: Params = ()) -> list[sqlite3.Row]:
    try:
        return execute(db, sql, params).fetchall()
    except FAILURES as error:
        raise translate_sqlite_error(error) from error


def fetch_row(db: sqlite3.Connection, sql: str, params: Params = ()) -> sqlite3.Row | None:
    """The row of a query that has at most one, or None."""
    results = fetch_rows(db, sql, params)
    return results[0] if results else None


def fetch_value(db: sqlite3.Connection, sql: str, params: Params = ()) -> Any:
    """The first value of the first row, or None."""
    results = fetch_rows(db, sql, params)
    if not results:
        return None
    return results[0][0]


def fetch_column(db: sqlite3.Connection, sql: str, params: Params = ()) -> list[Any]:
    """The first value of every row."""
    return [result[0] for result in fetch_rows(db, sql, params)]


def fetch_page(
    db: sqlite3.Connection,
    select: str,
    source: str,
    params: Mapping[str, Any],
    *,
    order_by: str,
    limit: int | None,
    offset: int,
) -> Page[sqlite3.Row]:
    """One page of `SELECT {select} FROM {source}`, with the total number of rows."""
    check_window(limit, offset)
    sql = f"SELECT {select} FROM {source} ORDER BY {order_by} LIMIT :limit OFFSET :offset"
    sql_limit = _NO_LIMIT if limit is None else limit
    results = fetch_rows(db, sql, {**params, "limit": sql_limit, "offset": offset})
    is_full = len(results) == limit
    is_past_the_end = offset > 0 and not results
    if is_full or is_past_the_end:
        total = fetch_value(db, f"SELECT count(*) FROM {source}", params)
        return Page(results, total, offset)
    # This is the last page, so the total follows without a second query.
    return Page(results, offset=offset)


def insert(db: sqlite3.Connection, table: str, /, **values: Any) -> int:
    """Insert one row and return its id."""
    names = ", ".join(values)
    placeholders = ", ".join("?" * len(values))
    sql = f"INSERT INTO {table} ({names}) VALUES ({placeholders})"
    return execute(db, sql, tuple(values.values())).lastrowid or 0


def update(db: sqlite3.Connection, table: str, record_id: int, /, **values: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    execute(db, f"UPDATE {table} SET {assignments} WHERE id = ?", (*values.values(), record_id))


def in_json_list(parameter: str = "?") -> str:
    """The SQL `IN (...)` for a parameter that holds a `json_list`, which may be of any length."""
    return f"IN (SELECT value FROM json_each({parameter}))"


def json_list(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def columns_of(db: sqlite3.Connection, table: str) -> list[str]:
    """The table's column names; none if there is no such table."""
    return fetch_column(db, "SELECT name FROM pragma_table_info(?)", (table,))


def has_columns(db: sqlite3.Connection, tables: Mapping[str, Sequence[str]]) -> bool:
    """Whether each of the tables exists, with at least the columns that are listed for it."""
    return all(set(needed) <= set(columns_of(db, table)) for table, needed in tables.items())


def file_of(db: sqlite3.Connection) -> Path | None:
    """The database's file, or None if it lives in memory."""
    name = fetch_rows(db, "PRAGMA database_list")[0]["file"]
    return Path(name) if name else None
