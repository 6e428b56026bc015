"""Scope: which project a record belongs to. A global record's scope is NULL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ghostpaw_core import limits, notices
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.projects import naming, registry
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.projects.recognition import ProjectMatch, match_project
from ghostpaw_core.storage import atomic, uncounted_changes, write_unless_busy

VARIABLE = "GHOSTPAW_SCOPE"
GLOBAL = "global"
ALL = "all"
# The code of the warning for a write that went to global from inside a project's folder.
STORED_GLOBALLY_CODE = "stored_globally"
# The code of the warning for a name that is also a folder's, which is another project.
NOT_THE_FOLDER_CODE = "scope_is_not_the_folder"

_override: ContextVar[str | None] = ContextVar("scope", default=None)
# The folders whose projects were read before they were registered, by the name that they were
# given. A page or a function may pass such a name back for a write.
_unregistered_folders: dict[str, Path] = {}


@contextmanager
def use_scope(name: str | None) -> Iterator[None]:
    """Let `name`, if there is one, stand in for `GHOSTPAW_SCOPE` meanwhile."""
    token = _override.set(name)
    try:
        yield
    finally:
        _override.reset(token)


def current_scope(db: sqlite3.Connection) -> str | None:
    """The scope named by `GHOSTPAW_SCOPE`, if any.

    Like every look-up here, this also saves what is new about its folder, if the file isn't busy.
    """
    name = _resolve_scope(db, None).scope
    return None if name == ALL else name


def resolve_for_writing(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to store for a write that names `scope`, or names none."""
    name = _resolve_scope(db, scope, writing=True).scope
    if name == GLOBAL:
        return None
    if name != ALL:
        return name
    if scope is not None:
        raise limits.invalid_field(
            "scope", f"{ALL!r} is for reading; write to a name or to {GLOBAL!r}"
        )
    _warn_if_inside_project(db)
    return None


