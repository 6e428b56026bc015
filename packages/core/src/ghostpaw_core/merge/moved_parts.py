"""Which parts, such as notes, go along when their record moves to another project.

The mover takes along those that it has. One that was written elsewhere before word of the move came
was meant for the old project. It stays with the record on the user's machines, but no team gets it.

A record and its parts have each move's stamp among their edits, under the name `MOVED`. A part gets
it from the mover, or by being written afterwards. Without the latest one, it is left behind.
"""

import sqlite3
from collections.abc import Iterator

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tables import MOVED, LayoutsByKind, TableLayout, is_movable_part
from ghostpaw_core.storage import execute, fetch_column, fetch_value


def take_parts_along(
    db: sqlite3.Connection, layouts: LayoutsByKind, kind: str, record_id: int
) -> None:
    """Call this after moving a record. For one that hasn't just moved, it does nothing."""
    stamp = _latest_stamp(db, kind, record_id, "scope")
    if stamp > _latest_stamp(db, kind, record_id, MOVED):
        _save_stamp(db, kind, record_id, stamp)
        _stamp_parts(db, layouts, kind, record_id, stamp)


def follow_merged_move(
    db: sqlite3.Connection, layouts: LayoutsByKind, ours: Entry, merged: Entry
) -> None:
    """A move into the project that the record is in already leaves none of its parts behind."""
    if ours.id is None or "scope" not in ours.values:
        return
    old_stamp = max(ours.edits.get(MOVED, ()), default=0)
    new_stamp = max(merged.edits.get(MOVED, ()), default=0)
    if new_stamp > old_stamp and ours.values["scope"] == merged.values["scope"]:
        _stamp_parts(db, layouts, ours.layout.kind, ours.id, new_stamp, since=old_stamp)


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
    for layout, owner_kind in _movable_parts(layouts):
        if owner_kind != kind:
            continue
        sql = f"SELECT id FROM {layout.name} WHERE {layout.owner} = ?"
        for part_id in fetch_column(db, sql, (record_id,)):
            if _latest_stamp(db, layout.kind, part_id, MOVED) >= since:
                _save_stamp(db, layout.kind, part_id, stamp)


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


def list_parts_left_behind(db: sqlite3.Connection, layouts: LayoutsByKind) -> dict[str, set[int]]:
    """Their ids, by kind."""
    ids = {}
    for layout, owner_kind in _movable_parts(layouts):
        sql = f"""WITH moved AS (
                SELECT a AS id, max(stamp) AS stamp FROM ghostpaw_edits
                WHERE kind = :owner_kind AND field = :field GROUP BY a
            )
            SELECT part.id FROM moved JOIN {layout.name} AS part ON part.{layout.owner} = moved.id
            WHERE NOT EXISTS (
                SELECT 1 FROM ghostpaw_edits
                WHERE kind = :kind AND a = part.id AND field = :field AND stamp >= moved.stamp
            )"""
        params = {"kind": layout.kind, "owner_kind": owner_kind, "field": MOVED}
        ids[layout.kind] = set(fetch_column(db, sql, params))
    return ids


def _movable_parts(layouts: LayoutsByKind) -> Iterator[tuple[TableLayout, str]]:
    """Each such table, with its owner's kind."""
    for layout in layouts.values():
        if layout.owner and is_movable_part(layouts, layout):
            yield layout, layout.references[layout.owner]


def _latest_stamp(db: sqlite3.Connection, kind: str, record_id: int, name: str) -> int:
    sql = "SELECT max(stamp) FROM ghostpaw_edits WHERE kind = ? AND a = ? AND field = ?"
    return fetch_value(db, sql, (kind, record_id, name)) or 0


def _save_stamp(db: sqlite3.Connection, kind: str, record_id: int, stamp: int) -> None:
    sql = "INSERT OR IGNORE INTO ghostpaw_edits VALUES (?, ?, '', ?, ?, NULL)"
    execute(db, sql, (kind, record_id, MOVED, stamp))
