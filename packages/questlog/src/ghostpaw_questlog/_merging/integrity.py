"""What the tables can't keep true themselves: no cycles, readable rules, and the repeated text."""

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
    for to, prior, _ in find_cycle_links(load_all_prerequisites(db)):
        yield f"The unlock from quest {prior} to quest {to} closes a cycle."
    for row in storage.rows(db, "SELECT id, rrule, timezone FROM questlog_repeatables"):
        try:
            parse_rule(row["rrule"])
            clock.zone(row["timezone"] or "UTC")
        except InvalidInputError as error:
            yield f"Repeatable {row['id']}: {error.message}"


def refresh_derived_columns(db: sqlite3.Connection) -> None:
    """Repeat each record's tags and notes in its row, where search finds them."""
    for table, (links, owner) in TAG_TABLES.items():
        _gather(db, table, "tag_names", f"SELECT {owner}, name FROM {links} ORDER BY tag")
    _gather(db, QUESTS, "note_text", "SELECT quest_id, text FROM questlog_notes ORDER BY id")


def _gather(db: sqlite3.Connection, table: RecordTable, column: str, source: str) -> None:
    lines: dict[int, list[str]] = defaultdict(list)
    for owner, line in storage.rows(db, source):
        lines[owner].append(line)
    for record_id, held in storage.rows(db, f"SELECT id, {column} FROM {table.name}"):
        if (text := "\n".join(lines.get(record_id, ()))) != held:
            storage.update(db, table.name, record_id, **{column: text})