def resolve_for_reading(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to bind as `:scope` in `visible_sql`. None sees everything.

    If a project's parts couldn't be merged because the file is busy, the value lists all their
    names, each between two line breaks.
    """
    match = _resolve_scope(db, scope)
    if match.parts:
        return "\n".join(["", match.scope, *match.parts, ""])
    if match.scope == ALL:
        return None
    return match.scope


def visible_sql(column: str = "scope") -> str:
    """The SQL condition for the rows that a reader in `:scope` sees."""
    # A list of names from `resolve_for_reading` starts with a line break, which is character 10.
    is_in_list = f"unicode(:scope) = 10 AND instr(:scope, char(10) || {column} || char(10))"
    return f"(:scope IS NULL OR {column} IS NULL OR {column} = :scope OR {is_in_list})"


def working_folder(db: sqlite3.Connection, stored: str | None) -> Path | None:
    """Where the files of the project stored as `stored` are: the caller's own worktree, if any."""
    if stored is None:
        return None
    for folder in caller_folders():
        if _is_folder_of_project(db, folder, stored):
            checkout = checkout_of(folder)
            return checkout.top if checkout else folder
    project = registry.find_project(db, stored)
    if project and project["folder"]:
        last_folder = Path(project["folder"])
        if _is_folder_of_project(db, last_folder, stored):
            return last_folder
    return None


def display_name(db: sqlite3.Connection, stored: str | None) -> str:
    """The name to show: `shop` for `shop-3fa9c1`, unless that could also mean another project."""
    if not stored:
        return GLOBAL
    short_name = naming.short_name(stored)
    if short_name is None or registry.find_project(db, short_name):
        return stored
    if naming.find_by_short_name(db, short_name) != [stored]:
        return stored
    return short_name


def match_scope(db: sqlite3.Connection, scope: str | None) -> ProjectMatch:
    """What is known of a reader's project, with its folder if the scope is given as one."""
    return _resolve_scope(db, scope)


def is_folder(name: str) -> bool:
    """Whether a scope is written as a path. `./app` is one, and `app` is a name."""
    return name in (".", "..") or name.startswith(("./", "../", "~/")) or os.path.isabs(name)


def _resolve_scope(
    db: sqlite3.Connection, scope: str | None, *, writing: bool = False
) -> ProjectMatch:
    """The project that a name or a folder means. Without one, `GHOSTPAW_SCOPE` decides."""
    field = "scope"
    if scope is None:
        field = VARIABLE
        scope = _override.get() or os.environ.get(VARIABLE, "").strip() or ALL
    name = limits.text(scope, field, limits.SENTENCE)
    if name.lower() in (GLOBAL, ALL):
        return ProjectMatch(name.lower(), is_known=True)
    if not is_folder(name):
        name = limits.text(name, field, limits.TITLE)
        if name in _unregistered_folders and not registry.find_project(db, name):
            return _resolve_folder(db, _unregistered_folders[name], writing=writing)
        return ProjectMatch(_resolve_name(db, name), is_known=True)
    folder = _resolve_path(name)
    if folder is None:
        raise limits.invalid_field(field, f"is {name}, but the current folder no longer exists")
    return _resolve_folder(db, folder, writing=writing)


def _resolve_folder(db: sqlite3.Connection, folder: Path, *, writing: bool) -> ProjectMatch:
    """Match the folder, and save what is new about it. A reader doesn't wait for the lock."""
    match = match_project(db, folder, writing=writing)
    if not match.has_updates:
        return match
    if not match.is_known:
        _unregistered_folders[match.scope] = folder
    # Only a write registers a project that is wholly new.
    if not (writing or match.is_known or match.is_worth_saving):
        return match

    def save_match() -> None:
        nonlocal match
        # Match again under the lock, as another process may just have registered the project.
        match = match_project(db, folder, writing=writing)
        match.save(db)

    if writing:
        with uncounted_changes(db), atomic(db):
            save_match()
    elif not write_unless_busy(db, save_match):
        return match
    return ProjectMatch(match.scope, is_known=True, folder=folder)


def _resolve_name(db: sqlite3.Connection, name: str) -> str:
    """The scope that a current, earlier or short name means. An unknown name is a new scope."""
    if project := registry.find_project(db, name):
        scopes = [str(project["scope"])]
    else:
        scopes = naming.find_by_short_name(db, name) or [name]
    if len(scopes) > 1:
        raise ClarificationError(
            f"Several projects are called {name}. Which is meant?",
            reason="ambiguous_target",
            missing=["scope"],
            options=scopes,
        )
    _warn_if_folder_differs(db, name, scopes[0])
    return scopes[0]


def _warn_if_folder_differs(db: sqlite3.Connection, name: str, scope: str) -> None:
    """Warn if the scope `app` was given, but the folder `./app` is another project."""
    if not notices.are_collected() or not os.path.isdir(name):
        return
    folder = _resolve_path(name)
    if folder and match_project(db, folder).scope != scope:
        notices.add(
            NOT_THE_FOLDER_CODE,
            f"The scope {name} is a name, and another place than the folder ./{name}. "
            f"For the folder's project, give ./{name}.",
        )


def _warn_if_inside_project(db: sqlite3.Connection) -> None:
    """Warn that a write without a scope went to global, if the current folder has a project."""
    if not notices.are_collected():
        return
    folder = _resolve_path(".")
    if folder is None:
        return
    match = match_project(db, folder)
    if match.is_known or match.parts:
        notices.add(
            STORED_GLOBALLY_CODE,
            f"This went to global, which every project sees, and not to "
            f"{display_name(db, match.scope)}. "
            f"To file it there, move it, or next time give --scope . or set {VARIABLE}=.",
        )


def caller_folders() -> Iterator[Path]:
    """The folder in `GHOSTPAW_SCOPE`, if it names one, and then the current folder."""
    setting = os.environ.get(VARIABLE, "").strip()
    for name in (setting, "."):
        if not is_folder(name):
            continue
        if folder := _resolve_path(name):
            yield folder


def _is_folder_of_project(db: sqlite3.Connection, folder: Path, scope: str) -> bool:
    return folder.is_dir() and match_project(db, folder).scope == scope


def _resolve_path(name: str) -> Path | None:
    """The absolute path, or None if it is relative to a current folder that was deleted."""
    try:
        return Path(os.path.expanduser(name)).resolve()
    except FileNotFoundError:
        return None
