"""The start and end of a calendar's entry, and the columns that they become."""

from datetime import datetime, tzinfo
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_questlog._entities.shared.times import (
    When,
    first_ms,
    is_day,
    last_ms,
    whole_day_range,
)
from ghostpaw_questlog._formats.draft import Columns
from ghostpaw_questlog._formats.rule_conversion import wall_seconds, whole_second


class EntrySpan(NamedTuple):
    """An event's start and end, or the time from which a to-do can be done and its due time."""

    is_event: bool
    start: When | None
    end: When | None

    def quest_columns(self) -> Columns:
        start = first_ms(self.start, "DTSTART") if self.start else None
        if not self.is_event:
            due = last_ms(self.end, "DUE") if self.end else None
            if self.start == self.end:
                start = None
            return {"not_before_at": start, "due_at": due}
        end = first_ms(self.end, "DTEND") if self.end else None
        all_day = is_day(self.start)
        if all_day and start is not None and end is not None and end >= start:
            start, end = whole_day_range(start, end)
        return {"scheduled_start_at": start, "scheduled_end_at": end, "all_day": int(all_day)}

    def repeatable_columns(self, anchor: int, zone: tzinfo) -> Columns:
        """The span as offsets from each occurrence."""
        all_day = all(is_day(when) for when in (self.start, self.end) if when)
        end_offset = None
        if self.end:
            to_ms = first_ms if all_day or self.is_event else last_ms
            end_offset = wall_seconds(anchor, whole_second(to_ms(self.end, "The end")), zone)
        if self.is_event:
            return {
                "scheduled_start_offset_seconds": 0,
                "scheduled_end_offset_seconds": end_offset,
                "all_day": int(is_day(self.start)),
            }
        columns: Columns = {"due_offset_seconds": end_offset, "all_day": int(all_day)}
        if self.start and self.start != self.end:
            columns["not_before_offset_seconds"] = 0
        return columns

    def move_to(self, start: When, end: When | None) -> "EntrySpan":
        """The span of another occurrence. Without `end`, it keeps its length on the wall clock."""
        first = self.start or self.end
        if isinstance(first, datetime) and not isinstance(start, datetime):
            start = datetime.combine(start, first.timetz())
        elif is_day(first) and isinstance(start, datetime):
            start = start.date()
        if self.start is None:
            return self._replace(end=start)
        if end is None and self.end is not None:
            zone = zone_of(self.start)
            end = start + (wall_time(self.end, zone) - wall_time(self.start, zone))
        return EntrySpan(self.is_event, start, end)


def zone_of(when: When | None) -> tzinfo:
    """A time's own zone, or else the user's."""
    if isinstance(when, datetime) and when.tzinfo:
        return when.tzinfo
    return clock.zone()


def wall_time(when: When, zone: tzinfo) -> datetime:
    """What the clocks of `zone` show when `when` begins."""
    return clock.start_of(when, zone).astimezone(zone).replace(tzinfo=None)
