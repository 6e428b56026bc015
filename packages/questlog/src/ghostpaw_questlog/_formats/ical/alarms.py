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
from ghostpaw_questlog._formats.ical.components import Component, Property
from ghostpaw_questlog._formats.ical.entry_span import EntrySpan, wall_time
from ghostpaw_questlog._formats.ical.time_reader import TimeReader, parse_duration


def read_alarms(
    part: Component, span: EntrySpan, times: TimeReader, draft: RecordDraft
) -> str | None:
    """The `reminders` column for an entry. An alarm that can't be a reminder is reported."""
    accepted: list[Reminder] = []
    alarms = [inner for inner in part.parts if inner.name == "VALARM"]
    for alarm in alarms:
        action = (alarm.value("ACTION") or "").upper()
        # Apple writes an alarm that does nothing, for "no alarm".
        if action == "NONE":
            continue
        try:
            with_this_alarm = [*accepted, *_reminders_of_alarm(alarm, span, times)]
            reminders.check_reminders(with_this_alarm)
        except InvalidInputError:
            draft.cannot_map("An alarm whose time can't be told, or one too many.", alarm.line)
            continue
        accepted = with_this_alarm
        if action == "EMAIL":
            draft.cannot_map("An alarm's mail: it is kept as a plain alarm.", alarm.line)
    return reminders.check_reminders(accepted)


def add_alarms(entry: Entry, title: str, wanted: Iterable[Reminder]) -> None:
    """Add an alarm for each reminder. Seconds count back from the due time, or else the start."""
    for reminder in wanted:
        alarm = Alarm()
        alarm.add("ACTION", "DISPLAY")
        alarm.add("DESCRIPTION", printable(title))
        if isinstance(reminder, datetime):
            alarm.add("TRIGGER", reminder, {"VALUE": "DATE-TIME"})
        elif "DUE" in entry:
            alarm.add("TRIGGER", timedelta(seconds=-reminder), {"RELATED": "END"})
        elif "DTSTART" in entry:
            alarm.add("TRIGGER", timedelta(seconds=-reminder), {})
        else:
            continue
        entry.add_component(alarm)


def _reminders_of_alarm(alarm: Component, span: EntrySpan, times: TimeReader) -> list[Reminder]:
    trigger = alarm.first("TRIGGER")
    if trigger is None:
        raise limits.invalid_field("TRIGGER", "is missing")
    delays = _repeat_delays(alarm)
    is_duration = "P" in trigger.raw.upper()
    if is_duration:
        lead_time = _lead_time(trigger, span)
        return [round((lead_time - delay).total_seconds()) for delay in delays]
    moment = clock.start_of(times.read_time(trigger) or date.min)
    return [moment + delay for delay in delays]


def _repeat_delays(alarm: Component) -> list[timedelta]:
    """How long after its trigger an alarm rings, for each time that it does."""
    pause_text = alarm.value("DURATION")
    if not pause_text:
        return [timedelta()]
    pause = parse_duration(pause_text)
    repeats = alarm.value("REPEAT") or ""
    if not re.fullmatch("[0-9]{1,3}", repeats):
        return [timedelta()]
    return [turn * pause for turn in range(int(repeats) + 1)]


def _lead_time(trigger: Property, span: EntrySpan) -> timedelta:
    """How long before an event's start, or a to-do's due time, a relative trigger fires."""
    start = span.start or span.end
    end = span.end or span.start
    trigger_base = end if trigger.parameter("RELATED").upper() == "END" else start
    reminder_base = span.start if span.is_event else end
    if trigger_base is None or reminder_base is None:
        raise limits.invalid_field("TRIGGER", "has no time to count from")
    offset = parse_duration(trigger.raw.strip(" +-"))
    if trigger.raw.strip().startswith("-"):
        offset = -offset
    zone = clock.zone()
    return wall_time(reminder_base, zone) - wall_time(trigger_base, zone) - offset
