"""What changed lately, for whoever comes back to a shared log."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._records import fields
from ghostpaw_questlog._records.inputs import Filters
from ghostpaw_questlog._records.loading import load_questlines, load_quests, load_rumors
from ghostpaw_questlog._records.results import Change, Record
from ghostpaw_questlog._records.selection import Selection
from ghostpaw_questlog._records.tables import TABLES
from ghostpaw_questlog._recurrence.series import load_repeatables

_LOADERS: dict[str, Callable[[sqlite3.Connection, Iterable[int], int], Sequence[Record]]] = {
    "quest": load_quests,
    "questline": load_questlines,
    "repeatable_quest": load_repeatables,
    "rumor": load_rumors,
}
# The latest step in a record's life comes first.
_STEPS = {
    "deleted_at": "hidden",
    "resolved_at": None,
    "settled_at": "settled",
    "dismissed_at": "dismissed",
    "archived_at": "archived",
    "started_at": "started",
    "created_at": "created",
}


def list_changes(
    db: sqlite3.Connection,
    start: fields.When | None = None,
    end: fields.When | None = None,
    **filters: Unpack[Filters],
) -> Page[Change]:
    """Records of every kind that last changed from `start` through `end`, latest first.

    Hiding is a change, so hidden records are listed too.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    filters["include_deleted"] = True
    among = Selection(db, **filters)
    first, last = fields.span(start, end)
    every = " UNION ALL ".join(
        f"""SELECT '{kind}' AS kind, q.id, q.updated_at FROM {table.name} q
            WHERE {among.where(table)} AND q.updated_at BETWEEN :first AND :last"""
        for kind, table in TABLES.items()
    )
    with storage.snapshot(db):
        found = storage.page(
            db,
            "kind, id",
            f"({every})",
            among.params | {"first": first, "last": last},
            order_by="updated_at DESC, id DESC, kind",
            limit=among.limit,
            offset=among.offset,
        )
        records = {
            kind: iter(load(db, [row["id"] for row in found if row["kind"] == kind], among.now))
            for kind, load in _LOADERS.items()
        }
    return found.map(lambda row: _change(next(records[row["kind"]])))


def _change(record: Record) -> Change:
    at: datetime = record.updated_at
    for field, what in _STEPS.items():
        if getattr(record, field, None) == at:
            return Change(what or record.state, at, record)
    return Change("updated", at, record)
