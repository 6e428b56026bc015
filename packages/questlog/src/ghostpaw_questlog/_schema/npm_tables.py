"""Erasing from the tables that the npm package left in the file. Its rows have our records' ids."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.storage.queries import has_columns

# A file with these tables and columns is the npm package's.
IDENTIFYING_COLUMNS = {
    "quests": ("id", "title", "objective", "resolved_at"),
    "questlines": ("id", "title"),
}
# By kind: its table, our table, and the column with its title.
_TABLES = {
    "rumor": ("rumors", "questlog_rumors", "title"),
    "questline": ("questlines", "questlog_questlines", "title"),
    "repeatable_quest": ("repeatable_quests", "questlog_repeatables", "title"),
    "quest": ("quests", "questlog_quests", "title"),
    "reward": ("quest_rewards", "questlog_rewards", "name"),
}
# By kind: the rows that go with a record, and their columns that name it.
_PARTS = {
    "repeatable_quest": (
        ("repeatable_quest_tags", "repeatable_quest_id"),
        ("repeatable_quest_rewards", "repeatable_quest_id"),
    ),
    "quest": (
        ("quest_tags", "quest_id"),
        ("quest_rewards", "quest_id"),
        ("quest_unlocks", "from_quest_id"),
        ("quest_unlocks", "to_quest_id"),
    ),
}
# By kind: the rows that stay, and their columns to clear. The first one names the record.
_REFERENCES = {
    "rumor": (("questlines", ("source_rumor_id",)), ("quests", ("source_rumor_id",))),
    "questline": (("repeatable_quests", ("questline_id",)), ("quests", ("questline_id",))),
    "repeatable_quest": (("quests", ("spawned_from_repeatable_id", "spawned_for_at")),),
    "quest": (("quests", ("spawned_by_quest_id",)),),
}
_TAG_LINKS = ("quest_tags", "repeatable_quest_tags")
# A smaller time was meant as seconds, and we have stored it in milliseconds.
_EARLIEST_MS = 10**10
_IN_IDS = storage.in_json_list()


def erase_npm_rows(db: sqlite3.Connection, kind: str, record_ids: list[int]) -> None:
    """Call this while our own rows are still there."""
    npm_ids = _find_originals(db, kind, record_ids)
    if not npm_ids:
        return
    params = (storage.json_list(npm_ids),)
    for table, columns in _REFERENCES.get(kind, ()):
        if has_columns(db, {table: columns}):
            cleared = ", ".join(f"{column} = NULL" for column in columns)
            storage.execute(
                db, f"UPDATE {table} SET {cleared} WHERE {columns[0]} {_IN_IDS}", params
            )
    for table, column in _PARTS.get(kind, ()):
        if has_columns(db, {table: (column,)}):
            storage.execute(db, f"DELETE FROM {table} WHERE {column} {_IN_IDS}", params)
    npm_table, _, _ = _TABLES[kind]
    storage.execute(db, f"DELETE FROM {npm_table} WHERE id {_IN_IDS}", params)
    _delete_unused_tags(db)
    index = f"{npm_table}_fts"
    if has_columns(db, {index: ("title",)}):
        storage.execute(db, f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def _find_originals(db: sqlite3.Connection, kind: str, record_ids: list[int]) -> list[int]:
    """If that package went on writing, one of its ids may stand for another record than ours."""
    if kind not in _TABLES or not has_columns(db, IDENTIFYING_COLUMNS):
        return []
    npm_table, our_table, title = _TABLES[kind]
    if not has_columns(db, {npm_table: ("id", title, "created_at")}):
        return []
    is_other_record = f"""typeof(old.created_at) = 'integer' AND old.created_at >= {_EARLIEST_MS}
        AND old.created_at != ours.created_at AND old.{title} IS NOT ours.{title}"""
    sql = f"""SELECT id FROM {our_table} ours JOIN {npm_table} old USING (id)
        WHERE id {_IN_IDS} AND NOT ({is_other_record})"""
    return storage.fetch_column(db, sql, (storage.json_list(record_ids),))


def _delete_unused_tags(db: sqlite3.Connection) -> None:
    if not has_columns(db, {"tags": ("id", "normalized_name")}):
        return
    conditions = [
        f"id NOT IN (SELECT tag_id FROM {table})"
        for table in _TAG_LINKS
        if has_columns(db, {table: ("tag_id",)})
    ]
    if conditions:
        storage.execute(db, f"DELETE FROM tags WHERE {' AND '.join(conditions)}")
