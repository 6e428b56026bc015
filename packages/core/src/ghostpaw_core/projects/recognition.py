"""Which project a folder belongs to."""

import os
import re
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of
from ghostpaw_core.projects.registry import Mark, find_project_by_mark
from ghostpaw_core.storage.queries import fetch_rows

# What `name_by_path` returns, such as `shop-3fa9c1`. The group is the folder's name.
PATH_NAME = re.compile(r"(.*)-[0-9a-f]{6}", re.DOTALL)
_LONGEST_FOLDER_NAME = 100


@dataclass
class ProjectMatch:
    """A folder's project, and the updates that the registry needs for it.

    `parts` are other projects that turn out to belong to this one, such as that of a subfolder
    that was used before `git init`. `columns` are new values for the project's row.
    """

    scope: str
    is_known: bool
    parts: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    columns: dict[str, object] = field(default_factory=dict)

    @property
    def has_updates(self) -> bool:
        return bool(self.parts or self.marks or self.columns)

    def save(self, db: sqlite3.Connection) -> None:
        registry.save_project(db, self.scope, self.marks, **self.columns)
        for part in self.parts:
            registry.move_project(db, part, self.scope)


def name_by_path(folder: Path, salt: str = "") -> str:
    """A short name that still tells two folders called `app` apart."""
    from hashlib import sha256

    digest = sha256(os.fsencode(f"{folder}{salt}")).hexdigest()
    return f"{_path_text(folder.name)[:_LONGEST_FOLDER_NAME]}-{digest[:6]}"


def match_project(db: sqlite3.Connection, folder: Path) -> ProjectMatch:
    """Find a folder's project without writing. `folder` is resolved, and need not exist."""
    checkout = checkout_of(folder)
    if checkout and checkout.is_intact:
        return _match_repository(db, folder, checkout)

    if checkout:
        # This is a worktree whose main folder was moved.
        old_paths = [checkout.top, checkout.store]
    else:
        # The folder may have been renamed while a server was running in it.
        old_paths = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    for path in old_paths:
        if scope := find_project_by_mark(db, "folder", _path_text(path)):
            return ProjectMatch(scope, is_known=True)
    return _match_plain_folder(db, folder)


def _match_plain_folder(db: sqlite3.Connection, folder: Path) -> ProjectMatch:
    name = name_by_path(folder)
    project = registry.find_project(db, name)
    if project is None:
        return ProjectMatch(name, is_known=False, columns={"folder": _path_text(folder)})
    match = ProjectMatch(project["scope"], is_known=True)
    if not project["folder"]:
        match.columns["folder"] = _path_text(folder)
    return match


def _match_repository(db: sqlite3.Connection, folder: Path, checkout: Checkout) -> ProjectMatch:
    origin = checkout.origin
    created_ns = checkout.created_ns
    # A deleted repository's inode is soon reused, so the creation time is part of the id.
    repository_id = f"{checkout.store.stat().st_ino}:{created_ns}"
    scope_by_id = find_project_by_mark(db, "repository", repository_id)
    if not scope_by_id:
        scope_by_id = _find_moved_project(db, checkout, origin)

    scope_by_origin = None
    former_origins = []
    if origin:
        scope_by_origin = find_project_by_mark(db, "origin", _path_text(origin))
        if scope_by_id and not scope_by_origin:
            former_origins = _former_origins(db, scope_by_id, repository_id)

    marks = _repository_marks(db, checkout, repository_id, origin, created_ns)
    if _is_copy_of_template(db, scope_by_id, former_origins):
        scope = _name_new_project(db, checkout, salt=f"{repository_id}{origin}")
    else:
        scope = scope_by_origin or scope_by_id or _name_new_project(db, checkout, repository_id)
        marks.extend(("left", former_origin) for former_origin in former_origins)

    project = registry.find_project(db, scope)
    match = ProjectMatch(scope, is_known=project is not None)
    match.marks = _missing_marks(db, scope, marks)
    if match.marks or not _has_repository_folder(project):
        match.columns = {"folder": _path_text(checkout.home), "is_repository": 1}
    # A repository that had no origin, and now has another project's, joins that project.
    if scope_by_id and scope_by_id != scope and not registry.marks_of(db, scope_by_id, "origin"):
        match.parts.append(scope_by_id)
    match.parts.extend(_find_folder_projects(db, scope, folder, checkout))
    return match


