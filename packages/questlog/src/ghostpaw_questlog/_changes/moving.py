"""Changing who gets a record: moving it to another project, sharing it, or making it private."""

import sqlite3
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._changes.belongings import RowsByRecord, with_belongings
from ghostpaw_questlog._entities.shared.record_table import QUESTS, TABLES_BY_KIND, Kind
from ghostpaw_questlog._entities.shared.times import now_ms
from ghostpaw_questlog._schema.tables import TABLES


def move_to_project(
    db: sqlite3.Connection, kind: Kind, record_id: int, scope: str, *, now: datetime | None = None
) -> int:
    """File a record under another project, or under "global". Returns how many records moved.

    It keeps its id, notes, unlocks and rewards. A questline takes its quests and repeatables
    along, a repeatable its quests, and a rumor what came of it, unless they were filed elsewhere.

    Raises:
        NotFoundError: The record doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        target = scopes.resolve_for_writing(db, limits.text(scope, "scope", limits.SENTENCE))
        row = table.fetch(db, record_id)
        if row["scope"] == target:
            return 0
        rows = with_belongings(db, table, row)
        _change_rows(db, rows, timestamp, scope=target)
        _drop_history(db, rows)
        return len(rows)


def share_record(
    db: sqlite3.Connection, kind: Kind, record_id: int, *, now: datetime | None = None
) -> int:
    """Let a private record reach its project's team. Returns how many records were shared.

    What belongs to it goes along as in `move_to_project`, unless that is hidden.

    Raises:
        NotFoundError: The record doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        row = table.fetch(db, record_id)
        if not row["private"]:
            return 0
        rows = {
            record: owned_row
            for record, owned_row in with_belongings(db, table, row).items()
            if owned_row["private"] and owned_row["deleted_at"] is None
        }
        _change_rows(db, rows, timestamp, private=0)
        _drop_history(db, rows)
        return len(rows)


def unshare_record(
    db: sqlite3.Connection, kind: Kind, record_id: int, *, now: datetime | None = None
) -> int:
    """Make a record private, with what belongs to it. Returns how many records became private.

    Teammates who have them already keep them, hidden, as they were.

    Raises:
        NotFoundError: The record doesn't exist.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        all_rows = with_belongings(db, table, table.fetch(db, record_id, hidden=True))
        rows = {record: row for record, row in all_rows.items() if not row["private"]}
        _change_rows(db, rows, timestamp, private=1)
        return len(rows)


def _change_rows(db: sqlite3.Connection, rows: RowsByRecord, now: int, **values: object) -> None:
    for (table, _), row in rows.items():
        table.change(db, row, now, **values)


def _drop_history(db: sqlite3.Connection, rows: RowsByRecord) -> None:
    """A new team gets what the records show: no text that lost a clash, and no former holders."""
    # Every command imports this module, and few need the merge.
    from ghostpaw_core.merge.moves import keep_present_wording

    for table in TABLES_BY_KIND.values():
        ids = [record_id for row_table, record_id in rows if row_table is table]
        if not ids:
            continue
        keep_present_wording(db, TABLES, table.kind, ids)
        if table is QUESTS:
            # The rows stay, so that an agent which has lost its claim is still told.
            sql = f"""UPDATE questlog_lost_claims SET assignee = NULL, lost_to = NULL
                WHERE quest_id {storage.in_json_list()}"""
            storage.execute(db, sql, (storage.json_list(ids),))
