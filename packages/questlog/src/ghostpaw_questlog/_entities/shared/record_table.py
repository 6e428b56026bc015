"""Rows of the four searchable tables: fetching, adding and changing them."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.messages import Message, join, term
from ghostpaw_questlog import _schema
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.keywords import without_none

Kind = Literal["quest", "questline", "repeatable_quest", "rumor"]
ARCHIVE_STATE = "CASE WHEN q.archived_at IS NULL THEN 'active' ELSE 'archived' END"


def archive_state(row: Mapping[str, Any]) -> str:
    """`ARCHIVE_STATE`, for the row of a questline or a repeatable."""
    if row["archived_at"] is None:
        return "active"
    return "archived"


@dataclass(frozen=True)
class RecordTable:
    kind: Kind
    noun: str
    index: storage.FullText

    @property
    def name(self) -> str:
        return self.index.table

    def name_in_message(self, record_id: int, *, lower: bool = False) -> Message:
        """Such as "Repeatable 3". The pages may have another noun."""
        noun = self.noun
        if lower:
            noun = noun.lower()
        return join([term(noun), str(record_id)])

    def fetch(self, db: sqlite3.Connection, record_id: int, *, hidden: bool = False) -> sqlite3.Row:
        """The row. A hidden one counts as missing, unless `hidden` allows it."""
        limits.integer(record_id, f"{self.kind}_id", -limits.MAX_INTEGER)
        row = storage.fetch_row(db, f"SELECT * FROM {self.name} WHERE id = ?", (record_id,))
        if row is None:
            raise NotFoundError(
                Message(
                    "no_record", "{record} does not exist.", record=self.name_in_message(record_id)
                )
            )
        if row["deleted_at"] is not None and not hidden:
            message = Message(
                "hidden", "{record} is hidden.", record=self.name_in_message(record_id)
            )
            raise NotFoundError(message, recovery="Restore it first.")
        return row

    def add(self, db: sqlite3.Connection, now: int, /, **values: Any) -> int:
        """Insert a row with its zone offsets and search terms, and return its id."""
        # Binding None costs `sqlite3` far more than leaving the column out.
        columns = without_none(days.zone_columns_for(values) | values)
        terms = storage.extra_terms(*map(columns.get, self.index.columns))
        return storage.insert(db, self.name, created_at=now, updated_at=now, terms=terms, **columns)

    def change(self, db: sqlite3.Connection, row: sqlite3.Row, now: int, /, **values: Any) -> None:
        """Write the values that differ from `row`. If none does, nothing is written."""
        changed = {name: value for name, value in values.items() if value != row[name]}
        for name, offset in days.zone_columns_for(changed).items():
            if name not in values:
                changed[name] = offset
        if not changed.keys().isdisjoint(self.index.columns):
            texts = (changed.get(name, row[name]) for name in self.index.columns)
            changed["terms"] = storage.extra_terms(*texts)
        if changed:
            storage.update(db, self.name, row["id"], updated_at=now, **changed)

    def touch(self, db: sqlite3.Connection, record_id: int, now: int) -> None:
        storage.update(db, self.name, record_id, updated_at=now)


QUESTS = RecordTable("quest", "Quest", _schema.QUEST_INDEX)
QUESTLINES = RecordTable("questline", "Questline", _schema.QUESTLINE_INDEX)
REPEATABLES = RecordTable("repeatable_quest", "Repeatable", _schema.REPEATABLE_INDEX)
RUMORS = RecordTable("rumor", "Rumor", _schema.RUMOR_INDEX)
TABLES_BY_KIND = {table.kind: table for table in (QUESTS, QUESTLINES, REPEATABLES, RUMORS)}
