"""Where things stand today."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.records.frozen import record
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_lists import list_in_progress_quests
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.quests.urgency import count_available, most_urgent_ids
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import OccurrenceTimes, Series, SeriesSelection
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.rumors.rumor_reads import list_rumors
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import ListOptions
from ghostpaw_questlog._entities.shared.times import whole_day_range
from ghostpaw_questlog._views.placed_occurrences import (
    TimeRange,
    due_range,
    nearby_range,
    page_of_occurrences,
    place_occurrences,
)
from ghostpaw_questlog._views.timeline import (
    AGENDA_AT,
    DUE_AT,
    QUESTS_NEAR_RANGE,
    merge_by_time,
    past_range,
)

_NOT_LATE = f"{quest_sql.OPEN} AND coalesce({quest_sql.DUE} >= :now, TRUE)"


@record
class Overview:
    """Where things stand. `today` is what is scheduled or due today, and `rumors` the open ones."""

    in_progress: Page[Quest]
    overdue: Page[Quest | Occurrence]
    today: Page[Quest | Occurrence]
    next_up: Page[Quest | Occurrence]
    rumors: Page[Rumor]


def get_overview(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Overview:
    """Where things stand today, with each record in one list only and `limit` rows in each."""
    options = ListOptions(limit=limit, scope=scope, now=clock.now(now))
    selection = SeriesSelection(db, **options)
    past = past_range(selection)
    day = TimeRange(*whole_day_range(selection.now))

    def place_today(series: Series, occurrence_at: int, times: OccurrenceTimes) -> int | None:
        if past.due_at(series, occurrence_at, times):
            return None
        return day.on_agenda_at(series, occurrence_at, times)

    def place_next_up(series: Series, occurrence_at: int, times: OccurrenceTimes) -> int | None:
        is_overdue = past.due_at(series, occurrence_at, times)
        if is_overdue or day.on_agenda_at(series, occurrence_at, times):
            return None
        return occurrence_at

    with storage.snapshot(db):
        quests = _list_next_quests(selection, day)
        placed = place_occurrences(selection, day, place_next_up, due_range)
        due = page_of_occurrences(placed, selection)
        next_up: list[Quest | Occurrence] = [*due, *quests]
        return Overview(
            in_progress=list_in_progress_quests(db, **options),
            overdue=merge_by_time(selection, DUE_AT, past, past.due_at, due_range, quest_sql.OPEN),
            today=merge_by_time(selection, AGENDA_AT, day, place_today, nearby_range, _NOT_LATE),
            next_up=Page(next_up[:limit], due.total + quests.total),
            rumors=list_rumors(db, state="open", **options),
        )


def _list_next_quests(selection: SeriesSelection, day: TimeRange) -> Page[Quest]:
    """The quests that can be picked up, and are neither late nor on the day's agenda."""
    condition = f"{_NOT_LATE} AND {AGENDA_AT} IS NULL"
    ids = most_urgent_ids(selection, condition, selection.limit, may_be_late=False, **day._asdict())
    is_overdue = f"{quest_sql.OPEN} AND {quest_sql.OVERDUE}"
    is_today = f"{_NOT_LATE} AND {AGENDA_AT} IS NOT NULL"
    overdue_count = _count_available_near(selection, past_range(selection), is_overdue)
    today_count = _count_available_near(selection, day, is_today)
    total = count_available(selection, quest_sql.OPEN) - overdue_count - today_count
    return Page(load_quests(selection.db, ids, selection.now), total)


def _count_available_near(selection: SeriesSelection, within: TimeRange, condition: str) -> int:
    """How many available quests with a time near `within` meet the condition."""
    sql = f"""SELECT count(*)
        FROM {QUESTS_NEAR_RANGE} near CROSS JOIN {quest_sql.QUESTS_IN_LINES}
        WHERE q.id = near.id AND {selection.where(QUESTS)} AND {quest_sql.AVAILABLE}
        AND {condition}"""
    return int(storage.fetch_value(selection.db, sql, selection.params | within._asdict()))
