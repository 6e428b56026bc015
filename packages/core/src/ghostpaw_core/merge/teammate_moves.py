"""What this copy does when a teammate has moved a record out of a shared project.

If its table has a `hidden_column`, the record is hidden. If it arrives in another project that this
copy shares, it then goes there, with the texts that that team has. Every copy derives the same edit
from the move's stamp, so these edits never clash, and a restore on one copy holds on all.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.merge.entries import STAMPS_PER_MS, Entry, Rival, Values
from ghostpaw_core.merge.loading import load_entry
from ghostpaw_core.merge.moves import Move, move_stamps
from ghostpaw_core.merge.rules import derive_stamp
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import (
    execute,
    execute_many,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
)
from ghostpaw_core.storage.moved_rows import MOVED


class Reaction(NamedTuple):
    """What becomes of a record that a teammate has moved out."""

    change: Literal["left", "moved"]
    # The record's new state. It may be the same as before.
    entry: Entry


def save_moves(db: sqlite3.Connection, scope: str, moves: Iterable[Move]) -> None:
    """Keep the latest that the project's places have said of each record, which may come later."""
    sql = """INSERT INTO ghostpaw_teammate_moves VALUES (?, ?, ?, ?, ?, 0)
        ON CONFLICT (uid, scope) DO UPDATE
        SET stamp = excluded.stamp, is_arrival = excluded.is_arrival, is_handled = 0
        WHERE excluded.stamp > stamp"""
    rows = [(move.uid, scope, move.kind, move.stamp, move.is_arrival) for move in moves]
    execute_many(db, sql, rows)


def list_new_moves(db: sqlite3.Connection, layouts: LayoutsByKind) -> list[sqlite3.Row]:
    """Those of records that are here, and that `handle_move` hasn't had."""
    sql = f"""SELECT m.*, u.id FROM ghostpaw_teammate_moves AS m
        CROSS JOIN ghostpaw_uids AS u ON u.uid = m.uid AND u.kind = m.kind
        WHERE m.kind {in_json_list()} AND NOT m.is_handled ORDER BY m.stamp"""
    return fetch_rows(db, sql, (json_list(layouts),))


def handle_move(db: sqlite3.Connection, layouts: LayoutsByKind, move: sqlite3.Row) -> Entry | None:
    """The record's new state, for the caller to write, or None if the move doesn't bear on it."""
    sql = "UPDATE ghostpaw_teammate_moves SET is_handled = 1 WHERE uid = ? AND scope = ?"
    execute(db, sql, (move["uid"], move["scope"]))
    entry = load_entry(db, layouts[move["kind"]], (move["id"], ""))
    if entry is None or not _is_affected(db, entry, move):
        return None
    if move["is_arrival"]:
        # It is here already. With the stamp, that holds against the user's other copies too.
        repeat_move(entry, entry.values["scope"], [move["stamp"]])
        return entry
    column = entry.layout.spec.hidden_column
    if column is None or entry.values[column] is not None:
        return entry
    if derive_stamp(move["stamp"]) in entry.seen_stamps(column):
        # The team has restored it, so it is theirs again, with all that they write on it.
        return None
    _, latest_time = clock.MS_RANGE
    hidden_at = min(move["stamp"] // STAMPS_PER_MS, latest_time)
    _edit_field(entry, column, derive_stamp(move["stamp"]), hidden_at)
    return entry


def find_stamps_to_follow(
    db: sqlite3.Connection, layouts: LayoutsByKind, scope: str, arrival: Move
) -> tuple[int, ...]:
    """The stamps of a record's departure and of its arrival in `scope`, if this copy is to follow.

    It is if the record is hidden here, in the project that it has left.
    """
    layout = layouts[arrival.kind]
    record_id = find_record_id(db, arrival.kind, arrival.uid)
    if record_id is None or layout.spec.hidden_column is None:
        return ()
    entry = load_entry(db, layout, (record_id, ""))
    if entry is None or entry.values[layout.spec.hidden_column] is None:
        return ()
    sql = "SELECT * FROM ghostpaw_teammate_moves WHERE uid = ? AND NOT is_arrival"
    departures = fetch_rows(db, sql, (arrival.uid,))
    for departure in departures:
        if _current_name(db, departure["scope"]) == scope and departure["stamp"] > arrival.stamp:
            return ()
    for departure in departures:
        if entry.values["scope"] == scope or departure["stamp"] > arrival.stamp:
            continue
        if _is_affected(db, entry, departure):
            return departure["stamp"], arrival.stamp
    return ()


def find_record_id(db: sqlite3.Connection, kind: str, uid: int) -> int | None:
    sql = "SELECT id FROM ghostpaw_uids WHERE uid = ? AND kind = ?"
    record_id: int | None = fetch_value(db, sql, (uid, kind))
    return record_id


def repeat_move(entry: Entry, scope: str | None, stamps: Sequence[int]) -> None:
    """Put the record in the project, as the teammate's moves with these stamps did."""
    for stamp in stamps:
        _edit_field(entry, "scope", stamp, scope)
    entry.edits.setdefault(MOVED, {})[stamps[-1]] = None


def undo_hiding(entry: Entry, row: Values) -> None:
    """Unhide the row if it was hidden for a move that this copy has made too."""
    column = entry.layout.spec.hidden_column
    if column is None or row[column] is None:
        return
    shown = entry.candidates(column)[0]
    if any(shown.stamp == derive_stamp(stamp) for stamp in move_stamps(entry)):
        row[column] = None


def _is_affected(db: sqlite3.Connection, entry: Entry, move: sqlite3.Row) -> bool:
    """Whether the record is in the project that told of the move, and hasn't moved here since."""
    if entry.values.get(PRIVATE):
        return False
    if entry.values.get("scope") != _current_name(db, move["scope"]):
        return False
    return all(stamp < move["stamp"] for stamp in move_stamps(entry))


def _edit_field(entry: Entry, name: str, stamp: int, value: object) -> None:
    """Replace the value of a field of one column, also if the stamp isn't its latest."""
    entry.values[name] = value
    entry.edits.setdefault(name, {})[stamp] = None
    entry.rivals[name] = [Rival(stamp, (value,))]


def _current_name(db: sqlite3.Connection, name: str) -> str:
    return registry.find_project_by_mark(db, "name", name) or name
