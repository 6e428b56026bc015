"""Events and to-dos as quests, and those that recur as repeatables."""

from collections import defaultdict
from collections.abc import Iterator

from ghostpaw_core import clock
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.transfer import ImportJob, Remark
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.times import first_ms, whole_day_range
from ghostpaw_questlog._formats.draft import DraftLink, KeyMaker, RecordDraft
from ghostpaw_questlog._formats.ical.calendar_entry import QUESTLINE_PREFIX, CalendarEntry
from ghostpaw_questlog._formats.ical.components import Component, parse_calendars
from ghostpaw_questlog._formats.ical.far_years import drop_far_dates
from ghostpaw_questlog._formats.ical.recurring_entry import RecurringEntry
from ghostpaw_questlog._formats.ical.time_reader import TimeReader
from ghostpaw_questlog._formats.saving import save_drafts

_PAST_EVENT_OUTCOME = "It was over before the import."


def load(job: ImportJob) -> None:
    entries = []
    for component, times in _events_and_todos(job):
        if drop_far_dates(job, component):
            entries.append(CalendarEntry(job, component, times))
    entries_by_uid: dict[str, list[CalendarEntry]] = defaultdict(list)
    for entry in job.with_progress("Reading", entries):
        with job.at_line(entry.line):
            entry.fill_draft()
            entries_by_uid[entry.uid].append(entry)
    keys = KeyMaker()
    drafts: list[RecordDraft] = []
    for uid, entries_of_uid in entries_by_uid.items():
        drafts += _drafts_of_uid(job, uid, entries_of_uid, keys)
    _link_prerequisites(entries)
    _close_past_events(job, entries, drafts)
    save_drafts(job, [*_draft_questlines(drafts), *drafts])


def _events_and_todos(job: ImportJob) -> Iterator[tuple[Component, TimeReader]]:
    for calendar in parse_calendars(job.source):
        times = TimeReader(job, calendar)
        for part in calendar.parts:
            if part.name in ("VEVENT", "VTODO"):
                yield part, times
            elif part.name != "VTIMEZONE":
                job.cannot_map(part.line, f"A {clip(part.name, 40)}, which is no event or to-do.")


def _drafts_of_uid(
    job: ImportJob, uid: str, entries: list[CalendarEntry], keys: KeyMaker
) -> Iterator[RecordDraft]:
    """The drafts for entries that share a UID: a series, and then its changed occurrences."""
    latest = list(_latest_versions(job, entries))
    overridden = {entry.overrides for entry in entries if entry.overrides}
    series = None
    is_series_private = False
    for entry in latest:
        if entry.overrides is None:
            is_series_private |= entry.draft.columns["private"]
            with job.at_line(entry.line):
                entry.draft.key = keys.make_unique(uid)
                series = RecurringEntry(job, entry.draft, entry.span, entry.component, entry.times)
                yield from series.drafts(overridden)
    for entry in latest:
        if entry.overrides is not None:
            # A changed occurrence need not repeat its series' CLASS.
            entry.draft.columns["private"] |= is_series_private
            with job.at_line(entry.line):
                occurrence = first_ms(entry.overrides, "RECURRENCE-ID")
                entry.draft.key = keys.make_unique(f"{uid}@{occurrence}")
                if series is None or series.override(entry.overrides, entry.draft):
                    yield entry.draft


def _latest_versions(job: ImportJob, entries: list[CalendarEntry]) -> Iterator[CalendarEntry]:
    highest_sequence: dict[object, int] = defaultdict(int)
    for entry in entries:
        highest_sequence[entry.overrides] = max(highest_sequence[entry.overrides], entry.sequence)
    seen = set()
    for entry in entries:
        # Careless programs give one UID to different events, so only equal content is a duplicate.
        content = (entry.overrides, entry.title, entry.span)
        is_duplicate = entry.component.first("UID") is not None and content in seen
        if is_duplicate or entry.sequence < highest_sequence[entry.overrides]:
            job.skip(entry.line, "The file has this entry again, or a later version of it.")
        else:
            seen.add(content)
            yield entry


def _link_prerequisites(entries: list[CalendarEntry]) -> None:
    """An entry waits for what it depends on, and a to-do also for its subtasks."""
    # An entry that was skipped has no key.
    quest_entries = [entry for entry in entries if entry.draft.key and entry.draft.table is QUESTS]
    quests_by_key = {entry.draft.key: entry.draft for entry in quest_entries}
    for entry in quest_entries:
        quest = entry.draft
        if entry.is_event:
            quest.after += entry.links_of_type("DEPENDS-ON")
            continue
        quest.after += entry.links_of_type("DEPENDS-ON", "CHILD")
        # A link without a type leads to the parent.
        for link in entry.links_of_type("", "PARENT"):
            if link.key not in quests_by_key:
                quest.cannot_map("A parent that is no single entry of the file.", link.line)
            elif quest.columns["state"] != "abandoned":
                quests_by_key[link.key].after.append(DraftLink(link.line, quest.key))


def _close_past_events(
    job: ImportJob, entries: list[CalendarEntry], drafts: list[RecordDraft]
) -> None:
    """Mark events from before today as done, or they would be offered as work."""
    event_lines = {entry.line for entry in entries if entry.is_foreign_event}
    start_of_today, _ = whole_day_range(clock.to_ms(job.now))
    closed = []
    for draft in drafts:
        columns = draft.columns
        if draft.line not in event_lines or draft.table is not QUESTS or columns["state"] != "open":
            continue
        start = columns["scheduled_start_at"]
        end = max(start, columns["scheduled_end_at"] or start)
        if end < start_of_today:
            columns |= {"state": "done", "outcome": _PAST_EVENT_OUTCOME, "resolved_at": end}
            closed.append(draft)
    if closed:
        warning = f"{format_count(len(closed), 'event')} from before today went in as done."
        closed[0].warnings.append(Remark(closed[0].line, warning, "past_events"))


def _draft_questlines(drafts: list[RecordDraft]) -> list[RecordDraft]:
    """A questline is private if all of its entries are."""
    questlines: dict[str, RecordDraft] = {}
    for draft in drafts:
        key = draft.questline
        if not key:
            continue
        if key not in questlines:
            columns = {"title": key.removeprefix(QUESTLINE_PREFIX), "private": True}
            questlines[key] = RecordDraft(QUESTLINES, draft.line, key, columns, by_title=True)
        if not draft.columns.get("private"):
            questlines[key].columns["private"] = False
    return list(questlines.values())
