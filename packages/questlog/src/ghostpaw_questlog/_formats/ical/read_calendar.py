"""Events and to-dos as quests, and those that recur as repeatables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from icalendar.parser import split_on_unescaped_comma

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.transfer import ImportJob, Remark
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.times import first_ms, is_day, last_ms, whole_day_range
from ghostpaw_questlog._formats.draft import (
    UNTITLED,
    Columns,
    DraftLink,
    KeyMaker,
    RecordDraft,
    content_key,
)
from ghostpaw_questlog._formats.ical import OWN_PREFIX
from ghostpaw_questlog._formats.ical.alarms import read_alarms
from ghostpaw_questlog._formats.ical.components import Component, parse_calendars
from ghostpaw_questlog._formats.ical.far_years import drop_far_dates
from ghostpaw_questlog._formats.ical.recurring_entry import EntrySpan, RecurringEntry
from ghostpaw_questlog._formats.ical.time_reader import TimeReader, add_duration, parse_duration
from ghostpaw_questlog._formats.saving import save_drafts

_STATES = {"IN-PROCESS": "in_progress", "COMPLETED": "done", "CANCELLED": "abandoned"}
_OUTCOMES = {"done": "Completed in the calendar.", "abandoned": "Cancelled in the calendar."}
# By PRIORITY, where 0 says nothing and 1 is the highest.
_PRIORITIES = (2, 0, 0, 1, 1, 2, 3, 3, 4, 4)
_OVER = "It was over before the import."
_LINE = "questline:"
_LABELS = {"DESCRIPTION": "", "LOCATION": "Location: ", "URL": "Link: "}
_KNOWN = {
    *("UID", "SUMMARY", *_LABELS, "CATEGORIES", "COMMENT", "PRIORITY", "STATUS", "RELATED-TO"),
    *("DTSTART", "DTEND", "DUE", "DURATION", "COMPLETED", "CREATED", "LAST-MODIFIED"),
    *("RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "DTSTAMP", "SEQUENCE", "CLASS", "TRANSP"),
}


def load(job: ImportJob) -> None:
    items = [_Item(job, *entry) for entry in _entries(job) if drop_far_dates(job, entry[0])]
    by_uid: dict[str, list[_Item]] = defaultdict(list)
    for item in job.track("Reading", items):
        with job.at(item.line):
            by_uid[item.read()].append(item)
    keys = KeyMaker()
    drafts = [draft for uid, same in by_uid.items() for draft in _drafts(job, uid, same, keys)]
    _link_subtasks(items)
    _close_past_events(job, [item.draft for item in items if item.is_plain_event], drafts)
    save_drafts(job, [*_questlines(drafts), *drafts])


def _questlines(drafts: list[RecordDraft]) -> Iterable[RecordDraft]:
    lines: dict[str, RecordDraft] = {}
    for draft in drafts:
        if (key := draft.questline) and key not in lines:
            title = key.removeprefix(_LINE)
            lines[key] = RecordDraft(QUESTLINES, draft.line, key, {"title": title}, by_title=True)
    return lines.values()


def _entries(job: ImportJob) -> Iterator[tuple[Component, TimeReader]]:
    for calendar in parse_calendars(job.source):
        times = TimeReader(job, calendar)
        for part in calendar.parts:
            if part.name in ("VEVENT", "VTODO"):
                yield part, times
            elif part.name != "VTIMEZONE":
                job.cannot_map(part.line, f"A {clip(part.name, 40)}, which is no event or to-do.")


class _Item:
    """One VEVENT or VTODO, read as though it happened once."""

    def __init__(self, job: ImportJob, part: Component, times: TimeReader) -> None:
        self.job, self.part, self.times, self.line = job, part, times, part.line
        self.draft = RecordDraft(QUESTS, part.line, "", {})
        self.is_event = part.name == "VEVENT"
        self.is_plain_event = self.is_event and not part.first(f"{OWN_PREFIX}STATE")
        self.replaces = times.read_time(part.first("RECURRENCE-ID"))
        self.span = self._span()

    def read(self) -> str:
        """Fill the draft, and return its UID."""
        part, draft = self.part, self.draft
        title = part.value("SUMMARY") or UNTITLED
        draft.columns = {
            "title": title,
            "priority": self._priority(),
            "assignee": part.value(f"{OWN_PREFIX}ASSIGNEE"),
            "created_at": self._instant("CREATED"),
            "updated_at": self._instant("LAST-MODIFIED"),
            **self._progress(),
            **self.span.columns(),
            "reminders": read_alarms(part, self.span, self.times, draft),
        }
        if due := self.times.read_time(part.first(f"{OWN_PREFIX}DUE")):
            draft.columns["due_at"] = last_ms(due, "DUE")
        if wait := self.times.read_time(part.first(f"{OWN_PREFIX}WAIT")):
            draft.columns["not_before_at"] = first_ms(wait, "WAIT")
        for name, label in _LABELS.items():
            if text := part.value(name):
                draft.add_text(label + text)
        for comment in part.find_all("COMMENT"):
            draft.add_note(comment.text)
        for names in part.find_all("CATEGORIES"):
            draft.tags += filter(str.strip, split_on_unescaped_comma(names.raw))
        if line := part.value(f"{OWN_PREFIX}QUESTLINE"):
            draft.questline = _LINE + line
        self._report_the_rest()
        return part.value("UID") or content_key(title, str(self.span))

    @property
    def sequence(self) -> int:
        given = self.part.value("SEQUENCE") or ""
        return int(given) if re.fullmatch("[0-9]{1,15}", given) else 0

    def related(self, *kinds: str) -> list[DraftLink]:
        return [
            DraftLink(prop.line, prop.text)
            for prop in self.part.find_all("RELATED-TO")
            if prop.parameter("RELTYPE").upper() in kinds
        ]

    def _span(self) -> EntrySpan:
        start = self.times.read_time(self.part.first("DTSTART"))
        end = self.times.read_time(self.part.first("DTEND" if self.is_event else "DUE"))
        with self.job.at(self.line):
            if self.is_event and start is None:
                raise limits.invalid("DTSTART", "is missing from this event")
            if start and not end and (duration := self.part.value("DURATION")):
                end = add_duration(start, parse_duration(duration))
        if self.is_event and start and is_day(start):
            # The end is the day after the last, but some write the last day itself.
            end = end if end and end != start else start + timedelta(days=1)
        return EntrySpan(self.is_event, start, end)

    def _priority(self) -> int | None:
        given = self.part.value("PRIORITY") or "0"
        if not re.fullmatch("0?[0-9]", given):
            raise limits.invalid("PRIORITY", f"must be 0 to 9, not {clip(given, 20)!r}")
        return _PRIORITIES[int(given)]

    def _progress(self) -> Columns:
        part = self.part
        status = (part.value(f"{OWN_PREFIX}STATE") or part.value("STATUS") or "").upper()
        if not status and (part.first("COMPLETED") or part.value("PERCENT-COMPLETE") == "100"):
            status = "COMPLETED"
        state = _STATES.get(status, "open")
        return {
            "state": state,
            "outcome": part.value(f"{OWN_PREFIX}OUTCOME") or _OUTCOMES.get(state),
            "resolved_at": self._instant("COMPLETED"),
        }

    def _instant(self, name: str) -> int | None:
        # Some programs write a zero where they know no time.
        if (self.part.value(name) or "")[:4] < "1900":
            return None
        when = self.times.read_time(self.part.first(name))
        return first_ms(when, name) if when else None

    def _report_the_rest(self) -> None:
        for name, found in self.part.properties.items():
            if name not in _KNOWN and not name.startswith("X-"):
                self.draft.cannot_map(f"The property {clip(name, 40)}.", found[0].line)
        for inner in self.part.parts:
            if inner.name != "VALARM":
                self.draft.cannot_map(f"A {clip(inner.name, 40)}.", inner.line)
        if (prop := self.part.first("RECURRENCE-ID")) and prop.parameter("RANGE"):
            self.draft.cannot_map("A change to later occurrences too: only this one has it.")


def _drafts(job: ImportJob, uid: str, items: list[_Item], keys: KeyMaker) -> Iterator[RecordDraft]:
    """What shares a UID: a series and its changed occurrences, each in its latest version."""
    template = None
    for item in sorted(_latest(job, items), key=lambda item: item.replaces is not None):
        draft = item.draft
        with job.at(item.line):
            if item.replaces is not None:
                draft.key = keys.make_unique(f"{uid}@{first_ms(item.replaces, 'RECURRENCE-ID')}")
                if template is None or template.replace(item.replaces, draft):
                    yield draft
                continue
            draft.key = keys.make_unique(uid)
            template = RecurringEntry(job, draft, item.span, item.part, item.times)
            yield from template.drafts({one.replaces for one in items if one.replaces})


def _latest(job: ImportJob, items: list[_Item]) -> Iterator[_Item]:
    newest: dict[object, int] = defaultdict(int)
    for item in items:
        newest[item.replaces] = max(newest[item.replaces], item.sequence)
    seen = set()
    for item in items:
        # Careless programs give one UID to different events, which all count.
        content = (item.replaces, item.draft.columns["title"], item.span)
        if item.sequence < newest[item.replaces] or (item.part.first("UID") and content in seen):
            job.skip(item.line, "The file has this entry again, or a later version of it.")
        else:
            seen.add(content)
            yield item


def _link_subtasks(items: list[_Item]) -> None:
    """A to-do waits for what it depends on, and for its subtasks."""
    single = [item for item in items if item.draft.key and item.draft.table is QUESTS]
    by_key = {item.draft.key: item.draft for item in single}
    for item in single:
        item.draft.after += item.related("DEPENDS-ON", *["CHILD"] * (not item.is_event))
        for link in () if item.is_event else item.related("", "PARENT"):
            if link.key not in by_key:
                item.draft.cannot_map("A parent that is no single entry of the file.", link.line)
            elif item.draft.columns["state"] != "abandoned":
                by_key[link.key].after.append(DraftLink(link.line, item.draft.key))


def _close_past_events(
    job: ImportJob, events: list[RecordDraft], drafts: list[RecordDraft]
) -> None:
    """Last year's appointments are history, and not work to pick up."""
    lines, today = {event.line for event in events}, whole_day_range(clock.to_ms(job.now))[0]
    past = []
    for draft in drafts:
        columns = draft.columns
        if draft.line in lines and draft.table is QUESTS and columns["state"] == "open":
            end = max(columns["scheduled_start_at"], columns["scheduled_end_at"] or -(2**62))
            if end < today:
                columns |= {"state": "done", "outcome": _OVER, "resolved_at": end}
                past.append(draft)
    if past:
        said = f"{format_count(len(past), 'event')} from before today went in as done."
        past[0].warnings.append(Remark(past[0].line, said, "past_events"))
