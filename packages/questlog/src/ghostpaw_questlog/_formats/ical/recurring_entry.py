"""An entry's recurrence: its rule, its further dates, and those left out or changed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.repeatables.repeatable import INHERITED_FIELDS
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.times import When, first_ms, is_day, zone_name
from ghostpaw_questlog._formats.draft import RESOLVED_STATES, Columns, RecordDraft
from ghostpaw_questlog._formats.ical import OWN_PREFIX
from ghostpaw_questlog._formats.ical.components import Component, Property
from ghostpaw_questlog._formats.ical.entry_span import EntrySpan, zone_of
from ghostpaw_questlog._formats.ical.time_reader import TimeReader
from ghostpaw_questlog._formats.rule_conversion import (
    join_rule,
    keep_earlier_end,
    split_rule,
    whole_second,
)

_COLUMNS_KEPT_BY_REPEATABLE = (*INHERITED_FIELDS, "created_at", "updated_at")


class RecurringEntry:
    """Turns the draft of an entry's first occurrence into all that the entry stands for.

    With a rule, that draft becomes a repeatable. Each date outside the rule gets a quest.
    """

    def __init__(
        self,
        job: ImportJob,
        draft: RecordDraft,
        span: EntrySpan,
        component: Component,
        times: TimeReader,
    ):
        self._job = job
        self._draft = draft
        self._span = span
        self._component = component
        self._single_quest = replace(draft, columns=dict(draft.columns), skips=[])
        self._first = span.start or span.end
        self._zone = zone_of(self._first)
        self._excluded: list[When] = []
        for prop in component.find_all("EXDATE"):
            self._excluded += [start for start, _ in times.read_periods(prop)]
        self._extra_periods: list[tuple[When, When | None]] = []
        for prop in component.find_all("RDATE"):
            self._extra_periods += times.read_periods(prop)

        if rules := component.find_all("RRULE"):
            with job.at_line(rules[0].line):
                self._make_repeatable(rules[0])
        for prop in rules[1:]:
            draft.cannot_map("A second RRULE.", prop.line)

    def drafts(self, overridden: set[When]) -> Iterator[RecordDraft]:
        """`overridden` are the occurrences that have an entry of their own."""
        if self._first is None:
            yield self._draft
            return
        left_out = {*self._excluded, *overridden}
        if self._recurs:
            for when in self._excluded:
                self._draft.skips += self._occurrences_at(when)
            yield self._draft
        elif not self._is_among(self._first, left_out):
            yield self._draft
        elif self._is_among(self._first, set(self._excluded)):
            self._job.skip(self._draft.line, "Its first time is left out by an EXDATE.")

        seen = set()
        if not self._recurs:
            seen.add(self._first)
        for start, end in [(self._first, None), *self._extra_periods]:
            if start in seen or self._is_among(start, left_out) or self._is_covered_by_rule(start):
                continue
            seen.add(start)
            yield self._draft_extra_quest(start, end)

    def override(self, when: When, draft: RecordDraft) -> bool:
        """Let `draft` stand for one occurrence. False if it only cancels that one."""
        if not self._recurs:
            return True
        occurrences = self._occurrences_at(when)
        if not occurrences:
            return True
        if draft.columns["state"] == "abandoned":
            self._draft.skips += occurrences
            return False
        draft.series = self._draft.key
        draft.columns["spawned_for_at"] = occurrences[0]
        return True

    @property
    def _recurs(self) -> bool:
        return self._draft.table is REPEATABLES

    def _draft_extra_quest(self, start: When, end: When | None) -> RecordDraft:
        quest = self._single_quest
        key = f"{quest.key}@{first_ms(start, 'RDATE')}"
        columns = quest.columns | self._span.move_to(start, end).quest_columns()
        return replace(quest, key=key, columns=columns, after=[], unmapped=[], warnings=[])

    def _make_repeatable(self, rrule: Property) -> None:
        if self._first is None:
            raise limits.invalid_field("RRULE", "needs a DTSTART or a DUE")
        draft = self._draft
        parts = split_rule(rrule.text)
        if parts.get("FREQ") in ("MINUTELY", "SECONDLY") or "RSCALE" in parts:
            draft.cannot_map("A rule that is finer than hourly or not Gregorian: added once.")
            return
        if not isinstance(self._zone, ZoneInfo) and self._zone != clock.zone():
            raise InvalidInputError("It recurs in a time zone that no IANA zone matches.")
        anchor = whole_second(first_ms(self._first, "DTSTART"))
        if is_day(self._first) and "UNTIL" in parts:
            last_day = _intended_day(clock.parse(parts["UNTIL"], "UNTIL", UTC))
            parts["UNTIL"] = f"{last_day:%Y%m%d}"
        standard_parts = {name: value for name, value in parts.items() if not name.startswith("X-")}
        draft.columns = self._repeatable_columns(join_rule(standard_parts), anchor)
        draft.table = REPEATABLES
        # A repeatable has no notes, so adding them again moves them into its long text.
        notes = draft.notes
        draft.notes = []
        for note in notes:
            draft.add_note(note["text"])

    def _repeatable_columns(self, rule: str, anchor: int) -> Columns:
        quest_columns = self._draft.columns
        usual_catch_up = "none" if self._span.is_event else "latest"
        columns = {
            **{name: quest_columns.get(name) for name in _COLUMNS_KEPT_BY_REPEATABLE},
            **self._span.repeatable_columns(anchor, self._zone),
            "rrule": parse_rule(keep_earlier_end(rule, anchor, self._zone)).text,
            "anchor_at": anchor,
            "timezone": zone_name(self._zone),
            "catch_up": self._component.value(f"{OWN_PREFIX}CATCH-UP") or usual_catch_up,
        }
        if quest_columns["state"] in RESOLVED_STATES:
            columns["archived_at"] = clock.to_ms(self._job.now)
        # Our export writes a repeatable without a slot as an event, and marks it so.
        if self._component.first(f"{OWN_PREFIX}DUTY"):
            columns["scheduled_start_offset_seconds"] = None
            columns["scheduled_end_offset_seconds"] = None
        return columns

    def _occurrences_at(self, when: When) -> list[int]:
        """The rule's occurrences at a time, or on a day."""
        if is_day(self._first):
            when = _intended_day(when)
        first = clock.to_ms(clock.start_of(when, self._zone))
        last = clock.to_ms(clock.end_of(when, self._zone))
        return list(self._draft.schedule.between(first, last))

    def _is_covered_by_rule(self, when: When) -> bool:
        """A first time outside the rule needs its own quest, unless the rule never fires."""
        if not self._recurs:
            return False
        if self._occurrences_at(when):
            return True
        if when != self._first:
            return False
        occurrences = self._draft.schedule.between(self._draft.columns["anchor_at"])
        return next(occurrences, None) is None

    def _is_among(self, when: When, others: set[When]) -> bool:
        """Whether `others` has that time, or its day."""
        if when in others:
            return True
        return isinstance(when, datetime) and when.astimezone(self._zone).date() in others


def _intended_day(when: When) -> date:
    """The day of a time that stands for a whole one. Outlook writes local midnight in UTC."""
    if not isinstance(when, datetime):
        return when
    local = clock.to_local(when)
    if local.time() == time.min and when.utcoffset() == timedelta(0):
        return local.date()
    return when.date()
