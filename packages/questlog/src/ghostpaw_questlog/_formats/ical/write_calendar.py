"""Quests and repeatables as a calendar that shows what the agenda does."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from icalendar import Calendar, Component, Event, Todo, vRecur, vText

from ghostpaw_core import __version__, clock
from ghostpaw_core.text import printable
from ghostpaw_questlog._entities.quests.quest import Quest, Work
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.shared.checks import DEFAULT_PRIORITY
from ghostpaw_questlog._entities.shared.erased_imports import export_key
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable
from ghostpaw_questlog._entities.shared.times import day_of, is_day
from ghostpaw_questlog._formats.export_contents import ExportContents
from ghostpaw_questlog._formats.ical import OWN_PREFIX
from ghostpaw_questlog._formats.ical.alarms import add_alarms
from ghostpaw_questlog._formats.ical.calendar_series import CalendarSeries

_STATUSES = {
    "open": "NEEDS-ACTION",
    "in_progress": "IN-PROCESS",
    "done": "COMPLETED",
    "abandoned": "CANCELLED",
}


def write(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
    contents = ExportContents(db, scope, now)
    writer = _EntryWriter(contents, now)
    calendar = Calendar()
    calendar.add("VERSION", "2.0")
    calendar.add("PRODID", f"-//GhostPaw//Questlog {__version__}//EN")
    for series in contents.series:
        entry = writer.series_entry(series)
        if entry is not None:
            calendar.add_component(entry)
    # Only series need zones, as quests are written in UTC.
    calendar.add_missing_timezones()
    for quest in contents.quests:
        calendar.add_component(writer.quest_entry(quest))
    yield calendar.to_ical().decode()


class _EntryWriter:
    def __init__(self, contents: ExportContents, now: datetime) -> None:
        self._contents = contents
        self._now = now
        self._used_uids: set[str] = set()
        self._quest_uids: dict[int, str] = {}
        for quest in contents.quests:
            created_at = clock.to_ms(quest.created_at)
            uid = self._choose_uid(QUESTS, quest.id, quest.external_id, created_at)
            self._quest_uids[quest.id] = uid

    def quest_entry(self, quest: Quest) -> Component:
        entry: Component = Event() if self._is_event(quest) else Todo()
        self._add_description(entry, self._quest_uids[quest.id], quest)
        entry.add("CREATED", quest.created_at)
        entry.add("LAST-MODIFIED", quest.updated_at)
        if isinstance(entry, Event):
            _add_event_times(entry, quest, UTC, clock.zone())
            _add_own_property(entry, "STATE", _STATUSES[quest.state])
            if quest.effective_due_at:
                due = _day_if_whole(quest.effective_due_at, clock.zone())
                _add_own_property(entry, "DUE", due.isoformat())
        else:
            _add_todo_times(entry, quest, UTC, clock.zone())
            entry.add("STATUS", _STATUSES[quest.state])
            if quest.state == "done":
                entry.add("COMPLETED", quest.resolved_at)
        _add_own_property(entry, "OUTCOME", quest.outcome)
        if not quest.resolved_at:
            add_alarms(entry, quest.title, quest.reminders)
        for note in self._contents.notes[quest.id]:
            comment = f"{note.author}: {note.text}" if note.author else note.text
            entry.add("COMMENT", printable(comment))
        for prior_id in self._contents.prerequisites[quest.id]:
            if prior_id in self._quest_uids:
                entry.add("RELATED-TO", self._quest_uids[prior_id], {"RELTYPE": "DEPENDS-ON"})
        return entry

    def series_entry(self, series: Series) -> Component | None:
        """An entry for the occurrences that are still open. Those with a quest have their own."""
        calendar_series = CalendarSeries(series)
        first_at = calendar_series.first
        if first_at is None:
            return None
        first = series.occurrence(first_at)
        zone = _written_zone(series)
        entry: Component = Todo() if calendar_series.is_todo else Event()
        row = series.row
        uid = self._choose_uid(REPEATABLES, series.id, row["external_id"], row["created_at"])
        self._add_description(entry, uid, first)
        if not calendar_series.is_todo:
            _add_event_times(entry, first, zone, series.zone)
        elif first.due_at and calendar_series.lacks_start(first_at):
            _add_start_and_due(entry, calendar_series.start_of(first_at), first.due_at, series)
        else:
            _add_todo_times(entry, first, zone, series.zone)
        add_alarms(entry, first.title, first.reminders)
        _add_recurrence(entry, series, calendar_series)
        return entry

    def _is_event(self, quest: Quest) -> bool:
        """A quest with a slot is an event, unless it was abandoned, or done ahead of its slot."""
        if not quest.scheduled_start_at:
            return False
        if not quest.resolved_at:
            return True
        end = _slot_end(quest) or quest.scheduled_start_at
        return quest.state == "done" and end < self._now

    def _choose_uid(
        self, table: RecordTable, record_id: int, external_id: str | None, created_at: int
    ) -> str:
        if external_id and external_id.isprintable() and external_id not in self._used_uids:
            uid = external_id
        else:
            uid = export_key(table, record_id, created_at)
        self._used_uids.add(uid)
        return uid

    def _add_description(self, entry: Component, uid: str, work: Work) -> None:
        entry.add("UID", uid)
        entry.add("DTSTAMP", self._now)
        entry.add("SUMMARY", printable(work.title))
        if work.objective != work.title:
            entry.add("DESCRIPTION", printable(work.objective))
        if work.priority != DEFAULT_PRIORITY:
            # Our 0 to 4 become the calendar's 1 to 9.
            entry.add("PRIORITY", 2 * work.priority + 1)
        if work.private:
            entry.add("CLASS", "PRIVATE")
        if work.tags:
            entry.add("CATEGORIES", [printable(tag) for tag in work.tags])
        _add_own_property(entry, "ASSIGNEE", work.assignee)
        if questline := self._contents.questlines.get(work.questline_id or 0):
            _add_own_property(entry, "QUESTLINE", questline.title)


def _add_own_property(entry: Component, name: str, text: str | None) -> None:
    if text:
        entry[OWN_PREFIX + name] = vText(printable(text))


def _add_recurrence(entry: Component, series: Series, calendar_series: CalendarSeries) -> None:
    """Add a rule and its exceptions, or where no rule fits, a list of dates."""
    whole_days = is_day(entry.decoded("DTSTART"))
    if rule := calendar_series.find_rule(whole_days):
        entry.add("RRULE", vRecur.from_ical(rule))
        _add_own_property(entry, "CATCH-UP", series.row["catch_up"])
        if calendar_series.is_duty:
            _add_own_property(entry, "DUTY", "TRUE")
        name = "EXDATE"
        occurrences = calendar_series.taken_occurrences()
    else:
        name = "RDATE"
        occurrences = calendar_series.further_occurrences()
    zone = _written_zone(series)
    for occurrence in occurrences:
        start = calendar_series.start_of(occurrence)
        if whole_days:
            entry.add(name, day_of(start, series.zone), {"VALUE": "DATE"})
        else:
            entry.add(name, _in_zone(clock.from_ms(start), zone), {})


def _add_event_times(entry: Component, work: Work, zone: tzinfo | None, day_zone: tzinfo) -> None:
    """Times are written in `zone`, and days are those of `day_zone`."""
    start: Any = work.scheduled_start_at or work.due_at
    end = _slot_end(work)
    if work.all_day:
        last_day = (end or start).astimezone(day_zone).date()
        entry.add("DTSTART", start.astimezone(day_zone).date())
        entry.add("DTEND", last_day + timedelta(days=1))
        return
    entry.add("DTSTART", _in_zone(start, zone))
    if end and end > start:
        entry.add("DTEND", _in_zone(end, zone))


def _add_todo_times(entry: Component, work: Work, zone: tzinfo | None, day_zone: tzinfo) -> None:
    """The start and the due time must be of one type, so they are days only if both can be."""
    start = work.not_before_at
    due = work.effective_due_at
    if start and due and start >= due:
        start = None
    start_can_be_day = start is None or start.astimezone(day_zone).time() == time.min
    due_can_be_day = due is None or is_day(_day_if_whole(due, day_zone))
    as_days = start_can_be_day and due_can_be_day
    if as_days and start and due:
        start_day = start.astimezone(day_zone).date()
        # The format wants DTSTART before DUE, so a start on the due day needs our own property.
        if start_day == due.astimezone(day_zone).date():
            _add_own_property(entry, "WAIT", start_day.isoformat())
            start = None
    for name, moment in (("DTSTART", start), ("DUE", due)):
        if moment is None:
            continue
        if as_days:
            entry.add(name, moment.astimezone(day_zone).date())
        else:
            entry.add(name, _in_zone(moment, zone))


def _add_start_and_due(entry: Component, start: int, due: datetime, series: Series) -> None:
    due_day = _day_if_whole(due, series.zone)
    if is_day(due_day):
        entry.add("DTSTART", day_of(start, series.zone))
        entry.add("DUE", due_day)
    else:
        zone = _written_zone(series)
        entry.add("DTSTART", _in_zone(clock.from_ms(start), zone))
        entry.add("DUE", _in_zone(due, zone))


def _written_zone(series: Series) -> tzinfo | None:
    """None for a series that follows the user's zone."""
    if series.row["timezone"]:
        return series.zone
    return None


def _slot_end(work: Work) -> datetime | None:
    if work.scheduled_start_at and work.estimate_seconds and not work.scheduled_end_at:
        return work.scheduled_start_at + timedelta(seconds=work.estimate_seconds)
    return work.scheduled_end_at


def _day_if_whole(due: datetime, zone: tzinfo) -> date:
    """The day that `due` is the end of, or else `due` itself."""
    day = due.astimezone(zone).date()
    if clock.end_of(day, zone) == due:
        return day
    return due


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """Without a zone, the time floats on the user's wall clock."""
    if zone is None:
        return clock.to_local(moment).replace(tzinfo=None)
    return moment.astimezone(zone)
