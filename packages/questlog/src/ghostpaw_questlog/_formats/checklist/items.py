"""One checklist item as a quest, or as a repeatable if it recurs."""

from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end, parse_rule
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable
from ghostpaw_questlog._entities.shared.times import (
    When,
    day_of,
    first_ms,
    is_day,
    last_ms,
    whole_day_range,
    zone_name,
)
from ghostpaw_questlog._formats.checklist.marks import Marks
from ghostpaw_questlog._formats.draft import RecordDraft
from ghostpaw_questlog._formats.rule_conversion import wall_seconds, whole_second

_OUTCOMES = {"done": "Ticked in the checklist.", "abandoned": "Cancelled in the checklist."}
# In the order in which Obsidian Tasks looks for the date that a rhythm counts from.
_PLANNED_TIMES = ("due_at", "scheduled_start_at", "not_before_at")


def quest_draft(line: int, state: str, marks: Marks) -> RecordDraft:
    draft = _start_draft(QUESTS, line, marks)
    draft.columns |= {"state": state, "outcome": _OUTCOMES.get(state)}
    for column, when in marks.times.items():
        if column == "due_at":
            draft.columns[column] = last_ms(when, column)
        else:
            draft.columns[column] = first_ms(when, column)
        if column == "scheduled_start_at" and is_day(when):
            draft.columns |= {"all_day": 1, "scheduled_end_at": last_ms(when, column)}
    return draft


def repeatable_draft(line: int, marks: Marks, rrule: str, now: datetime) -> RecordDraft:
    plans = {name: marks.times[name] for name in _PLANNED_TIMES if name in marks.times}
    first: When = next(iter(plans.values()), clock.to_local(now).date())
    anchor = first_ms(first, "The date")
    zone = clock.zone()
    all_day = all(map(is_day, plans.values())) and not parse_rule(rrule).names_times
    draft = _start_draft(REPEATABLES, line, marks)
    draft.columns |= {
        "rrule": clamp_to_month_end(rrule, day_of(anchor)),
        "anchor_at": anchor,
        "timezone": zone_name(zone),
        "all_day": int(all_day),
        "after_completion": marks.after_completion,
    }
    for name, when in plans.items():
        to_ms = last_ms if name == "due_at" and not all_day else first_ms
        offset = wall_seconds(anchor, whole_second(to_ms(when, name)), zone)
        if name == "not_before_at" and "due_at" in plans:
            offset = min(offset, draft.columns["due_offset_seconds"])
        draft.columns[name.removesuffix("_at") + "_offset_seconds"] = offset
    return draft


def begins_off_its_rule(repeatable: RecordDraft, marks: Marks) -> bool:
    """Whether the item's own date isn't one of its rhythm's, and so needs a quest of its own."""
    first, last = whole_day_range(repeatable.columns["anchor_at"])
    has_date = any(name in marks.times for name in _PLANNED_TIMES)
    return has_date and not repeatable.schedule.count(first, last)


def _start_draft(table: RecordTable, line: int, marks: Marks) -> RecordDraft:
    """A draft with what quests and repeatables share. It gets its key later."""
    columns = {"title": marks.title, "priority": marks.priority}
    draft = RecordDraft(table, line, "", columns, list(marks.tags))
    if created := marks.times.get("created_at"):
        draft.columns["created_at"] = first_ms(created, "created_at")
    for problem in marks.problems:
        draft.cannot_map(problem)
    return draft
