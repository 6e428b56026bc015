"""Taskwarrior's `task export`."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from itertools import chain, islice

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS, REPEATABLES
from ghostpaw_questlog._entities.shared.times import zone_name
from ghostpaw_questlog._formats.draft import Columns, DraftLink, RecordDraft
from ghostpaw_questlog._formats.json_entries import JsonEntry, latest_entries_by_id, read_entries
from ghostpaw_questlog._formats.rule_conversion import wall_seconds
from ghostpaw_questlog._formats.saving import save_drafts

_STATUSES = ("pending", "waiting", "completed", "deleted", "recurring")
_PRIORITIES = {"h": 1, "m": 2, "l": 3, "": 2}
_RESOLVED = {
    "completed": {"state": "done", "outcome": "Completed in Taskwarrior."},
    "deleted": {"state": "abandoned", "outcome": "Deleted in Taskwarrior."},
}
_KNOWN = {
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
# `P2W` and `PT6H` are ISO 8601, where the M of `PT5M` is minutes.
_DURATION = re.compile(r"(?:p|pt(?=\d+h))?([1-9][0-9]{0,5})? ?([a-z]+?)s?")
_MOST_CHILDREN = 100_000


def load(job: ImportJob) -> None:
    entries = read_entries(job, "tasks")
    tasks = latest_entries_by_id(
        job, entries, id_field="uuid", title="description", changed="modified"
    )
    drafts: dict[str, RecordDraft] = {}
    projects: dict[str, RecordDraft] = {}
    children: dict[str, list[tuple[JsonEntry, RecordDraft]]] = defaultdict(list)
    for key, task in job.track("Reading", tasks.items()):
        with job.at(task.line):
            draft = drafts[key] = _draft(key, task, clock.to_ms(job.now))
            if project := task.text("project"):
                line = RecordDraft(QUESTLINES, task.line, f"project:{project}", {"title": project})
                draft.questline = projects.setdefault(project, line).key
            if parent := task.text("parent"):
                children[parent].append((task, draft))
    for key, draft in drafts.items():
        with job.at(draft.line):
            if draft.table is REPEATABLES:
                _take_children(tasks[key], draft, children.pop(key, []))
            _drop_deleted_prerequisites(draft, drafts)
    for task, draft in chain.from_iterable(children.values()):
        with job.at(draft.line):
            # An earlier import may have brought the template.
            draft.series, draft.columns["spawned_for_at"] = task.text("parent"), task.time("due")
    save_drafts(job, [*projects.values(), *drafts.values()])


def _draft(key: str, task: JsonEntry, now: int) -> RecordDraft:
    status = limits.choice(task.word("status") or "pending", "status", _STATUSES)
    draft = RecordDraft(QUESTS, task.line, key, {}, task.names("tags"))
    draft.columns = {
        "title": task.required("description"),
        "created_at": task.time("entry"),
        "updated_at": task.time("modified"),
        "priority": _PRIORITIES.get(task.word("priority")),
    }
    if draft.columns["priority"] is None:
        draft.cannot_map("A priority other than H, M and L.")
    is_template = "parent" not in task and (status == "recurring" or "recur" in task)
    if is_template and (rhythm := _rhythm(task, status, now)):
        draft.table = REPEATABLES
        draft.columns |= rhythm
    else:
        draft.columns |= _progress(task, status)
        draft.after = [DraftLink(task.line, uuid) for uuid in task.names("depends")]
        if is_template:
            recur = clip(task.text("recur") or "", 60)
            draft.cannot_map(f"The recurrence {recur!r}: the task was added once.")
    for note in task.entries("annotations"):
        if text := note.text("description"):
            draft.add_note(text, at=note.time("entry"))
    if draft.table is REPEATABLES:
        task.report_others(_KNOWN - {"depends"} | {"until"}, draft)
    else:
        task.report_others(_KNOWN | {"until"} if "parent" in task else _KNOWN, draft)
    return draft


def _progress(task: JsonEntry, status: str) -> Columns:
    return {
        "state": "in_progress" if "start" in task else "open",
        "started_at": task.time("start"),
        "resolved_at": task.time("end"),
        "not_before_at": task.time("wait"),
        "due_at": task.time("due", end_of_day=True),
        "scheduled_start_at": task.time("scheduled"),
        **_RESOLVED.get(status, {}),
    }


def _rhythm(task: JsonEntry, status: str, now: int) -> Columns | None:
    due, until = task.time("due", end_of_day=True), task.time("until", end_of_day=True)
    if due is None or not (
        rule := _rule(task.text("recur") or "", clock.local(clock.from_ms(due)))
    ):
        return None
    if until is not None:
        rule += f";UNTIL={clock.from_ms(until).astimezone(UTC):%Y%m%dT%H%M%SZ}"
    wait, scheduled = (
        None if at is None else wall_seconds(due, at, clock.zone())
        for at in map(task.time, ("wait", "scheduled"))
    )
    ended = status in _RESOLVED or (until is not None and until < now)
    return {
        "rrule": rule,
        "anchor_at": due // 1000 * 1000,
        "timezone": zone_name(clock.zone()),
        "due_offset_seconds": None if wait is None and scheduled is None else 0,
        "not_before_offset_seconds": wait and min(wait, 0),
        "scheduled_start_offset_seconds": scheduled,
        "archived_at": (task.time("end") or now) if ended else None,
    }


def _rule(recur: str, first: datetime) -> str | None:
    if recur.lower() == "weekdays":
        return "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
    found = _DURATION.fullmatch(recur.lower())
    unit = found and next((u for names, u in _UNITS.items() if found[2] in names.split("|")), None)
    if not (found and unit):
        return None
    frequency, interval = unit[0], unit[1] * int(found[1] or 1)
    rule = f"FREQ={frequency}" + f";INTERVAL={interval}" * (interval > 1)
    return clamp_to_month_end(rule, first)


def _take_children(
    task: JsonEntry, template: RecordDraft, children: list[tuple[JsonEntry, RecordDraft]]
) -> None:
    """Tie each child to its occurrence, and spawn none of those that Taskwarrior made.

    They are matched by number, as its times drift from ours at clock changes and month ends.
    """
    schedule, anchor = template.schedule, template.columns["anchor_at"]
    numbers = [child.integer("imask") for child, _ in children]
    made = len(task.text("mask") or "")
    wanted = min(
        max([made, *(number + 1 for number in numbers if number)], default=0), _MOST_CHILDREN
    )
    times = [anchor, *islice(schedule.between(anchor + 1), wanted)]
    taken: set[int] = set()
    for (child, draft), number in zip(children, numbers, strict=True):
        if number is not None and number < len(times):
            at = times[number]
        else:
            due = draft.columns.get("due_at") or anchor
            near = schedule.between(due - 3 * clock.DAY_MS, due + 3 * clock.DAY_MS)
            at = min(near, key=lambda one: abs(one - due), default=due)
        if at in taken:
            draft.cannot_map("A second task for one occurrence, which now stands alone.")
        elif draft.table is QUESTS:
            draft.series, draft.columns["spawned_for_at"] = child.text("parent"), at
            taken.add(at)
    template.columns["spawned_until"] = max([*times[:made], *taken], default=None)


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
