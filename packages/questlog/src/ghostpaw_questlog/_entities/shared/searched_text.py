"""The columns in which a record repeats its tags and notes, so that search finds them."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_questlog._entities.shared.record_table import QUESTS, RecordTable
from ghostpaw_questlog._entities.shared.tags import TAG_TABLES


def refresh_record(db: sqlite3.Connection, table: RecordTable, record_id: int) -> None:
    """Repeat one record's tags and notes in its row, and bring its search terms up to date."""
    tag_table, owner_column = TAG_TABLES[table]
    select_tags = f"SELECT name FROM {tag_table} WHERE {owner_column} = ? ORDER BY tag"
    values = {"tag_names": "\n".join(storage.fetch_column(db, select_tags, (record_id,)))}
    if table is QUESTS:
        select_notes = "SELECT text FROM questlog_notes WHERE quest_id = ? ORDER BY id"
        values["note_text"] = "\n".join(storage.fetch_column(db, select_notes, (record_id,)))
    row = table.fetch(db, record_id, hidden=True)
    searched_texts = [values.get(column, row[column]) for column in table.index.columns]
    values["terms"] = storage.extra_terms(*searched_texts)
    changed = {name: value for name, value in values.items() if value != row[name]}
    if changed:
        storage.update(db, table.name, record_id, **changed)
