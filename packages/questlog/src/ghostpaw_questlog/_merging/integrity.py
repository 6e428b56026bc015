"""What SQL's constraints can't ensure: no cycles, readable rules, and current derived columns."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.quests.unlocks import load_all_prerequisites
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.record_table import QUESTS, RecordTable
from ghostpaw_questlog._entities.shared.tags import TAG_TABLES


def find_violations(db: sqlite3.Connection) -> Iterator[str]:
    for quest_id, prior_id, _ in find_cycle_links(load_all_prerequisites(db)):
        yield f"The unlock from quest {prior_id} to quest {quest_id} closes a cycle."
    for row in storage.fetch_rows(db, "SELECT id, rrule, timezone FROM questlog_repeatables"):
        try:
            parse_rule(row["rrule"])
            clock.zone(row["timezone"] or "UTC")
        except InvalidInputError as error:
            yield f"Repeatable {row['id']}: {error.message}"


def refresh_derived_columns(db: sqlite3.Connection) -> None:
    """Repeat each record's tags and notes in its row, where search finds them."""
    for table, (tag_table, owner_column) in TAG_TABLES.items():
        select_tags = f"SELECT {owner_column}, name FROM {tag_table} ORDER BY tag"
        _refresh_column(db, table, "tag_names", select_tags)
    select_notes = "SELECT quest_id, text FROM questlog_notes ORDER BY id"
    _refresh_column(db, QUESTS, "note_text", select_notes)


def _refresh_column(db: sqlite3.Connection, table: RecordTable, column: str, select: str) -> None:
    """Set `column` to the texts that `select` gives for each record's id, one a line."""
    texts_by_id: dict[int, list[str]] = defaultdict(list)
    for record_id, text in storage.fetch_rows(db, select):
        texts_by_id[record_id].append(text)
    for record_id, stored in storage.fetch_rows(db, f"SELECT id, {column} FROM {table.name}"):
        joined = "\n".join(texts_by_id.get(record_id, ()))
        if joined != stored:
            storage.update(db, table.name, record_id, **{column: joined})
