"""The merge's statements."""

import sqlite3
from collections.abc import Sequence

from ghostpaw_core.merge import lines
from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.store import Address
from ghostpaw_core.merge.tables import Layout
from ghostpaw_core.merge.triggers import ANY_SCOPE
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import among, execute, execute_many, insert, json_list, row, scalar
from ghostpaw_core.tools.envelope import dumps


def write(
    db: sqlite3.Connection, entry: Entry, address: Address, values: Values, held: Values | None
) -> None:
    """Store a row, and put its merged history in place of what the triggers made of that."""
    layout, own = entry.layout, (entry.layout.kind, *address)
    first, second = layout.key if layout.is_link else ("id", "''")
    where = f"WHERE {first} = ? AND {second} = ?"
    if not entry.exists:
        execute(db, f"DELETE FROM {layout.name} {where}", address)
    elif held is None:
        given = {name: value for name, value in values.items() if value is not None}
        insert(db, layout.name, **given, **({} if layout.is_link else {"id": address[0]}))
    elif changed := {name: value for name, value in values.items() if value != held.get(name, ())}:
        assignments = ", ".join(f"{name} = ?" for name in changed)
        execute(
            db, f"UPDATE {layout.name} SET {assignments} {where}", (*changed.values(), *address)
        )
    if held is None and not layout.is_link:
        sql = "UPDATE ghostpaw_uids SET uid = ?, author = ? WHERE kind = ? AND id = ?"
        execute(db, sql, (entry.uid, entry.author, *own[:2]))
    else:
        execute(db, "UPDATE ghostpaw_changes SET serial = serial + 1")
        for table in ("edits", "rivals"):
            execute(db, f"DELETE FROM ghostpaw_{table} WHERE kind = ? AND a = ? AND b = ?", own)
    edits = [(*own, name, *edit) for name, seen in entry.edits.items() for edit in seen.items()]
    rivals = [(*own, name, dumps(lines.rivals_json(entry, name))) for name in entry.rivals]
    lost = [(*own[:2], *each) for each in entry.lost]
    for table, kept in (("edits", edits), ("rivals", rivals), ("lost", lost)):
        if kept:
            marks = ", ".join("?" * len(kept[0]))
            execute_many(db, f"INSERT OR REPLACE INTO ghostpaw_{table} VALUES ({marks})", kept)


def delete(db: sqlite3.Connection, layout: Layout, ids: Sequence[int]) -> None:
    execute(db, f"DELETE FROM {layout.name} WHERE id {among()}", (json_list(ids),))


def note_erasure(
    db: sqlite3.Connection, kind: str, uid: int, scope: str | None, *, hearsay: bool
) -> None:
    """Keep the uid of an erased record that this copy doesn't have, so that it never arrives."""
    sql = """INSERT INTO ghostpaw_erased VALUES (?, ?, ?, ?)
        ON CONFLICT (uid) DO UPDATE SET hearsay = 0 WHERE hearsay > excluded.hearsay"""
    if execute(db, sql, (uid, kind, scope, hearsay)).rowcount:
        execute(db, "UPDATE ghostpaw_changes SET serial = serial + 1")


def spread_erasures(db: sqlite3.Connection, uids: Sequence[int]) -> None:
    """Let every place hear of those that came without a project, as through another machine."""
    sql = f"UPDATE ghostpaw_erased SET scope = ? WHERE scope IS NULL AND uid {among()}"
    if execute(db, f"{sql} AND NOT hearsay", (ANY_SCOPE, json_list(uids))).rowcount:
        execute(db, "UPDATE ghostpaw_changes SET serial = serial + 1")


def was_erased(db: sqlite3.Connection, entry: Entry, scope: str | None) -> bool:
    """Hearsay from a project's place counts only against a record of that project."""
    found = row(db, "SELECT scope, hearsay FROM ghostpaw_erased WHERE uid = ?", (entry.uid,))
    if found is None or not found["hearsay"] or "scope" not in entry.values:
        return found is not None
    said_of = registry.find_project_by_mark(db, "name", found["scope"]) or found["scope"]
    return bool(said_of == (scope or entry.values["scope"]))


def last_id(db: sqlite3.Connection, layout: Layout) -> int:
    """The highest id that the table ever gave out."""
    return scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", (layout.name,)) or 0


def reserve_through(db: sqlite3.Connection, layout: Layout, last: int) -> None:
    if not layout.is_link and last > last_id(db, layout):
        execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (layout.name,))
        insert(db, "sqlite_sequence", name=layout.name, seq=last)
