"""What has come due since a moment."""

from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._records import derived
from ghostpaw_questlog._records.results import Occurrence, Quest
from ghostpaw_questlog._recurrence.series import Series, Times, Timetable
from ghostpaw_questlog._views.projecting import Range, due_ones, near_ones
from ghostpaw_questlog._views.timeline import DUE_AT, merge_by_time, past_of


def list_come_due(among: Timetable, since: int | None) -> Page[Quest | Occurrence]:
    """Unresolved work whose deadline, slot or turn came after `since`, in order of time.

    A quest that was written since then with a deadline in the past counts too. With no `since`,
    this is all that is overdue.
    """
    past = past_of(among)
    if since is None:
        return merge_by_time(among, DUE_AT, past, past.due_at, due_ones)
    lately = Range(since, among.now)

    def came_at(series: Series, at: int, times: Times) -> int | None:
        moments = (times.due_at, times.scheduled_start_at or times.due_at or at)
        return next((one for one in moments if one and lately.first <= one <= lately.last), None)

    quest_came_at = f"""CASE
        WHEN {derived.DUE} <= :last AND max({derived.DUE}, q.updated_at) >= {since:d}
            THEN {derived.DUE}
        WHEN {derived.OPEN} AND {derived.SLOT_START} BETWEEN {since:d} AND :last
            THEN {derived.SLOT_START} END"""
    return merge_by_time(
        among,
        quest_came_at,
        past,
        came_at,
        lambda series, _: near_ones(series, lately),
    )
