"""The tables and triggers that give each record a uid, and each edit a stamp.

Triggers do it, so that it also holds for an older release that still has the file open.
"""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from ghostpaw_core.merge.tables import EVERY_FIELD, PRESENCE, Layout, Layouts, Table, layouts_of
from ghostpaw_core.storage import column, execute, execute_many, rows, uids
from ghostpaw_core.storage.migrations import TRACKING_SUFFIX

# In place of a project, for the erasure of a record that has been in several.
ANY_SCOPE = "*"

_COUNT_CHANGE = "UPDATE ghostpaw_changes SET serial = serial + 1"
_OF_THE_FIELD = "kind = new.kind AND a = new.a AND b = new.b AND field = new.field"
# A row is named by `kind`, `a` and `b`: a record's id and '', or the two parts of a link's key.
_TABLES = (
    """TABLE IF NOT EXISTS ghostpaw_uids (
        kind TEXT, id INTEGER, uid INTEGER NOT NULL UNIQUE, author TEXT, PRIMARY KEY (kind, id)
    ) WITHOUT ROWID""",
    """TABLE IF NOT EXISTS ghostpaw_edits (
        kind TEXT, a INTEGER, b, field TEXT, stamp INTEGER, added INTEGER,
        PRIMARY KEY (kind, a, b, field, stamp)
    ) WITHOUT ROWID""",
    """TABLE IF NOT EXISTS ghostpaw_rivals (
        kind TEXT, a INTEGER, b, field TEXT, rivals TEXT NOT NULL, PRIMARY KEY (kind, a, b, field)
    ) WITHOUT ROWID""",
    """TABLE IF NOT EXISTS ghostpaw_lost (
        kind TEXT, a INTEGER, field TEXT, text TEXT, PRIMARY KEY (kind, a, field, text)
    ) WITHOUT ROWID""",
    # An erasure is `hearsay` if a project's place told of it, and this copy never had the record.
    """TABLE IF NOT EXISTS ghostpaw_erased (
        uid INTEGER PRIMARY KEY, kind TEXT NOT NULL, scope TEXT, hearsay INTEGER NOT NULL DEFAULT 0
    )""",
    "TABLE IF NOT EXISTS ghostpaw_changes AS SELECT 0 AS serial",
    "VIEW IF NOT EXISTS ghostpaw_editing AS SELECT kind, a, b, field, added FROM ghostpaw_edits",
    # A stamp is in microseconds, the last three digits random, and above the field's earlier ones.
    f"""TRIGGER IF NOT EXISTS ghostpaw_edited INSTEAD OF INSERT ON ghostpaw_editing BEGIN
        INSERT INTO ghostpaw_edits SELECT new.kind, new.a, new.b, new.field, max(
            CAST((julianday('now') - 2440587.5) * 864e5 AS INTEGER) * 1000 + abs(random() % 1000),
            coalesce(max(stamp), 0) + 2 + abs(random() % 1000)
        ), new.added FROM ghostpaw_edits
        WHERE kind = new.kind AND a = new.a AND b = new.b AND field IN (new.field, '{EVERY_FIELD}');
        DELETE FROM ghostpaw_rivals WHERE {_OF_THE_FIELD};
    END""",
)


def tracking_triggers(tables: Sequence[Table]) -> Callable[[sqlite3.Connection], None]:
    """The fitting for a schema. The triggers follow from the tables, so they are made anew."""

    def fit(db: sqlite3.Connection) -> None:
        for definition in _TABLES:
            execute(db, f"CREATE {definition}")
        layouts = layouts_of(db, tables)
        for layout in layouts.values():
            if not layout.is_link:
                _name_older_records(db, layout)
            for event, steps in _steps(layout, layouts).items():
                name = f"{layout.name}_{event.lower()}{TRACKING_SUFFIX}"
                body = "".join(f"{step};" for step in (*steps, _COUNT_CHANGE))
                execute(db, f"DROP TRIGGER IF EXISTS {name}")
                execute(
                    db, f"CREATE TRIGGER {name} AFTER {event} ON {layout.name} BEGIN {body} END"
                )

    return fit


def older_uid(layout: Layout, record_id: int, values: Mapping[str, Any]) -> int:
    """The uid of a record from before uids. `values` gives its references as uids."""
    series, at = map(values.get, layout.table.recurs or ("", ""))
    if series is not None and at is not None:
        return uids.recurring_uid(series, at)
    # A uid outlives an erasure, so it holds too little of a text to confirm a guess at it.
    facts = [
        crc32(fact.encode()) % 4096 if isinstance(fact := values[name], str) else fact
        for name in layout.table.identity_columns
    ]
    return uids.uid_from(
        layout.kind, *facts, *[record_id] * (layout.table.identity_columns != (layout.owner,))
    )


def older_stamp(layout: Layout, values: Mapping[str, Any]) -> int | None:
    """The one stamp of such a record, if it was ever changed."""
    last: int = max((values[name] or 0 for name in layout.table.touched), default=0)
    return last * 1000 if last > max(0, values.get("created_at") or 0) else None


