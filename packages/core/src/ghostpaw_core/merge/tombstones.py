"""What remains of an erased record: its kind and uid, so that no merge brings it back.

It also has the project that the record was shared in when it was erased. Only that project's teams
get it, from any of the user's copies.

A tombstone is unconfirmed (the column `hearsay`) if it came from a team's place, and this copy
never had the record. A team may only erase its own records, so it counts only in that project.

If a team erases a record that this copy has, the user's other copies must erase it too, unless one
has moved it since, or made it private. So that tombstone is unconfirmed as well, but is passed on,
with the stamp of the record's latest move (in `ghostpaw_team_erasures`). A later move outlives it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.moves import move_stamps
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind
from ghostpaw_core.merge.triggers import count_change
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import (
    execute,
    fetch_column,
    fetch_row,
    fetch_rows,
    in_json_list,
    json_list,
)

# Upgrade step: format 2 noted this as the project of an erased record that had ever been moved.
_UNKNOWN_SCOPE = "*"


class Tombstone(NamedTuple):
    kind: str
    uid: int
    # The project whose teams are told. None if the record was global or private when it was erased.
    scope: str | None = None
    # Only if that project's team erased it: the stamp of its latest move until then, or 0.
    move_stamp: int | None = None


def list_tombstones(
    db: sqlite3.Connection, layouts: LayoutsByKind, scope: str | None = None
) -> list[Tombstone]:
    """Those of one project, under any name that it has had. Without one, all to pass on."""
    params = {"kinds": json_list(layouts)}
    if scope:
        condition = f"e.scope {in_json_list(':scopes')}"
        params["scopes"] = json_list([scope, *registry.marks_of(db, scope, "name")])
    else:
        condition = "(NOT hearsay OR move_stamp NOT NULL)"
    sql = f"""SELECT e.kind, uid, coalesce(renamed.scope, nullif(e.scope, '{_UNKNOWN_SCOPE}')),
            iif(hearsay, move_stamp, NULL)
        FROM ghostpaw_erased AS e LEFT JOIN ghostpaw_team_erasures USING (uid)
        LEFT JOIN ghostpaw_project_marks AS renamed
            ON renamed.kind = 'name' AND renamed.mark = e.scope
        WHERE e.kind {in_json_list(":kinds")} AND {condition} ORDER BY uid"""
    return [Tombstone(*row) for row in fetch_rows(db, sql, params)]


def save_tombstone(db: sqlite3.Connection, tombstone: Tombstone, *, unconfirmed: bool) -> None:
    """For a record that this copy doesn't have. A delete trigger does it for those that it has.

    A confirmed one confirms one that is here, and gives it its project if it has none.
    """
    sql = """INSERT INTO ghostpaw_erased VALUES (?, ?, ?, ?)
        ON CONFLICT (uid) DO UPDATE SET hearsay = 0, scope = coalesce(excluded.scope, scope)
        WHERE NOT excluded.hearsay AND (hearsay OR (scope IS NULL AND excluded.scope NOT NULL))"""
    cursor = execute(db, sql, (tombstone.uid, tombstone.kind, tombstone.scope, unconfirmed))
    if cursor.rowcount:
        count_change(db)
    if tombstone.move_stamp is not None:
        sql = """INSERT INTO ghostpaw_team_erasures VALUES (?, ?) ON CONFLICT (uid)
            DO UPDATE SET move_stamp = excluded.move_stamp WHERE excluded.move_stamp > move_stamp"""
        if execute(db, sql, (tombstone.uid, tombstone.move_stamp)).rowcount:
            count_change(db)


def delete_tombstone(db: sqlite3.Connection, uid: int) -> None:
    for table in ("ghostpaw_erased", "ghostpaw_team_erasures"):
        execute(db, f"DELETE FROM {table} WHERE uid = ?", (uid,))


def outlives_team_erasure(db: sqlite3.Connection, entry: Entry) -> bool:
    """Whether a team has erased the record here, but the entry says that it had left before."""
    stamps = move_stamps(entry)
    if not stamps or entry.uid is None:
        return False
    sql = """SELECT scope, move_stamp FROM ghostpaw_erased JOIN ghostpaw_team_erasures USING (uid)
        WHERE uid = ? AND hearsay"""
    row = fetch_row(db, sql, (entry.uid,))
    if row is None:
        return False
    erased_in = registry.find_project_by_mark(db, "name", row["scope"]) or row["scope"]
    return max(stamps) > row["move_stamp"] and _shared_scope(entry) != erased_in


def is_confirmed(db: sqlite3.Connection, uid: int) -> bool:
    sql = "SELECT 1 FROM ghostpaw_erased WHERE uid = ? AND NOT hearsay"
    return fetch_row(db, sql, (uid,)) is not None


@contextmanager
def erasing_for_no_team(db: sqlite3.Connection) -> Iterator[None]:
    """The tombstones that are left within this have no project."""
    earlier_uids = json_list(fetch_column(db, "SELECT uid FROM ghostpaw_erased"))
    yield
    sql = f"UPDATE ghostpaw_erased SET scope = NULL WHERE NOT uid {in_json_list()}"
    execute(db, sql, (earlier_uids,))


def was_erased(db: sqlite3.Connection, entry: Entry, place_scope: str | None) -> bool:
    """`place_scope` is the project of the place that the entry came from, if that has one."""
    sql = """SELECT scope, hearsay, move_stamp
        FROM ghostpaw_erased LEFT JOIN ghostpaw_team_erasures USING (uid) WHERE uid = ?"""
    tombstone = fetch_row(db, sql, (entry.uid,))
    if tombstone is None:
        return False
    if not tombstone["hearsay"] or "scope" not in entry.values:
        return True
    if tombstone["move_stamp"] is not None:
        return True
    renamed_to = registry.find_project_by_mark(db, "name", tombstone["scope"])
    erased_in: str | None = renamed_to or tombstone["scope"]
    arrives_in: str | None = place_scope or _shared_scope(entry)
    return erased_in == arrives_in


def _shared_scope(entry: Entry) -> str | None:
    if entry.values.get(PRIVATE):
        return None
    scope: str | None = entry.values.get("scope")
    return scope
