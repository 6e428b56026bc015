"""The tables and triggers that give each record a uid, and each edit a stamp.

Triggers do it so that no write can miss it, whichever code or program makes the write.
"""

import sqlite3
from collections.abc import Callable, Sequence

from ghostpaw_core.merge.tables import (
    EVERY_FIELD,
    MOVE_FIELDS,
    PRESENCE,
    PRIVATE,
    LayoutsByKind,
    TableLayout,
    TableSpec,
    is_movable_part,
    read_layouts,
)
from ghostpaw_core.storage import execute, fetch_value, uids
from ghostpaw_core.storage.migrations import TRACKING_SUFFIX
from ghostpaw_core.storage.moved_rows import MOVED
from ghostpaw_core.storage.team_records import TEAM_RECORDS_TABLE

_COUNT_CHANGE = "UPDATE ghostpaw_changes SET serial = serial + 1"
_OF_THE_FIELD = "kind = new.kind AND a = new.a AND b = new.b AND field = new.field"
# `a` and `b` are a row's address: a record's id and '', or the two columns of a link's key.
_DEFINITIONS = (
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
    # The module `tombstones` explains these two tables.
    """TABLE IF NOT EXISTS ghostpaw_erased (
        uid INTEGER PRIMARY KEY, kind TEXT NOT NULL, scope TEXT, hearsay INTEGER NOT NULL DEFAULT 0
    )""",
    """TABLE IF NOT EXISTS ghostpaw_team_erasures (
        uid INTEGER PRIMARY KEY, move_stamp INTEGER NOT NULL
    )""",
    TEAM_RECORDS_TABLE,
    # For the module `sync/team_links`. The uid is that of the link's record.
    """TABLE IF NOT EXISTS ghostpaw_team_links (
        uid INTEGER, product TEXT, place TEXT, key_hash BLOB,
        PRIMARY KEY (uid, product, place, key_hash)
    ) WITHOUT ROWID""",
    # The projects that records have left, for the module `moves`.
    """TABLE IF NOT EXISTS ghostpaw_departures (
        uid INTEGER, scope TEXT, kind TEXT NOT NULL, stamp INTEGER NOT NULL,
        PRIMARY KEY (uid, scope)
    ) WITHOUT ROWID""",
    # The moves that teams' places have told of, for the module `teammate_moves`.
    """TABLE IF NOT EXISTS ghostpaw_teammate_moves (
        uid INTEGER, scope TEXT, kind TEXT NOT NULL, stamp INTEGER NOT NULL,
        is_arrival INTEGER NOT NULL, is_handled INTEGER NOT NULL, PRIMARY KEY (uid, scope)
    ) WITHOUT ROWID""",
    "TABLE IF NOT EXISTS ghostpaw_changes AS SELECT 0 AS serial",
    # A trigger can't call a procedure. Inserting into this view serves as one, and stamps an edit.
    "VIEW IF NOT EXISTS ghostpaw_editing AS SELECT kind, a, b, field, added FROM ghostpaw_edits",
    # A stamp is the time in microseconds, with three random digits at its end. Whatever the clock
    # says, it is at least 2 above the field's last: 1 above is for a change by a product's rule.
    # A record's moves are ordered by their stamps, so their two fields count as one for that.
    # The edit has seen all of the field's rivals, so it replaces them.
    f"""TRIGGER ghostpaw_edited INSTEAD OF INSERT ON ghostpaw_editing BEGIN
        INSERT INTO ghostpaw_edits SELECT new.kind, new.a, new.b, new.field, max(
            CAST((julianday('now') - 2440587.5) * 864e5 AS INTEGER) * 1000 + abs(random() % 1000),
            coalesce(max(stamp), 0) + 2 + abs(random() % 1000)
        ), new.added FROM ghostpaw_edits
        WHERE kind = new.kind AND a = new.a AND b = new.b AND (
            field IN (new.field, '{EVERY_FIELD}')
            OR (field IN {MOVE_FIELDS} AND new.field IN {MOVE_FIELDS})
        );
        DELETE FROM ghostpaw_rivals WHERE {_OF_THE_FIELD};
    END""",
)


def tracking_triggers(tables: Sequence[TableSpec]) -> Callable[[sqlite3.Connection], None]:
    """A schema's post-migration step. It makes the triggers anew, as they list the columns."""

    def install(db: sqlite3.Connection) -> None:
        from ghostpaw_core.merge.upgrade_team_records import add_published_records
        from ghostpaw_core.merge.upgrade_uids import add_missing_uids

        execute(db, "DROP TRIGGER IF EXISTS ghostpaw_edited")
        for definition in _DEFINITIONS:
            execute(db, f"CREATE {definition}")
        layouts = read_layouts(db, tables)
        for layout in layouts.values():
            if layout.is_link:
                _create_link_triggers(db, layout, layouts)
            else:
                add_missing_uids(db, layout)
                add_published_records(db, layout)
                _create_record_triggers(db, layout, layouts)

    return install


