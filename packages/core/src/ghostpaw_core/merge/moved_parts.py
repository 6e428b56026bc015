"""Which parts and links, such as notes and tags, go along when their record moves or is shared.

The mover takes along those that it has. One that was written elsewhere before word of the move came
was meant for the old project. It stays with the record on the user's machines, but no team gets it.

A record and its parts have each move's stamp among their edits, under the name `MOVED`. A part gets
it from the mover, or by being written afterwards. Without the latest one, it is left behind. Here,
a link that holds a text counts as a part.
"""

import sqlite3

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tables import (
    MOVE_FIELDS,
    LayoutsByKind,
    TableLayout,
    is_movable_part,
)
from ghostpaw_core.storage import execute, fetch_rows, fetch_value
from ghostpaw_core.storage.moved_rows import MOVED

# A part's id and "", or a link's key.
Address = tuple[int, object]


def latest_move(entry: Entry) -> int:
    """The stamp of the latest move that a record or a part has made, or 0."""
    return max(entry.edits.get(MOVED, ()), default=0)


def take_parts_along(
    db: sqlite3.Connection, layouts: LayoutsByKind, kind: str, record_id: int
) -> None:
    """Call this after moving or sharing a record. For any other, it does nothing."""
    address = (record_id, "")
    stamp = max(_latest_stamp(db, kind, address, name) for name in MOVE_FIELDS)
    if stamp > _latest_stamp(db, kind, address, MOVED):
        _save_stamp(db, kind, address, stamp)
        _stamp_parts(db, layouts, kind, record_id, stamp)


def follow_merged_move(
    db: sqlite3.Connection, layouts: LayoutsByKind, ours: Entry, merged: Entry
) -> None:
    """A move to where the record is already leaves none of its parts behind."""
    if ours.id is None or "scope" not in ours.values:
        return
    if any(ours.values.get(name) != merged.values.get(name) for name in MOVE_FIELDS):
        return
    if latest_move(merged) > latest_move(ours):
        kind = ours.layout.kind
        _stamp_parts(db, layouts, kind, ours.id, latest_move(merged), since=latest_move(ours))


def accept_from_team(db: sqlite3.Connection, layouts: LayoutsByKind, entry: Entry) -> None:
    """A part that the project's team has is in that project, however its record came there."""
    entry.edits.pop(MOVED, None)
    layout = entry.layout
    if layout.owner is None or not is_movable_part(layouts, layout):
        return
    sql = """SELECT max(stamp) FROM ghostpaw_uids AS uids JOIN ghostpaw_edits AS edits
        ON edits.kind = uids.kind AND edits.a = uids.id WHERE uid = ? AND field = ?"""
    if stamp := fetch_value(db, sql, (entry.values[layout.owner], MOVED)):
        entry.edits[MOVED] = {stamp: None}


def without_parts_left_behind(layouts: LayoutsByKind, entries: list[Entry]) -> list[Entry]:
    latest_moves = {entry.uid: latest_move(entry) for entry in entries if "scope" in entry.values}

    def is_left_behind(entry: Entry) -> bool:
        layout = entry.layout
        if layout.owner is None or not is_movable_part(layouts, layout):
            return False
        return latest_move(entry) < latest_moves.get(entry.values[layout.owner], 0)

    return [entry for entry in entries if not is_left_behind(entry)]


def _stamp_parts(
    db: sqlite3.Connection,
    layouts: LayoutsByKind,
    kind: str,
    record_id: int,
    stamp: int,
    *,
    since: int = 0,
) -> None:
    """Give a move's stamp to the record's parts that have made the move `since`."""
    for layout in layouts.values():
        if layout.owner is None or layout.references[layout.owner] != kind:
            continue
        if not is_movable_part(layouts, layout):
            continue
        for address in _list_addresses(db, layout, record_id):
            if _latest_stamp(db, layout.kind, address, MOVED) >= since:
                _save_stamp(db, layout.kind, address, stamp)


def _list_addresses(db: sqlite3.Connection, layout: TableLayout, record_id: int) -> list[Address]:
    """Those of the record's rows in the table, and of its links that were removed."""
    first, second = layout.address_sql
    sql = f"SELECT {first}, {second} FROM {layout.name} WHERE {layout.owner} = :id"
    if layout.is_link:
        sql += " UNION SELECT a, b FROM ghostpaw_edits WHERE kind = :kind AND a = :id"
    rows = fetch_rows(db, sql, {"id": record_id, "kind": layout.kind})
    return [(row[0], row[1]) for row in rows]


def _latest_stamp(db: sqlite3.Connection, kind: str, address: Address, name: str) -> int:
    sql = "SELECT max(stamp) FROM ghostpaw_edits WHERE kind = ? AND a = ? AND b = ? AND field = ?"
    return fetch_value(db, sql, (kind, *address, name)) or 0


def _save_stamp(db: sqlite3.Connection, kind: str, address: Address, stamp: int) -> None:
    sql = "INSERT OR IGNORE INTO ghostpaw_edits VALUES (?, ?, ?, ?, ?, NULL)"
    execute(db, sql, (kind, *address, MOVED, stamp))
