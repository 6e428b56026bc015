"""Importing Backlog.md's tasks. Each is one quest, and a milestone is a questline."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_core.transfer.front_matter import split_front_matter
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.times import last_ms
from ghostpaw_questlog._formats.backlog.body import parse_body
from ghostpaw_questlog._formats.backlog.fields import Fields
from ghostpaw_questlog._formats.backlog.layout import find_place
from ghostpaw_questlog._formats.draft import RESOLVED_STATES, DraftLink, RecordDraft
from ghostpaw_questlog._formats.following.task_fields import set_aside, set_priority
from ghostpaw_questlog._formats.following.tracker_saver import save_tracker

_DEFAULT_STATUSES = ["to do", "in progress", "done"]
_SETTINGS_FILES = ("config.yml", "config.yaml", "../backlog.config.yml")
_DATE_FIELDS = ("created_date", "updated_date", "due_date")
_LIST_LABELS = {
    "references": "References",
    "documentation": "Documentation",
    "modified_files": "Modified files",
    "reporter": "Reported by",
}
# Any other field is reported as lost.
_KNOWN_FIELDS = {
    *("id", "title", "status", "priority", "assignee", "labels", "type", "project", "milestone"),
    *("dependencies", "parent_task_id", "parent", "subtasks", "ordinal"),
    *_DATE_FIELDS,
    *_LIST_LABELS,
}
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


class _Task(NamedTuple):
    job: ImportJob
    fields: Fields
    quest: RecordDraft


def load(job: ImportJob) -> None:
    load_together([job])


def load_together(jobs: Sequence[ImportJob]) -> None:
    jobs_by_root: dict[Path | None, list[ImportJob]] = defaultdict(list)
    for job in jobs:
        jobs_by_root[find_place(job.source).root].append(job)
    for root, jobs_of_backlog in jobs_by_root.items():
        _load_backlog(root, jobs_of_backlog)


def _load_backlog(root: Path | None, jobs: Sequence[ImportJob]) -> None:
    statuses = _read_statuses(root)
    tasks = []
    drafts: dict[RecordDraft, ImportJob] = {}
    # An archived task's id is given out again, and a link means the later task.
    in_order = sorted(jobs, key=lambda job: not find_place(job.source).is_archived)
    for job in jobs[0].with_progress("Reading", in_order):
        with job.at_line(1):
            if find_place(job.source).folder == "milestones":
                drafts[_draft_milestone(job.source)] = job
                continue
            fields = Fields(job.source)
            tasks.append(_Task(job, fields, _draft_quest(job.source, fields, statuses)))
    _link_tasks(tasks)
    _join_milestones(root, tasks, drafts)
    save_tracker(jobs[0], drafts | {task.quest: task.job for task in tasks})


def _read_statuses(root: Path | None) -> list[str]:
    """The board's columns in lower case. The last is that of finished tasks."""
    if root is None:
        return _DEFAULT_STATUSES
    for name in _SETTINGS_FILES:
        if source := _read_side_file(root / name):
            settings = Fields(source, f"---\n{source.text}\n---\n")
            return [status.lower() for status in settings.names("statuses")] or _DEFAULT_STATUSES
    return _DEFAULT_STATUSES


def _read_side_file(path: Path) -> Source | None:
    is_link = path.is_symlink() or path.parent.is_symlink()
    if is_link or not path.is_file() or path.stat().st_size > MARKDOWN_BYTES:
        return None
    return Source.read(path, show_path=True)


def _draft_quest(source: Source, fields: Fields, statuses: list[str]) -> RecordDraft:
    body = parse_body(split_front_matter(source.text)[1])
    columns = {
        "title": fields.required_text("title"),
        "objective": body.objective or None,
        "assignee": ", ".join(name.removeprefix("@") for name in fields.names("assignee")) or None,
        "created_at": fields.time("created_date"),
        "updated_at": fields.time("updated_date") or fields.time("created_date"),
    }
    if due := fields.day_or_time("due_date"):
        columns["due_at"] = last_ms(due, "due_date")
    tags = fields.names("labels") + fields.texts("project")
    tags += [name for name in fields.texts("type") if name.lower() != "task"]
    quest = RecordDraft(QUESTS, 1, fields.required_text("id").lower(), columns, tags)
    set_priority(quest, fields.text("priority"))
    _set_state(quest, source, fields.text("status"), statuses)

    for name, label in _LIST_LABELS.items():
        if text := fields.text(name):
            quest.add_text(f"{label}: {text}")
    if body.notes:
        quest.add_note(body.notes)
    for comment in body.comments:
        quest.add_note(comment.text, comment.author)
    if body.summary and columns["state"] in RESOLVED_STATES:
        columns["outcome"] = body.summary
    elif body.summary:
        quest.add_note(body.summary)
    _report_lost_fields(quest, fields)
    return quest