def change_serial(db: sqlite3.Connection) -> int:
    """A number that grows with every change to the records."""
    return int(fetch_value(db, "SELECT serial FROM ghostpaw_changes"))


def count_change(db: sqlite3.Connection) -> None:
    """Raise the serial, for a change that no trigger sees."""
    execute(db, _COUNT_CHANGE)


def stamp_field(db: sqlite3.Connection, kind: str, record_id: int, name: str) -> None:
    """Count a record's field as edited, though its value stays the same."""
    execute(db, "INSERT INTO ghostpaw_editing VALUES (?, ?, '', ?, NULL)", (kind, record_id, name))


def stamp_new_record(db: sqlite3.Connection, kind: str, record_id: int, stamp: int) -> None:
    """Say which version a new record is, where other copies may create it in another one."""
    sql = "INSERT INTO ghostpaw_edits VALUES (?, ?, '', ?, ?, NULL)"
    execute(db, sql, (kind, record_id, EVERY_FIELD, stamp))


def _create_record_triggers(
    db: sqlite3.Connection, layout: TableLayout, layouts: LayoutsByKind
) -> None:
    on_insert = [_assign_uid_sql(layout)]
    if layout.owner and is_movable_part(layouts, layout):
        on_insert.append(_copy_latest_move_sql(layout, layout.owner, "new.id, ''"))
    _create_trigger(db, layout, "INSERT", on_insert)
    on_update = [_stamp_edits_sql(layout, "new.id, ''")]
    if "scope" in layout.columns:
        on_update.append(_note_departure_sql(layout))
    _create_trigger(db, layout, "UPDATE", on_update)
    on_delete = [_leave_tombstone_sql(layout, layouts), *_delete_history_sql(layout, layouts)]
    _create_trigger(db, layout, "DELETE", on_delete)


def _create_link_triggers(
    db: sqlite3.Connection, layout: TableLayout, layouts: LayoutsByKind
) -> None:
    new_address = ", ".join(f"new.{column}" for column in layout.key)
    old_address = ", ".join(f"old.{column}" for column in layout.key)
    on_insert = []
    if layout.owner and is_movable_part(layouts, layout):
        on_insert.append(_copy_latest_move_sql(layout, layout.owner, new_address))
    if not layout.spec.append_only:
        on_insert.append(_stamp_presence_sql(layout, new_address))
        _create_trigger(db, layout, "DELETE", [_stamp_presence_sql(layout, old_address)])
    _create_trigger(db, layout, "INSERT", on_insert)
    _create_trigger(db, layout, "UPDATE", [_stamp_edits_sql(layout, new_address)])


def _create_trigger(
    db: sqlite3.Connection, layout: TableLayout, event: str, statements: Sequence[str]
) -> None:
    name = f"{layout.name}_{event.lower()}{TRACKING_SUFFIX}"
    body = "".join(f"{statement};" for statement in (*statements, _COUNT_CHANGE))
    execute(db, f"DROP TRIGGER IF EXISTS {name}")
    execute(db, f"CREATE TRIGGER {name} AFTER {event} ON {layout.name} BEGIN {body} END")


def _assign_uid_sql(layout: TableLayout) -> str:
    """A random uid. An occurrence gets the one that its series and time give, if that is free."""
    uid = f"random() & {uids.UID_RANGE - 1}"
    if layout.spec.occurrence_key:
        series_column, time_column = layout.spec.occurrence_key
        occurrence_uid = uids.recurring_uid_sql("uid", f"new.{time_column}")
        uid = f"""coalesce((SELECT one FROM (
            SELECT {occurrence_uid} AS one FROM ghostpaw_uids
            WHERE kind = '{layout.references[series_column]}' AND id = new.{series_column}
        ) WHERE one NOT IN (SELECT uid FROM ghostpaw_uids)), {uid})"""
    return f"INSERT INTO ghostpaw_uids VALUES ('{layout.kind}', new.id, {uid}, NULL)"


def _copy_latest_move_sql(layout: TableLayout, owner_column: str, address: str) -> str:
    """A new part or link is written in the project that its record has moved to."""
    return f"""INSERT INTO ghostpaw_edits SELECT '{layout.kind}', {address}, field, stamp, NULL
        FROM ghostpaw_edits WHERE kind = '{layout.references[owner_column]}'
            AND a = new.{owner_column} AND b = '' AND field = '{MOVED}'
            AND (field, stamp) NOT IN (
                SELECT field, stamp FROM ghostpaw_edits
                WHERE (kind, a, b) = ('{layout.kind}', {address})
            )"""


def _stamp_presence_sql(layout: TableLayout, address: str) -> str:
    return f"INSERT INTO ghostpaw_editing VALUES ('{layout.kind}', {address}, '{PRESENCE}', NULL)"


