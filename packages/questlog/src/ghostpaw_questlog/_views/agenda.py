"""Lists by time. They show quests together with the occurrences that have no quest yet."""

import sqlite3
from datetime import timedelta
from typing import Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._records import fields
from ghostpaw_questlog._records.fields import When
from ghostpaw_questlog._records.inputs import Filters
from ghostpaw_questlog._records.results import Occurrence, Quest
from ghostpaw_questlog._recurrence.series import Timetable
from ghostpaw_questlog._views.projecting import Range, due_ones, first_in_time, project
from ghostpaw_questlog._views.timeline import (
    AGENDA_AT,
    DUE_AT,
    OCCURS_AT,
    SCHEDULED_AT,
    merge_by_time,
    past_of,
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
    among = Timetable(db, **filters)
    start = fields.day_of(among.now) if start is None else start
    if end is None:
        end = fields.day_of(fields.first_ms(start, "start")) + WEEK - timedelta(days=1)
    within = Range(*fields.span(start, end))
    return merge_by_time(among, AGENDA_AT, within, within.on_agenda_at)


def list_scheduled_for_day(
    db: sqlite3.Connection, day_at: When | None = None, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that is scheduled on a local day (default: today), or recurs on it.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    among = Timetable(db, **filters)
    moment = among.now if day_at is None else fields.first_ms(day_at, "day_at")
    within = Range(*fields.whole_days(moment))
    return merge_by_time(among, f"coalesce({SCHEDULED_AT}, {OCCURS_AT})", within, within.happens_at)


def list_scheduled_now(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work whose schedule covers this moment.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    among = Timetable(db, **filters)
    within = Range(among.now, among.now)
    return merge_by_time(among, SCHEDULED_AT, within, within.scheduled_at)


def list_due_soon_quests(
    db: sqlite3.Connection, within: fields.Seconds = WEEK, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that falls due from now until `within` has passed, soonest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
        InvalidInputError: The range holds more than 50,000 occurrences.
    """
    among = Timetable(db, **filters)
    whole_ms = fields.seconds(within, "within") * 1000
    reach = within // timedelta(milliseconds=1) if isinstance(within, timedelta) else whole_ms
    ahead = Range(among.now, among.now + reach)
    return merge_by_time(among, DUE_AT, ahead, ahead.due_at)


def list_overdue_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work past its due time, oldest first. A missed schedule isn't overdue.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    among = Timetable(db, **filters)
    past = past_of(among)
    return merge_by_time(among, DUE_AT, past, past.due_at, due_ones)


def list_due_repeatable_quest_anchors(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Occurrence]:
    """The occurrences that are ready to be spawned, oldest first.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    among = Timetable(db, **filters)
    with storage.snapshot(db):
        due = project(among, past_of(among), lambda _series, at, _times: at, due_ones)
        return first_in_time(due, among)