def _set_state(quest: RecordDraft, source: Source, status: str, statuses: list[str]) -> None:
    place = find_place(source)
    word = re.sub("[-_]", " ", status.lower())
    columns = quest.columns
    columns["state"] = "open"
    if word == "done" or status.lower() == statuses[-1] or place.folder == "completed":
        columns["state"] = "done"
        columns["outcome"] = f"{status or 'Completed'} in Backlog.md."
    elif place.is_archived:
        columns["state"] = "abandoned"
        columns["outcome"] = "Archived in Backlog.md."
    elif place.folder == "drafts":
        set_aside(quest, "draft")
    elif word == "in progress":
        columns["state"] = "in_progress"
    elif word in ("", "to do", "todo"):
        return
    elif word != "draft" and status.lower() in _statuses_before_work(statuses):
        quest.tags.append(status.lower())
    else:
        set_aside(quest, status.lower())


def _statuses_before_work(statuses: list[str]) -> list[str]:
    if "in progress" in statuses:
        return statuses[: statuses.index("in progress")]
    return statuses[:1]


def _report_lost_fields(quest: RecordDraft, fields: Fields) -> None:
    for name in fields.filled_names():
        if name not in _KNOWN_FIELDS:
            quest.cannot_map(f"The field {clip(name, 60)!r}.", fields.line(name))
        elif name in _DATE_FIELDS and fields.day_or_time(name) is None:
            problem = f"The {name} {clip(fields.text(name), 60)!r}; write it as 2027-01-31."
            quest.cannot_map(problem, fields.line(name))


def _link_tasks(tasks: Sequence[_Task]) -> None:
    """A task waits for its dependencies and its subtasks, but not for one that was archived."""
    quests = {_plain_id(task.quest.key, task.quest.key): task.quest for task in tasks}
    for _, fields, quest in tasks:
        line = fields.line("dependencies")
        for name in fields.names("dependencies"):
            prior = _find_quest(quests, name, quest.key)
            if prior is None:
                quest.after.append(DraftLink(line, _full_id(name, quest.key)))
            elif prior.columns["state"] == "abandoned":
                quest.cannot_map("A link to an archived task, which blocks nothing.", line)
            else:
                quest.after.append(DraftLink(line, prior.key))
    for _, fields, quest in tasks:
        parent_id = fields.text("parent_task_id") or fields.text("parent")
        if not parent_id:
            continue
        parent = _find_quest(quests, parent_id, quest.key)
        if parent is None:
            problem = f"The parent {clip(parent_id, 60)!r}. Import the folder to link them."
            quest.cannot_map(problem, fields.line("parent_task_id"))
            continue
        waits_for_parent = any(link.key == parent.key for link in quest.after)
        if not waits_for_parent and quest.columns["state"] != "abandoned":
            parent.after.append(DraftLink(1, quest.key))


def _find_quest(quests: dict[str, RecordDraft], name: str, own_id: str) -> RecordDraft | None:
    """A project that has changed its prefix may still say `task-7` in its links."""
    number = name.lower().removeprefix("task-") or name
    return quests.get(_plain_id(name, own_id)) or quests.get(_plain_id(number, own_id))


def _full_id(name: str, own_id: str) -> str:
    """A bare number has the prefix of the task that names it."""
    prefix, hyphen, _ = own_id.partition("-")
    if hyphen and name[0].isdigit():
        return f"{prefix}-{name}"
    return name.lower()


def _plain_id(name: str, own_id: str) -> str:
    """`TASK-007`, `task-7` and `7` are one id."""
    return _LEADING_ZEROS.sub("", _full_id(name, own_id))


def _draft_milestone(source: Source) -> RecordDraft:
    fields = Fields(source)
    description = parse_body(split_front_matter(source.text)[1]).objective
    columns = {"title": fields.required_text("title"), "description": description or None}
    return RecordDraft(QUESTLINES, 1, fields.required_text("id").lower(), columns)


def _join_milestones(
    root: Path | None, tasks: Sequence[_Task], drafts: dict[RecordDraft, ImportJob]
) -> None:
    """A task names its milestone by id or title. One that isn't in `drafts` yet is added."""
    milestones = {}
    for milestone in [*_read_other_milestones(root), *drafts]:
        milestones[milestone.columns["title"].lower()] = milestone
        milestones[milestone.key] = milestone
    for job, fields, quest in tasks:
        name = fields.text("milestone")
        if not name:
            continue
        without_file = RecordDraft(QUESTLINES, 1, name.lower(), {"title": name})
        milestone = milestones.setdefault(name.lower(), without_file)
        drafts.setdefault(milestone, job)
        quest.questline = milestone.key


def _read_other_milestones(root: Path | None) -> list[RecordDraft]:
    """A task that is imported alone gets its milestone's title from the folder."""
    if root is None:
        return []
    paths = [*root.glob("archive/milestones/m-*.md"), *root.glob("milestones/m-*.md")]
    return [_draft_milestone(source) for source in map(_read_side_file, paths) if source]
