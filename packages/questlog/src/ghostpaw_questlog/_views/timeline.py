"""Placing quests, and the occurrences that have no quest yet, in one order of time."""

from typing import Any, NamedTuple

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.days import WIDEST_SHIFT_MS
from ghostpaw_questlog._records.loading import load_quests
from ghostpaw_questlog._records.tables import QUESTS
from ghostpaw_questlog._recurrence.series import Timetable
from ghostpaw_questlog._views.projecting import Placing, Range, Reach, near_ones, project

# Each of these gives the time at which a quest appears within :first to :last, or NULL.
DUE_AT = f"CASE WHEN {derived.DUE} BETWEEN :first AND :last THEN {derived.DUE} END"
SCHEDULED_AT = f"""CASE WHEN {derived.SLOT_START} <= :last
    AND ({derived.SLOT_START} >= :first OR {derived.SCHEDULE_END} > :first)
    THEN {derived.SLOT_START} END"""
AGENDA_AT = f"coalesce({SCHEDULED_AT}, {DUE_AT})"
# A recurring duty without a schedule happens at its own time.
OCCURS_AT = f"""CASE WHEN q.scheduled_start_at IS NULL
    AND {derived.OCCURRENCE} BETWEEN :first AND :last THEN {derived.OCCURRENCE} END"""

# The quests that any of those can place, from the indexes, which have days as they were stored.
_UNRESOLVED = "SELECT id FROM questlog_quests q WHERE resolved_at IS NULL"
_FIRST, _LAST = f":first - {WIDEST_SHIFT_MS}", f":last + {WIDEST_SHIFT_MS}"
NEAR = f"""(
    {_UNRESOLVED} AND due_at BETWEEN {_FIRST} AND {_LAST}
    UNION {_UNRESOLVED} AND spawned_for_at BETWEEN {_FIRST} AND {_LAST}
    UNION {_UNRESOLVED} AND scheduled_start_at <= {_LAST} AND coalesce(scheduled_end_at,
        scheduled_start_at + coalesce(estimate_seconds, 0) * 1000) >= {_FIRST}
    UNION SELECT q.id FROM questlog_questlines l CROSS JOIN questlog_quests q
        WHERE l.due_at BETWEEN {_FIRST} AND {_LAST} AND q.questline_id = l.id
        AND {derived.ACTIVE})"""


class _Entry(NamedTuple):
    """A row's place in a list: by time, then quests before occurrences, then by id."""

    at: int
    projected: bool
    id: int
    occurrence_at: int = 0


def past_of(among: Timetable) -> Range:
    return Range(fields.span(None, None)[0], among.now - 1)


def merge_by_time(
    among: Timetable,
    time_sql: str,
    within: Range,
    time_of: Placing,
    reach: Reach = near_ones,
    condition: str = derived.ACTIVE,
) -> Page[Any]:
    """One window of the quests that `time_sql` places and the occurrences that `time_of` does."""
    with storage.snapshot(among.db):
        every = {series.id: series for series in among.series}
        placed = project(among, within, time_of, reach)
        projected = [_Entry(one.at, True, one.series.id, one.occurrence_at) for one in placed]
        # No quest before this one can be in the window, even if every occurrence precedes it.
        skipped = max(0, among.offset - placed.total)
        stored = _stored(among, time_sql, condition, within, skipped)
        shown = page_of(sorted([*stored, *projected]), among.limit, among.offset - skipped)
        ids = [entry.id for entry in shown if not entry.projected]
        quests = iter(load_quests(among.db, ids, among.now))
        rows = [
            every[entry.id].occurrence(entry.occurrence_at) if entry.projected else next(quests)
            for entry in shown
        ]
    return Page(rows, stored.total + placed.total, among.offset)


def _stored(
    among: Timetable, time_sql: str, condition: str, within: Range, skipped: int
) -> Page[_Entry]:
    found = storage.page(
        among.db,
        f"{time_sql} AS at, q.id",
        f"""{NEAR} near CROSS JOIN {derived.QUESTS_IN_LINES} WHERE q.id = near.id
            AND {among.where(QUESTS)} AND {condition} AND {time_sql} IS NOT NULL""",
        among.params | within._asdict(),
        order_by="at, q.id",
        limit=None if among.limit is None else among.offset + among.limit - skipped,
        offset=skipped,
    )
    return found.map(lambda row: _Entry(row[0], False, row[1]))
