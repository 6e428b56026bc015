"""One checklist item as a quest, or as a repeatable if it recurs."""

from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_questlog._formats.checklist.marks import Marks
from ghostpaw_questlog._formats.draft import Draft
from ghostpaw_questlog._formats.rhythms import wall_seconds
from ghostpaw_questlog._records import fields
from ghostpaw_questlog._records.fields import When
from ghostpaw_questlog._records.tables import QUESTS, REPEATABLES, Table
from ghostpaw_questlog._recurrence import parse_rule
from ghostpaw_questlog._recurrence.repeatables import zone_name
from ghostpaw_questlog._recurrence.rule import never_skipping

_OUTCOMES = {"done": "Ticked in the checklist.", "abandoned": "Cancelled in the checklist."}
# In the order in which Obsidian Tasks looks for the date that a rhythm counts from.
_PLANS = ("due_at", "scheduled_start_at", "not_before_at")


def as_quest(line: int, state: str, marks: Marks) -> Draft:
    draft = _draft(QUESTS, line, marks)
    draft.columns |= {"state": state, "outcome": _OUTCOMES.get(state)}
    for column, when in marks.times.items():
        to_ms = fields.last_ms if column == "due_at" else fields.first_ms
        draft.columns[column] = to_ms(when, column)
        if column == "scheduled_start_at" and fields.is_day(when):
            draft.columns |= {"all_day": 1, "scheduled_end_at": fields.last_ms(when, column)}
    return draft


def as_repeatable(line: int, marks: Marks, rrule: str, now: datetime) -> Draft:
    plans = {name: marks.times[name] for name in _PLANS if name in marks.times}
    first: When = next(iter(plans.values()), clock.local(now).date())
    anchor, zone = fields.first_ms(first, "The date"), clock.zone()
    all_day = all(map(fields.is_day, plans.values())) and not parse_rule(rrule).names_times
    draft = _draft(REPEATABLES, line, marks)
    draft.columns |= {
        "rrule": never_skipping(rrule, fields.day_of(anchor)),
        "anchor_at": anchor,
        "timezone": zone_name(zone),
        "all_day": int(all_day),
        "after_completion": marks.after_completion,
    }
    for name, when in plans.items():
        to_ms = fields.last_ms if name == "due_at" and not all_day else fields.first_ms
        offset = wall_seconds(anchor, to_ms(when, name) // 1000 * 1000, zone)
        if name == "not_before_at" and "due_at" in plans:
            offset = min(offset, draft.columns["due_offset_seconds"])
        draft.columns[name.removesuffix("_at") + "_offset_seconds"] = offset
    return draft


def begins_off_its_rule(repeatable: Draft, marks: Marks) -> bool:
    """Whether the item's own date isn't one of its rhythm's, and so needs a quest of its own."""
    first, last = fields.whole_days(repeatable.columns["anchor_at"])
    return not marks.times.keys().isdisjoint(_PLANS) and not repeatable.schedule.count(first, last)


def _draft(table: Table, line: int, marks: Marks) -> Draft:
    draft = Draft(
        table, line, "", {"title": marks.title, "priority": marks.priority}, [*marks.tags]
    )
    if created := marks.times.get("created_at"):
        draft.columns["created_at"] = fields.first_ms(created, "created_at")
    for what in marks.unread:
        draft.cannot_map(what)
    return draft