def _stamp_edits_sql(layout: TableLayout, address: str) -> str:
    """Stamp each field that an UPDATE has changed."""
    spec = layout.spec
    # Each has a field's name, the amount that was added to it, and whether it gets a stamp.
    candidates = []
    for name, columns in layout.fields.items():
        conditions = [_has_changed_sql(spec, column) for column in columns if column != PRESENCE]
        has_changed = " OR ".join(conditions) or "0"
        candidates.append(f"('{name}', NULL, {has_changed})")
    for column in spec.counters:
        amount = f"new.{column} - old.{column}"
        candidates.append(f"('{column}', {amount}, {_has_changed_sql(spec, column)})")
    for column in spec.highest:
        candidates.append(f"('{column}', NULL, {_was_set_back_sql(column, '<')})")
    for column in spec.lowest:
        candidates.append(f"('{column}', NULL, {_was_set_back_sql(column, '>')})")
    return f"""INSERT INTO ghostpaw_editing SELECT '{layout.kind}', {address}, column1, column2
        FROM (VALUES {", ".join(candidates)}) WHERE column3"""


def _has_changed_sql(spec: TableSpec, column: str) -> str:
    if source := spec.defaults_from.get(column):
        # Following its source is no change of its own.
        return f"nullif(old.{column}, old.{source}) IS NOT nullif(new.{column}, new.{source})"
    condition = f"old.{column} IS NOT new.{column}"
    if column == "scope":
        # When a project is renamed, its records haven't moved.
        renamed = "SELECT 1 FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = old.scope"
        condition += f" AND NOT EXISTS ({renamed})"
    return condition


def _was_set_back_sql(column: str, backwards: str) -> str:
    """Whether the column was cleared, or moved in the direction of the operator `backwards`."""
    return f"old.{column} NOT NULL AND coalesce(new.{column} {backwards} old.{column}, 1)"


def _note_departure_sql(layout: TableLayout) -> str:
    """Note that a record has left its project's teams. The edit must have its stamp already."""
    has_left = f"({_has_changed_sql(layout.spec, 'scope')})"
    if PRIVATE in layout.columns:
        has_left = f"NOT old.{PRIVATE} AND (new.{PRIVATE} OR {has_left})"
    stamp = f"""SELECT max(stamp) FROM ghostpaw_edits
        WHERE {_is_kind_sql(layout)} AND a = old.id AND field IN {MOVE_FIELDS}"""
    return f"""INSERT OR REPLACE INTO ghostpaw_departures
        SELECT uid, old.scope, kind, ({stamp}) FROM ghostpaw_uids
        WHERE old.scope NOT NULL AND {has_left} AND {_is_kind_sql(layout)} AND id = old.id"""


def _leave_tombstone_sql(layout: TableLayout, layouts: LayoutsByKind) -> str:
    scope = _tombstone_scope_sql(layout, layouts)
    is_record = f"{_is_kind_sql(layout)} AND id = old.id"
    return f"""INSERT OR REPLACE INTO ghostpaw_erased
        SELECT uid, kind, {scope}, 0 FROM ghostpaw_uids WHERE {is_record}"""


def _tombstone_scope_sql(layout: TableLayout, layouts: LayoutsByKind) -> str:
    """The project whose places should learn that the record was erased."""
    if "scope" in layout.columns:
        return _shared_scope_sql(layout, "old")
    if layout.owner:
        owner = layouts[layout.references[layout.owner]]
        if "scope" in owner.columns:
            scope = _shared_scope_sql(owner, owner.name)
            return f"(SELECT {scope} FROM {owner.name} WHERE id = old.{layout.owner})"
    return "NULL"


def _shared_scope_sql(layout: TableLayout, row: str) -> str:
    """The row's project, or NULL if the row is private."""
    if PRIVATE in layout.columns:
        return f"iif({row}.{PRIVATE}, NULL, {row}.scope)"
    return f"{row}.scope"


def _delete_history_sql(layout: TableLayout, layouts: LayoutsByKind) -> list[str]:
    """Delete a record's uid and history, and the history of the links that start at it."""
    kinds = [layout.kind]
    for other in layouts.values():
        if other.is_link and other.references[other.key[0]] == layout.kind:
            kinds.append(other.kind)
    kind_list = ", ".join(f"'{kind}'" for kind in kinds)
    of_record = f"FROM ghostpaw_uids WHERE {_is_kind_sql(layout)} AND id = old.id"
    statements = [
        f"DELETE FROM ghostpaw_team_links WHERE uid = (SELECT uid {of_record})",
        f"DELETE {of_record}",
    ]
    for table in ("ghostpaw_edits", "ghostpaw_rivals", "ghostpaw_lost"):
        statements.append(f"DELETE FROM {table} WHERE kind IN ({kind_list}) AND a = old.id")
    return statements


def _is_kind_sql(layout: TableLayout) -> str:
    return f"kind = '{layout.kind}'"
