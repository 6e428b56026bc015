"""Upgrade step: finding the folders of projects that formats 1 and 2 named by a path.

unclaimed      the name of a project that was written here, in a folder that isn't recorded
former origin  an origin that was joined with others by a guess, and no longer leads there
"""

import os
import sqlite3
from pathlib import Path

from ghostpaw_core.projects import naming, registry
from ghostpaw_core.projects.checkout import Checkout, path_text
from ghostpaw_core.storage.queries import fetch_value


def name_by_path(folder: Path) -> str:
    """The name that those formats gave the folder's project."""
    from hashlib import sha256

    digest = sha256(os.fsencode(folder)).hexdigest()
    return f"{path_text(folder.name)[: naming.LONGEST_SHORT_NAME]}-{digest[:6]}"


def find_unclaimed_projects(db: sqlite3.Connection, folders: list[Path]) -> list[str]:
    """The projects that are waiting for one of these very folders."""
    if not fetch_value(db, "SELECT 1 FROM ghostpaw_project_marks WHERE kind = 'unclaimed'"):
        return []
    projects = []
    for folder in folders:
        project = registry.find_project_by_mark(db, "unclaimed", name_by_path(folder))
        if project and project not in projects:
            projects.append(project)
    return projects


def release_claim(db: sqlite3.Connection, project: str, scope: str) -> None:
    """The project's folder has turned up, and is in `scope`. No later one there can claim it."""
    registry.delete_marks(db, project, "unclaimed")
    if project != scope:
        registry.merge_project(db, project, scope, registry.random_key())


def find_unconfirmed_projects(
    db: sqlite3.Connection, scope: str, folders: list[Path], checkout: Checkout | None
) -> list[str]:
    """The projects that those formats would have taken for the folder's."""
    projects = []
    if checkout and checkout.origin:
        project = registry.find_project_by_mark(db, "former origin", path_text(checkout.origin))
        if project:
            projects.append(project)
    for folder in folders:
        row = registry.find_project(db, name_by_path(folder))
        if row and row["scope"] != scope and not row["folder"]:
            projects.append(row["scope"])
    return projects