def _find_moved_project(
    db: sqlite3.Connection, checkout: Checkout, origin: str | None
) -> str | None:
    """The project of a repository that was moved from another disk, which changed its inode."""
    created_ns = checkout.created_ns
    if not created_ns:
        return None
    scope = find_project_by_mark(db, "birth", str(created_ns))
    if scope is None or (origin and registry.marks_of(db, scope, "origin")):
        return None
    for folder in registry.marks_of(db, scope, "folder"):
        original = Checkout(Path(folder), Path(folder))
        if original.store != checkout.store and original.created_ns == created_ns:
            # The original is still there, so this is a copy.
            return None
    return scope


def _former_origins(db: sqlite3.Connection, scope: str, repository_id: str) -> list[str]:
    """Those of the project's origins that this repository has had."""
    return [
        origin
        for origin in registry.marks_of(db, scope, "origin")
        if find_project_by_mark(db, "clone", f"{repository_id} {origin}")
    ]


def _is_copy_of_template(
    db: sqlite3.Connection, scope: str | None, former_origins: list[str]
) -> bool:
    """Whether another clone already left these origins for its own, and kept the project."""
    if not former_origins:
        return False
    return all(find_project_by_mark(db, "left", origin) == scope for origin in former_origins)


def _name_new_project(db: sqlite3.Connection, checkout: Checkout, salt: str) -> str:
    """Name it by its main folder's path, with `salt` if an earlier repository there has that."""
    name = name_by_path(checkout.home)
    project = registry.find_project(db, name)
    if project is None:
        return name
    if project["is_repository"]:
        return name_by_path(checkout.home, salt)
    return str(project["scope"])


def _repository_marks(
    db: sqlite3.Connection,
    checkout: Checkout,
    repository_id: str,
    origin: str | None,
    created_ns: int,
) -> list[Mark]:
    marks = [
        ("repository", repository_id),
        ("folder", str(checkout.top)),
        ("folder", str(checkout.store)),
    ]
    if origin:
        marks.append(("origin", origin))
        marks.append(("clone", f"{repository_id} {origin}"))
    # A copy has its original's creation time, and must not take that mark from it.
    if not find_project_by_mark(db, "birth", str(created_ns)):
        marks.append(("birth", str(created_ns)))
    return marks


def _missing_marks(db: sqlite3.Connection, scope: str, marks: list[Mark]) -> list[Mark]:
    """The marks that don't lead to the project yet, in the form in which they are stored."""
    missing = []
    for kind, value in marks:
        mark = _path_text(value)
        if find_project_by_mark(db, kind, mark) != scope:
            missing.append((kind, mark))
    return missing


def _has_repository_folder(project: sqlite3.Row | None) -> bool:
    """Whether the project is recorded as a repository, in a folder that still exists."""
    if project is None or not project["is_repository"]:
        return False
    return os.path.isdir(project["folder"] or "")


def _find_folder_projects(
    db: sqlite3.Connection, scope: str, folder: Path, checkout: Checkout
) -> list[str]:
    """The projects that are named by the path of a folder in this repository.

    The folders that count are the caller's, the top of its worktree, and those that are recorded.
    """
    sql = "SELECT scope, folder FROM ghostpaw_projects WHERE NOT is_repository AND scope != ?"
    projects = [row for row in fetch_rows(db, sql, (scope,)) if PATH_NAME.fullmatch(row["scope"])]
    if not projects:
        return []
    recorded_folders = [project["folder"] for project in projects if project["folder"]]
    folders = [folder, checkout.top, *_folders_in_repository(recorded_folders, checkout)]
    names = {name_by_path(path) for path in folders}
    return [project["scope"] for project in projects if project["scope"] in names]


def _folders_in_repository(folders: list[str], checkout: Checkout) -> list[Path]:
    if not folders:
        return []
    # This runs on every call, so folders are ruled out by their text before any file is read.
    worktrees = tuple(str(worktree) for worktree in checkout.worktrees)
    inside = []
    for folder in folders:
        if folder.startswith(worktrees):
            nearest = checkout_of(Path(folder))
            if nearest and nearest.store == checkout.store:
                inside.append(Path(folder))
    return inside


def _path_text(path: Path | str) -> str:
    """The path as text that SQLite can store: bytes that aren't UTF-8 are replaced."""
    return os.fsencode(path).decode(errors="replace")
