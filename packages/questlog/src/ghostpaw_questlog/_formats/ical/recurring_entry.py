"""An entry's recurrence: its rule, its further dates, and those left out or changed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.repeatables.repeatable import INHERITED_FIELDS
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.times import (
    When,
    first_ms,
    is_day,
    last_ms,
    whole_day_range,
    zone_name,
)
from ghostpaw_questlog._formats.draft import RESOLVED_STATES, Columns, RecordDraft
from ghostpaw_questlog._formats.ical import OWN_PREFIX
from ghostpaw_questlog._formats.ical.components import Component, Property
from ghostpaw_questlog._formats.ical.time_reader import TimeReader
from ghostpaw_questlog._formats.rule_conversion import (
    join_rule,
    keep_earlier_end,
    split_rule,
    wall_seconds,
)

_SHARED = (*INHERITED_FIELDS, "created_at", "updated_at")


class EntrySpan(NamedTuple):
    """An event's start and end, or the time from which a to-do can be done and its due time."""

    is_event: bool
    start: When | None
    end: When | None

    def columns(self) -> Columns:
        start = first_ms(self.start, "DTSTART") if self.start else None
        if not self.is_event:
            due = self.end and last_ms(self.end, "DUE")
            return {"not_before_at": None if self.start == self.end else start, "due_at": due}
        end = first_ms(self.end, "DTEND") if self.end else None
        if is_day(self.start) and start is not None and end is not None and end >= start:
            start, end = whole_day_range(start, end)
        all_day = int(is_day(self.start))
        return {"scheduled_start_at": start, "scheduled_end_at": end, "all_day": all_day}

    def offsets(self, anchor: int, zone: tzinfo) -> Columns:
        all_day = all(is_day(when) for when in (self.start, self.end) if when)
        to_ms = first_ms if all_day or self.is_event else last_ms
        length = self.end and wall_seconds(anchor, to_ms(self.end, "The end") // 1000 * 1000, zone)
        if self.is_event:
            names = ("scheduled_start_offset_seconds", "scheduled_end_offset_seconds")
            return {names[0]: 0, names[1]: length, "all_day": int(is_day(self.start))}
        return {
            "not_before_offset_seconds": 0 if self.start and self.start != self.end else None,
            "due_offset_seconds": length,
            "all_day": int(all_day),
        }

    def moved(self, start: When, end: When | None) -> "EntrySpan":
        first = self.start or self.end
        if isinstance(first, datetime) and not isinstance(start, datetime):
            start = datetime.combine(start, first.timetz())
        elif is_day(first) and isinstance(start, datetime):
            start = start.date()
        if self.start is None:
            return self._replace(end=start)
        if end is None and self.end is not None:
            end = start + (_wall(self.end, self.start) - _wall(self.start, self.start))
        return EntrySpan(self.is_event, start, end)


class RecurringEntry:
    """Turns the draft of an entry's first occurrence into all that the entry stands for."""

    def __init__(
        self,
        job: ImportJob,
        draft: RecordDraft,
        span: EntrySpan,
        part: Component,
        times: TimeReader,
    ):
        self._job, self._draft, self._span, self._part = job, draft, span, part
        self._once = replace(draft, columns=dict(draft.columns))
        self._first = span.start or span.end
        self._zone = _zone_of(self._first)
        self._left_out = [
            at for prop in part.find_all("EXDATE") for at, _ in times.read_periods(prop)
        ]
        self._further = [
            found for prop in part.find_all("RDATE") for found in times.read_periods(prop)
        ]
        self._recurs = False
        if rules := part.find_all("RRULE"):
            with job.at(rules[0].line):
                self._take_rule(rules[0])
        for prop in rules[1:]:
            draft.cannot_map("A second RRULE.", prop.line)

    def drafts(self, changed: set[When]) -> Iterator[RecordDraft]:
        """`changed` are the occurrences that have an entry of their own."""
        if self._first is None:
            yield self._draft
            return
        gone = {*self._left_out, *changed}
        if self._recurs:
            self._draft.skips = [at for when in self._left_out for at in self._fired(when)]
            yield self._draft
        elif not self._is_among(self._first, gone):
            yield self._draft
        elif self._is_among(self._first, set(self._left_out)):
            self._job.skip(self._draft.line, "Its first time is left out by an EXDATE.")
        seen = set() if self._recurs else {self._first}
        for start, end in [(self._first, None), *self._further]:
            if start in seen or self._is_among(start, gone) or self._is_regular(start):
                continue
            seen.add(start)
            key = f"{self._once.key}@{first_ms(start, 'RDATE')}"
            columns = self._once.columns | self._span.moved(start, end).columns()
            yield replace(self._once, key=key, columns=columns, after=[], unmapped=[], warnings=[])

    def replace(self, occurrence: When, draft: RecordDraft) -> bool:
        """Let `draft` stand for one occurrence. False if it only cancels that one."""
        fired = self._fired(occurrence) if self._recurs else []
        if fired and draft.columns["state"] == "abandoned":
            self._draft.skips += fired
            return False
        if fired:
            draft.series, draft.columns["spawned_for_at"] = self._draft.key, fired[0]
        return True

    def _take_rule(self, prop: Property) -> None:
        if self._first is None:
            raise limits.invalid("RRULE", "needs a DTSTART or a DUE")
        draft, parts = self._draft, split_rule(prop.text)
        if parts.get("FREQ") in ("MINUTELY", "SECONDLY") or "RSCALE" in parts:
            draft.cannot_map("A rule that is finer than hourly or not Gregorian: added once.")
            return
        if not isinstance(self._zone, ZoneInfo) and self._zone != clock.zone():
            raise InvalidInputError("It recurs in a time zone that no IANA zone matches.")
        anchor = first_ms(self._first, "DTSTART") // 1000 * 1000
        if is_day(self._first) and "UNTIL" in parts:
            parts["UNTIL"] = f"{_last_day(parts['UNTIL']):%Y%m%d}"
        rule = join_rule({name: one for name, one in parts.items() if not name.startswith("X-")})
        ended = draft.columns["state"] in RESOLVED_STATES
        usual = "none" if self._span.is_event else "latest"
        draft.table = REPEATABLES
        draft.columns = {
            **{name: draft.columns.get(name) for name in _SHARED},
            **self._span.offsets(anchor, self._zone),
            "rrule": parse_rule(keep_earlier_end(rule, anchor, self._zone)).text,
            "anchor_at": anchor,
            "timezone": zone_name(self._zone),
            "catch_up": self._part.value(f"{OWN_PREFIX}CATCH-UP") or usual,
            "archived_at": clock.to_ms(self._job.now) if ended else None,
        }
        if self._part.first(f"{OWN_PREFIX}DUTY"):
            draft.columns["scheduled_start_offset_seconds"] = None
            draft.columns["scheduled_end_offset_seconds"] = None
        notes, draft.notes = draft.notes, []
        for note in notes:
            draft.add_note(note["text"])
        self._recurs = True

    def _fired(self, when: When) -> list[int]:
        """The rule's occurrences at a time, or on a day."""
        if isinstance(when, datetime) and is_day(self._first):
            when = _day_meant(when)
        first, last = clock.start_of(when, self._zone), clock.end_of(when, self._zone)
        return list(self._draft.schedule.between(clock.to_ms(first), clock.to_ms(last)))

    def _is_regular(self, when: When) -> bool:
        """A first time that the rule doesn't have still counts, unless the rule had ended."""
        if not self._recurs:
            return False
        ended = next(self._draft.schedule.between(self._draft.columns["anchor_at"]), None) is None
        return bool(self._fired(when)) or (ended and when == self._first)

    def _is_among(self, when: When, others: set[When]) -> bool:
        day = when.astimezone(self._zone).date() if isinstance(when, datetime) else when
        return when in others or day in others


def _zone_of(when: When | None) -> tzinfo:
    return (when.tzinfo if isinstance(when, datetime) else None) or clock.zone()


def _wall(when: When, beside: When) -> datetime:
    zone = _zone_of(beside)
    return clock.start_of(when, zone).astimezone(zone).replace(tzinfo=None)


def _last_day(until: str) -> date:
    when = clock.parse(until, "UNTIL", UTC)
    return _day_meant(when) if isinstance(when, datetime) else when


def _day_meant(when: datetime) -> date:
    """The day of a time that stands for a whole one. Outlook writes local midnight in UTC."""
    local = clock.local(when)
    is_midnight = local.time() == time.min and when.utcoffset() == timedelta(0)
    return local.date() if is_midnight else when.date()
