"""Alarms, which are a record's reminders."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from icalendar import Alarm
from icalendar import Component as Entry

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import printable
from ghostpaw_questlog._entities.shared import reminders
from ghostpaw_questlog._entities.shared.reminders import Reminder
from ghostpaw_questlog._formats.draft import RecordDraft
from ghostpaw_questlog._formats.ical.components import Component
from ghostpaw_questlog._formats.ical.recurring_entry import EntrySpan
from ghostpaw_questlog._formats.ical.time_reader import TimeReader, parse_duration


def read_alarms(
    part: Component, span: EntrySpan, times: TimeReader, draft: RecordDraft
) -> str | None:
    """The `reminders` column for an entry. What can't be one is reported."""
    found: list[Reminder] = []
    for alarm in (inner for inner in part.parts if inner.name == "VALARM"):
        action = (alarm.value("ACTION") or "").upper()
        # Apple writes an alarm that does nothing, for "no alarm".
        if action == "NONE":
            continue
        try:
            more = [*found, *_reminders(alarm, span, times)]
            reminders.check_reminders(more)
        except InvalidInputError:
            draft.cannot_map("An alarm whose time can't be told, or one too many.", alarm.line)
            continue
        found = more
        if action == "EMAIL":
            draft.cannot_map("An alarm's mail: it is kept as a plain alarm.", alarm.line)
    return reminders.check_reminders(found)


def add_alarms(entry: Entry, title: str, wanted: Iterable[Reminder]) -> None:
    """They count from an event's start, and a to-do's due time. A day counts from its start."""
    for reminder in wanted:
        alarm = Alarm()
        alarm.add("ACTION", "DISPLAY")
        alarm.add("DESCRIPTION", printable(title))
        if isinstance(reminder, datetime):
            alarm.add("TRIGGER", reminder, {"VALUE": "DATE-TIME"})
        elif "DUE" in entry or "DTSTART" in entry:
            related = {"RELATED": "END"} if "DUE" in entry else {}
            alarm.add("TRIGGER", timedelta(seconds=-reminder), related)
        else:
            continue
        entry.add_component(alarm)


def _reminders(alarm: Component, span: EntrySpan, times: TimeReader) -> list[Reminder]:
    trigger = alarm.first("TRIGGER")
    if trigger is None:
        raise limits.invalid("TRIGGER", "is missing")
    count, pause = alarm.value("REPEAT") or "", alarm.value("DURATION")
    again = range(int(count) + 1) if pause and re.fullmatch("[0-9]{1,3}", count) else [0]
    delays = [turn * parse_duration(pause) if pause else timedelta() for turn in again]
    if "P" not in trigger.raw.upper():
        return [clock.start_of(times.read_time(trigger) or date.min) + delay for delay in delays]
    is_from_end = trigger.parameter("RELATED").upper() == "END"
    theirs = (span.end or span.start) if is_from_end else (span.start or span.end)
    ours = span.start if span.is_event else (span.end or span.start)
    if theirs is None or ours is None:
        raise limits.invalid("TRIGGER", "has no time to count from")
    sign, said = (-1 if trigger.raw.strip().startswith("-") else 1), trigger.raw.strip(" +-")
    ahead = _wall(ours) - _wall(theirs) - sign * parse_duration(said)
    return [round((ahead - delay).total_seconds()) for delay in delays]


def _wall(when: date) -> datetime:
    return clock.local(clock.start_of(when)).replace(tzinfo=None)
