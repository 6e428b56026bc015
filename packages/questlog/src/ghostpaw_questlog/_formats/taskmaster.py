"""Task Master's `tasks.json`: one list of tasks, or one under each of its tags."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._formats.draft import (
    RESOLVED_STATES,
    SOMEDAY,
    DraftLink,
    RecordDraft,
    join_paragraphs,
)
from ghostpaw_questlog._formats.following.task_fields import set_aside, set_priority
from ghostpaw_questlog._formats.following.tracker_saver import save_tracker
from ghostpaw_questlog._formats.json_entries import JsonEntry

# Task Master puts the tasks of a file without tags under this one.
_DEFAULT_TAG = "master"
_STATES = {
    "": "open",
    "pending": "open",
    "in_progress": "in_progress",
    "review": "in_progress",
    "done": "done",
    "completed": "done",
    "cancelled": "abandoned",
}
_OUTCOMES = {"done": "Done in Task Master.", "abandoned": "Cancelled in Task Master."}
_SECTION_LABELS = {
    "description": "",
    "details": "Details:\n",
    "teststrategy": "Test strategy:\n",
    "acceptancecriteria": "Accepted when:\n",
}
# Any other field is reported as lost.
_KNOWN_FIELDS = {
    *("id", "title", "status", "priority", "dependencies", "subtasks", "assignee", "tags"),
    *("createdat", "updatedat", "parentid", "parenttaskid", *_SECTION_LABELS),
}


@dataclass
class _Task:
    """A subtask's `id` starts with its parent's, as in `4.2`."""

    id: str
    entry: JsonEntry
    quest: RecordDraft
    parent: "_Task | None"
    subtasks: list["_Task"] = field(default_factory=list)


def load(job: ImportJob) -> None:
    drafts = []
    for tag, keys in _find_task_lists(job):
        tasks: dict[str, _Task] = {}
        for line, fields in job.source.nested_records(keys):
            with job.at_line(line):
                _read_task(JsonEntry(line, fields), tag, None, tasks)
        for task in tasks.values():
            with job.at_line(task.entry.line):
                _link_task(task, tag, tasks)
        if tasks and tag != _DEFAULT_TAG:
            drafts.append(_draft_questline(job, tag, tasks.values()))
        drafts += [task.quest for task in tasks.values()]
    save_tracker(job, dict.fromkeys(drafts, job))


def _find_task_lists(job: ImportJob) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each tag, with the keys that lead to its list."""
    records = list(job.source.records())
    if len(records) > 1:
        raise job.source.error(records[1][0], "A tasks.json is one JSON object, but more follows.")
    document = job.source.first_record
    keys_by_tag: dict[str, tuple[str, ...]] = {}
    for name, value in document.items():
        if isinstance(value, dict) and "tasks" in value:
            if not isinstance(value["tasks"], list | None):
                raise job.source.error(1, f"The tasks of {clip(name, 60)!r} must be a list.")
            keys_by_tag[name] = (name, "tasks")
    if isinstance(document.get("tasks"), list):
        if _DEFAULT_TAG in keys_by_tag:
            job.cannot_map(1, f"A list of tasks without a tag, beside that of {_DEFAULT_TAG!r}.")
        keys_by_tag.setdefault(_DEFAULT_TAG, ("tasks",))
    if not keys_by_tag:
        raise job.source.error(1, "There is no list of tasks.")
    yield from keys_by_tag.items()


def _read_task(entry: JsonEntry, tag: str, parent: _Task | None, tasks: dict[str, _Task]) -> None:
    """Add the task and its subtasks to `tasks`."""
    task_id = _drop_point_zero(entry.required_text("id"))
    if parent and not task_id.startswith(f"{parent.id}."):
        task_id = f"{parent.id}.{task_id}"
    first_id = task_id
    # Models write these files, and do repeat an id. Links lead to its first task.
    repeats = 1
    while task_id in tasks:
        repeats += 1
        task_id = f"{first_id}~{repeats}"
    task = _Task(task_id, entry, _draft_quest(entry, f"{tag}:{task_id}"), parent)
    if task_id != first_id:
        task.quest.cannot_map(
            f"A second task with the id {clip(first_id, 60)}, to which no link leads."
        )
    tasks[task_id] = task
    if parent:
        parent.subtasks.append(task)
        _inherit_from_parent(task, parent)
    for subtask in entry.entries("subtasks"):
        _read_task(subtask, tag, task, tasks)


