"""When a rule fires, from any point in time.

dateutil can only walk a rule from its first occurrence, and searches until the year 9999 for a
next one that may not exist. So it is asked one bounded question, which days of a given year pass
the rule's filters; intervals, times of day and positions are arithmetic on its answer.
"""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, date, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import Rule

# A rule that doesn't fire for this long is taken to have ended.
SILENT_YEARS = 100

_PERIOD_DAYS = {"YEARLY": 366, "MONTHLY": 31, "WEEKLY": 7}
_FIRST_ORDINAL = date(1970, 1, 1).toordinal()
_LAST_SECOND = time(23, 59, 59)
_SHORTEST_MONTH = 28
_COMMON_YEAR = 2001
# A day on which the rule fires, and its times on that day.
_Day = tuple[date, Sequence[time]]


class _DayFilter(NamedTuple):
    months: tuple[int, ...]
    weeks: tuple[int, ...]
    year_days: tuple[int, ...]
    month_days: tuple[int, ...]
    weekdays: tuple[tuple[int, int], ...]
    week_start: int


@dataclass(frozen=True)
class Schedule:
    """A rule running on a zone's wall clock. Every instant is in epoch milliseconds.

    A time that a clock change skips fires as much later as the clock jumped, and a time that it
    repeats fires the first time round.
    """

    rule: Rule
    anchor: int
    zone: tzinfo

    def between(self, first: int, last: int | None = None) -> Iterator[int]:
        """Yield the occurrences from `first` through `last`, in order."""
        previous = first - 1
        limit = self._clamp_to_end(last)
        for day, times in self._days_around(first, last):
            for instant in self._instants(day, times):
                if instant > limit:
                    return
                if instant > previous:
                    previous = instant
                    yield instant

    def count(self, first: int, last: int) -> int:
        """Count what `between` yields, a whole day at a time where the clocks allow it."""
        last = self._clamp_to_end(last)
        plain_days = self._days_that_count_once(first, last)
        total = 0
        # A time that a clock change skips can land on the next day's times, and then counts once.
        previous = first - 1
        for day, times in self._days_around(first, last):
            if not times:
                continue
            if day.toordinal() in plain_days:
                total += 1
                continue
            start = self._instant(day, time.min)
            end = self._instant(day, _LAST_SECOND)
            has_24_hours = end - start == clock.DAY_MS - 1000
            if has_24_hours and previous < start and end <= last:
                total += len(times)
                previous = self._instant(day, times[-1])
                continue
            for instant in self._instants(day, times):
                if previous < instant <= last:
                    total += 1
                previous = max(previous, instant)
        return total

    def _days_that_count_once(self, first: int, last: int) -> range:
        """The ordinals of the days on which firing means one occurrence, whatever the clocks do.

        They lie well inside the range, and the rule must have a single time of day.
        """
        first = max(first, self._start)
        if len(self._times) != 1 or first > last:
            return range(0)
        wall_length = self._wall_time(last) - self._wall_time(first)
        clock_gain = wall_length - timedelta(milliseconds=last - first)
        if clock_gain > timedelta(hours=12):
            # The zone crossed the date line, and skipped a whole day.
            return range(0)
        first_day = _FIRST_ORDINAL + first // clock.DAY_MS
        last_day = _FIRST_ORDINAL + last // clock.DAY_MS
        return range(first_day + 2, last_day - 2)

    def latest_first(self, first: int, last: int) -> Iterator[int]:
        """Yield the occurrences from `last` back to `first`."""
        first = max(first, self._start)
        last = self._clamp_to_end(last)
        # A rule can only be walked forwards, so go back in windows that grow.
        window = clock.DAY_MS
        if not self.rule.names_times:
            window *= _PERIOD_DAYS.get(self.rule.freq, 1)
        while last >= first:
            instants = list(self.between(max(first, last - window + 1), last))
            yield from reversed(instants)
            last -= window
            window *= 4

    def next_after_finish(self, finished: int) -> int | None:
        """The next occurrence when the rule starts afresh on the day of `finished`."""
        start = self._wall_time(finished)
        if self.rule.freq == "HOURLY":
            done_until = finished
        else:
            start = datetime.combine(start, self._origin.time())
            done_until = self._instant(start.date(), _LAST_SECOND)
        rule = _rule_restarted_on(self.rule, start)
        restarted = Schedule(rule, self._instant(start.date(), start.time()), self.zone)
        return next(restarted.between(done_until + 1), None)

    def occurrence_for(self, instant: int) -> int:
        """The occurrence that a time from before a change of rule stands for, else that time.

        It is the day's only one, or of several the one within half of their shortest gap.
        """
        wall_time = self._wall_time(instant)
        is_plain = self.rule.freq != "HOURLY" or self.rule.interval == 1
        if is_plain and not instant % 1000 and wall_time.time() in self._times:
            return instant
        day = wall_time.date()
        on_day = list(self.between(self._instant(day, time.min), self._instant(day, _LAST_SECOND)))
        if not on_day:
            return instant
        nearest = min(reversed(on_day), key=lambda occurrence: abs(occurrence - instant))
        gaps = [later - earlier for earlier, later in pairwise(on_day)]
        if gaps and abs(nearest - instant) > min(gaps) // 2:
            return instant
        return nearest

    def skips_short_months(self) -> bool:
        """Whether the rule is tied to a day that some of its months don't have."""
        days = self._day_filter.month_days
        months = self._day_filter.months or range(1, 13)
        shortest = min(monthrange(_COMMON_YEAR, month)[1] for month in months)
        return bool(days) and min(days) > shortest

    @cached_property
    def _origin(self) -> datetime:
        """The anchor on the wall clock."""
        return self._wall_time(self.anchor)

    @cached_property
    def _start(self) -> int:
        return self._instant(self._origin.date(), self._origin.time())

    @cached_property
    def _end(self) -> int:
        """No rule goes on past the times that a file can hold."""
        latest = clock.MS_RANGE[1] - 2 * clock.DAY_MS
        until = self.rule.until
        if until is None:
            return latest
        if until.tzinfo is None:
            until = until.replace(tzinfo=self.zone)
        return min(latest, int(until.timestamp()) * 1000)

    @cached_property
    def _day_filter(self) -> _DayFilter:
        """The rule's day filters as a yearly rule has them, with what the anchor implies."""
        rule = self.rule
        origin = self._origin
        months = rule.months
        month_days = rule.month_days
        weekdays = rule.weekdays
        if rule.freq == "MONTHLY":
            months = months or tuple(range(1, 13))
        if not rule.names_days:
            if rule.freq == "WEEKLY" or rule.weeks:
                weekdays = ((origin.weekday(), 0),)
            elif rule.freq in ("MONTHLY", "YEARLY"):
                months = months or (origin.month,)
                month_days = (origin.day,)
        return _DayFilter(months, rule.weeks, rule.year_days, month_days, weekdays, rule.week_start)

    @cached_property
    def _times(self) -> list[time]:
        """The times of a day on which the rule fires."""
        rule = self.rule
        hours: Sequence[int] = rule.hours or (self._origin.hour,)
        minutes = rule.minutes or (self._origin.minute,)
        seconds = rule.seconds or (self._origin.second,)
        within_hour = list(product(minutes, seconds))
        if rule.freq == "HOURLY":
            hours = rule.hours or range(24)
            if rule.positions:
                within_hour = [
                    within_hour[index] for index in self._position_indexes(len(within_hour))
                ]
        return [time(hour, minute, second) for hour in hours for minute, second in within_hour]

    @cached_property
    def _times_by_phase(self) -> dict[int, list[time]]:
        """An hourly rule's times, by their hour modulo the interval."""
        phases: dict[int, list[time]] = {}
        for moment in self._times:
            phases.setdefault(moment.hour % self.rule.interval, []).append(moment)
        return phases

    def _wall_time(self, instant: int) -> datetime:
        return datetime.fromtimestamp(instant // 1000, self.zone).replace(tzinfo=None, fold=0)

    def _instant(self, day: date, moment: time) -> int:
        return int(datetime.combine(day, moment, self.zone).timestamp()) * 1000

    def _instants(self, day: date, times: Sequence[time]) -> list[int]:
        if len(times) == 1:
            return [self._instant(day, times[0])]
        return sorted({self._instant(day, moment) for moment in times})

    def _clamp_to_end(self, last: int | None) -> int:
        if last is None:
            return self._end
        return min(last, self._end)

    def _position_indexes(self, size: int) -> list[int]:
        """The indexes that BYSETPOS picks from a period of `size` candidates."""
        indexes = set()
        for position in self.rule.positions:
            if 0 < position <= size:
                indexes.add(position - 1)
            elif -size <= position < 0:
                indexes.add(size + position)
        return sorted(indexes)

    def _period_number(self, day: date) -> int:
        if self.rule.freq == "YEARLY":
            return day.year
        if self.rule.freq == "MONTHLY":
            return day.year * 12 + day.month
        if self.rule.freq == "WEEKLY":
            return (day.toordinal() - 1 - self.rule.week_start) // 7
        return day.toordinal()

    def _days_around(self, first: int, last: int | None) -> Iterator[_Day]:
        """The firing days that can hold an instant of the range, within the anchor and COUNT."""
        first = max(first, self._start)
        last = self._clamp_to_end(last)
        if first > last:
            return
        # A skipped evening time fires on the next day, so begin a day early.
        start = self._wall_time(first).date() - timedelta(days=1)
        end = self._wall_time(last).date()
        origin = self._origin
        remaining = self.rule.count
        walk_from = start
        if remaining:
            # COUNT is used up from the anchor on.
            walk_from = origin.date()
        for day, times in self._firing_days(walk_from, end):
            if day <= origin.date():
                times = [moment for moment in times if datetime.combine(day, moment) >= origin]
            if remaining is not None:
                times = times[:remaining]
                remaining -= len(times)
            if day >= start:
                yield day, times
            if remaining == 0:
                return

    def _firing_days(self, start: date, end: date) -> Iterator[_Day]:
        """Walk the years, and give up after `SILENT_YEARS` without a firing day."""
        last_firing_year = start.year
        for year in range(start.year, end.year + 1):
            if year - last_firing_year > SILENT_YEARS:
                return
            first_day = max(start, date(year, 1, 1))
            last_day = min(end, date(year, 12, 31))
            for day, times in self._firing_days_in_year(first_day, last_day):
                last_firing_year = year
                yield day, times

    def _firing_days_in_year(self, start: date, end: date) -> Iterator[_Day]:
        if self.rule.interval == 1 and not self.rule.positions:
            return ((day, self._times) for day in _matching_days(self._day_filter, start, end))
        if self.rule.freq == "HOURLY":
            return self._hourly_firing_days(start, end)
        return self._firing_days_by_period(start, end)

    def _hourly_firing_days(self, start: date, end: date) -> Iterator[_Day]:
        for day in _matching_days(self._day_filter, start, end):
            days_since_anchor = (day - self._origin.date()).days
            phase = (self._origin.hour - days_since_anchor * 24) % self.rule.interval
            if phase in self._times_by_phase:
                yield day, self._times_by_phase[phase]

    def _firing_days_by_period(self, start: date, end: date) -> Iterator[_Day]:
        """Apply INTERVAL and BYSETPOS, which both go by whole days, weeks, months or years."""
        margin = timedelta()
        if self.rule.positions:
            # A position counts within its whole period, which may reach past both ends.
            margin = timedelta(days=_PERIOD_DAYS.get(self.rule.freq, 0))
        first_period = self._period_number(self._origin.date())
        days = _matching_days(self._day_filter, start - margin, end + margin)
        for period, days_of_period in groupby(days, self._period_number):
            if (period - first_period) % self.rule.interval != 0:
                continue
            for day, times in self._assign_times(list(days_of_period)):
                if start <= day <= end:
                    yield day, times

    def _assign_times(self, days: list[date]) -> Iterator[_Day]:
        """Give one period's days their times. BYSETPOS picks among all times of all its days."""
        if not self.rule.positions:
            for day in days:
                yield day, self._times
            return
        times_a_day = len(self._times)
        times_by_day: dict[date, list[time]] = {}
        for index in self._position_indexes(len(days) * times_a_day):
            day_index, time_index = divmod(index, times_a_day)
            times_by_day.setdefault(days[day_index], []).append(self._times[time_index])
        yield from times_by_day.items()


def _rule_restarted_on(rule: Rule, start: date) -> Rule:
    """The rule without its COUNT. A month after the 31st is then the next month's last day."""
    rule = replace(rule, count=None)
    if rule.freq not in ("MONTHLY", "YEARLY") or rule.names_days or rule.weeks:
        return rule
    if start.day <= _SHORTEST_MONTH or len(rule.months) > 1:
        return rule
    months = rule.months
    if rule.freq == "YEARLY" and not months:
        months = (start.month,)
    late_days = tuple(range(_SHORTEST_MONTH, start.day + 1))
    return replace(rule, months=months, month_days=late_days, positions=(-1,))


def _matching_days(day_filter: _DayFilter, start: date, end: date) -> Iterator[date]:
    for year in range(start.year, end.year + 1):
        days = _days_of_year(day_filter, year)
        for index in range(bisect_left(days, start), len(days)):
            if days[index] > end:
                return
            yield days[index]


@lru_cache(maxsize=512)
def _days_of_year(day_filter: _DayFilter, year: int) -> list[date]:
    from dateutil import rrule

    # dateutil intersects plain and numbered weekdays (MO,-1FR), where the RFC unites them.
    plain = [rrule.weekday(day) for day, nth in day_filter.weekdays if not nth]
    numbered = [rrule.weekday(day, nth) for day, nth in day_filter.weekdays if nth]
    groups = [group for group in (plain, numbered) if group] or [list(rrule.weekdays)]
    days = {
        moment.date()
        for weekdays in groups
        for moment in rrule.rrule(
            rrule.YEARLY,
            dtstart=date(year, 1, 1),
            interval=MAXYEAR,
            wkst=day_filter.week_start,
            bymonth=day_filter.months or None,
            byweekno=day_filter.weeks or None,
            byyearday=day_filter.year_days or None,
            bymonthday=day_filter.month_days or None,
            byweekday=weekdays,
        )
    }
    return sorted(days)
