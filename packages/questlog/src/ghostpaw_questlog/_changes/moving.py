"""Moving a record to another project."""

import sqlite3
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    TABLES_BY_KIND,
    Kind,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.times import now_ms

# What goes along with a record of each kind: the table, and its column that names the record.
_BELONGINGS = {
    RUMORS: ((QUESTLINES, "source_rumor_id"), (QUESTS, "source_rumor_id")),
    QUESTLINES: ((REPEATABLES, "questline_id"), (QUESTS, "questline_id")),
    REPEATABLES: ((QUESTS, "spawned_from_repeatable_id"),),
    QUESTS: (),
}


def move_to_project(
    db: sqlite3.Connection, kind: Kind, record_id: int, scope: str, *, now: datetime | None = None
) -> int:
    """File a record under another project, or under "global". Returns how many records moved.

    It keeps its id, notes, unlocks and rewards. A questline takes its quests and repeatables
    along, a repeatable its quests, and a rumor what came of it, unless they were filed elsewhere.

    Raises:
        NotFoundError: The record doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        target = scopes.resolve_for_writing(db, limits.text(scope, "scope", limits.SENTENCE))
        row = table.fetch(db, record_id)
        if row["scope"] == target:
            return 0
        moving = {(table, record_id): row}
        _collect_belongings(db, table, row, moving)
        for (owned_table, _), moving_row in moving.items():
            owned_table.change(db, moving_row, timestamp, scope=target)
        return len(moving)


_Rows = dict[tuple[RecordTable, int], sqlite3.Row]


def _collect_belongings(
    db: sqlite3.Connection, table: RecordTable, row: sqlite3.Row, moving: _Rows
) -> None:
    """Add to `moving` all that belongs to the record and is in the same project."""
    for owned_table, column in _BELONGINGS[table]:
        sql = f"SELECT * FROM {owned_table.name} WHERE {column} = ? AND scope IS ?"
        for owned_row in storage.fetch_rows(db, sql, (row["id"], row["scope"])):
            moving[owned_table, owned_row["id"]] = owned_row
            _collect_belongings(db, owned_table, owned_row, moving)
