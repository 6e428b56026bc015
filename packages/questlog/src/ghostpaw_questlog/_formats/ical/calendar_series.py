"""A repeatable in a calendar's terms, where a rule gives the starts and offsets don't exist."""

from datetime import UTC
from itertools import islice

from ghostpaw_core import clock, limits
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.shared.times import day_of, whole_day_range
from ghostpaw_questlog._formats.rule_conversion import (
    join_rule,
    shift_rule_to_day_before,
    split_rule,
    whole_second,
)

# How many occurrences are compared before a rule is trusted, or are listed in its place.
_HORIZON = 500
_MINUTE_MS = 60_000
_DAY_SECONDS = 86_400


class CalendarSeries:
    """A series from its first open occurrence on.

    One with a slot is an event, and one with only a deferral or a due time is a to-do. A duty has
    none of these, and is written as an event too.
    """

    def __init__(self, series: Series) -> None:
        self._series = series
        not_before, due, start, _ = series.offsets
        self.is_todo = start is None and (due is not None or not_before is not None)
        self.is_duty = start is None and not self.is_todo
        self.first = next(series.open_between(-limits.MAX_INTEGER), None)

    def start_of(self, occurrence: int) -> int:
        """When an occurrence starts in the calendar."""
        not_before, due, start, _ = self._series.quest_times(occurrence)
        if self.is_todo and due is not None and self.lacks_start(occurrence):
            return self._start_before(due)
        if start is not None:
            return start
        if self.is_todo and not_before is not None:
            return not_before
        assert due is not None  # A quest without other times is due at its occurrence.
        return due

    def lacks_start(self, occurrence: int) -> bool:
        """Whether a to-do has no start before its due time. A calendar's rule needs one."""
        not_before, due, _, _ = self._series.quest_times(occurrence)
        if due is None:
            return False
        if not_before is None or not_before >= due:
            return True
        return (not_before, due) == whole_day_range(due, zone=self._series.zone)

    def find_rule(self, whole_days: bool) -> str | None:
        """A rule that gives the starts. None if an offset moves them to where no rule does."""
        series = self._series
        if self.first is None or series.row["after_completion"]:
            return None
        occurrences = islice(series.schedule.between(self.first), _HORIZON)
        starts = [self._rounded_start(occurrence, whole_days) for occurrence in occurrences]
        parts = split_rule(series.row["rrule"]) | self._rule_end(self.first, whole_days)
        day_before = shift_rule_to_day_before(parts, day_of(self.first, series.zone))
        for candidate in (parts, day_before):
            rule = join_rule(candidate)
            schedule = Schedule(parse_rule(rule), starts[0], series.zone)
            if list(islice(schedule.between(starts[0]), _HORIZON)) == starts:
                return rule
        return None

    def taken_occurrences(self) -> list[int]:
        """The later occurrences that are skipped, or have a quest."""
        if self.first is None:
            return []
        schedule = self._series.schedule
        return sorted(at for at in self._series.taken_from(self.first) if schedule.count(at, at))

    def further_occurrences(self) -> list[int]:
        """The open occurrences after the first."""
        return list(islice(self._series.open_between(-limits.MAX_INTEGER), 1, _HORIZON))

    def _start_before(self, due: int) -> int:
        """The day before a due day, or the minute before a due time."""
        day_start, day_end = whole_day_range(due, zone=self._series.zone)
        if due == day_end:
            return self._series.add_offset(day_start, -_DAY_SECONDS)
        return due - _MINUTE_MS

    def _rule_end(self, first: int, whole_days: bool) -> dict[str, str]:
        """The COUNT or UNTIL for a rule that gives the starts from `first` on."""
        schedule = self._series.schedule
        if schedule.rule.count:
            used = schedule.count(schedule.anchor, first - 1)
            return {"COUNT": str(schedule.rule.count - used)}
        if not schedule.rule.until:
            return {}
        _, end_of_time = clock.MS_RANGE
        last_occurrence = next(schedule.latest_first(first, end_of_time))
        last_start = clock.from_ms(self.start_of(last_occurrence))
        if whole_days:
            return {"UNTIL": f"{last_start.astimezone(self._series.zone):%Y%m%d}"}
        return {"UNTIL": f"{last_start.astimezone(UTC):%Y%m%dT%H%M%SZ}"}

    def _rounded_start(self, occurrence: int, whole_days: bool) -> int:
        start = whole_second(self.start_of(occurrence))
        if whole_days:
            start, _ = whole_day_range(start, zone=self._series.zone)
        return start
