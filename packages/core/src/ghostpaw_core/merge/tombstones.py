"""What remains of an erased record: its kind and uid, so that no merge brings it back.

A tombstone is unconfirmed (the column `hearsay`) if it came from a team's place, and this copy
never had the record. A team may only erase its own records, so it counts only in that project.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.merge.triggers import ANY_SCOPE, count_change
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import execute, fetch_row, fetch_rows, in_json_list, json_list


class Tombstone(NamedTuple):
    kind: str
    uid: int


def list_tombstones(
    db: sqlite3.Connection, layouts: LayoutsByKind, scope: str | None = None
) -> list[Tombstone]:
    """Those of one project, under any name that it has had. Without one, all confirmed ones."""
    params = {"kinds": json_list(layouts)}
    if scope:
        condition = f"scope {in_json_list(':scopes')}"
        params["scopes"] = json_list([ANY_SCOPE, scope, *registry.marks_of(db, scope, "name")])
    else:
        condition = "NOT hearsay"
    sql = f"""SELECT kind, uid FROM ghostpaw_erased
        WHERE kind {in_json_list(":kinds")} AND {condition} ORDER BY uid"""
    return [Tombstone(kind, uid) for kind, uid in fetch_rows(db, sql, params)]


def save_tombstone(
    db: sqlite3.Connection, tombstone: Tombstone, scope: str | None, *, unconfirmed: bool
) -> None:
    """For a record that this copy doesn't have. A delete trigger does it for those that it has."""
    sql = """INSERT INTO ghostpaw_erased VALUES (?, ?, ?, ?)
        ON CONFLICT (uid) DO UPDATE SET hearsay = 0 WHERE hearsay > excluded.hearsay"""
    cursor = execute(db, sql, (tombstone.uid, tombstone.kind, scope, unconfirmed))
    if cursor.rowcount:
        count_change(db)


def share_with_all_projects(db: sqlite3.Connection, uids: Sequence[int]) -> None:
    """Have these tombstones published at every project's place, if they have no project.

    One that came from the user's other machine has none. Call this when a team still sends the
    record, or the team would never learn of the erasure.
    """
    sql = f"""UPDATE ghostpaw_erased SET scope = ?
        WHERE scope IS NULL AND uid {in_json_list()} AND NOT hearsay"""
    cursor = execute(db, sql, (ANY_SCOPE, json_list(uids)))
    if cursor.rowcount:
        count_change(db)


def was_erased(db: sqlite3.Connection, entry: Entry, place_scope: str | None) -> bool:
    """`place_scope` is the project of the place that the entry came from, if that has one."""
    tombstone = fetch_row(
        db, "SELECT scope, hearsay FROM ghostpaw_erased WHERE uid = ?", (entry.uid,)
    )
    if tombstone is None:
        return False
    if not tombstone["hearsay"] or "scope" not in entry.values:
        return True
    renamed_to = registry.find_project_by_mark(db, "name", tombstone["scope"])
    erased_in: str | None = renamed_to or tombstone["scope"]
    arrives_in: str | None = place_scope or entry.values["scope"]
    return erased_in == arrives_in
