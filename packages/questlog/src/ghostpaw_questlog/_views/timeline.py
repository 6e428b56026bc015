"""Placing quests, and the occurrences that have no quest yet, in one order of time."""

from typing import Any, NamedTuple

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.series import SeriesSelection
from ghostpaw_questlog._entities.shared.days import WIDEST_SHIFT_MS
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import range_ms
from ghostpaw_questlog._views.placed_occurrences import (
    FindCandidateRange,
    PlaceOccurrence,
    TimeRange,
    nearby_range,
    place_occurrences,
)

# Each of these gives the time at which a quest appears within :first to :last, or NULL.
DUE_AT = f"CASE WHEN {quest_sql.DUE} BETWEEN :first AND :last THEN {quest_sql.DUE} END"
SCHEDULED_AT = f"""CASE WHEN {quest_sql.SLOT_START} <= :last
    AND ({quest_sql.SLOT_START} >= :first OR {quest_sql.SCHEDULE_END} > :first)
    THEN {quest_sql.SLOT_START} END"""
AGENDA_AT = f"coalesce({SCHEDULED_AT}, {DUE_AT})"
# A recurring duty without a schedule happens at its own time.
OCCURS_AT = f"""CASE WHEN q.scheduled_start_at IS NULL
    AND {quest_sql.OCCURRENCE} BETWEEN :first AND :last THEN {quest_sql.OCCURRENCE} END"""

# The quests that any of those can place, from the indexes, which have days as they were stored.
_UNRESOLVED = "SELECT id FROM questlog_quests q WHERE resolved_at IS NULL"
_FIRST, _LAST = f":first - {WIDEST_SHIFT_MS}", f":last + {WIDEST_SHIFT_MS}"
QUESTS_NEAR_RANGE = f"""(
    {_UNRESOLVED} AND due_at BETWEEN {_FIRST} AND {_LAST}
    UNION {_UNRESOLVED} AND spawned_for_at BETWEEN {_FIRST} AND {_LAST}
    UNION {_UNRESOLVED} AND scheduled_start_at <= {_LAST} AND coalesce(scheduled_end_at,
        scheduled_start_at + coalesce(estimate_seconds, 0) * 1000) >= {_FIRST}
    UNION SELECT q.id FROM questlog_questlines l CROSS JOIN questlog_quests q
        WHERE l.due_at BETWEEN {_FIRST} AND {_LAST} AND q.questline_id = l.id
        AND {quest_sql.ACTIVE})"""


class _Entry(NamedTuple):
    """A row's place in a list: by time, then quests before occurrences, then by id."""

    at: int
    projected: bool
    id: int
    occurrence_at: int = 0


def past_range(selection: SeriesSelection) -> TimeRange:
    return TimeRange(range_ms(None, None)[0], selection.now - 1)


def merge_by_time(
    selection: SeriesSelection,
    time_sql: str,
    within: TimeRange,
    time_of: PlaceOccurrence,
    reach: FindCandidateRange = nearby_range,
    condition: str = quest_sql.ACTIVE,
) -> Page[Any]:
    """One window of the quests that `time_sql` places and the occurrences that `time_of` does."""
    with storage.snapshot(selection.db):
        every = {series.id: series for series in selection.series}
        placed = place_occurrences(selection, within, time_of, reach)
        projected = [_Entry(one.at, True, one.series.id, one.occurrence_at) for one in placed]
        # No quest before this one can be in the window, even if every occurrence precedes it.
        skipped = max(0, selection.offset - placed.total)
        stored = _stored(selection, time_sql, condition, within, skipped)
        shown = page_of(sorted([*stored, *projected]), selection.limit, selection.offset - skipped)
        ids = [entry.id for entry in shown if not entry.projected]
        quests = iter(load_quests(selection.db, ids, selection.now))
        rows = [
            every[entry.id].occurrence(entry.occurrence_at) if entry.projected else next(quests)
            for entry in shown
        ]
    return Page(rows, stored.total + placed.total, selection.offset)


def _stored(
    selection: SeriesSelection, time_sql: str, condition: str, within: TimeRange, skipped: int
) -> Page[_Entry]:
    found = storage.page(
        selection.db,
        f"{time_sql} AS at, q.id",
        f"""{QUESTS_NEAR_RANGE} near CROSS JOIN {quest_sql.QUESTS_IN_LINES} WHERE q.id = near.id
            AND {selection.where(QUESTS)} AND {condition} AND {time_sql} IS NOT NULL""",
        selection.params | within._asdict(),
        order_by="at, q.id",
        limit=None if selection.limit is None else selection.offset + selection.limit - skipped,
        offset=skipped,
    )
    return found.map(lambda row: _Entry(row[0], False, row[1]))
