"""Writing merged entries to this copy's tables."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.loading import Address
from ghostpaw_core.merge.moves import restamp_departure
from ghostpaw_core.merge.serialization import rivals_to_json
from ghostpaw_core.merge.tables import MOVE_FIELDS, PRIVATE, TableLayout
from ghostpaw_core.merge.triggers import count_change
from ghostpaw_core.storage import (
    execute,
    execute_many,
    fetch_value,
    in_json_list,
    insert,
    json_list,
)
from ghostpaw_core.tools.envelope import dumps


def write_entry(
    db: sqlite3.Connection, entry: Entry, address: Address, row: Values, old_row: Values | None
) -> None:
    """Store the entry's `row` and its history. `old_row` is what the table has now, if anything."""
    layout = entry.layout
    if not entry.exists:
        execute(db, f"DELETE FROM {layout.name} {_where_address(layout)}", address)
    elif old_row is None:
        _insert_row(db, layout, address, row)
    else:
        _update_row(db, layout, address, row, old_row)

    # The triggers took that for this copy's own change. Replace what they recorded.
    if old_row is None and not layout.is_link:
        sql = "UPDATE ghostpaw_uids SET uid = ?, author = ? WHERE kind = ? AND id = ?"
        execute(db, sql, (entry.uid, entry.author, layout.kind, address[0]))
        if layout.owner:
            sql = "DELETE FROM ghostpaw_edits WHERE kind = ? AND a = ?"
            execute(db, sql, (layout.kind, address[0]))
    else:
        # No trigger has counted the change if only the history differs.
        count_change(db)
        for table in ("ghostpaw_edits", "ghostpaw_rivals"):
            sql = f"DELETE FROM {table} WHERE kind = ? AND a = ? AND b = ?"
            execute(db, sql, (layout.kind, *address))
    _insert_history(db, entry, address)
    if old_row and _has_left_project(row, old_row):
        restamp_departure(db, entry, old_row["scope"])


def delete_records(db: sqlite3.Connection, layout: TableLayout, ids: Sequence[int]) -> None:
    execute(db, f"DELETE FROM {layout.name} WHERE id {in_json_list()}", (json_list(ids),))


def last_id(db: sqlite3.Connection, layout: TableLayout) -> int:
    """The highest id that the table ever gave out."""
    return fetch_value(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", (layout.name,)) or 0


def reserve_ids_through(db: sqlite3.Connection, layout: TableLayout, highest_id: int) -> None:
    """Keep the table from giving out any id up to this one."""
    if not layout.is_link and highest_id > last_id(db, layout):
        execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (layout.name,))
        insert(db, "sqlite_sequence", name=layout.name, seq=highest_id)


def _has_left_project(row: Values, old_row: Values) -> bool:
    if not old_row.get("scope") or old_row.get(PRIVATE):
        return False
    return any(row.get(name) != old_row.get(name) for name in MOVE_FIELDS)


def _where_address(layout: TableLayout) -> str:
    first, second = layout.address_sql
    return f"WHERE {first} = ? AND {second} = ?"


def _insert_row(db: sqlite3.Connection, layout: TableLayout, address: Address, row: Values) -> None:
    # A column that is left out gets its default.
    values = {name: value for name, value in row.items() if value is not None}
    if not layout.is_link:
        values["id"] = address[0]
    insert(db, layout.name, **values)


def _update_row(
    db: sqlite3.Connection, layout: TableLayout, address: Address, row: Values, old_row: Values
) -> None:
    changes = {
        name: value for name, value in row.items() if name not in old_row or value != old_row[name]
    }
    if changes:
        assignments = ", ".join(f"{name} = ?" for name in changes)
        sql = f"UPDATE {layout.name} SET {assignments} {_where_address(layout)}"
        execute(db, sql, (*changes.values(), *address))


def _insert_history(db: sqlite3.Connection, entry: Entry, address: Address) -> None:
    kind = entry.layout.kind
    edit_rows = []
    for name, edits in entry.edits.items():
        for stamp, amount in edits.items():
            edit_rows.append((kind, *address, name, stamp, amount))
    rival_rows = [
        (kind, *address, name, dumps(rivals_to_json(entry, name))) for name in entry.rivals
    ]
    lost_rows = [(kind, address[0], column, text) for column, text in entry.lost]
    _replace_rows(db, "ghostpaw_edits", edit_rows)
    _replace_rows(db, "ghostpaw_rivals", rival_rows)
    _replace_rows(db, "ghostpaw_lost", lost_rows)


def _replace_rows(db: sqlite3.Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        placeholders = ", ".join("?" for _ in rows[0])
        execute_many(db, f"INSERT OR REPLACE INTO {table} VALUES ({placeholders})", rows)
