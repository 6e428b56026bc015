"""Available quests by urgency: overdue first, then by priority, due time and what they unlock.

Asking each of many quests whether it is blocked takes long. So a page is filled from the overdue
ones and then from those that an index puts near the top. The total subtracts the blocked ones.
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

_DEPENDENT_COUNT = """(SELECT count(*)
    FROM questlog_unlocks u CROSS JOIN questlog_quests d ON d.id = u.to_quest_id
    WHERE u.from_quest_id = q.id AND d.state IN ('open', 'in_progress') AND d.deleted_at IS NULL)"""
_ORDER = f"q.priority, {quest_sql.DUE} NULLS LAST, {_DEPENDENT_COUNT} DESC, q.id"
_LATE = f"""({quest_sql.OWN_DUE} < :now OR q.due_at IS NULL AND q.questline_id IN (
    SELECT id FROM questlog_questlines l
    WHERE {quest_sql.LINE_DUE} < :now AND deleted_at IS NULL))"""

_LARGEST_LIMIT = 2**62

# The quests that may rank before the one with `:priority` and `:due_at`. Only these need their due
# time in the reader's zone and their dependents worked out.
_MAY_PRECEDE_CUTOFF = f"""q.priority <= :priority AND (q.priority < :priority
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
    condition = quest_sql.OPEN
    if include_started:
        condition = quest_sql.ACTIVE
    wanted = None
    if selection.limit is not None:
        wanted = selection.offset + selection.limit
    with storage.snapshot(db):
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
    tiers = ["TRUE"]
    if may_be_late:
        tiers = [_LATE, f"{_LATE} IS NOT TRUE"]
    ids: list[int] = []
    for tier in tiers:
        where = f"""{selection.where(QUESTS)} AND {tier}
            AND {condition} AND {quest_sql.UNDEFERRED} AND NOT {quest_sql.BLOCKED}"""
        limit = quest_sql.NO_LIMIT
        if wanted is not None:
            limit = min(wanted - len(ids), _LARGEST_LIMIT)
        values = selection.params | params | {"limit": limit}
        if limit > 0 and tier != _LATE:
            cutoff = _find_page_cutoff(selection, where, values)
            if cutoff is not None:
                where = f"{_MAY_PRECEDE_CUTOFF} AND {where}"
                values |= dict(cutoff)
        sql = f"SELECT q.id FROM {quest_sql.QUESTS_IN_LINES} WHERE {where} ORDER BY {_ORDER}"
        ids += storage.fetch_column(selection.db, f"{sql} LIMIT :limit", values)
    return ids


def _find_page_cutoff(
    selection: Selection, where: str, values: dict[str, Any]
) -> sqlite3.Row | None:
    """The page's last quest in the index's order, which is nearly the true order and is cheap."""
    sql = f"""SELECT q.priority, q.due_at FROM {quest_sql.QUESTS_IN_LINES} WHERE {where}
        ORDER BY q.priority, q.due_at NULLS LAST LIMIT 1 OFFSET :limit - 1"""
    cutoff = storage.fetch_row(selection.db, sql, values)
    if cutoff is None or cutoff["due_at"] is None:
        return None
    return cutoff


def count_available(selection: Selection, condition: str) -> int:
    where = f"{selection.where(QUESTS)} AND {condition} AND {quest_sql.UNDEFERRED}"
    sql = f"""SELECT (SELECT count(*) FROM questlog_quests q WHERE {where})
        - (SELECT count(*) FROM {quest_sql.BLOCKED_IDS} blocked CROSS JOIN questlog_quests q
            WHERE q.id = blocked.id AND {where})"""
    return int(storage.fetch_value(selection.db, sql, selection.params))
