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

# Narrows the candidates for those expressions by the indexes. The range is widened, because an
# index has a whole day in the zone where it was set, and not in the reader's.
_UNRESOLVED = "SELECT id FROM questlog_quests q WHERE resolved_at IS NULL"
_FIRST = f":first - {WIDEST_SHIFT_MS}"
_LAST = f":last + {WIDEST_SHIFT_MS}"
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

    listed_at: int
    is_occurrence: bool
    id: int
    occurrence_at: int = 0


def past_range(selection: SeriesSelection) -> TimeRange:
    earliest, _ = range_ms(None, None)
    return TimeRange(earliest, selection.now - 1)


def merge_by_time(
    selection: SeriesSelection,
    time_sql: str,
    within: TimeRange,
    place: PlaceOccurrence,
    find_candidates: FindCandidateRange = nearby_range,
    condition: str = quest_sql.ACTIVE,
) -> Page[Any]:
    """One window of the quests that `time_sql` places and the occurrences that `place` does."""
    with storage.snapshot(selection.db):
        series_by_id = {series.id: series for series in selection.series}
        placed = place_occurrences(selection, within, place, find_candidates)
        entries = [
            _Entry(listed_at, True, series.id, occurrence_at)
            for listed_at, series, occurrence_at in placed
        ]
        # This many quests lie before the window, even if every occurrence precedes them.
        skip_count = max(0, selection.offset - placed.total)
        quest_entries = _list_quest_entries(selection, time_sql, condition, within, skip_count)
        entries.extend(quest_entries)
        window = page_of(sorted(entries), selection.limit, selection.offset - skip_count)

        quest_ids = [entry.id for entry in window if not entry.is_occurrence]
        quests = {quest.id: quest for quest in load_quests(selection.db, quest_ids, selection.now)}
        rows: list[Any] = []
        for entry in window:
            if entry.is_occurrence:
                rows.append(series_by_id[entry.id].occurrence(entry.occurrence_at))
            else:
                rows.append(quests[entry.id])
    return Page(rows, quest_entries.total + placed.total, selection.offset)


def _list_quest_entries(
    selection: SeriesSelection, time_sql: str, condition: str, within: TimeRange, skip_count: int
) -> Page[_Entry]:
    limit = None
    if selection.limit is not None:
        limit = selection.offset + selection.limit - skip_count
    rows = storage.fetch_page(
        selection.db,
        f"{time_sql} AS at, q.id",
        f"""{QUESTS_NEAR_RANGE} near CROSS JOIN {quest_sql.QUESTS_IN_LINES} WHERE q.id = near.id
            AND {selection.where(QUESTS)} AND {condition} AND {time_sql} IS NOT NULL""",
        selection.params | within._asdict(),
        order_by="at, q.id",
        limit=limit,
        offset=skip_count,
    )
    return rows.map(lambda row: _Entry(row[0], False, row[1]))
