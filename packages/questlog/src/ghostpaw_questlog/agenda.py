"""Lists by time. They show quests together with the occurrences that have no quest yet."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, Unpack

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.paging import Page, page_of
from ghostpaw_questlog import derived, fields
from ghostpaw_questlog.fields import When
from ghostpaw_questlog.inputs import Filters, ListOptions
from ghostpaw_questlog.loading import load_quests
from ghostpaw_questlog.records import Occurrence, Overview, Quest
from ghostpaw_questlog.series import Series, Times
from ghostpaw_questlog.store import QUESTS
from ghostpaw_questlog.views import Selection, list_in_progress_quests, list_rumors

WEEK = timedelta(days=7)
MAX_PROJECTED = 50_000

# Each of these gives the time at which a quest appears within :first to :last, or NULL.
_DUE_AT = f"CASE WHEN {derived.DUE} BETWEEN :first AND :last THEN {derived.DUE} END"
_SCHEDULED_AT = f"""CASE WHEN q.scheduled_start_at <= :last
    AND (q.scheduled_start_at >= :first OR {derived.SCHEDULE_END} > :first)
    THEN q.scheduled_start_at END"""
_AGENDA_AT = f"coalesce({_SCHEDULED_AT}, {_DUE_AT})"
# A recurring duty without a schedule happens at its own time.
_OCCURS_AT = """CASE WHEN q.scheduled_start_at IS NULL AND q.spawned_for_at BETWEEN :first AND :last
    THEN q.spawned_for_at END"""


class _Entry(NamedTuple):
    """A row's place in a list: by time, then quests before occurrences, then by id."""

    at: int
    projected: bool
    id: int
    occurrence_at: int = 0


class _Range(NamedTuple):
    """The tests above, for an occurrence."""

    first: int
    last: int

    def due_at(self, series: Series, at: int, times: Times) -> int | None:
        due = times.due_at
        return due if due is not None and self.first <= due <= self.last else None

    def scheduled_at(self, series: Series, at: int, times: Times) -> int | None:
        start = times.scheduled_start_at
        if start is None or start > self.last:
            return None
        end = times.scheduled_end_at or start + (series.row["estimate_seconds"] or 0) * 1000
        return start if start >= self.first or end > self.first else None

    def happens_at(self, series: Series, at: int, times: Times) -> int | None:
        if times.scheduled_start_at is None:
            return at if self.first <= at <= self.last else None
        return self.scheduled_at(series, at, times)

    def on_agenda_at(self, series: Series, at: int, times: Times) -> int | None:
        return self.scheduled_at(series, at, times) or self.due_at(series, at, times)


def list_agenda(
    db: sqlite3.Connection,
    start: When | None = None,
    end: When | None = None,
    **filters: Unpack[Filters],
) -> Page[Quest | Occurrence]:
    """Unresolved work that is scheduled or due from `start` through `end`, in order of time.

    By default, seven days from the start of today.
    """
    among = Selection(db, **filters)
    start = fields.day_of(among.now) if start is None else start
    if end is None:
        end = fields.day_of(fields.first_ms(start, "start")) + WEEK - timedelta(days=1)
    within = _Range(*fields.span(start, end))
    return _merged(among, _AGENDA_AT, within, within.on_agenda_at)