def _draft_quest(entry: JsonEntry, key: str) -> RecordDraft:
    sections = []
    for name, label in _SECTION_LABELS.items():
        if text := "\n".join(entry.texts(name)):
            sections.append(label + text)
    state = _STATES.get(entry.word("status"), "open")
    columns = {
        "title": entry.required_text("title"),
        "objective": join_paragraphs(*sections) or None,
        "state": state,
        "outcome": _OUTCOMES.get(state),
        "assignee": entry.text("assignee"),
        "created_at": entry.time("createdat"),
        "updated_at": entry.time("updatedat"),
    }
    quest = RecordDraft(QUESTS, entry.line, key, columns, entry.names("tags"))
    set_priority(quest, entry.text("priority") or "")
    if entry.word("status") == "review":
        quest.tags.append("review")
    entry.report_unknown_fields(_KNOWN_FIELDS, quest)
    return quest


def _inherit_from_parent(task: _Task, parent: _Task) -> None:
    columns = task.quest.columns
    parent_columns = parent.quest.columns
    if "priority" not in task.entry:
        columns["priority"] = parent_columns["priority"]
    # Task Master never offers what is left under a finished task.
    if parent_columns["state"] in RESOLVED_STATES and columns["state"] not in RESOLVED_STATES:
        columns["state"] = parent_columns["state"]
        columns["outcome"] = f"Left unfinished when Task Master closed its task {parent.id}."


def _link_task(task: _Task, tag: str, tasks: dict[str, _Task]) -> None:
    """A task waits for its subtasks, and they wait for what it does. Parents come first."""
    line = task.entry.line
    prior_ids = _dependencies_of(task, tasks)
    status = task.entry.word("status")
    if task.quest.columns["state"] == "open":
        is_waiting = any(_is_unfinished(tasks.get(prior_id)) for prior_id in prior_ids)
        if status not in _STATES and not (status == "blocked" and is_waiting):
            set_aside(task.quest, task.entry.required_text("status").lower())
        if task.parent and task.parent.quest.columns.get("not_before_at"):
            task.quest.columns["not_before_at"] = SOMEDAY
    if task.parent:
        inherited_ids = _dependencies_of(task.parent, tasks)
        own_family = f"{task.parent.id}."
        prior_ids += [
            one for one in inherited_ids if one in tasks and not one.startswith(own_family)
        ]
    for subtask in task.subtasks:
        if subtask.quest.columns["state"] != "abandoned":
            prior_ids.append(subtask.id)
    task.quest.after = [DraftLink(line, f"{tag}:{prior_id}") for prior_id in prior_ids]


def _dependencies_of(task: _Task, tasks: dict[str, _Task]) -> list[str]:
    """In a subtask, a plain number means its sibling, if there is one."""
    ids = []
    for name in map(_drop_point_zero, task.entry.names("dependencies")):
        prior_id = name
        if task.parent and "." not in name:
            sibling_id = f"{task.parent.id}.{name}"
            if sibling_id in tasks and sibling_id != task.id:
                prior_id = sibling_id
        # It is the parent that waits.
        if not task.parent or prior_id != task.parent.id:
            ids.append(prior_id)
    return ids


def _drop_point_zero(task_id: str) -> str:
    """Some programs write the number 4 as `4.0`. Subtasks count from 1."""
    return task_id.removesuffix(".0")


def _is_unfinished(task: _Task | None) -> bool:
    return task is not None and task.quest.columns["state"] != "done"


def _draft_questline(job: ImportJob, tag: str, tasks: Collection[_Task]) -> RecordDraft:
    line = min(task.entry.line for task in tasks)
    with job.at_line(line):
        metadata = JsonEntry(line, job.source.first_record[tag].get("metadata") or {}, "metadata")
        columns = {"title": tag, "description": metadata.text("description")}
    for task in tasks:
        task.quest.questline = tag
    return RecordDraft(QUESTLINES, line, tag, columns)
