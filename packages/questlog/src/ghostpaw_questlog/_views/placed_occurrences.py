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

# Up to this many occurrences of one repeatable are tested one by one.
_MAX_TESTED_SINGLY = 200
# The most by which a clock change stretches a day or an offset: two hours.
_CLOCK_CHANGE_MS = 7_200_000


class TimeRange(NamedTuple):
    """A stretch of time. Each method gives the time at which an occurrence appears in it, if any.

    The methods share the signature `PlaceOccurrence`.
    """

    first: int
    last: int

    def due_at(self, series: Series, occurrence_at: int, times: OccurrenceTimes) -> int | None:
        if times.due_at is not None and self.first <= times.due_at <= self.last:
            return times.due_at
        return None

    def scheduled_at(
        self, series: Series, occurrence_at: int, times: OccurrenceTimes
    ) -> int | None:
        start = times.scheduled_start_at
        if start is None or start > self.last:
            return None
        end = times.scheduled_end_at or start + _estimate_seconds(series) * 1000
        if start >= self.first or end > self.first:
            return start
        return None

    def happens_at(self, series: Series, occurrence_at: int, times: OccurrenceTimes) -> int | None:
        """The start of its slot or, if it has none, its own time."""
        if times.scheduled_start_at is not None:
            return self.scheduled_at(series, occurrence_at, times)
        if self.first <= occurrence_at <= self.last:
            return occurrence_at
        return None

    def on_agenda_at(
        self, series: Series, occurrence_at: int, times: OccurrenceTimes
    ) -> int | None:
        start = self.scheduled_at(series, occurrence_at, times)
        return start or self.due_at(series, occurrence_at, times)


# Gives the time under which an occurrence appears in a list, or None if it doesn't belong there.
PlaceOccurrence = Callable[[Series, int, OccurrenceTimes], int | None]
# Gives the stretch in which a repeatable's occurrences may belong into a list about a range.
FindCandidateRange = Callable[[Series, TimeRange], TimeRange]


class PlacedOccurrence(NamedTuple):
    listed_at: int
    series: Series
    occurrence_at: int


def due_range(series: Series, _within: TimeRange) -> TimeRange:
    """Where the occurrences lie that are ready to be spawned. Empty if there are none."""
    if not series.due:
        return TimeRange(series.horizon + 1, series.horizon)
    return TimeRange(series.due[0], series.horizon)


def nearby_range(series: Series, within: TimeRange) -> TimeRange:
    """Where the occurrences lie whose own time, slot or due time may fall into `within`."""
    offsets = _offsets_ms(series)
    margin = _margin_ms(series)
    return TimeRange(within.first - max(offsets) - margin, within.last - min(offsets) + margin)


def place_occurrences(
    selection: SeriesSelection,
    within: TimeRange,
    place: PlaceOccurrence,
    find_candidates: FindCandidateRange,
) -> Page[PlacedOccurrence]:
    """The occurrences that `place` accepts, in no order: at least those that the window needs.

    `place` may compare an occurrence's times with the ends of `within` and the present only.
    """
    needed = MOST_PROJECTED
    if selection.limit is not None:
        needed = selection.offset + selection.limit
    placed: list[PlacedOccurrence] = []
    left_out = 0
    count_in_range = 0
    for series in selection.series:
        candidates = find_candidates(series, within)
        if candidates.first > candidates.last:
            continue
        moments = _first_moments(series, candidates, _MAX_TESTED_SINGLY + 1)
        if len(moments) <= _MAX_TESTED_SINGLY:
            placed += _place_moments(series, moments, place)
            continue
        if find_candidates is nearby_range:
            count_in_range += len(_first_moments(series, within, MOST_PROJECTED + 1))
            _check_count(count_in_range)
        for piece, is_uniform in _split_range(series, candidates, within):
            if is_uniform:
                first_ones, rest_count = _place_uniform_piece(series, piece, place, max(needed, 2))
                placed += first_ones
                left_out += rest_count
            else:
                placed += _place_moments(series, series.open_between(*piece), place)
    return Page(placed, len(placed) + left_out)


def page_of_occurrences(
    placed: Page[PlacedOccurrence], selection: SeriesSelection
) -> Page[Occurrence]:
    """The window of a list that has only occurrences."""
    in_order = sorted(placed, key=lambda entry: (entry.listed_at, entry.series.id))
    window = page_of(in_order, selection.limit, selection.offset)
    occurrences = [entry.series.occurrence(entry.occurrence_at) for entry in window]
    return Page(occurrences, placed.total, selection.offset)


def _first_moments(series: Series, within: TimeRange, count: int) -> list[int]:
    return list(islice(series.open_between(*within), count))


def _place_moments(
    series: Series, moments: Iterable[int], place: PlaceOccurrence
) -> list[PlacedOccurrence]:
    placed = []
    for occurrence_at in moments:
        listed_at = place(series, occurrence_at, series.quest_times(occurrence_at))
        if listed_at is not None:
            placed.append(PlacedOccurrence(listed_at, series, occurrence_at))
    return placed


def _place_uniform_piece(
    series: Series, piece: TimeRange, place: PlaceOccurrence, needed: int
) -> tuple[list[PlacedOccurrence], int]:
    """Place the first `needed` occurrences, and only count the rest. One decides for them all."""
    if not _place_moments(series, _first_moments(series, piece, 1), place):
        return [], 0
    moments = _first_moments(series, piece, needed)
    rest_count = 0
    if len(moments) == needed:
        rest_count = series.count_untaken(moments[-1] + 1, piece.last)
    return _place_moments(series, moments, place), rest_count


def _split_range(
    series: Series, candidates: TimeRange, within: TimeRange
) -> Iterator[tuple[TimeRange, bool]]:
    """Each piece of `candidates`, and whether it is uniform: all in the list, or all outside it.

    Whether an occurrence belongs can only change where one of its times passes the present or an
    end of `within`. Only the margins around those boundaries aren't uniform.
    """
    margin = _margin_ms(series) + 1
    edges = (within.first, within.last, series.now)
    boundaries = {edge - offset for edge in edges for offset in _offsets_ms(series)}
    start = candidates.first
    for boundary in sorted(boundaries):
        for end, is_uniform in ((boundary - margin, True), (boundary + margin, False)):
            piece = TimeRange(start, min(end, candidates.last))
            if piece.first <= piece.last:
                yield piece, is_uniform
                start = end + 1
    if start <= candidates.last:
        yield TimeRange(start, candidates.last), True


def _offsets_ms(series: Series) -> list[int]:
    """How far from an occurrence its own time, its due time and the ends of its slot lie."""
    _, due, start, end = series.offsets
    if start is not None and end is None:
        end = start + _estimate_seconds(series)
    return [1000 * (offset or 0) for offset in (0, due, start, end)]


def _estimate_seconds(series: Series) -> int:
    return series.row["estimate_seconds"] or 0


def _margin_ms(series: Series) -> int:
    """How far an occurrence's times can lie from where its offsets alone would put them."""
    if series.row["all_day"]:
        return clock.DAY_MS + _CLOCK_CHANGE_MS
    if any(series.offsets):
        return _CLOCK_CHANGE_MS
    return 0


def _check_count(count: int) -> None:
    if count > MOST_PROJECTED:
        raise InvalidInputError(
            f"That range holds more than {MOST_PROJECTED:,} occurrences.",
            recovery="Ask for a shorter range, or filter it.",
        )
