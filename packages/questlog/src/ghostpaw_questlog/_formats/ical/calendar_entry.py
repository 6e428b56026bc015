"""One event or to-do of a calendar, as the draft of a quest."""

import re
from datetime import timedelta

from icalendar.parser import split_on_unescaped_comma

from ghostpaw_core import limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import When, first_ms, is_day, last_ms
from ghostpaw_questlog._formats.draft import UNTITLED, Columns, DraftLink, RecordDraft, content_key
from ghostpaw_questlog._formats.ical import OWN_PREFIX
from ghostpaw_questlog._formats.ical.alarms import read_alarms
from ghostpaw_questlog._formats.ical.components import Component
from ghostpaw_questlog._formats.ical.entry_span import EntrySpan
from ghostpaw_questlog._formats.ical.time_reader import TimeReader, add_duration, parse_duration

# Before a questline's title, this makes its key.
QUESTLINE_PREFIX = "questline:"

_STATES = {"IN-PROCESS": "in_progress", "COMPLETED": "done", "CANCELLED": "abandoned"}
_OUTCOMES = {"done": "Completed in the calendar.", "abandoned": "Cancelled in the calendar."}
# By PRIORITY, where 0 says nothing and 1 is the highest.
_PRIORITIES = (2, 0, 0, 1, 1, 2, 3, 3, 4, 4)
_TEXT_LABELS = {"DESCRIPTION": "", "LOCATION": "Location: ", "URL": "Link: "}
# Any other property is reported as lost, unless it is a vendor's own.
_KNOWN_PROPERTIES = {
    *("UID", "SUMMARY", *_TEXT_LABELS, "CATEGORIES", "COMMENT", "PRIORITY", "STATUS", "RELATED-TO"),
    *("DTSTART", "DTEND", "DUE", "DURATION", "COMPLETED", "CREATED", "LAST-MODIFIED"),
    *("RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "DTSTAMP", "SEQUENCE", "CLASS", "TRANSP"),
}


class CalendarEntry:
    """One VEVENT or VTODO, read as though it happened once."""

    def __init__(self, job: ImportJob, component: Component, times: TimeReader) -> None:
        self.component = component
        self.times = times
        self.line = component.line
        self.draft = RecordDraft(QUESTS, component.line, "", {})
        self.is_event = component.name == "VEVENT"
        # Our own export gives each event a state. Other programs' events have none.
        self.is_foreign_event = self.is_event and not component.first(f"{OWN_PREFIX}STATE")
        # The occurrence of a series that this entry stands for, if any.
        self.overrides = self._read_time("RECURRENCE-ID")
        with job.at_line(self.line):
            self.span = self._read_span()

    @property
    def uid(self) -> str:
        return self.component.value("UID") or content_key(self.title, str(self.span))

    @property
    def title(self) -> str:
        return self.component.value("SUMMARY") or UNTITLED

    @property
    def sequence(self) -> int:
        """The entry's version."""
        text = self.component.value("SEQUENCE") or ""
        if re.fullmatch("[0-9]{1,15}", text):
            return int(text)
        return 0

    def fill_draft(self) -> None:
        component = self.component
        draft = self.draft
        draft.columns = {
            "title": self.title,
            "priority": self._read_priority(),
            "assignee": component.value(f"{OWN_PREFIX}ASSIGNEE"),
            "private": (component.value("CLASS") or "PUBLIC").upper() != "PUBLIC",
            "created_at": self._read_stamp("CREATED"),
            "updated_at": self._read_stamp("LAST-MODIFIED"),
            **self._state_columns(),
            **self.span.quest_columns(),
            "reminders": read_alarms(component, self.span, self.times, draft),
        }
        if due := self._read_time(f"{OWN_PREFIX}DUE"):
            draft.columns["due_at"] = last_ms(due, "DUE")
        if wait := self._read_time(f"{OWN_PREFIX}WAIT"):
            draft.columns["not_before_at"] = first_ms(wait, "WAIT")
        for name, label in _TEXT_LABELS.items():
            if text := component.value(name):
                draft.add_text(label + text)
        for comment in component.find_all("COMMENT"):
            draft.add_note(comment.text)
        for categories in component.find_all("CATEGORIES"):
            draft.tags += [tag for tag in split_on_unescaped_comma(categories.raw) if tag.strip()]
        if questline_title := component.value(f"{OWN_PREFIX}QUESTLINE"):
            draft.questline = QUESTLINE_PREFIX + questline_title
        self._report_unmapped_parts()

    def links_of_type(self, *types: str) -> list[DraftLink]:
        return [
            DraftLink(prop.line, prop.text)
            for prop in self.component.find_all("RELATED-TO")
            if prop.parameter("RELTYPE").upper() in types
        ]

    def _read_time(self, name: str) -> When | None:
        return self.times.read_time(self.component.first(name))

    def _read_span(self) -> EntrySpan:
        start = self._read_time("DTSTART")
        end = self._read_time("DTEND" if self.is_event else "DUE")
        if self.is_event and start is None:
            raise limits.invalid_field("DTSTART", "is missing from this event")
        duration = self.component.value("DURATION")
        if start and duration and not end:
            end = add_duration(start, parse_duration(duration))
        # The end of whole days is the day after the last, but some write the last day itself.
        if self.is_event and start and is_day(start) and end in (None, start):
            end = start + timedelta(days=1)
        return EntrySpan(self.is_event, start, end)

    def _read_priority(self) -> int:
        text = self.component.value("PRIORITY") or "0"
        if not re.fullmatch("0?[0-9]", text):
            raise limits.invalid_field("PRIORITY", f"must be 0 to 9, not {clip(text, 20)!r}")
        return _PRIORITIES[int(text)]

    def _state_columns(self) -> Columns:
        component = self.component
        status = component.value(f"{OWN_PREFIX}STATE") or component.value("STATUS") or ""
        is_complete = component.first("COMPLETED") or component.value("PERCENT-COMPLETE") == "100"
        if not status and is_complete:
            status = "COMPLETED"
        state = _STATES.get(status.upper(), "open")
        return {
            "state": state,
            "outcome": component.value(f"{OWN_PREFIX}OUTCOME") or _OUTCOMES.get(state),
            "resolved_at": self._read_stamp("COMPLETED"),
        }

    def _read_stamp(self, name: str) -> int | None:
        # Some programs write a zero where they know no time.
        year = (self.component.value(name) or "")[:4]
        if year < "1900":
            return None
        when = self._read_time(name)
        if when is None:
            return None
        return first_ms(when, name)

    def _report_unmapped_parts(self) -> None:
        for name, props in self.component.properties.items():
            if name not in _KNOWN_PROPERTIES and not name.startswith("X-"):
                self.draft.cannot_map(f"The property {clip(name, 40)}.", props[0].line)
        for inner in self.component.parts:
            if inner.name != "VALARM":
                self.draft.cannot_map(f"A {clip(inner.name, 40)}.", inner.line)
        recurrence_id = self.component.first("RECURRENCE-ID")
        if recurrence_id and recurrence_id.parameter("RANGE"):
            self.draft.cannot_map("A change to later occurrences too: only this one has it.")
