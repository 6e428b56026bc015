"""What has come due since a moment."""

from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import OccurrenceTimes, Series, SeriesSelection
from ghostpaw_questlog._views.placed_occurrences import TimeRange, due_range, nearby_range
from ghostpaw_questlog._views.timeline import DUE_AT, merge_by_time, past_range


def list_newly_due(selection: SeriesSelection, since: int | None) -> Page[Quest | Occurrence]:
    """Unresolved work whose deadline, slot or turn came after `since`, in order of time.

    A quest that was written since then with a deadline in the past counts too. With no `since`,
    this is all that is overdue.
    """
    past = past_range(selection)
    if since is None:
        return merge_by_time(selection, DUE_AT, past, past.due_at, due_range)
    recent = TimeRange(since, selection.now)

    def came_due_at(_series: Series, occurrence_at: int, times: OccurrenceTimes) -> int | None:
        starts_at = times.scheduled_start_at or times.due_at or occurrence_at
        for moment in (times.due_at, starts_at):
            if moment and recent.first <= moment <= recent.last:
                return moment
        return None

    def recent_range(series: Series, _within: TimeRange) -> TimeRange:
        return nearby_range(series, recent)

    came_due_sql = f"""CASE
        WHEN {quest_sql.DUE} <= :last AND max({quest_sql.DUE}, q.updated_at) >= {since:d}
            THEN {quest_sql.DUE}
        WHEN {quest_sql.OPEN} AND {quest_sql.SLOT_START} BETWEEN {since:d} AND :last
            THEN {quest_sql.SLOT_START} END"""
    return merge_by_time(selection, came_due_sql, past, came_due_at, recent_range)
