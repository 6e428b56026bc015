"""Lists of quests. SQL filters, sorts, counts and pages; only a page's rows become records."""

import sqlite3
from datetime import datetime
from typing import Any, Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.claims.claim import CLAIMED_AT
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import Filters, Selection
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS, When, range_ms


def list_open_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that haven't started: overdue ones first, then by priority and due time.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return page_of_quests(Selection(db, **filters), quest_sql.OPEN, quest_sql.MOST_PRESSING_FIRST)


def list_active_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that are open or in progress: overdue ones first, then by priority and due time.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return page_of_quests(Selection(db, **filters), quest_sql.ACTIVE, quest_sql.MOST_PRESSING_FIRST)


def list_blocked_quests(
    db: sqlite3.Connection, *, stuck_first: bool = False, **filters: Unpack[Filters]
) -> Page[Quest]:
    """Unresolved quests that wait for a prerequisite. Each names its blockers.

    With `stuck_first`, those that wait for an abandoned quest lead the list.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"q.resolved_at IS NULL AND q.id IN {quest_sql.BLOCKED_IDS}"
    order_by = quest_sql.MOST_PRESSING_FIRST
    if stuck_first:
        is_stuck = f"EXISTS (SELECT 1 FROM {quest_sql.BLOCKERS} AND p.state = 'abandoned')"
        order_by = f"NOT {is_stuck}, {order_by}"
    return page_of_quests(Selection(db, **filters), condition, order_by)


def list_deferred_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Unresolved quests whose `not_before_at` is still ahead, soonest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"{quest_sql.ACTIVE} AND {quest_sql.DEFERRED}"
    return page_of_quests(Selection(db, **filters), condition, quest_sql.NOT_BEFORE)


def list_in_progress_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Started quests, the longest held first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return page_of_quests(Selection(db, **filters), "q.state = 'in_progress'", CLAIMED_AT)


def list_missed_scheduled_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests whose schedule passed without a start, oldest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"{quest_sql.OPEN} AND {quest_sql.SCHEDULE_END} < :now"
    return page_of_quests(Selection(db, **filters), condition, quest_sql.SLOT_START)


def list_resolved_quests(
    db: sqlite3.Connection,
    *,
    start: When | None = None,
    end: When | None = None,
    **filters: Unpack[Filters],
) -> Page[Quest]:
    """Done and abandoned quests, latest first; if given, from `start` through `end`.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = "q.resolved_at BETWEEN :first AND :last"
    first, last = range_ms(start, end)
    return page_of_quests(
        Selection(db, **filters), condition, "q.resolved_at DESC", first=first, last=last
    )


def list_latest_outcomes(selection: Selection, count: int) -> list[Quest]:
    """The quests that were resolved last, without the cost of counting them all."""
    sql = f"""SELECT q.id FROM questlog_quests q INDEXED BY questlog_quests_resolved
        WHERE q.resolved_at <= :now + {CLOCK_SKEW_MS} AND {selection.where(QUESTS)}
        ORDER BY q.resolved_at DESC LIMIT {count}"""
    return load_quests(
        selection.db, storage.fetch_column(selection.db, sql, selection.params), selection.now
    )


def list_dependent_quests(
    db: sqlite3.Connection, quest_id: int, **filters: Unpack[Filters]
) -> Page[Quest]:
    """The unresolved quests that have this one as a prerequisite.

    Raises:
        NotFoundError: The quest doesn't exist.
    """
    QUESTS.fetch(db, quest_id, hidden=True)
    condition = """q.resolved_at IS NULL
        AND q.id IN (SELECT to_quest_id FROM questlog_unlocks WHERE from_quest_id = :quest_id)"""
    return page_of_quests(Selection(db, **filters), condition, quest_sql.BLOCKED, quest_id=quest_id)


def list_hidden_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """The quests that can be restored, the last one hidden first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    filters["include_deleted"] = True
    return page_of_quests(Selection(db, **filters), "q.deleted_at IS NOT NULL", "q.deleted_at DESC")


def list_freed_quests(db: sqlite3.Connection, quest_id: int, now: datetime) -> list[Quest]:
    """The quest's dependents, in any project, that nothing blocks."""
    dependents = list_dependent_quests(db, quest_id, scope="all", now=now)
    return [quest for quest in dependents if not quest.blockers]


def page_of_quests(
    selection: Selection, condition: str, order_by: str, **params: Any
) -> Page[Quest]:
    source = quest_sql.QUESTS_IN_LINES
    return selection.page(QUESTS, load_quests, condition, order_by, source, **params)
