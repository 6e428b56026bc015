"""Taskwarrior's `task export`."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from itertools import chain, islice

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS, REPEATABLES
from ghostpaw_questlog._entities.shared.times import zone_name
from ghostpaw_questlog._formats.draft import Columns, DraftLink, RecordDraft
from ghostpaw_questlog._formats.json_entries import JsonEntry, latest_entries_by_id, read_entries
from ghostpaw_questlog._formats.rule_conversion import wall_seconds, whole_second
from ghostpaw_questlog._formats.saving import save_drafts

_STATUSES = ("pending", "waiting", "completed", "deleted", "recurring")
_PRIORITIES = {"h": 1, "m": 2, "l": 3, "": 2}
_ENDINGS = {
    "completed": {"state": "done", "outcome": "Completed in Taskwarrior."},
    "deleted": {"state": "abandoned", "outcome": "Deleted in Taskwarrior."},
}
# Any other field is reported as lost.
_KNOWN_FIELDS = {
    *("uuid", "description", "status", "entry", "modified", "start", "end", "due", "wait"),
    *("scheduled", "project", "priority", "tags", "annotations", "depends", "parent"),
    *("id", "urgency", "recur", "rtype", "mask", "imask"),
}
# Each unit's spellings, without a plural's s, and the frequency and interval that it stands for.
_UNITS = {
    "h|hr|hour|hourly": ("HOURLY", 1),
    "d|day|daily": ("DAILY", 1),
    "w|wk|week|weekly|sennight": ("WEEKLY", 1),
    "biweekly|fortnight": ("WEEKLY", 2),
    "m|mo|mth|mnth|month|monthly": ("MONTHLY", 1),
    "bimonthly": ("MONTHLY", 2),
    "q|qtr|qrtr|quarter|quarterly": ("MONTHLY", 3),
    "semiannual": ("MONTHLY", 6),
    "y|yr|year|yearly|annual": ("YEARLY", 1),
    "biannual|biyearly": ("YEARLY", 2),
}
# A count and a unit, such as `weekly`, `3 days`, `P2W` or `PT6H`. `PT5M` is minutes, and no match.
_DURATION = re.compile(r"(?:p|pt(?=\d+h))?(?P<count>[1-9][0-9]{0,5})? ?(?P<unit>[a-z]+?)s?")
_MOST_CHILDREN = 100_000
# How far from a child's due time its occurrence is looked for.
_DRIFT_MS = 3 * clock.DAY_MS

# Taskwarrior keeps a recurring task as a template, and makes a child task for each occurrence.
_Child = tuple[JsonEntry, RecordDraft]


def load(job: ImportJob) -> None:
    entries = read_entries(job, "tasks")
    tasks = latest_entries_by_id(
        job, entries, id_field="uuid", title_field="description", time_field="modified"
    )
    drafts: dict[str, RecordDraft] = {}
    questlines: dict[str, RecordDraft] = {}
    children: dict[str, list[_Child]] = defaultdict(list)
    for key, task in job.with_progress("Reading", tasks.items()):
        with job.at_line(task.line):
            draft = _draft_task(key, task, clock.to_ms(job.now))
            drafts[key] = draft
            if project := task.text("project"):
                draft.questline = f"project:{project}"
                questline = RecordDraft(QUESTLINES, task.line, draft.questline, {"title": project})
                questlines.setdefault(project, questline)
            if parent := task.text("parent"):
                children[parent].append((task, draft))
    for key, draft in drafts.items():
        with job.at_line(draft.line):
            if draft.table is REPEATABLES:
                _link_children(tasks[key], draft, children.pop(key, []))
            _drop_deleted_prerequisites(draft, drafts)
    # The template of these children isn't in the file, but an earlier import may have brought it.
    for task, draft in chain.from_iterable(children.values()):
        with job.at_line(draft.line):
            draft.series = task.text("parent")
            draft.columns["spawned_for_at"] = task.time("due")
    save_drafts(job, [*questlines.values(), *drafts.values()])


def _draft_task(key: str, task: JsonEntry, now: int) -> RecordDraft:
    """A template becomes a repeatable if we can read its recurrence. Any other task is a quest."""
    status = limits.choice(task.word("status") or "pending", "status", _STATUSES)
    draft = RecordDraft(QUESTS, task.line, key, {}, task.names("tags"))
    draft.columns = {
        "title": task.required_text("description"),
        "created_at": task.time("entry"),
        "updated_at": task.time("modified"),
        "priority": _PRIORITIES.get(task.word("priority")),
    }
    if draft.columns["priority"] is None:
        draft.cannot_map("A priority other than H, M and L.")
    if "parent" not in task and (status == "recurring" or "recur" in task):
        if recurrence := _repeatable_columns(task, status, now):
            draft.table = REPEATABLES
            draft.columns |= recurrence
        else:
            recur = clip(task.text("recur") or "", 60)
            draft.cannot_map(f"The recurrence {recur!r}: the task was added once.")
    if draft.table is QUESTS:
        draft.columns |= _quest_columns(task, status)
        draft.after = [DraftLink(task.line, uuid) for uuid in task.names("depends")]
    for note in task.entries("annotations"):
        if text := note.text("description"):
            draft.add_note(text, at=note.time("entry"))
    task.report_unknown_fields(_known_fields(task, draft), draft)
    return draft


def _known_fields(task: JsonEntry, draft: RecordDraft) -> set[str]:
    if draft.table is REPEATABLES:
        return (_KNOWN_FIELDS - {"depends"}) | {"until"}
    if "parent" in task:
        return _KNOWN_FIELDS | {"until"}
    return _KNOWN_FIELDS


def _quest_columns(task: JsonEntry, status: str) -> Columns:
    return {
        "state": "in_progress" if "start" in task else "open",
        "started_at": task.time("start"),
        "resolved_at": task.time("end"),
        "not_before_at": task.time("wait"),
        "due_at": task.time("due", end_of_day=True),
        "scheduled_start_at": task.time("scheduled"),
        **_ENDINGS.get(status, {}),
    }


def _repeatable_columns(task: JsonEntry, status: str, now: int) -> Columns | None:
    """None if the template has no due time, or a recurrence that we can't read."""
    due = task.time("due", end_of_day=True)
    until = task.time("until", end_of_day=True)
    if due is None:
        return None
    rule = _recur_to_rule(task.text("recur") or "", clock.to_local(clock.from_ms(due)))
    if not rule:
        return None
    if until is not None:
        rule += f";UNTIL={clock.from_ms(until).astimezone(UTC):%Y%m%dT%H%M%SZ}"
    zone = clock.zone()
    columns: Columns = {"rrule": rule, "anchor_at": whole_second(due), "timezone": zone_name(zone)}

    wait = task.time("wait")
    if wait is not None:
        columns["due_offset_seconds"] = 0
        columns["not_before_offset_seconds"] = min(wall_seconds(due, wait, zone), 0)
    scheduled = task.time("scheduled")
    if scheduled is not None:
        columns["due_offset_seconds"] = 0
        columns["scheduled_start_offset_seconds"] = wall_seconds(due, scheduled, zone)
    if status in _ENDINGS or (until is not None and until < now):
        columns["archived_at"] = task.time("end") or now
    return columns


