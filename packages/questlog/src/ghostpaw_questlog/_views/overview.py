"""Where things stand today."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._quests.urgency import count_available, most_urgent
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.inputs import ListOptions
from ghostpaw_questlog._records.loading import load_quests
from ghostpaw_questlog._records.results import Occurrence, Overview, Quest
from ghostpaw_questlog._records.tables import QUESTS
from ghostpaw_questlog._recurrence.series import Series, Times, Timetable
from ghostpaw_questlog._views.lists import list_in_progress_quests, list_rumors
from ghostpaw_questlog._views.projecting import Range, due_ones, first_in_time, near_ones, project
from ghostpaw_questlog._views.timeline import (
    AGENDA_AT,
    DUE_AT,
    NEAR,
    merge_by_time,
    past_of,
)

_NOT_LATE = f"{derived.OPEN} AND coalesce({derived.DUE} >= :now, TRUE)"


def get_overview(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Overview:
    """Where things stand today, with each record in one list only and `limit` rows in each."""
    options = ListOptions(limit=limit, scope=scope, now=clock.now(now))
    among = Timetable(db, **options)
    past, day = past_of(among), Range(*fields.whole_days(among.now))

    def today_at(series: Series, at: int, times: Times) -> int | None:
        return None if past.due_at(series, at, times) else day.on_agenda_at(series, at, times)

    def next_at(series: Series, at: int, times: Times) -> int | None:
        is_listed = past.due_at(series, at, times) or day.on_agenda_at(series, at, times)
        return None if is_listed else at

    with storage.snapshot(db):
        quests = _unplanned(among, day)
        due = first_in_time(project(among, day, next_at, due_ones), among)
        next_up: list[Quest | Occurrence] = [*due, *quests]
        return Overview(
            in_progress=list_in_progress_quests(db, **options),
            overdue=merge_by_time(among, DUE_AT, past, past.due_at, due_ones, derived.OPEN),
            today=merge_by_time(among, AGENDA_AT, day, today_at, near_ones, _NOT_LATE),
            next_up=Page(next_up[:limit], due.total + quests.total),
            rumors=list_rumors(db, state="open", **options),
        )


def _unplanned(among: Timetable, day: Range) -> Page[Quest]:
    """The quests that can be picked up, and are neither late nor on the day's agenda."""
    condition = f"{_NOT_LATE} AND {AGENDA_AT} IS NULL"
    ids = most_urgent(among, condition, among.limit, may_be_late=False, **day._asdict())
    listed = f"""SELECT count(*) FROM {NEAR} near CROSS JOIN {derived.QUESTS_IN_LINES}
        WHERE q.id = near.id AND {among.where(QUESTS)} AND {derived.AVAILABLE} AND """
    elsewhere = sum(
        storage.scalar(among.db, listed + condition, among.params | within._asdict())
        for condition, within in (
            (f"{derived.OPEN} AND {derived.OVERDUE}", past_of(among)),
            (f"{_NOT_LATE} AND {AGENDA_AT} IS NOT NULL", day),
        )
    )
    total = count_available(among, derived.OPEN) - elsewhere
    return Page(load_quests(among.db, ids, among.now), total)
