"""The projects whose records a folder's user may be missing."""

import sqlite3
from pathlib import Path

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of, path_text
from ghostpaw_core.projects.folder_history import list_recorded_projects
from ghostpaw_core.projects.recognition import ProjectMatch
from ghostpaw_core.projects.upgrade_claims import find_unconfirmed_projects


def find_earlier_projects(db: sqlite3.Connection, match: ProjectMatch) -> list[str]:
    """Their current names, the likeliest first. A project that is given by name has none."""
    if match.folder is None:
        return []
    checkout = checkout_of(match.folder)
    home = checkout.home if checkout else match.folder
    names = [*match.earlier, *list_recorded_projects(db, match.scope, home)]
    if checkout:
        names.extend(_projects_before_git_init(db, checkout))
    names.extend(find_unconfirmed_projects(db, match.scope, [home, match.folder], checkout))

    projects: list[str] = []
    for name in names:
        project = registry.current_name(db, name)
        if project not in (match.scope, *match.parts, *projects):
            projects.append(project)
    return projects


def _projects_before_git_init(db: sqlite3.Connection, checkout: Checkout) -> list[str]:
    """Those of the folders that were used outside git, and are now in this repository."""
    plain_folders = registry.list_marks(db, "plain")
    if not plain_folders:
        return []
    # Folders are ruled out by their text before any file is read.
    worktrees = tuple(path_text(worktree) for worktree in checkout.worktrees)
    projects = []
    for folder, project in plain_folders.items():
        if folder.startswith(worktrees):
            nearest = checkout_of(Path(folder))
            if nearest and nearest.store == checkout.store:
                projects.append(project)
    return projects
