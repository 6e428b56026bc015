"""The projects that a folder was in before. They are only ever named, never joined.

An `earlier` mark belongs to the folder's present project, and holds the folder and an earlier one.
"""

import json
import os
import sqlite3
from pathlib import Path

from ghostpaw_core.projects import first_origin, registry
from ghostpaw_core.projects.checkout import checkout_of, path_text
from ghostpaw_core.projects.checkout_ids import read_repository_id


def record_change_of_project(
    db: sqlite3.Connection, home: Path, scope: str, left_projects: list[str]
) -> None:
    """The folder `home` is now in `scope`, and no longer in the `left_projects`."""
    earlier = []
    for mark in registry.list_marks(db, "earlier"):
        folder, project = json.loads(mark)
        if folder == path_text(home):
            earlier.append(registry.current_name(db, project))
            registry.delete_mark(db, "earlier", mark)

    has_returned = scope in earlier
    for project in left_projects:
        if source := _take_back_records(db, home, project):
            earlier.append(source)
        # After a wrong origin, don't go on suggesting a merge with another folder's project.
        elif not (has_returned and _has_other_folder(db, project)):
            earlier.append(project)
    marks = [("earlier", json.dumps([path_text(home), name])) for name in earlier if name != scope]
    registry.save_project(db, scope, marks)


def list_recorded_projects(db: sqlite3.Connection, scope: str, home: Path) -> list[str]:
    """The earlier projects of `home`, or of a folder of this project that has since been moved."""
    projects = []
    for mark in registry.marks_of(db, scope, "earlier"):
        folder, project = json.loads(mark)
        if folder == path_text(home) or not os.path.isdir(folder):
            projects.append(project)
    return projects


def _take_back_records(db: sqlite3.Connection, home: Path, project: str) -> str | None:
    checkout = checkout_of(home)
    if checkout is None:
        return None
    repository_id = read_repository_id(checkout.store)
    if repository_id is None:
        return None
    return first_origin.take_back_records(db, project, repository_id)


def _has_other_folder(db: sqlite3.Connection, scope: str) -> bool:
    return any(os.path.isdir(folder) for folder in registry.marks_of(db, scope, "folder"))
