"""Available quests by urgency: overdue first, then by priority, due time and what they unlock.

Asking each of many quests whether it is blocked takes long. So a page is filled from the overdue
ones and then one priority at a time, and the total is found by taking the blocked ones away.
"""

import sqlite3
from typing import Any, Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.shared.days import WIDEST_SHIFT_MS
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import Filters, Selection

_DEPENDENTS = """(SELECT count(*)
    FROM questlog_unlocks u CROSS JOIN questlog_quests d ON d.id = u.to_quest_id
    WHERE u.from_quest_id = q.id AND d.state IN ('open', 'in_progress') AND d.deleted_at IS NULL)"""
_ORDER = f"q.priority, {quest_sql.DUE} NULLS LAST, {_DEPENDENTS} DESC, q.id"
_LATE = f"""({quest_sql.OWN_DUE} < :now OR q.due_at IS NULL AND q.questline_id IN (
    SELECT id FROM questlog_questlines l
    WHERE {quest_sql.LINE_DUE} < :now AND deleted_at IS NULL))"""


# Only these need their true due time and their dependents worked out.
_COULD_BEAT_RIVAL = f"""q.priority <= :priority AND (q.priority < :priority
    OR q.due_at <= :due_at + {2 * WIDEST_SHIFT_MS} OR q.due_at IS NULL AND q.questline_id IN (
        SELECT id FROM questlog_questlines WHERE due_at <= :due_at + {2 * WIDEST_SHIFT_MS}))"""


def list_available_quests(
    db: sqlite3.Connection, *, include_started: bool = True, **filters: Unpack[Filters]
) -> Page[Quest]:
    """Unresolved quests that are neither deferred nor blocked, by urgency: overdue ones first,
    then by priority, due time and the number of quests that wait for them.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    selection = Selection(db, **filters)
    condition = quest_sql.ACTIVE if include_started else quest_sql.OPEN
    with storage.snapshot(db):
        wanted = None if selection.limit is None else selection.offset + selection.limit
        ids = most_urgent_ids(selection, condition, wanted)[selection.offset :]
        return Page(
            load_quests(db, ids, selection.now),
            count_available(selection, condition),
            selection.offset,
        )


def most_urgent_ids(
    selection: Selection,
    condition: str,
    wanted: int | None,
    *,
    may_be_late: bool = True,
    **params: Any,
) -> list[int]:
    """The ids of the first available quests that meet `condition`."""
    ids: list[int] = []
    for tier in (_LATE, f"{_LATE} IS NOT TRUE") if may_be_late else ("TRUE",):
        test = f"""{selection.where(QUESTS)} AND {tier}
            AND {condition} AND {quest_sql.UNDEFERRED} AND NOT {quest_sql.BLOCKED}"""
        left = -1 if wanted is None else min(wanted - len(ids), 2**62)
        values = selection.params | params | {"limit": left}
        if left > 0 and tier != _LATE and (rival := _last_by_index(selection, test, values)):
            test, values = f"{_COULD_BEAT_RIVAL} AND {test}", values | dict(rival)
        sql = f"SELECT q.id FROM {quest_sql.QUESTS_IN_LINES} WHERE {test} ORDER BY {_ORDER}"
        ids += storage.column(selection.db, f"{sql} LIMIT :limit", values)
    return ids


def _last_by_index(selection: Selection, test: str, values: dict[str, Any]) -> sqlite3.Row | None:
    """The end of the page in the index's order, which is nearly the true one and costs nothing."""
    sql = f"""SELECT q.priority, q.due_at FROM {quest_sql.QUESTS_IN_LINES} WHERE {test}
        ORDER BY q.priority, q.due_at NULLS LAST LIMIT 1 OFFSET :limit - 1"""
    rival = storage.row(selection.db, sql, values)
    return rival if rival and rival["due_at"] is not None else None


def count_available(selection: Selection, condition: str) -> int:
    where = f"{selection.where(QUESTS)} AND {condition} AND {quest_sql.UNDEFERRED}"
    sql = f"""SELECT (SELECT count(*) FROM questlog_quests q WHERE {where})
        - (SELECT count(*) FROM {quest_sql.BLOCKED_IDS} blocked CROSS JOIN questlog_quests q
            WHERE q.id = blocked.id AND {where})"""
    return int(storage.scalar(selection.db, sql, selection.params))
