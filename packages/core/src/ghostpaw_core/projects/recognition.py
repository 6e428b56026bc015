"""Which project a folder belongs to: its origin's, else its repository id's, else its own.

This is on every hook's path. For a known folder it reads a few files and runs a few queries.
"""

import os
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import first_origin, naming, registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of, path_text
from ghostpaw_core.projects.checkout_ids import (
    ensure_repository_id,
    read_repository_id,
    stand_in_for_id,
)
from ghostpaw_core.projects.folder_history import record_change_of_project
from ghostpaw_core.projects.registry import Mark, find_project_by_mark
from ghostpaw_core.projects.upgrade_claims import find_unclaimed_projects, release_claim

_NAME_SALT = registry.random_key()


class ProjectMatch:
    """A folder's project, and the updates that the registry needs for it."""

    def __init__(self, scope: str, *, is_known: bool, folder: Path | None = None) -> None:
        self.scope = scope
        self.is_known = is_known
        self.folder = folder
        # Other projects whose records are about to join this one.
        self.parts: list[str] = []
        # Projects that the folder turns out to have left.
        self.earlier: list[str] = []
        # Whether even a reader should register the project, to remember where its folder came from.
        self.is_worth_saving = False
        self.marks: list[Mark] = []
        # New values for the project's row.
        self.columns: dict[str, object] = {}
        # What to do once the marks and columns are saved.
        self.steps: list[Callable[[], None]] = []

    @property
    def has_updates(self) -> bool:
        return bool(self.marks or self.columns or self.steps)

    def save(self, db: sqlite3.Connection) -> None:
        registry.save_project(db, self.scope, self.marks, **self.columns)
        for step in self.steps:
            step()
        if any(kind in registry.KEY_KINDS for kind, _ in self.marks):
            registry.count_change(db)


def match_project(db: sqlite3.Connection, folder: Path, *, writing: bool = False) -> ProjectMatch:
    """Find a folder's project, without changing the database. `folder` is resolved.

    For a writer, a repository without an origin is given its id.
    """
    checkout = checkout_of(folder)
    if checkout and checkout.is_intact:
        match = _match_repository(db, folder, checkout, writing=writing)
    elif scope := _find_moved_project(db, folder, checkout):
        match = ProjectMatch(scope, is_known=True)
    else:
        match = _match_local_mark(db, ("plain", path_text(folder)), folder, [folder])
        _note_folder(db, match, folder, {folder}, is_repository=False)
    match.folder = folder
    return match


def _find_moved_project(
    db: sqlite3.Connection, folder: Path, checkout: Checkout | None
) -> str | None:
    """The project that was last seen at a path which has since been moved."""
    if checkout:
        # This is a worktree whose main folder was moved. Another repository may be there by now.
        old_paths = [checkout.top]
        if not os.path.exists(checkout.store):
            old_paths.append(checkout.store)
    else:
        # The folder may have been renamed while a server was running in it.
        old_paths = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    for path in old_paths:
        scope = find_project_by_mark(db, "folder", path_text(path))
        # A folder outside git doesn't claim those below it.
        if scope and scope != find_project_by_mark(db, "plain", path_text(path)):
            return scope
    return None


def _match_repository(
    db: sqlite3.Connection, folder: Path, checkout: Checkout, *, writing: bool
) -> ProjectMatch:
    home = checkout.home
    folders = [home, checkout.top, folder]
    repository_id = read_repository_id(checkout.store)
    if origin := checkout.origin:
        match = _match_origin(db, checkout, path_text(origin), repository_id, folders)
    elif repository_id:
        match = _match_id(db, checkout, repository_id, folders)
    else:
        match = _match_without_id(db, checkout, folders, writing=writing)

    _note_folder(db, match, home, {home, checkout.top, checkout.store}, is_repository=True)
    if origin and match.earlier:
        match.is_worth_saving = True
    return match


def _match_without_id(
    db: sqlite3.Connection, checkout: Checkout, folders: list[Path], *, writing: bool
) -> ProjectMatch:
    """A repository with neither an origin nor an id. It gets an id once it has records."""
    stand_in = stand_in_for_id(checkout.store)
    has_records = find_project_by_mark(db, "no id", stand_in) or find_unclaimed_projects(
        db, folders
    )
    if (writing or has_records) and os.access(checkout.store, os.W_OK):
        repository_id = ensure_repository_id(checkout.store)
        if repository_id:
            return _match_id(db, checkout, repository_id, folders)
    if stand_in and (writing or has_records):
        return _match_local_mark(db, ("no id", stand_in), checkout.home, folders)
    if writing:
        raise StorageError(
            f"The repository has no origin, and its id can't be written to {checkout.store}.",
            recovery="Make that folder writable, or give the project a name as its scope.",
        )
    name = naming.unused_name(db, path_text(checkout.home.name), _salt_seed(checkout.store))
    return ProjectMatch(name, is_known=False)


