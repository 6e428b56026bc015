"""Records that leave a project or come into one, and what teams are told of that.

To leave is to get another project, or to become private. The old project's places are told that
the record has left, and the new one's that it has arrived. Neither learns of the other project.
Both get the stamp of the move, by which a teammate who shares both projects connects the two.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.moved_parts import take_parts_along
from ghostpaw_core.merge.selection import IdsByKind, with_parts
from ghostpaw_core.merge.tables import MOVE_FIELDS, LayoutsByKind, TableSpec, read_layouts
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import (
    execute,
    fetch_column,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
)


class Move(NamedTuple):
    """That a record has left a place's project, or has arrived in it."""

    kind: str
    uid: int
    stamp: int
    is_arrival: bool


def move_stamps(entry: Entry) -> set[int]:
    """A stamp for each time that the record got another project, or was shared or made private."""
    return {stamp for name in MOVE_FIELDS for stamp in entry.edits.get(name, ())}


def keep_present_wording(
    db: sqlite3.Connection, tables: Sequence[TableSpec], kind: str, ids: Iterable[int]
) -> None:
    """End the clashes of records that move or are shared, so that no team gets what lost.

    That counts as an edit of each such field, also of the records' parts and links. The parts that
    they have now go along, and no others.
    """
    layouts = read_layouts(db, tables)
    record_ids = set(ids)
    end_clashes(db, layouts, {kind: record_ids})
    for record_id in record_ids:
        take_parts_along(db, layouts, kind, record_id)


def end_clashes(db: sqlite3.Connection, layouts: LayoutsByKind, records: IdsByKind) -> None:
    sql = f"SELECT kind, a, b, field FROM ghostpaw_rivals WHERE kind {in_json_list()}"
    clashes = fetch_rows(db, sql, (json_list(layouts),))
    if not clashes:
        return
    ids = with_parts(db, layouts, records)
    for kind, first, second, name in clashes:
        layout = layouts[kind]
        record_kind = kind
        if layout.is_link:
            record_kind = layout.references[layout.key[0]]
        if first in ids[record_kind]:
            sql = "INSERT INTO ghostpaw_editing VALUES (?, ?, ?, ?, NULL)"
            execute(db, sql, (kind, first, second, name))


def list_moves(
    db: sqlite3.Connection, layouts: LayoutsByKind, scope: str, inside: IdsByKind
) -> list[Move]:
    """What to tell a place of the project `scope`, which now covers the records `inside`."""
    names = {scope, *registry.marks_of(db, scope, "name")}
    sql = f"""SELECT uid FROM ghostpaw_departures JOIN ghostpaw_team_records AS team USING (uid)
        WHERE team.scope {in_json_list()}"""
    uids_known_to_team = set(fetch_column(db, sql, (json_list(names),)))
    sql = f"""SELECT d.kind, d.uid, d.scope, d.stamp, u.id
        FROM ghostpaw_departures AS d LEFT JOIN ghostpaw_uids AS u USING (uid)
        WHERE d.kind {in_json_list()} ORDER BY d.uid, d.stamp"""
    moves = {}
    for kind, uid, left_scope, stamp, record_id in fetch_rows(db, sql, (json_list(layouts),)):
        if record_id in inside[kind]:
            moves[uid] = Move(kind, uid, latest_move_stamp(db, kind, record_id), is_arrival=True)
        elif left_scope in names and uid in uids_known_to_team:
            moves[uid] = Move(kind, uid, stamp, is_arrival=False)
    return [move for move in moves.values() if move.stamp]


def restamp_departure(db: sqlite3.Connection, entry: Entry, old_scope: str) -> None:
    """A merge has moved the record. Its departure has the stamp of that move, not the trigger's."""
    sql = "UPDATE ghostpaw_departures SET stamp = ? WHERE uid = ? AND scope = ?"
    execute(db, sql, (max(move_stamps(entry), default=0), entry.uid, old_scope))


def latest_move_stamp(db: sqlite3.Connection, kind: str, record_id: int) -> int:
    """The highest of a stored record's `move_stamps`, or 0."""
    sql = f"""SELECT max(stamp) FROM ghostpaw_edits
        WHERE kind = ? AND a = ? AND field {in_json_list()}"""
    return fetch_value(db, sql, (kind, record_id, json_list(MOVE_FIELDS))) or 0
