"""Tags on quests and repeatables. Two names are one tag if only case and spacing differ."""

import sqlite3
import unicodedata
from collections.abc import Iterable

from ghostpaw_core import limits, storage
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable

TAG_TABLES = {
    QUESTS: ("questlog_quest_tags", "quest_id"),
    REPEATABLES: ("questlog_repeatable_tags", "repeatable_id"),
}

_SPELLING = """
    SELECT name FROM questlog_quest_tags WHERE tag = :tag
    UNION ALL SELECT name FROM questlog_repeatable_tags WHERE tag = :tag LIMIT 1"""


def names_by_tag(names: Iterable[str]) -> dict[str, str]:
    """Tidied names, each under the key that all its spellings share."""
    tags: dict[str, str] = {}
    for given in limits.batch(names, "tags"):
        name = " ".join(limits.text(given, "tag", limits.TITLE).split())
        tags.setdefault("".join(unicodedata.normalize("NFKC", name).casefold().split()), name)
    return tags


def split_tag_names(stored: str) -> tuple[str, ...]:
    return tuple(stored.split("\n")) if stored else ()


def set_tags(
    db: sqlite3.Connection, table: RecordTable, record_id: int, names: Iterable[str], now: int
) -> tuple[str, ...]:
    """Give the record exactly these tags, each spelled as it is already in use."""
    links, owner = TAG_TABLES[table]
    row = table.fetch(db, record_id)
    held, wanted = names_by_tag(split_tag_names(row["tag_names"])), names_by_tag(names)
    for tag in held.keys() - wanted.keys():
        storage.execute(db, f"DELETE FROM {links} WHERE tag = ? AND {owner} = ?", (tag, record_id))
    for tag in wanted.keys() - held.keys():
        held[tag] = storage.scalar(db, _SPELLING, {"tag": tag}) or wanted[tag]
        storage.insert(db, links, tag=tag, name=held[tag], **{owner: record_id})
    spelled = tuple(held[tag] for tag in sorted(wanted))
    table.change(db, row, now, tag_names="\n".join(spelled))
    return spelled
