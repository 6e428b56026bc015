"""Loading and listing questlines, with their progress."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Unpack

from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot
from ghostpaw_questlog._entities.questlines.questline import Progress, Questline, QuestlineDetail
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest_reads import load_quests_of
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.building import (
    build_record,
    extend_record,
    fetch_rows_by_id,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, archive_state
from ghostpaw_questlog._entities.shared.selection import ListOptions, Selection
from ghostpaw_questlog._entities.shared.times import now_ms

# The counts of the questline `l`, in the order of the fields of `Progress`.
_PROGRESS = f"""
    SELECT json_array(count(*), total(q.state = 'open'), total(q.state = 'in_progress'),
        total(q.state = 'done'), total(q.state = 'abandoned'),
        count(*) FILTER (WHERE {quest_sql.AVAILABLE}), count(*) FILTER (WHERE {quest_sql.OVERDUE}))
    FROM questlog_quests q WHERE q.questline_id = l.id AND q.deleted_at IS NULL"""

_QUESTLINES = f"""
    SELECT l.*, {quest_sql.LINE_DUE} AS due_at, {days.start_sql("l.starts_at")} AS starts_at,
        ({_PROGRESS}) AS progress
    FROM json_each(:ids) wanted CROSS JOIN questlog_questlines l WHERE l.id = wanted.value"""

# The questline `q` is not archived, and has an unresolved quest or no quests at all.
_LIVE = """q.archived_at IS NULL AND (
    SELECT coalesce(max(state IN ('open', 'in_progress')), TRUE) FROM questlog_quests
    WHERE questline_id = q.id AND deleted_at IS NULL)"""


def load_questlines(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Questline]:
    return [
        build_record(
            Questline,
            row,
            state=archive_state(row),
            progress=Progress(*map(int, json.loads(row["progress"]))),
        )
        for row in fetch_rows_by_id(db, _QUESTLINES, ids, now)
    ]


def get_questline_detail(
    db: sqlite3.Connection,
    questline_id: int,
    *,
    limit: int | None = None,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> QuestlineDetail:
    """A questline with its progress and its quests, or the first `limit` of them.

    Raises:
        NotFoundError: The questline doesn't exist, or is hidden without `include_deleted`.
    """
    timestamp = now_ms(now)
    with snapshot(db):
        QUESTLINES.fetch(db, questline_id, hidden=include_deleted)
        order_by = "resolved_at IS NOT NULL, id"
        quests = load_quests_of(db, "questline_id", questline_id, timestamp, order_by, limit)
        return extend_record(
            QuestlineDetail, load_questlines(db, [questline_id], timestamp)[0], quests=quests
        )


def list_questlines(
    db: sqlite3.Connection,
    *,
    questline_id: int | None = None,
    only_live: bool = False,
    **options: Unpack[ListOptions],
) -> Page[Questline]:
    """Questlines with their progress: archived ones last, otherwise by due time.

    `only_live` leaves out those that are archived, or whose quests are all resolved.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    order_by = f"q.archived_at IS NOT NULL, {quest_sql.OWN_DUE} NULLS LAST"
    selection = Selection(db, questline_id=questline_id, **options)
    condition = "TRUE"
    if only_live:
        condition = _LIVE
    return selection.page(QUESTLINES, load_questlines, condition, order_by)
