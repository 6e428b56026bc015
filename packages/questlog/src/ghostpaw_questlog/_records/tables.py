"""Rows of the four searchable tables: fetching, adding and changing them."""

import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.records.keep import KEEP
from ghostpaw_questlog import _schema
from ghostpaw_questlog._records import days
from ghostpaw_questlog._records.results import Kind


@dataclass(frozen=True)
class Table:
    kind: Kind
    noun: str
    index: storage.FullText

    @property
    def name(self) -> str:
        return self.index.table

    def fetch(self, db: sqlite3.Connection, record_id: int, *, hidden: bool = False) -> sqlite3.Row:
        """The row. A hidden one counts as missing, unless `hidden` allows it."""
        limits.integer(record_id, f"{self.kind}_id", -limits.MAX_INTEGER)
        row = storage.row(db, f"SELECT * FROM {self.name} WHERE id = ?", (record_id,))
        if row is None:
            raise NotFoundError(f"{self.noun} {record_id} does not exist.")
        if row["deleted_at"] is not None and not hidden:
            raise NotFoundError(f"{self.noun} {record_id} is hidden.", recovery="Restore it first.")
        return row

    def add(self, db: sqlite3.Connection, now: int, /, **values: Any) -> int:
        # Binding None costs `sqlite3` far more than leaving the column out.
        given = without_none(days.zones_of(values) | values)
        terms = storage.extra_terms(*map(given.get, self.index.columns))
        return storage.insert(db, self.name, created_at=now, updated_at=now, terms=terms, **given)

    def change(self, db: sqlite3.Connection, row: sqlite3.Row, now: int, /, **values: Any) -> None:
        """Write the values that differ from `row`. If none does, nothing is written."""
        changed = {name: value for name, value in values.items() if value != row[name]}
        changed |= {name: one for name, one in days.zones_of(changed).items() if name not in values}
        if not changed.keys().isdisjoint(self.index.columns):
            texts = (changed.get(name, row[name]) for name in self.index.columns)
            changed["terms"] = storage.extra_terms(*texts)
        if changed:
            storage.update(db, self.name, row["id"], updated_at=now, **changed)

    def touch(self, db: sqlite3.Connection, record_id: int, now: int) -> None:
        storage.update(db, self.name, record_id, updated_at=now)


QUESTS = Table("quest", "Quest", _schema.QUEST_INDEX)
QUESTLINES = Table("questline", "Questline", _schema.QUESTLINE_INDEX)
REPEATABLES = Table("repeatable_quest", "Repeatable", _schema.REPEATABLE_INDEX)
RUMORS = Table("rumor", "Rumor", _schema.RUMOR_INDEX)
TABLES = {table.kind: table for table in (QUESTS, QUESTLINES, REPEATABLES, RUMORS)}


def instant(now: datetime | None) -> int:
    """`now`, or the present, in epoch milliseconds."""
    return clock.to_ms(clock.now() if now is None else now, "now")


def first_of(stamp: int | None, now: int) -> int:
    """Keep the time at which something first happened, so that doing it again changes nothing."""
    return now if stamp is None else stamp


def without_kept(**values: Any) -> dict[str, Any]:
    """The arguments that were not left at KEEP."""
    return {name: value for name, value in values.items() if value is not KEEP}


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def check_field_names(fields: object, known: Collection[str], what: str) -> Mapping[str, Any]:
    """A nested input, once it is sure that no key of it would be ignored."""
    if not isinstance(fields, Mapping):
        raise limits.invalid(what, f"must be a mapping, not {type(fields).__name__}")
    for name in fields:
        if name not in known:
            raise limits.unknown(f"{what} field", name, known)
    return fields
