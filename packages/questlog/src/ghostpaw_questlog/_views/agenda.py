"""Lists by time. They show quests together with the occurrences that have no quest yet."""

import sqlite3
from datetime import timedelta
from typing import Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import OccurrenceTimes, Series, SeriesSelection
from ghostpaw_questlog._entities.shared.checks import Seconds, check_seconds
from ghostpaw_questlog._entities.shared.selection import Filters
from ghostpaw_questlog._entities.shared.times import (
    When,
    day_of,
    first_ms,
    range_ms,
    whole_day_range,
)
from ghostpaw_questlog._views.placed_occurrences import (
    TimeRange,
    due_range,
    page_of_occurrences,
    place_occurrences,
)
from ghostpaw_questlog._views.timeline import (
    AGENDA_AT,
    DUE_AT,
    OCCURS_AT,
    SCHEDULED_AT,
    merge_by_time,
    past_range,
)

WEEK = timedelta(days=7)


def list_agenda(
    db: sqlite3.Connection,
    start: When | None = None,
    end: When | None = None,
    **filters: Unpack[Filters],
) -> Page[Quest | Occurrence]:
    """Unresolved work that is scheduled or due from `start` through `end`, in order of time.

    By default, seven days from the start of today.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
        InvalidInputError: The range holds more than 50,000 occurrences.
    """
    selection = SeriesSelection(db, **filters)
    if start is None:
        start = day_of(selection.now)
    if end is None:
        end = day_of(first_ms(start, "start")) + WEEK - timedelta(days=1)
    within = TimeRange(*range_ms(start, end))
    return merge_by_time(selection, AGENDA_AT, within, within.on_agenda_at)


def list_scheduled_for_day(
    db: sqlite3.Connection, day_at: When | None = None, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that is scheduled on a local day (default: today), or recurs on it.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    selection = SeriesSelection(db, **filters)
    moment = selection.now
    if day_at is not None:
        moment = first_ms(day_at, "day_at")
    within = TimeRange(*whole_day_range(moment))
    return merge_by_time(
        selection, f"coalesce({SCHEDULED_AT}, {OCCURS_AT})", within, within.happens_at
    )


def list_scheduled_now(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work whose schedule covers this moment.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    selection = SeriesSelection(db, **filters)
    within = TimeRange(selection.now, selection.now)
    return merge_by_time(selection, SCHEDULED_AT, within, within.scheduled_at)


def list_due_soon_quests(
    db: sqlite3.Connection, within: Seconds = WEEK, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that falls due from now until `within` has passed, soonest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
        InvalidInputError: The range holds more than 50,000 occurrences.
    """
    selection = SeriesSelection(db, **filters)
    length_ms = check_seconds(within, "within") * 1000
    if isinstance(within, timedelta):
        # The check drops fractions of a second, but the end of a day has them.
        length_ms = within // timedelta(milliseconds=1)
    ahead = TimeRange(selection.now, selection.now + length_ms)
    return merge_by_time(selection, DUE_AT, ahead, ahead.due_at)


def list_overdue_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work past its due time, oldest first. A missed schedule isn't overdue.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    selection = SeriesSelection(db, **filters)
    past = past_range(selection)
    return merge_by_time(selection, DUE_AT, past, past.due_at, due_range)


def list_due_repeatable_quest_anchors(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Occurrence]:
    """The occurrences that are ready to be spawned, oldest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    selection = SeriesSelection(db, **filters)
    with storage.snapshot(db):
        due = place_occurrences(selection, past_range(selection), _place_at_own_time, due_range)
        return page_of_occurrences(due, selection)


def _place_at_own_time(_series: Series, occurrence_at: int, _times: OccurrenceTimes) -> int:
    return occurrence_at
