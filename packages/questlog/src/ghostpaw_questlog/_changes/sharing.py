"""Sharing a record with its project's team, and making it private."""

import sqlite3
from datetime import datetime

from ghostpaw_core import limits
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._changes.belongings import (
    RowsByRecord,
    list_sources,
    quests_among,
    with_belongings,
)
from ghostpaw_questlog._changes.moving import change_rows, drop_history
from ghostpaw_questlog._entities.claims.stepping_in import check_not_held_elsewhere
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.shared.privacy import BY_CHOICE, INHERITED, SHARED
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND, Kind, RecordTable
from ghostpaw_questlog._entities.shared.times import now_ms


def share_record(
    db: sqlite3.Connection, kind: Kind, record_id: int, *, now: datetime | None = None
) -> int:
    """Let a private record reach its project's team. Returns how many records were shared.

    What is private only because it belongs to this record goes along. What was made private by
    itself, comes of another private record, or is hidden, stays private.

    Raises:
        NotFoundError: The record doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        row = table.fetch(db, record_id)
        if not row["private"]:
            return 0
        rows = _with_inheritors(db, table, row)
        change_rows(db, rows, timestamp, private=SHARED)
        drop_history(db, rows)
        return len(rows)


def unshare_record(
    db: sqlite3.Connection,
    kind: Kind,
    record_id: int,
    *,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> int:
    """Make a record private, with what belongs to it. Returns how many records became private.

    It then stays so until it is shared itself. Teammates who have them already keep them, hidden,
    as they were.

    Raises:
        NotFoundError: The record doesn't exist.
        ConflictError: One of the quests is held on another copy, and there is no `force`.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        rows = with_belongings(db, table, table.fetch(db, record_id, hidden=True))
        shared_rows = {record: row for record, row in rows.items() if not row["private"]}
        check_not_held_elsewhere(db, quests_among(shared_rows), worker, force=force)
        # Sharing the record again must not publish what was private before this call.
        chosen_rows = {
            (row_table, row_id): row
            for (row_table, row_id), row in rows.items()
            if row["private"] == INHERITED and not find_private_sources(db, row_table, row)
        }
        chosen_rows[table, record_id] = rows[table, record_id]
        following_rows = {
            record: row for record, row in shared_rows.items() if record not in chosen_rows
        }
        change_rows(db, chosen_rows, timestamp, private=BY_CHOICE)
        change_rows(db, following_rows, timestamp, private=INHERITED)
        return len(shared_rows)


def list_private_belongings(
    db: sqlite3.Connection, kind: Kind, record_id: int
) -> list[tuple[Kind, int]]:
    table = TABLES_BY_KIND[kind]
    rows = with_belongings(db, table, table.fetch(db, record_id))
    return [(owned.kind, owned_id) for (owned, owned_id), row in rows.items() if row["private"]]


def _with_inheritors(db: sqlite3.Connection, table: RecordTable, row: sqlite3.Row) -> RowsByRecord:
    """The record, and its belongings that are private for no other reason."""
    rows = {(table, row["id"]): row}
    # The caller overrules these. A repeatable's quests, for one, also name its questline.
    overruled = find_private_sources(db, table, row)
    waiting = {
        (owned_table, owned_id): owned_row
        for (owned_table, owned_id), owned_row in with_belongings(db, table, row).items()
        if owned_row["private"] == INHERITED and owned_row["deleted_at"] is None
    }
    sources = {
        record: find_private_sources(db, record[0], owned_row) - overruled
        for record, owned_row in waiting.items()
    }
    while ready := [record for record in waiting if sources[record] <= rows.keys()]:
        for record in ready:
            rows[record] = waiting.pop(record)
    return rows


def find_private_sources(
    db: sqlite3.Connection, table: RecordTable, row: sqlite3.Row
) -> set[tuple[RecordTable, int]]:
    return {
        (source_table, source_id)
        for source_table, source_id in list_sources(table, row)
        if source_table.fetch(db, source_id, hidden=True)["private"]
    }
