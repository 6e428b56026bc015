"""The occurrences that belong into a list and have no quest yet: its first ones, and their count.

An hourly rule with offsets of years can put 100,000 into one day's list. Those are counted, and
not walked.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import OccurrenceTimes, Series, SeriesSelection

MOST_PROJECTED = 50_000

# Up to this many of one repeatable are simply tested one by one.
_FEW = 200
# An all-day occurrence fills its day, and a clock change stretches an offset.
_CLOCK_CHANGE_MS = 7_200_000


class TimeRange(NamedTuple):
    """A stretch of time. Each test gives the time at which an occurrence appears in it, or None."""

    first: int
    last: int

    def due_at(self, series: Series, at: int, times: OccurrenceTimes) -> int | None:
        due = times.due_at
        return due if due is not None and self.first <= due <= self.last else None

    def scheduled_at(self, series: Series, at: int, times: OccurrenceTimes) -> int | None:
        start = times.scheduled_start_at
        if start is None or start > self.last:
            return None
        end = times.scheduled_end_at or start + (series.row["estimate_seconds"] or 0) * 1000
        return start if start >= self.first or end > self.first else None

    def happens_at(self, series: Series, at: int, times: OccurrenceTimes) -> int | None:
        if times.scheduled_start_at is None:
            return at if self.first <= at <= self.last else None
        return self.scheduled_at(series, at, times)

    def on_agenda_at(self, series: Series, at: int, times: OccurrenceTimes) -> int | None:
        return self.scheduled_at(series, at, times) or self.due_at(series, at, times)


PlaceOccurrence = Callable[[Series, int, OccurrenceTimes], int | None]
# Gives the stretch in which a repeatable's occurrences may belong into a list about a range.
FindCandidateRange = Callable[[Series, TimeRange], TimeRange]


class PlacedOccurrence(NamedTuple):
    at: int
    series: Series
    occurrence_at: int


def due_range(series: Series, _within: TimeRange) -> TimeRange:
    return TimeRange(series.due[0] if series.due else series.horizon + 1, series.horizon)


def nearby_range(series: Series, within: TimeRange) -> TimeRange:
    distances, slack = _distances(series), _slack(series)
    return TimeRange(within.first - max(distances) - slack, within.last - min(distances) + slack)


def place_occurrences(
    selection: SeriesSelection,
    within: TimeRange,
    time_of: PlaceOccurrence,
    reach: FindCandidateRange,
) -> Page[PlacedOccurrence]:
    """The occurrences that `time_of` places, in no order: at least those that the window needs.

    `time_of` may compare an occurrence's times with the ends of `within` and the present only.
    """
    wanted = MOST_PROJECTED if selection.limit is None else selection.offset + selection.limit
    placed: list[PlacedOccurrence] = []
    left_out, in_range = 0, 0
    for series in selection.series:
        stretch = reach(series, within)
        if stretch.first > stretch.last:
            continue
        found = list(islice(series.open_between(*stretch), _FEW + 1))
        if len(found) <= _FEW:
            placed += _tested(series, found, time_of)
            continue
        if reach is nearby_range:
            in_range += len(list(islice(series.open_between(*within), MOST_PROJECTED + 1)))
            _check_count(in_range)
        for piece, is_uniform in _pieces(series, stretch, within):
            if is_uniform:
                first, rest = _first_and_rest(series, piece, time_of, max(wanted, 2))
                placed, left_out = placed + first, left_out + rest
            else:
                placed += _tested(series, series.open_between(*piece), time_of)
    return Page(placed, len(placed) + left_out)


def page_of_occurrences(
    placed: Page[PlacedOccurrence], selection: SeriesSelection
) -> Page[Occurrence]:
    """The window of a list that has only occurrences."""
    ordered = sorted(placed, key=lambda one: (one.at, one.series.id))
    shown = page_of(ordered, selection.limit, selection.offset)
    rows = (one.series.occurrence(one.occurrence_at) for one in shown)
    return Page(rows, placed.total, selection.offset)


def _tested(
    series: Series, instants: Iterable[int], time_of: PlaceOccurrence
) -> list[PlacedOccurrence]:
    places = ((time_of(series, at, series.quest_times(at)), at) for at in instants)
    return [PlacedOccurrence(place, series, at) for place, at in places if place is not None]


def _first_and_rest(
    series: Series, piece: TimeRange, time_of: PlaceOccurrence, wanted: int
) -> tuple[list[PlacedOccurrence], int]:
    """Of a piece whose occurrences all belong or all don't: the first, and how many more."""
    if not _tested(series, islice(series.open_between(*piece), 1), time_of):
        return [], 0
    first = list(islice(series.open_between(*piece), wanted))
    rest = series.count_free(first[-1] + 1, piece.last) if len(first) == wanted else 0
    return _tested(series, first, time_of), rest


def _pieces(
    series: Series, stretch: TimeRange, within: TimeRange
) -> Iterator[tuple[TimeRange, bool]]:
    """The stretch, cut around each place where one of an occurrence's times passes a limit."""
    slack, start = _slack(series) + 1, stretch.first
    cuts = {limit - distance for limit in (*within, series.now) for distance in _distances(series)}
    for cut in sorted(cuts):
        for end, is_uniform in ((cut - slack, True), (cut + slack, False)):
            if start <= min(end, stretch.last):
                yield TimeRange(start, min(end, stretch.last)), is_uniform
                start = end + 1
    if start <= stretch.last:
        yield TimeRange(start, stretch.last), True


def _distances(series: Series) -> list[int]:
    """How far from an occurrence, in milliseconds, the times lie that can place it."""
    _, due, start, end = series.offsets
    if start is not None and end is None:
        end = start + (series.row["estimate_seconds"] or 0)
    return [1000 * (offset or 0) for offset in (0, due, start, end)]


def _slack(series: Series) -> int:
    if series.row["all_day"]:
        return clock.DAY_MS + _CLOCK_CHANGE_MS
    return _CLOCK_CHANGE_MS * any(series.offsets)


def _check_count(count: int) -> None:
    if count > MOST_PROJECTED:
        raise InvalidInputError(
            f"That range holds more than {MOST_PROJECTED:,} occurrences.",
            recovery="Ask for a shorter range, or filter it.",
        )