def list_scheduled_for_day(
    db: sqlite3.Connection, day_at: When | None = None, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that is scheduled on a local day (default: today), or recurs on it."""
    among = Selection(db, **filters)
    moment = among.now if day_at is None else fields.first_ms(day_at, "day_at")
    within = _Range(*fields.whole_days(moment))
    return _merged(among, f"coalesce({_SCHEDULED_AT}, {_OCCURS_AT})", within, within.happens_at)


def list_scheduled_now(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work whose schedule covers this moment."""
    among = Selection(db, **filters)
    within = _Range(among.now, among.now)
    return _merged(among, _SCHEDULED_AT, within, within.scheduled_at)


def list_due_soon_quests(
    db: sqlite3.Connection, within: fields.Seconds = WEEK, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work that falls due from now until `within` has passed, soonest first."""
    among = Selection(db, **filters)
    whole_ms = fields.seconds(within, "within") * 1000
    reach = within // timedelta(milliseconds=1) if isinstance(within, timedelta) else whole_ms
    ahead = _Range(among.now, among.now + reach)
    return _merged(among, _DUE_AT, ahead, ahead.due_at)


def list_overdue_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Quest | Occurrence]:
    """Unresolved work past its due time, oldest first. A missed schedule isn't overdue."""
    among = Selection(db, **filters)
    past = _past(among)
    return _merged(among, _DUE_AT, past, past.due_at, _due)


def list_due_repeatable_quest_anchors(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[Occurrence]:
    """The occurrences that are ready to be spawned, oldest first."""
    among = Selection(db, **filters)
    with storage.snapshot(db):
        every = {series.id: series for series in among.series()}
        due = sorted((at, series.id) for series in every.values() for at in series.due)
        shown = page_of(due, among.limit, among.offset)
        return shown.map(lambda found: every[found[1]].occurrence(found[0]))


def get_overview(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Overview:
    """Where things stand today, with each record in one list only and `limit` rows in each."""
    options = ListOptions(limit=limit, scope=scope, now=clock.now(now))
    among = Selection(db, **options)
    past, day = _past(among), _Range(*fields.whole_days(among.now))
    not_late = f"{derived.OPEN} AND coalesce({derived.DUE} >= :now, TRUE)"

    def today_at(series: Series, at: int, times: Times) -> int | None:
        return None if past.due_at(series, at, times) else day.on_agenda_at(series, at, times)

    def is_next(series: Series, at: int) -> bool:
        times = series.times(at)
        return not (past.due_at(series, at, times) or day.on_agenda_at(series, at, times))

    with storage.snapshot(db):
        rest = f"{not_late} AND {_AGENDA_AT} IS NULL AND {derived.PICKABLE}"
        quests = among.quests(rest, derived.URGENCY, **day._asdict())
        due = [one.occurrence(at) for one in among.series() for at in one.due if is_next(one, at)]
        next_up: list[Quest | Occurrence] = [*due, *quests]
        return Overview(
            in_progress=list_in_progress_quests(db, **options),
            overdue=_merged(among, _DUE_AT, past, past.due_at, _due, derived.OPEN),
            today=_merged(among, _AGENDA_AT, day, today_at, _near, not_late),
            next_up=Page(next_up[:limit], len(due) + quests.total),
            rumors=list_rumors(db, state="open", **options),
        )


def _past(among: Selection) -> _Range:
    return _Range(fields.span(None, None)[0], among.now - 1)


def _due(series: Series, _within: _Range) -> list[int]:
    return series.due


def _near(series: Series, within: _Range) -> Iterator[int]:
    """The occurrences whose offsets could bring them into the range."""
    offsets = [offset or 0 for offset in series.offsets]
    # An all-day occurrence fills its day, and a clock change stretches an offset.
    slack = clock.DAY_MS + 7_200_000 if series.row["all_day"] else 7_200_000 * any(offsets)
    longest = max(0, *offsets) + (series.row["estimate_seconds"] or 0)
    first, last = within.first - longest * 1000, within.last - min(0, *offsets) * 1000
    return series.between(first - slack, last + slack)


def _merged(
    among: Selection,
    time_sql: str,
    within: _Range,
    time_of: Callable[[Series, int, Times], int | None],
    candidates: Callable[[Series, _Range], Iterable[int]] = _near,
    condition: str = derived.ACTIVE,
) -> Page[Any]:
    """One window of the quests that `time_sql` places and the occurrences that `time_of` does."""
    with storage.snapshot(among.db):
        every = {series.id: series for series in among.series()}
        occurrences = ((one, at) for one in every.values() for at in candidates(one, within))
        projected = [
            _Entry(placed, True, series.id, at)
            for series, at in _bounded(occurrences)
            if (placed := time_of(series, at, series.times(at))) is not None
        ]
        # No quest before this one can be in the window, even if every occurrence precedes it.
        skipped = max(0, among.offset - len(projected))
        stored = _stored(among, time_sql, condition, within, skipped)
        shown = page_of(sorted([*stored, *projected]), among.limit, among.offset - skipped)
        ids = [entry.id for entry in shown if not entry.projected]
        quests = iter(load_quests(among.db, ids, among.now))
        rows = [
            every[entry.id].occurrence(entry.occurrence_at) if entry.projected else next(quests)
            for entry in shown
        ]
    return Page(rows, stored.total + len(projected), among.offset)


def _stored(
    among: Selection, time_sql: str, condition: str, within: _Range, skipped: int
) -> Page[_Entry]:
    found = storage.page(
        among.db,
        f"{time_sql} AS at, q.id",
        f"""{derived.QUESTS_IN_LINES}
            WHERE {among.where(QUESTS)} AND {condition} AND {time_sql} IS NOT NULL""",
        among.params | within._asdict(),
        order_by="at, q.id",
        limit=None if among.limit is None else among.offset + among.limit - skipped,
        offset=skipped,
    )
    return found.map(lambda row: _Entry(row[0], False, row[1]))


def _bounded(occurrences: Iterable[tuple[Series, int]]) -> list[tuple[Series, int]]:
    found = list(islice(occurrences, MAX_PROJECTED + 1))
    if len(found) > MAX_PROJECTED:
        raise InvalidInputError(
            f"That range holds more than {MAX_PROJECTED:,} occurrences.",
            recovery="Ask for a shorter range, or filter it.",
        )
    return found
