"""Moving a record to another project."""

import sqlite3
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._changes.belongings import RowsByRecord, quests_among, with_belongings
from ghostpaw_questlog._entities.claims.stepping_in import check_not_held
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.shared.record_table import QUESTS, TABLES_BY_KIND, Kind
from ghostpaw_questlog._entities.shared.times import now_ms
from ghostpaw_questlog._schema.tables import TABLES


def move_to_project(
    db: sqlite3.Connection,
    kind: Kind,
    record_id: int,
    scope: str,
    *,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> int:
    """File a record under another project, or under "global". Returns how many records moved.

    It keeps its id, notes, unlocks and rewards. A questline takes its quests and repeatables
    along, a repeatable its quests, and a rumor what came of it, unless they were filed elsewhere.

    Raises:
        NotFoundError: The record doesn't exist, or is hidden.
        ConflictError: Someone else holds one of the quests, and there is no `force`.
    """
    timestamp = now_ms(now)
    table = TABLES_BY_KIND[limits.choice(kind, "kind", TABLES_BY_KIND)]
    with atomic(db):
        target = scopes.resolve_for_writing(db, limits.text(scope, "scope", limits.SENTENCE))
        row = table.fetch(db, record_id)
        if row["scope"] == target:
            return 0
        rows = with_belongings(db, table, row)
        check_not_held(db, quests_among(rows), worker, force=force)
        change_rows(db, rows, timestamp, scope=target)
        drop_history(db, rows)
        return len(rows)


def change_rows(db: sqlite3.Connection, rows: RowsByRecord, now: int, **values: object) -> None:
    for (table, _), row in rows.items():
        table.change(db, row, now, **values)


def drop_history(db: sqlite3.Connection, rows: RowsByRecord) -> None:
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