def _name_older_records(db: sqlite3.Connection, layout: Layout) -> None:
    table, kind = layout.table, layout.kind
    lookup = "(SELECT uid FROM ghostpaw_uids WHERE kind = '{}' AND id = r.{}) AS {}".format
    wanted = {*table.identity_columns, *table.touched, *(table.recurs or ()), "created_at"} & {
        *layout.columns
    }
    listed = (
        lookup(layout.references[name], name, name) if name in layout.references else name
        for name in wanted
    )
    unnamed = f"""SELECT {", ".join(["id", *listed])} FROM {table.name} AS r
        WHERE id NOT IN (SELECT id FROM ghostpaw_uids WHERE kind = '{kind}')"""
    found = [dict(each) for each in rows(db, unnamed)]
    execute_many(
        db,
        "INSERT INTO ghostpaw_uids VALUES (?, ?, ?, NULL)",
        [(kind, each["id"], older_uid(layout, each["id"], each)) for each in found],
    )
    execute_many(
        db,
        f"INSERT INTO ghostpaw_edits VALUES (?, ?, '', '{EVERY_FIELD}', ?, NULL)",
        [(kind, each["id"], stamp) for each in found if (stamp := older_stamp(layout, each))],
    )


def _steps(layout: Layout, layouts: Layouts) -> dict[str, list[str]]:
    if not layout.is_link:
        return {
            "INSERT": [_naming(layout)],
            "UPDATE": [_stamping(layout, "new.id, ''")],
            "DELETE": list(_forgetting(layout, layouts)),
        }
    new, old = (", ".join(f"{side}.{name}" for name in layout.key) for side in ("new", "old"))
    if layout.table.append_only:
        return {"INSERT": [], "UPDATE": [_stamping(layout, new)]}
    stamp = f"INSERT INTO ghostpaw_editing VALUES ('{layout.kind}', {{}}, '{PRESENCE}', NULL)"
    return {
        "INSERT": [stamp.format(new)],
        "UPDATE": [_stamping(layout, new)],
        "DELETE": [stamp.format(old)],
    }


def _naming(layout: Layout) -> str:
    uid = f"random() & {uids.UID_RANGE - 1}"
    if layout.table.recurs:
        series, at = layout.table.recurs
        uid = f"""coalesce((SELECT one FROM (
            SELECT {uids.recurring_uid_sql("uid", f"new.{at}")} AS one FROM ghostpaw_uids
            WHERE kind = '{layout.references[series]}' AND id = new.{series}
        ) WHERE one NOT IN (SELECT uid FROM ghostpaw_uids)), {uid})"""
    return f"INSERT INTO ghostpaw_uids VALUES ('{layout.kind}', new.id, {uid}, NULL)"


def _stamping(layout: Layout, row: str) -> str:
    def differs(name: str) -> str:
        if echoed := layout.table.defaults_from.get(name):
            return f"nullif(old.{name}, old.{echoed}) IS NOT nullif(new.{name}, new.{echoed})"
        # When a project gets another name, its records haven't moved.
        renamed = "SELECT 1 FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = old.scope"
        return f"old.{name} IS NOT new.{name}" + f" AND NOT EXISTS ({renamed})" * (name == "scope")

    tests = [
        f"('{field}', NULL, {' OR '.join(differs(n) for n in names if n != PRESENCE) or 0})"
        for field, names in layout.fields.items()
    ]
    tests += (f"('{n}', new.{n} - old.{n}, {differs(n)})" for n in layout.table.counters)
    for names, back in ((layout.table.highest, "<"), (layout.table.lowest, ">")):
        tests += (
            f"('{n}', NULL, old.{n} NOT NULL AND coalesce(new.{n} {back} old.{n}, 1))"
            for n in names
        )
    return f"""INSERT INTO ghostpaw_editing SELECT '{layout.kind}', {row}, column1, column2
        FROM (VALUES {", ".join(tests)}) WHERE column3"""


def _forgetting(layout: Layout, layouts: Layouts) -> Iterator[str]:
    own = f"kind = '{layout.kind}'"
    scope = "NULL"
    if "scope" in layout.columns:
        moved = f"SELECT 1 FROM ghostpaw_edits WHERE {own} AND a = old.id AND field = 'scope'"
        scope = f"iif(EXISTS ({moved}), '{ANY_SCOPE}', old.scope)"
    elif layout.owner and "scope" in (owner := layouts[layout.references[layout.owner]]).columns:
        scope = f"(SELECT scope FROM {owner.name} WHERE id = old.{layout.owner})"
    yield f"""INSERT OR REPLACE INTO ghostpaw_erased
        SELECT uid, kind, {scope}, 0 FROM ghostpaw_uids WHERE {own} AND id = old.id"""
    yield f"DELETE FROM ghostpaw_uids WHERE {own} AND id = old.id"
    links = [
        each.kind
        for each in layouts.values()
        if each.is_link and each.references[each.key[0]] == layout.kind
    ]
    kinds = ", ".join(f"'{kind}'" for kind in (layout.kind, *links))
    for table in ("edits", "rivals", "lost"):
        yield f"DELETE FROM ghostpaw_{table} WHERE kind IN ({kinds}) AND a = old.id"


def change_serial(db: sqlite3.Connection) -> int:
    """A number that grows with every change to the records."""
    return int(column(db, "SELECT serial FROM ghostpaw_changes")[0])
