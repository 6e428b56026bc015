"""Recognizing Backlog.md's files, and what their place in its folder says."""

import re
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.front_matter import parse_front_matter

_RECORD_FOLDERS = ("tasks", "completed", "drafts", "milestones")
_PROSE_FOLDERS = ("docs", "decisions")
_ONLY_IN_TASKS = {"assignee", "labels", "dependencies", "parent_task_id"}
_TASK_ID = re.compile(r"(?!doc-|decision-)[a-z]+-\d+(?:\.\d+)*", re.IGNORECASE)
_MILESTONE_ID = re.compile(r"m-\d+", re.IGNORECASE)


class Place(NamedTuple):
    """`root` is the backlog's folder, and `folder` one in it such as `tasks`, if it is known."""

    root: Path | None = None
    folder: str = ""
    is_archived: bool = False


def find_place(source: Source) -> Place:
    if source.path is None:
        return Place()
    parent = source.path.parent.resolve()
    if parent.name not in _RECORD_FOLDERS:
        return Place()
    if parent.parent.name == "archive":
        return Place(parent.parent.parent, parent.name, is_archived=True)
    return Place(parent.parent, parent.name)


def recognizes(source: Source) -> bool:
    if not source.head_text.lstrip().startswith("---"):
        return False
    fields = {field.key: field.text for field in parse_front_matter(source.text)}
    if "id" not in fields:
        return False
    folder = find_place(source).folder
    if folder == "milestones":
        return bool(_MILESTONE_ID.fullmatch(fields["id"]))
    if _TASK_ID.fullmatch(fields["id"]):
        return bool(folder) or "status" in fields
    return "status" in fields and not _ONLY_IN_TASKS.isdisjoint(fields)


def is_backlog_prose(source: Source) -> bool:
    """Whether it is one of a backlog's documents or decisions, whose boxes are no tasks."""
    if source.path is None:
        return False
    for folder in source.path.resolve().parents:
        if folder.name in _PROSE_FOLDERS and folder.parent.name in ("backlog", ".backlog"):
            return True
    return False