def _recur_to_rule(recur: str, first: datetime) -> str | None:
    if recur.lower() == "weekdays":
        return "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
    duration = _DURATION.fullmatch(recur.lower())
    if duration is None:
        return None
    for spellings, (frequency, unit_interval) in _UNITS.items():
        if duration["unit"] in spellings.split("|"):
            rule = f"FREQ={frequency}"
            interval = unit_interval * int(duration["count"] or 1)
            if interval > 1:
                rule += f";INTERVAL={interval}"
            return clamp_to_month_end(rule, first)
    return None


def _link_children(template: JsonEntry, repeatable: RecordDraft, children: list[_Child]) -> None:
    """Tie each child to its occurrence, and spawn none of those that Taskwarrior made.

    They are matched by number, as its times drift from ours at clock changes and month ends.
    """
    schedule = repeatable.schedule
    anchor = repeatable.columns["anchor_at"]
    # `imask` is a child's number from 0, and `mask` has a letter for each child that was made.
    numbers = [child.integer("imask") for child, _ in children]
    made_count = len(template.text("mask") or "")
    needed_count = max([made_count, *(number + 1 for number in numbers if number)])
    later_occurrences = islice(schedule.between(anchor + 1), min(needed_count, _MOST_CHILDREN))
    occurrences = [anchor, *later_occurrences]

    taken: set[int] = set()
    for (child, draft), number in zip(children, numbers, strict=True):
        if number is not None and number < len(occurrences):
            occurrence = occurrences[number]
        else:
            occurrence = _nearest_occurrence(schedule, draft.columns.get("due_at") or anchor)
        if occurrence in taken:
            draft.cannot_map("A second task for one occurrence, which now stands alone.")
        elif draft.table is QUESTS:
            draft.series = child.text("parent")
            draft.columns["spawned_for_at"] = occurrence
            taken.add(occurrence)
    repeatable.columns["spawned_until"] = max([*occurrences[:made_count], *taken], default=None)


def _nearest_occurrence(schedule: Schedule, due: int) -> int:
    nearby = schedule.between(due - _DRIFT_MS, due + _DRIFT_MS)
    return min(nearby, key=lambda occurrence: abs(occurrence - due), default=due)


def _drop_deleted_prerequisites(draft: RecordDraft, drafts: dict[str, RecordDraft]) -> None:
    """A deleted task blocks nothing in Taskwarrior, but an abandoned quest would."""
    kept = [
        link
        for link in draft.after
        if link.key not in drafts or drafts[link.key].columns.get("state") != "abandoned"
    ]
    if kept != draft.after:
        draft.cannot_map("A dependency on a deleted task.")
    draft.after = kept
