"""What this copy does when a teammate has moved a record out of a shared project.

If its table has a `hidden_column`, the record is hidden. If it has arrived in another project that
this copy shares, it goes there instead. Every copy derives the same edit from the move's stamp, so
these edits never clash, and a restore on one copy holds on all.
"""

import sqlite3
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.merge.entries import Entry, Rival, Values
from ghostpaw_core.merge.loading import load_entry
from ghostpaw_core.merge.moves import Move, move_stamps
from ghostpaw_core.merge.rules import derive_stamp
from ghostpaw_core.merge.tables import MOVED, PRIVATE, LayoutsByKind
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import execute, execute_many, fetch_rows, in_json_list, json_list

_STAMPS_PER_MS = 1000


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


def list_open_departures(db: sqlite3.Connection, layouts: LayoutsByKind) -> list[sqlite3.Row]:
    """The departures of records that are here: the new ones, and those that may be followed."""
    sql = f"""SELECT d.uid, d.scope, d.kind, d.stamp, d.is_handled, u.id,
            a.scope AS new_scope, max(a.stamp) AS arrival_stamp
        FROM ghostpaw_teammate_moves AS d
        CROSS JOIN ghostpaw_uids AS u ON u.uid = d.uid AND u.kind = d.kind
        LEFT JOIN ghostpaw_teammate_moves AS a
            ON a.uid = d.uid AND a.is_arrival AND NOT a.is_handled AND a.stamp >= d.stamp
        WHERE d.kind {in_json_list()} AND NOT d.is_arrival AND (a.stamp OR NOT d.is_handled)
        GROUP BY d.uid, d.scope ORDER BY d.stamp"""
    return fetch_rows(db, sql, (json_list(layouts),))


def handle_departure(
    db: sqlite3.Connection, layouts: LayoutsByKind, departure: sqlite3.Row
) -> Reaction | None:
    """Mark one of `list_open_departures` as handled. The caller writes the reaction's entry."""
    _mark_handled(db, departure["uid"], departure["scope"])
    entry = load_entry(db, layouts[departure["kind"]], (departure["id"], ""))
    if entry is None or not _is_affected(db, entry, departure):
        return None
    column = entry.layout.spec.hidden_column
    if column is None:
        return None if departure["is_handled"] else Reaction("left", entry)

    is_hidden = entry.values[column] is not None
    was_hidden = departure["is_handled"] or _has_seen_hiding(entry, column, departure["stamp"])
    if was_hidden and not is_hidden:
        # The team has restored it, so it is theirs again, with all that they write on it.
        return None
    if departure["new_scope"]:
        new_scope = _current_name(db, departure["new_scope"])
        if new_scope == entry.values["scope"]:
            return None
        _edit_field(entry, "scope", departure["stamp"], new_scope)
        _edit_field(entry, "scope", departure["arrival_stamp"], new_scope)
        entry.edits.setdefault(MOVED, {})[departure["arrival_stamp"]] = None
        _mark_handled(db, departure["uid"], departure["new_scope"])
        return Reaction("moved", entry)
    if not is_hidden:
        _, latest_time = clock.MS_RANGE
        hidden_at = min(departure["stamp"] // _STAMPS_PER_MS, latest_time)
        _edit_field(entry, column, derive_stamp(departure["stamp"]), hidden_at)
    return Reaction("left", entry)


def undo_hiding(entry: Entry, row: Values) -> None:
    """Unhide the row if it was hidden for a move that this copy has made too."""
    column = entry.layout.spec.hidden_column
    if column is None or row[column] is None:
        return
    shown = entry.candidates(column)[0]
    if any(shown.stamp == derive_stamp(stamp) for stamp in move_stamps(entry)):
        row[column] = None


def _mark_handled(db: sqlite3.Connection, uid: int, scope: str) -> None:
    sql = "UPDATE ghostpaw_teammate_moves SET is_handled = 1 WHERE uid = ? AND scope = ?"
    execute(db, sql, (uid, scope))


def _is_affected(db: sqlite3.Connection, entry: Entry, departure: sqlite3.Row) -> bool:
    """Whether the record is still in the project that it left, and hasn't moved here since."""
    if entry.values.get(PRIVATE):
        return False
    if entry.values.get("scope") != _current_name(db, departure["scope"]):
        return False
    return all(stamp < departure["stamp"] for stamp in move_stamps(entry))


def _has_seen_hiding(entry: Entry, column: str, move_stamp: int) -> bool:
    return derive_stamp(move_stamp) in entry.seen_stamps(column)


def _edit_field(entry: Entry, name: str, stamp: int, value: object) -> None:
    """Replace the value of a field of one column, also if the stamp isn't its latest."""
    entry.values[name] = value
    entry.edits.setdefault(name, {})[stamp] = None
    entry.rivals[name] = [Rival(stamp, (value,))]


def _current_name(db: sqlite3.Connection, name: str) -> str:
    return registry.find_project_by_mark(db, "name", name) or name
