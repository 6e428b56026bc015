"""The products' rows that hold text, for telling what a write has added."""

import sqlite3
from collections.abc import Collection, Iterable

from ghostpaw_core.storage.queries import fetch_column, fetch_rows

# A row's values, after its table's name.
StoredRow = tuple[object, ...]

_PRODUCT_TABLES = """
SELECT name FROM sqlite_master
WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL %'
    AND EXISTS (SELECT 1 FROM ghostpaw_migrations WHERE name GLOB product || '_*')"""


def read_text_rows(db: sqlite3.Connection, ignored_columns: Collection[str] = ()) -> set[StoredRow]:
    """Every row of each table that has a text column. This reads them all, so it is slow."""
    rows: set[StoredRow] = set()
    for table in fetch_column(db, _PRODUCT_TABLES):
        columns = fetch_rows(db, "SELECT name, type FROM pragma_table_info(?)", (table,))
        types = {name: kind for name, kind in columns if name not in ignored_columns}
        if "TEXT" not in types.values():
            continue
        names = ", ".join(f'"{name}"' for name in types if types[name] != "BLOB")
        rows.update((table, *row) for row in fetch_rows(db, f'SELECT {names} FROM "{table}"'))
    return rows


def texts_of(rows: Iterable[StoredRow]) -> set[str]:
    texts: set[str] = set()
    for _, *values in rows:
        texts.update(value for value in values if isinstance(value, str))
    return texts
