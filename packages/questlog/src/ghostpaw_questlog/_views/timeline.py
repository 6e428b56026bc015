"""Placing quests, and the occurrences that have no quest yet, in one order of time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.paging import Page, page_of
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.loading import load_quests
from ghostpaw_questlog._records.tables import QUESTS
from ghostpaw_questlog._recurrence.series import Series, Times, Timetable

MAX_PROJECTED = 50_000

# Each of these gives the time at which a quest appears within :first to :last, or NULL.
DUE_AT = f"CASE WHEN {derived.DUE} BETWEEN :first AND :last THEN {derived.DUE} END"
SCHEDULED_AT = f"""CASE WHEN q.scheduled_start_at <= :last
    AND (q.scheduled_start_at >= :first OR {derived.SCHEDULE_END} > :first)
    THEN q.scheduled_start_at END"""
AGENDA_AT = f"coalesce({SCHEDULED_AT}, {DUE_AT})"
# A recurring duty without a schedule happens at its own time.
OCCURS_AT = """CASE WHEN q.scheduled_start_at IS NULL AND q.spawned_for_at BETWEEN :first AND :last
    THEN q.spawned_for_at END"""

# The quests that any of those can place, from the indexes.
_UNRESOLVED = "SELECT id FROM questlog_quests q WHERE resolved_at IS NULL"
NEAR = f"""(
    {_UNRESOLVED} AND due_at BETWEEN :first AND :last
    UNION {_UNRESOLVED} AND spawned_for_at BETWEEN :first AND :last
    UNION {_UNRESOLVED} AND scheduled_start_at <= :last AND {derived.SCHEDULE_END} >= :first
    UNION SELECT q.id FROM questlog_questlines l CROSS JOIN questlog_quests q
        WHERE l.due_at BETWEEN :first AND :last AND q.questline_id = l.id AND {derived.ACTIVE})"""


class _Entry(NamedTuple):
    """A row's place in a list: by time, then quests before occurrences, then by id."""

    at: int
    projected: bool
    id: int
    occurrence_at: int = 0


class Range(NamedTuple):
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


def past_of(among: Timetable) -> Range:
    return Range(fields.span(None, None)[0], among.now - 1)


def due_ones(series: Series, _within: Range) -> list[int]:
    return series.due


def near_ones(series: Series, within: Range) -> Iterator[int]:
    """The occurrences whose offsets could bring them into the range."""
    offsets = [offset or 0 for offset in series.offsets]
    # An all-day occurrence fills its day, and a clock change stretches an offset.
    slack = clock.DAY_MS + 7_200_000 if series.row["all_day"] else 7_200_000 * any(offsets)
    longest = max(0, *offsets) + (series.row["estimate_seconds"] or 0)
    first, last = within.first - longest * 1000, within.last - min(0, *offsets) * 1000
    return series.between(first - slack, last + slack)


def merged(
    among: Timetable,
    time_sql: str,
    within: Range,
    time_of: Callable[[Series, int, Times], int | None],
    candidates: Callable[[Series, Range], Iterable[int]] = near_ones,
    condition: str = derived.ACTIVE,
) -> Page[Any]:
    """One window of the quests that `time_sql` places and the occurrences that `time_of` does."""
    with storage.snapshot(among.db):
        every = {series.id: series for series in among.series}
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


def _bounded(occurrences: Iterable[tuple[Series, int]]) -> list[tuple[Series, int]]:
    found = list(islice(occurrences, MAX_PROJECTED + 1))
    if len(found) > MAX_PROJECTED:
        raise InvalidInputError(
            f"That range holds more than {MAX_PROJECTED:,} occurrences.",
            recovery="Ask for a shorter range, or filter it.",
        )
    return found
