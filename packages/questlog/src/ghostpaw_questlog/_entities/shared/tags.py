"""Tags on quests and repeatables. Two names are one tag if only case and spacing differ."""

import sqlite3
import unicodedata
from collections.abc import Iterable

from ghostpaw_core import limits, storage
from ghostpaw_core.storage.moved_rows import link_went_along_sql
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable

# For each table whose records have tags: the table of those tags, and its column for the owner.
TAG_TABLES = {
    QUESTS: ("questlog_quest_tags", "quest_id"),
    REPEATABLES: ("questlog_repeatable_tags", "repeatable_id"),
}

# A spelling is text too, so it comes only from the record's own project, and not from a private
# record to a shared one.
SPELLINGS_IN_USE = " UNION ALL ".join(
    f"""SELECT tag, name FROM {tag_table} CROSS JOIN {table.name} r ON r.id = {owner_column}
        WHERE r.scope IS :scope AND (:private OR NOT r.private)"""
    for table, (tag_table, owner_column) in TAG_TABLES.items()
)
_SPELLING_OF_TAG = f"SELECT name FROM ({SPELLINGS_IN_USE}) WHERE tag = :tag LIMIT 1"


def names_by_tag(names: Iterable[str]) -> dict[str, str]:
    """Tidied names, each under the key that all its spellings share."""
    tags: dict[str, str] = {}
    for raw_name in limits.batch(names, "tags"):
        name = " ".join(limits.text(raw_name, "tag", limits.TITLE).split())
        folded_name = unicodedata.normalize("NFKC", name).casefold()
        tag = "".join(folded_name.split())
        tags.setdefault(tag, name)
    return tags


def split_tag_names(stored: str) -> tuple[str, ...]:
    if not stored:
        return ()
    return tuple(stored.split("\n"))


def inherit_tags(db: sqlite3.Connection, repeatable_id: int) -> list[str]:
    """A repeatable's tags, less those that were written for a project that it has left."""
    went_along = link_went_along_sql("repeatable_tag", "repeatable_quest", ("repeatable_id", "tag"))
    sql = f"SELECT name FROM questlog_repeatable_tags WHERE repeatable_id = ? AND {went_along}"
    return storage.fetch_column(db, sql, (repeatable_id,))


def set_tags(
    db: sqlite3.Connection, table: RecordTable, record_id: int, names: Iterable[str], now: int
) -> tuple[str, ...]:
    """Give the record exactly these tags, each spelled as its project already does."""
    tag_table, owner_column = TAG_TABLES[table]
    row = table.fetch(db, record_id)
    current = names_by_tag(split_tag_names(row["tag_names"]))
    wanted = names_by_tag(names)
    delete_sql = f"DELETE FROM {tag_table} WHERE tag = ? AND {owner_column} = ?"
    for tag in current.keys() - wanted.keys():
        storage.execute(db, delete_sql, (tag, record_id))
    for tag in wanted.keys() - current.keys():
        params = {"tag": tag, "scope": row["scope"], "private": row["private"]}
        current[tag] = storage.fetch_value(db, _SPELLING_OF_TAG, params) or wanted[tag]
        storage.insert(db, tag_table, tag=tag, name=current[tag], **{owner_column: record_id})
    tag_names = tuple(current[tag] for tag in sorted(wanted))
    table.change(db, row, now, tag_names="\n".join(tag_names))
    return tag_names
