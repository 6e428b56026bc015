"""What goes along with a record when that is moved, shared or erased."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)

# For each kind of record: the tables of what belongs to it, and their columns that name it.
BELONGINGS = {
    RUMORS: ((QUESTLINES, "source_rumor_id"), (QUESTS, "source_rumor_id")),
    QUESTLINES: ((REPEATABLES, "questline_id"), (QUESTS, "questline_id")),
    REPEATABLES: ((QUESTS, "spawned_from_repeatable_id"),),
    QUESTS: (),
}

RowsByRecord = dict[tuple[RecordTable, int], sqlite3.Row]


def with_belongings(db: sqlite3.Connection, table: RecordTable, row: sqlite3.Row) -> RowsByRecord:
    """The record, and then all that belongs to it and is in the same project."""
    rows = {(table, row["id"]): row}
    for owned_table, column in BELONGINGS[table]:
        sql = f"SELECT * FROM {owned_table.name} WHERE {column} = ? AND scope IS ?"
        for owned_row in storage.fetch_rows(db, sql, (row["id"], row["scope"])):
            rows |= with_belongings(db, owned_table, owned_row)
    return rows


def quests_among(rows: RowsByRecord) -> list[sqlite3.Row]:
    return [row for (table, _), row in rows.items() if table is QUESTS]


def list_sources(table: RecordTable, row: sqlite3.Row) -> list[tuple[RecordTable, int]]:
    """The records that this one belongs to, and the quest that it follows."""
    sources = []
    for owner, belongings in BELONGINGS.items():
        for owned_table, column in belongings:
            if owned_table is table and row[column] is not None:
                sources.append((owner, row[column]))
    if table is QUESTS and row["spawned_by_quest_id"] is not None:
        sources.append((QUESTS, row["spawned_by_quest_id"]))
    return sources