def _match_origin(
    db: sqlite3.Connection,
    checkout: Checkout,
    origin: str,
    repository_id: str | None,
    folders: list[Path],
) -> ProjectMatch:
    key = ("origin", origin)
    scope = find_project_by_mark(db, *key)
    change = first_origin.find_first_origin(db, checkout.store, repository_id, origin)
    if change is None or change.source == scope:
        return _match_key(db, key, scope, checkout.home, folders)

    if not change.may_follow(into=scope):
        match = _match_key(db, key, scope, checkout.home, folders)
        match.earlier.append(change.source)
        match.steps.append(change.leave_records)
    elif scope is None:
        match = _match_key(db, key, change.source, checkout.home, folders)
        match.steps.append(change.hand_over_project)
    else:
        match = _match_key(db, key, scope, checkout.home, folders)
        match.parts.append(change.source)
        match.steps.append(partial(change.move_records, scope))
    return match


def _match_id(
    db: sqlite3.Connection, checkout: Checkout, repository_id: str, folders: list[Path]
) -> ProjectMatch:
    key = ("id", repository_id)
    scope = find_project_by_mark(db, *key)
    if scope is None:
        # It may have got its records while it was read-only.
        scope = find_project_by_mark(db, "no id", stand_in_for_id(checkout.store))
    match = _match_key(db, key, scope, checkout.home, folders)
    if not first_origin.is_checkout_known(db, checkout.store, repository_id):
        match.steps.append(
            partial(first_origin.record_checkout, db, match.scope, checkout.store, repository_id)
        )
    return match


def _match_local_mark(
    db: sqlite3.Connection, mark: Mark, home: Path, folders: list[Path]
) -> ProjectMatch:
    """The project of a mark that holds on this machine only. Others know it by a random key."""
    scope = find_project_by_mark(db, *mark)
    match = _match_key(db, mark, scope, home, folders)
    if scope is None:
        match.marks.append(("key", registry.random_key()))
    return match


def _match_key(
    db: sqlite3.Connection, key: Mark, scope: str | None, home: Path, folders: list[Path]
) -> ProjectMatch:
    """The project `scope`, or else a new one, which `key` is to lead to."""
    unclaimed = find_unclaimed_projects(db, folders)
    if scope:
        match = ProjectMatch(scope, is_known=True)
    elif unclaimed:
        match = ProjectMatch(unclaimed[0], is_known=True)
    else:
        kind, _ = key
        seed = key if kind in registry.KEY_KINDS else _salt_seed(key)
        match = ProjectMatch(naming.unused_name(db, path_text(home.name), seed), is_known=False)

    if find_project_by_mark(db, *key) != match.scope:
        match.marks.append(key)
    for project in unclaimed:
        match.steps.append(partial(release_claim, db, project, match.scope))
        if project != match.scope:
            match.parts.append(project)
    return match


def _note_folder(
    db: sqlite3.Connection,
    match: ProjectMatch,
    home: Path,
    paths: set[Path],
    *,
    is_repository: bool,
) -> None:
    """Add what is new about where the project is, and which project was there before."""
    last_projects = {}
    for path in sorted(map(path_text, paths)):
        last_projects[path] = find_project_by_mark(db, "folder", path)
        if last_projects[path] != match.scope:
            match.marks.append(("folder", path))
    if match.marks or not _has_folder(db, match.scope):
        match.columns = {"folder": path_text(home), "is_repository": int(is_repository)}

    previous = last_projects[path_text(home)]
    if previous and previous != match.scope and previous not in match.parts:
        match.earlier.insert(0, previous)
    if match.earlier:
        match.steps.append(partial(record_change_of_project, db, home, match.scope, match.earlier))


def _has_folder(db: sqlite3.Connection, scope: str) -> bool:
    """Whether the folder that is recorded for the project is still its own."""
    project = registry.find_project(db, scope)
    if project is None or not project["folder"]:
        return False
    folder = project["folder"]
    is_gone = project["is_repository"] and not os.path.isdir(folder)
    return not is_gone and find_project_by_mark(db, "folder", folder) == scope


def _salt_seed(seed: object) -> object:
    """Keeps the name of a folder without a key the same within a process, and random beyond it."""
    return _NAME_SALT, os.getpid(), seed
