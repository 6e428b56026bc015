"""Deleting erased records with all that hangs on them, here or because another copy did."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ghostpaw_core import storage
from ghostpaw_questlog._changes.left_off_replies import erase_replies_about
from ghostpaw_questlog._entities.shared.erased_imports import remember_erased
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    TABLES_BY_KIND,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.searched_text import refresh_record
from ghostpaw_questlog._schema.npm_tables import erase_npm_rows

# The parts of a quest that can be erased by themselves.
PART_TABLES = {"note": "questlog_notes", "reward": "questlog_rewards"}

# The rows that go with a record, and their columns that name it.
_PARTS_AND_LINKS = {
    QUESTS: (
        ("questlog_notes", "quest_id"),
        ("questlog_efforts", "quest_id"),
        ("questlog_lost_claims", "quest_id"),
        ("questlog_future_signs", "quest_id"),
        ("questlog_rewards", "quest_id"),
        ("questlog_quest_tags", "quest_id"),
        ("questlog_unlocks", "from_quest_id"),
        ("questlog_unlocks", "to_quest_id"),
    ),
    REPEATABLES: (
        ("questlog_repeatable_rewards", "repeatable_id"),
        ("questlog_repeatable_tags", "repeatable_id"),
        ("questlog_skips", "repeatable_id"),
    ),
}
# The records that stay, and their columns to clear. The first one names the erased record.
_REFERENCES = {
    RUMORS: ((QUESTLINES, ("source_rumor_id",)), (QUESTS, ("source_rumor_id",))),
    QUESTLINES: ((REPEATABLES, ("questline_id",)), (QUESTS, ("questline_id",))),
    REPEATABLES: ((QUESTS, ("spawned_from_repeatable_id", "spawned_for_at")),),
    QUESTS: ((QUESTS, ("spawned_by_quest_id",)),),
}
_IN_IDS = storage.in_json_list(":ids")
# After completion, a repeatable counts a skip as a finish at the time of skipping.
_SKIP_OCCURRENCES = f"""
    INSERT OR IGNORE INTO questlog_skips (repeatable_id, occurrence_at, created_at)
    SELECT spawned_from_repeatable_id, spawned_for_at, coalesce(resolved_at, deleted_at, :now)
    FROM questlog_quests WHERE id {_IN_IDS} AND spawned_for_at NOT NULL"""
_PART_TEXTS = {"note": "text", "reward": "name, description"}


def erase_rows(db: sqlite3.Connection, kind: str, ids: list[int], now: int) -> None:
    """Ids that are gone already are passed over."""
    erase_npm_rows(db, kind, ids)
    params = {"ids": storage.json_list(ids), "now": now}
    if kind in PART_TABLES:
        _erase_parts(db, kind, params)
    else:
        [table] = [table for table in TABLES_BY_KIND.values() if table.kind == kind]
        _erase_records(db, table, params)


def _erase_parts(db: sqlite3.Connection, kind: str, params: dict[str, object]) -> None:
    sql = f"DELETE FROM {PART_TABLES[kind]} WHERE id {_IN_IDS}"
    rows = storage.fetch_rows(db, f"{sql} RETURNING quest_id, {_PART_TEXTS[kind]}", params)
    if not rows:
        return
    for quest_id in {row["quest_id"] for row in rows}:
        refresh_record(db, QUESTS, quest_id)
    storage.mark_erased(db, QUESTS.index)
    erase_replies_about(db, rows)


def _erase_records(db: sqlite3.Connection, table: RecordTable, params: dict[str, object]) -> None:
    erased = f"FROM {table.name} WHERE id {_IN_IDS}"
    text_rows = storage.fetch_rows(db, f"SELECT {', '.join(table.index.columns)} {erased}", params)
    if not text_rows:
        return
    if table is not RUMORS:
        for row in storage.fetch_rows(db, f"SELECT * {erased}", params):
            remember_erased(db, table, row)
    if table is QUESTS:
        # Without a quest or a skip, the occurrence would be spawned again.
        storage.execute(db, _SKIP_OCCURRENCES, params)
        sql = f"SELECT {_PART_TEXTS['reward']} FROM questlog_rewards WHERE quest_id {_IN_IDS}"
        text_rows += storage.fetch_rows(db, sql, params)
    for referring_table, columns in _REFERENCES[table]:
        _clear_references(db, referring_table, columns, params)
    for part_table, column in _PARTS_AND_LINKS.get(table, ()):
        storage.execute(db, f"DELETE FROM {part_table} WHERE {column} {_IN_IDS}", params)
    storage.execute(db, f"DELETE {erased}", params)
    storage.mark_erased(db, table.index)
    erase_replies_about(db, text_rows)


def _clear_references(
    db: sqlite3.Connection, table: RecordTable, columns: tuple[str, ...], params: dict[str, object]
) -> None:
    """Every copy does this when it hears of the erasure, so it must not count as an edit.

    A late copy's would otherwise undo what came after, such as a move to another questline.
    """
    refers = f"{columns[0]} {_IN_IDS}"
    ids = storage.fetch_column(db, f"SELECT id FROM {table.name} WHERE {refers}", params)
    cleared = ", ".join(f"{column} = NULL" for column in columns)
    with _keeping_history(db, table.kind, columns[0], ids):
        storage.execute(db, f"UPDATE {table.name} SET {cleared} WHERE {refers}", params)


@contextmanager
def _keeping_history(
    db: sqlite3.Connection, kind: str, field: str, ids: list[int]
) -> Iterator[None]:
    """Afterwards, the records' field has the stamps and the rivals that it had before."""
    where = f"WHERE kind = :kind AND field = :field AND a {_IN_IDS}"
    params = {"kind": kind, "field": field, "ids": storage.json_list(ids)}
    rows_by_table = {
        table: storage.fetch_rows(db, f"SELECT * FROM {table} {where}", params)
        for table in ("ghostpaw_edits", "ghostpaw_rivals")
    }
    yield
    for table, rows in rows_by_table.items():
        storage.execute(db, f"DELETE FROM {table} {where}", params)
        for row in rows:
            storage.insert(db, table, **dict(row))
