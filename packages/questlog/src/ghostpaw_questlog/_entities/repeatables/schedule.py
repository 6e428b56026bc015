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
from itertools import groupby, product
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import Rule

# A rule that stays silent for this long has ended.
SILENT_YEARS = 100

_PERIOD_DAYS = {"YEARLY": 366, "MONTHLY": 31, "WEEKLY": 7}
_FIRST_ORDINAL = date(1970, 1, 1).toordinal()
_LAST_SECOND = time(23, 59, 59)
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
        previous, limit = first - 1, self._limit(last)
        for day, times in self._days_around(first, last):
            for instant in self._instants(day, times):
                if instant > limit:
                    return
                if instant > previous:
                    yield (previous := instant)

    def count(self, first: int, last: int) -> int:
        """Count what `between` yields, a whole day at a time where the clocks allow it."""
        last = self._limit(last)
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
        wall_length = self._wall(last) - self._wall(first)
        clock_gain = wall_length - timedelta(milliseconds=last - first)
        if clock_gain > timedelta(hours=12):
            # The zone crossed the date line, and skipped a whole day.
            return range(0)
        first_day = _FIRST_ORDINAL + first // clock.DAY_MS
        last_day = _FIRST_ORDINAL + last // clock.DAY_MS
        return range(first_day + 2, last_day - 2)

    def latest_first(self, first: int, last: int) -> Iterator[int]:
        """Yield the occurrences from `last` back to `first`."""
        first, last = max(first, self._start), self._limit(last)
        span = clock.DAY_MS * (1 if self.rule.names_times else _PERIOD_DAYS.get(self.rule.freq, 1))
        while last >= first:
            yield from reversed(list(self.between(max(first, last - span + 1), last)))
            last, span = last - span, span * 4

    def next_after_finish(self, finished: int) -> int | None:
        """The next occurrence when the rule starts afresh on the day of `finished`."""
        rule = replace(self.rule, count=None)
        start = self._wall(finished)
        if rule.freq == "HOURLY":
            passed = finished
        else:
            start = datetime.combine(start, self._origin.time())
            passed = self._instant(start.date(), time(23, 59, 59))
        if rule.freq in ("MONTHLY", "YEARLY") and not (rule.names_days or rule.weeks):
            # A month after the 31st is the end of the next month, not the next 31st.
            months = rule.months or ((start.month,) if rule.freq == "YEARLY" else ())
            if start.day > 28 and len(months) < 2:
                days = tuple(range(28, start.day + 1))
                rule = replace(rule, months=months, month_days=days, positions=(-1,))
        afresh = Schedule(rule, self._instant(start.date(), start.time()), self.zone)
        return next(afresh.between(passed + 1), None)

    def skips_short_months(self) -> bool:
        """Whether the rule is tied to a day that some of its months don't have."""
        days = self._filter.month_days
        months = self._filter.months or range(1, 13)
        shortest = min(monthrange(2001, month)[1] for month in months)
        return bool(days) and min(days) > shortest

    @cached_property
    def _origin(self) -> datetime:
        return self._wall(self.anchor)

    @cached_property
    def _start(self) -> int:
        return self._instant(self._origin.date(), self._origin.time())

    @cached_property
    def _end(self) -> int:
        """No rule goes on past the times that a file can hold."""
        latest = clock.MS_RANGE[1] - 2 * clock.DAY_MS
        if not (until := self.rule.until):
            return latest
        return min(latest, int(until.replace(tzinfo=until.tzinfo or self.zone).timestamp()) * 1000)

    @cached_property
    def _filter(self) -> _DayFilter:
        """The rule's day filters as a yearly rule has them, with what the anchor implies."""
        rule, origin = self.rule, self._origin
        months, month_days, weekdays = rule.months, rule.month_days, rule.weekdays
        if rule.freq == "MONTHLY":
            months = months or tuple(range(1, 13))
        if not rule.names_days:
            if rule.freq == "WEEKLY" or rule.weeks:
                weekdays = ((origin.weekday(), 0),)
            elif rule.freq in ("MONTHLY", "YEARLY"):
                months, month_days = months or (origin.month,), (origin.day,)
        return _DayFilter(months, rule.weeks, rule.year_days, month_days, weekdays, rule.week_start)

    @cached_property
    def _times(self) -> list[time]:
        """The times of a day on which the rule fires."""
        rule, origin = self.rule, self._origin
        hourly = rule.freq == "HOURLY"
        hours = rule.hours or (range(24) if hourly else (origin.hour,))
        within = list(product(rule.minutes or (origin.minute,), rule.seconds or (origin.second,)))
        if hourly and rule.positions:
            within = [within[index] for index in self._chosen(len(within))]
        return [time(hour, minute, second) for hour in hours for minute, second in within]

    @cached_property
    def _times_by_phase(self) -> dict[int, list[time]]:
        """An hourly rule's times, by their hour modulo the interval."""
        phases: dict[int, list[time]] = {}
        for moment in self._times:
            phases.setdefault(moment.hour % self.rule.interval, []).append(moment)
        return phases

    def _wall(self, instant: int) -> datetime:
        return datetime.fromtimestamp(instant // 1000, self.zone).replace(tzinfo=None, fold=0)

    def _instant(self, day: date, moment: time) -> int:
        return int(datetime.combine(day, moment, self.zone).timestamp()) * 1000

    def _instants(self, day: date, times: Sequence[time]) -> list[int]:
        if len(times) == 1:
            return [self._instant(day, times[0])]
        return sorted({self._instant(day, moment) for moment in times})

    def _limit(self, last: int | None) -> int:
        return self._end if last is None else min(last, self._end)

    def _chosen(self, size: int) -> list[int]:
        """The indexes that BYSETPOS picks from a period of `size` candidates."""
        picks = (at - 1 if at > 0 else size + at for at in self.rule.positions)
        return sorted({index for index in picks if 0 <= index < size})

    def _period(self, day: date) -> int:
        if self.rule.freq == "YEARLY":
            return day.year
        if self.rule.freq == "MONTHLY":
            return day.year * 12 + day.month
        if self.rule.freq == "WEEKLY":
            return (day.toordinal() - 1 - self.rule.week_start) // 7
        return day.toordinal()

    def _days_around(self, first: int, last: int | None) -> Iterator[_Day]:
        """The firing days that can hold an instant of the range, within the anchor and COUNT."""
        first, last = max(first, self._start), self._limit(last)
        if first > last:
            return
        # A skipped evening time fires on the next day, so begin a day early.
        start, end = self._wall(first).date() - timedelta(days=1), self._wall(last).date()
        origin, left = self._origin, self.rule.count
        for day, times in self._firing_days(origin.date() if left else start, end):
            if day <= origin.date():
                times = [at for at in times if datetime.combine(day, at) >= origin]
            if left is not None:
                times = times[:left]
                left -= len(times)
            if day >= start:
                yield day, times
            if left == 0:
                return

    def _firing_days(self, start: date, end: date) -> Iterator[_Day]:
        """Walk the years, until the rule has been silent for too long."""
        heard = start.year
        for year in range(start.year, end.year + 1):
            if year - heard > SILENT_YEARS:
                return
            for day, times in self._year(
                max(start, date(year, 1, 1)), min(end, date(year, 12, 31))
            ):
                heard = year
                yield day, times

    def _year(self, start: date, end: date) -> Iterator[_Day]:
        rule = self.rule
        if rule.interval == 1 and not rule.positions:
            yield from ((day, self._times) for day in _passing(self._filter, start, end))
            return
        if rule.freq == "HOURLY":
            for day in _passing(self._filter, start, end):
                phase = (self._origin.hour - (day - self._origin.date()).days * 24) % rule.interval
                if phase in self._times_by_phase:
                    yield day, self._times_by_phase[phase]
            return
        # A position counts within its whole period, which may reach past both ends.
        margin = timedelta(days=_PERIOD_DAYS.get(rule.freq, 0) if rule.positions else 0)
        first = self._period(self._origin.date())
        days = _passing(self._filter, start - margin, end + margin)
        for period, members in groupby(days, self._period):
            if (period - first) % rule.interval == 0:
                yield from (one for one in self._expand(list(members)) if start <= one[0] <= end)

    def _expand(self, days: list[date]) -> Iterator[_Day]:
        """Give one period's days their times."""
        if not self.rule.positions:
            return ((day, self._times) for day in days)
        each = len(self._times)
        picks = groupby(self._chosen(len(days) * each), lambda index: index // each)
        return ((days[at], [self._times[index % each] for index in group]) for at, group in picks)


def _passing(wanted: _DayFilter, start: date, end: date) -> Iterator[date]:
    for year in range(start.year, end.year + 1):
        days = _days_of_year(wanted, year)
        for index in range(bisect_left(days, start), len(days)):
            if days[index] > end:
                return
            yield days[index]


@lru_cache(maxsize=512)
def _days_of_year(wanted: _DayFilter, year: int) -> list[date]:
    from dateutil import rrule

    # dateutil intersects plain and numbered weekdays (MO,-1FR), where the RFC unites them.
    plain = [rrule.weekday(day) for day, nth in wanted.weekdays if not nth]
    numbered = [rrule.weekday(day, nth) for day, nth in wanted.weekdays if nth]
    groups = [group for group in (plain, numbered) if group] or [list(rrule.weekdays)]
    found = {
        moment.date()
        for weekdays in groups
        for moment in rrule.rrule(
            rrule.YEARLY,
            dtstart=date(year, 1, 1),
            interval=MAXYEAR,
            wkst=wanted.week_start,
            bymonth=wanted.months or None,
            byweekno=wanted.weeks or None,
            byyearday=wanted.year_days or None,
            bymonthday=wanted.month_days or None,
            byweekday=weekdays,
        )
    }
    return sorted(found)
