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
from ghostpaw_questlog._entities.shared.checks import (
    DEFAULT_PRIORITY,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable
from ghostpaw_questlog._entities.shared.times import day_of, is_day
from ghostpaw_questlog._formats.draft import export_key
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
    writer = _Writer(contents, now)
    calendar = Calendar()
    calendar.add("VERSION", "2.0")
    calendar.add("PRODID", f"-//GhostPaw//Questlog {__version__}//EN")
    calendar.subcomponents += filter(None, map(writer.recurring, contents.series))
    calendar.add_missing_timezones()
    calendar.subcomponents += map(writer.single, contents.quests)
    yield calendar.to_ical().decode()


class _Writer:
    def __init__(self, contents: ExportContents, now: datetime) -> None:
        self._contents, self._now = contents, now
        self._taken: set[str] = set()
        self._uids = {
            quest.id: self._uid(QUESTS, quest.id, quest.external_id, clock.to_ms(quest.created_at))
            for quest in contents.quests
        }

    def single(self, quest: Quest) -> Component:
        """What has a slot is an event, unless it was settled beforehand; the rest are to-dos."""
        start, end = quest.scheduled_start_at, _end(quest)
        took_place = quest.state == "done" and start and (end or start) < self._now
        entry: Component = Event() if start and (took_place or not quest.resolved_at) else Todo()
        self._describe(entry, self._uids[quest.id], quest)
        entry.add("CREATED", quest.created_at)
        entry.add("LAST-MODIFIED", quest.updated_at)
        if isinstance(entry, Event):
            _add_times(entry, quest, UTC, clock.zone())
            _add_ours(entry, "STATE", _STATUSES[quest.state])
            due = quest.effective_due_at
            _add_ours(entry, "DUE", _day_if_whole(due, clock.zone()).isoformat() if due else None)
        else:
            _add_deadline(entry, quest, UTC, clock.zone())
            entry.add("STATUS", _STATUSES[quest.state])
            if quest.state == "done":
                entry.add("COMPLETED", quest.resolved_at)
        _add_ours(entry, "OUTCOME", quest.outcome)
        add_alarms(entry, quest.title, () if quest.resolved_at else quest.reminders)
        for note in self._contents.notes[quest.id]:
            entry.add("COMMENT", printable(f"{note.author}: " * bool(note.author) + note.text))
        for prior in self._contents.prerequisites[quest.id]:
            if prior in self._uids:
                entry.add("RELATED-TO", self._uids[prior], {"RELTYPE": "DEPENDS-ON"})
        return entry

    def recurring(self, series: Series) -> Component | None:
        """From the first occurrence that is still open. Those with a quest are entries apart."""
        projection = CalendarSeries(series)
        if projection.first is None:
            return None
        row, first = series.row, series.occurrence(projection.first)
        zone = series.zone if row["timezone"] else None
        entry: Component = Todo() if projection.is_todo else Event()
        uid = self._uid(REPEATABLES, series.id, row["external_id"], row["created_at"])
        self._describe(entry, uid, first)
        if projection.is_todo and first.due_at and projection.needs_start(projection.first):
            start = clock.from_ms(projection.start(projection.first))
            due = _day_if_whole(first.due_at, series.zone)
            entry.add(
                "DTSTART",
                day_of(clock.to_ms(start), series.zone) if is_day(due) else _in(start, zone),
            )
            entry.add("DUE", due if is_day(due) else _in(first.due_at, zone))
        else:
            (_add_deadline if projection.is_todo else _add_times)(entry, first, zone, series.zone)
        add_alarms(entry, first.title, first.reminders)
        whole_days = is_day(entry.decoded("DTSTART"))

        def shown(at: int) -> date:
            start = projection.start(at)
            return day_of(start, series.zone) if whole_days else _in(clock.from_ms(start), zone)

        if rule := projection.rule(whole_days):
            entry.add("RRULE", vRecur.from_ical(rule))
            _add_ours(entry, "CATCH-UP", row["catch_up"])
            _add_ours(entry, "DUTY", "TRUE" if projection.is_duty else None)
            name, times = "EXDATE", projection.taken_occurrences()
        else:
            name, times = "RDATE", projection.further_occurrences()
        for at in times:
            entry.add(name, shown(at), {"VALUE": "DATE"} if whole_days else {})
        return entry

    def _uid(
        self, table: RecordTable, record_id: int, external: str | None, created_at: int
    ) -> str:
        usable = external and external.isprintable() and external not in self._taken
        uid = external if external and usable else export_key(table, record_id, created_at)
        self._taken.add(uid)
        return uid

    def _describe(self, entry: Component, uid: str, work: Work) -> None:
        entry.add("UID", uid)
        entry.add("DTSTAMP", self._now)
        entry.add("SUMMARY", printable(work.title))
        if work.objective != work.title:
            entry.add("DESCRIPTION", printable(work.objective))
        if work.priority != DEFAULT_PRIORITY:
            entry.add("PRIORITY", 2 * work.priority + 1)
        if work.tags:
            entry.add("CATEGORIES", [printable(tag) for tag in work.tags])
        _add_ours(entry, "ASSIGNEE", work.assignee)
        line = self._contents.questlines.get(work.questline_id or 0)
        _add_ours(entry, "QUESTLINE", line.title if line else None)


def _add_ours(entry: Component, name: str, text: str | None) -> None:
    if text:
        entry[OWN_PREFIX + name] = vText(printable(text))


def _add_times(entry: Component, work: Work, zone: tzinfo | None, home: tzinfo) -> None:
    start: Any = work.scheduled_start_at or work.due_at
    end = _end(work)
    if work.all_day:
        entry.add("DTSTART", start.astimezone(home).date())
        entry.add("DTEND", (end or start).astimezone(home).date() + timedelta(days=1))
        return
    entry.add("DTSTART", _in(start, zone))
    if end and end > start:
        entry.add("DTEND", _in(end, zone))


def _add_deadline(entry: Component, work: Work, zone: tzinfo | None, home: tzinfo) -> None:
    """The two times must be of one type, so they are days only if both can be."""
    start, due = work.not_before_at, work.effective_due_at
    if start and due and start >= due:
        start = None
    starts_a_day = start is None or start.astimezone(home).time() == time.min
    as_days = starts_a_day and not (due and isinstance(_day_if_whole(due, home), datetime))
    if as_days and start and due and start.astimezone(home).date() == due.astimezone(home).date():
        # The format wants a start before the due time.
        _add_ours(entry, "WAIT", start.astimezone(home).date().isoformat())
        start = None
    for name, moment in (("DTSTART", start), ("DUE", due)):
        if moment:
            entry.add(name, moment.astimezone(home).date() if as_days else _in(moment, zone))


def _end(work: Work) -> datetime | None:
    if work.scheduled_start_at and work.estimate_seconds and not work.scheduled_end_at:
        return work.scheduled_start_at + timedelta(seconds=work.estimate_seconds)
    return work.scheduled_end_at


def _day_if_whole(due: datetime, zone: tzinfo) -> date:
    day = due.astimezone(zone).date()
    return day if clock.end_of(day, zone) == due else due


def _in(moment: datetime, zone: tzinfo | None) -> datetime:
    """Without a zone, the time floats on the user's wall clock."""
    return moment.astimezone(zone) if zone else clock.local(moment).replace(tzinfo=None)
