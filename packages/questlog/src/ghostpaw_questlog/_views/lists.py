"""Lists of records. SQL filters, sorts, counts and pages; only a page's rows become records."""

import sqlite3
from datetime import datetime
from typing import Literal, Unpack, get_args

from ghostpaw_core import limits, storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.inputs import Filters, ListOptions
from ghostpaw_questlog._records.loading import load_questlines, load_quests, load_rumors
from ghostpaw_questlog._records.results import Quest, Questline, RepeatableQuest, Rumor, RumorState
from ghostpaw_questlog._records.selection import Selection
from ghostpaw_questlog._records.tables import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
)
from ghostpaw_questlog._recurrence.series import load_repeatables

_LIVE = """q.archived_at IS NULL AND (
    SELECT coalesce(max(state IN ('open', 'in_progress')), TRUE) FROM questlog_quests
    WHERE questline_id = q.id AND deleted_at IS NULL)"""


def list_open_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that haven't started: overdue ones first, then by priority and due time.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return Selection(db, **filters).quests(derived.OPEN, derived.PRESSURE)


def list_active_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that are open or in progress: overdue ones first, then by priority and due time.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return Selection(db, **filters).quests(derived.ACTIVE, derived.PRESSURE)


def list_blocked_quests(
    db: sqlite3.Connection, *, stuck_first: bool = False, **filters: Unpack[Filters]
) -> Page[Quest]:
    """Unresolved quests that wait for a prerequisite. Each names its blockers.

    With `stuck_first`, those that wait for an abandoned quest lead the list.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"q.resolved_at IS NULL AND q.id IN {derived.BLOCKED_IDS}"
    stuck = f"NOT EXISTS (SELECT 1 FROM {derived.BLOCKERS} AND p.state = 'abandoned'), "
    return Selection(db, **filters).quests(condition, stuck * stuck_first + derived.PRESSURE)


def list_deferred_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Unresolved quests whose `not_before_at` is still ahead, soonest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"{derived.ACTIVE} AND {derived.DEFERRED}"
    return Selection(db, **filters).quests(condition, derived.NOT_BEFORE)


def list_in_progress_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Started quests, the longest held first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    return Selection(db, **filters).quests("q.state = 'in_progress'", derived.CLAIMED_AT)


def list_missed_scheduled_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests whose schedule passed without a start, oldest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = f"{derived.OPEN} AND {derived.SCHEDULE_END} < :now"
    return Selection(db, **filters).quests(condition, derived.SLOT_START)


def list_resolved_quests(
    db: sqlite3.Connection,
    *,
    start: fields.When | None = None,
    end: fields.When | None = None,
    **filters: Unpack[Filters],
) -> Page[Quest]:
    """Done and abandoned quests, latest first; if given, from `start` through `end`.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    condition = "q.resolved_at BETWEEN :first AND :last"
    first, last = fields.span(start, end)
    return Selection(db, **filters).quests(condition, "q.resolved_at DESC", first=first, last=last)


def list_latest_outcomes(among: Selection, count: int) -> list[Quest]:
    """The quests that were resolved last, without the cost of counting them all."""
    sql = f"""SELECT q.id FROM questlog_quests q INDEXED BY questlog_quests_resolved
        WHERE q.resolved_at <= :now + {derived.CLOCK_SKEW_MS} AND {among.where(QUESTS)}
        ORDER BY q.resolved_at DESC LIMIT {count}"""
    return load_quests(among.db, storage.column(among.db, sql, among.params), among.now)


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
    return Selection(db, **filters).quests(condition, derived.BLOCKED, quest_id=quest_id)


def list_hidden_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """The quests that can be restored, the last one hidden first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    filters["include_deleted"] = True
    return Selection(db, **filters).quests("q.deleted_at IS NOT NULL", "q.deleted_at DESC")


def list_freed_quests(db: sqlite3.Connection, quest_id: int, now: datetime) -> list[Quest]:
    """The quest's dependents, in any project, that nothing blocks."""
    dependents = list_dependent_quests(db, quest_id, scope="all", now=now)
    return [quest for quest in dependents if not quest.blockers]


def list_rumors(
    db: sqlite3.Connection,
    *,
    state: RumorState | Literal["all"] = "all",
    **options: Unpack[ListOptions],
) -> Page[Rumor]:
    """Rumors: open ones first, and the newest first within that."""
    state = limits.choice(state, "state", (*get_args(RumorState), "all"))
    condition = f":state IN ('all', {derived.RUMOR_STATE})"
    order_by = "coalesce(q.settled_at, q.dismissed_at) IS NOT NULL, q.id DESC"
    return Selection(db, **options).page(RUMORS, load_rumors, condition, order_by, state=state)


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
    order_by = f"q.archived_at IS NOT NULL, {derived.OWN_DUE} NULLS LAST"
    among = Selection(db, questline_id=questline_id, **options)
    return among.page(QUESTLINES, load_questlines, _LIVE if only_live else "TRUE", order_by)


def list_repeatable_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[RepeatableQuest]:
    """Repeatables with their next times, archived ones last.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    order_by = "q.archived_at IS NOT NULL"
    return Selection(db, **filters).page(REPEATABLES, load_repeatables, "TRUE", order_by)
