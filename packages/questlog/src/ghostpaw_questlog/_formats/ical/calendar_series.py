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
)

# How many occurrences are compared before a rule is trusted, or are listed in its place.
HORIZON = 500
_MINUTE_MS = 60_000


class CalendarSeries:
    def __init__(self, series: Series) -> None:
        self._series = series
        not_before, due, start, _ = series.offsets
        self.is_todo = start is None and (due, not_before) != (None, None)
        self.is_duty = start is None and not self.is_todo
        self.first = next(series.open_between(-limits.MAX_INTEGER), None)

    def start(self, at: int) -> int:
        """Where the calendar has the occurrence at `at`."""
        not_before, due, start, _ = self._series.quest_times(at)
        if self.is_todo and due is not None and self.needs_start(at):
            first, last = whole_day_range(due, zone=self._series.zone)
            return self._series.add_offset(first, -86_400) if due == last else due - _MINUTE_MS
        times = (start, not_before if self.is_todo else None, due)
        return next(moment for moment in times if moment is not None)

    def needs_start(self, at: int) -> bool:
        """Whether a to-do has no start of its own. A rule needs one, before it is due."""
        not_before, due, _, _ = self._series.quest_times(at)
        if due is None or not_before is None:
            return due is not None
        return not_before >= due or (not_before, due) == whole_day_range(
            due, zone=self._series.zone
        )

    def rule(self, whole_days: bool) -> str | None:
        """The rule from the first start on, unless an offset takes the starts off it."""
        series, first = self._series, self.first
        if first is None or series.row["after_completion"]:
            return None
        schedule, parts = series.schedule, split_rule(series.row["rrule"])
        starts = [self._moment(at, whole_days) for at in islice(schedule.between(first), HORIZON)]
        if schedule.rule.count:
            parts["COUNT"] = str(schedule.rule.count - schedule.count(schedule.anchor, first - 1))
        elif schedule.rule.until:
            last = clock.from_ms(self.start(next(schedule.latest_first(first, clock.MS_RANGE[1]))))
            day, moment = last.astimezone(series.zone), last.astimezone(UTC)
            parts["UNTIL"] = f"{day:%Y%m%d}" if whole_days else f"{moment:%Y%m%dT%H%M%SZ}"
        for rule in map(
            join_rule, (parts, shift_rule_to_day_before(parts, day_of(first, series.zone)))
        ):
            moved = Schedule(parse_rule(rule), starts[0], series.zone)
            if list(islice(moved.between(starts[0]), HORIZON)) == starts:
                return rule
        return None

    def taken_occurrences(self) -> list[int]:
        """The later occurrences that are skipped, or have a quest."""
        schedule = self._series.schedule
        taken = () if self.first is None else self._series.taken_from(self.first)
        return sorted(at for at in taken if schedule.count(at, at))

    def further_occurrences(self) -> list[int]:
        return list(islice(self._series.open_between(-limits.MAX_INTEGER), 1, HORIZON))

    def _moment(self, at: int, whole_days: bool) -> int:
        start = self.start(at) // 1000 * 1000
        return whole_day_range(start, zone=self._series.zone)[0] if whole_days else start
