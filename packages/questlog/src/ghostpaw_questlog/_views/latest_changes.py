"""What changed lately, for whoever comes back to a shared log."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.frozen import record
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.rumors.rumor_reads import load_rumors
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND
from ghostpaw_questlog._entities.shared.selection import Filters, Selection
from ghostpaw_questlog._entities.shared.times import When, range_ms

_LOADERS: dict[str, Callable[[sqlite3.Connection, Iterable[int], int], Sequence[AnyRecord]]] = {
    "quest": load_quests,
    "questline": load_questlines,
    "repeatable_quest": load_repeatables,
    "rumor": load_rumors,
}
# What each time says has happened, latest step first. None stands for the record's state.
_CHANGE_BY_TIME_FIELD = {
    "deleted_at": "hidden",
    "resolved_at": None,
    "settled_at": "settled",
    "dismissed_at": "dismissed",
    "archived_at": "archived",
    "started_at": "started",
    "created_at": "created",
}


@record
class Change:
    """A record, and the last thing that happened to it: `created`, `started`, `done` and so on."""

    what: str
    at: datetime
    record: AnyRecord


def list_changes(
    db: sqlite3.Connection,
    start: When | None = None,
    end: When | None = None,
    **filters: Unpack[Filters],
) -> Page[Change]:
    """Records of every kind that last changed from `start` through `end`, latest first.

    Hiding is a change, so hidden records are listed too.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    filters["include_deleted"] = True
    selection = Selection(db, **filters)
    first, last = range_ms(start, end)
    changes_sql = " UNION ALL ".join(
        f"""SELECT '{kind}' AS kind, q.id, q.updated_at FROM {table.name} q
            WHERE {selection.where(table)} AND q.updated_at BETWEEN :first AND :last"""
        for kind, table in TABLES_BY_KIND.items()
    )
    with storage.snapshot(db):
        rows = storage.fetch_page(
            db,
            "kind, id",
            f"({changes_sql})",
            selection.params | {"first": first, "last": last},
            order_by="updated_at DESC, id DESC, kind",
            limit=selection.limit,
            offset=selection.offset,
        )
        records: dict[tuple[str, int], AnyRecord] = {}
        for kind, load_records in _LOADERS.items():
            ids = [row["id"] for row in rows if row["kind"] == kind]
            for loaded_record in load_records(db, ids, selection.now):
                records[kind, loaded_record.id] = loaded_record
    return rows.map(lambda row: _last_change(records[row["kind"], row["id"]]))


def _last_change(record: AnyRecord) -> Change:
    updated_at = record.updated_at
    for field, what in _CHANGE_BY_TIME_FIELD.items():
        if getattr(record, field, None) == updated_at:
            return Change(what or record.state, updated_at, record)
    return Change("updated", updated_at, record)
