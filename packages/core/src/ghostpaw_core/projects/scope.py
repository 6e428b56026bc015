"""Scope: which project a record belongs to. A global record's scope is NULL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ghostpaw_core import limits, notices
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.recognition import FOLDER_NAME, ProjectMatch, recognise
from ghostpaw_core.projects.repository import checkout_of
from ghostpaw_core.storage import atomic, rows, uncounted_changes, write_if_free

VARIABLE = "GHOSTPAW_SCOPE"
GLOBAL = "global"
ALL = "all"
WENT_GLOBAL = "stored_globally"

_chosen: ContextVar[str | None] = ContextVar("scope", default=None)


@contextmanager
def use_scope(name: str | None) -> Iterator[None]:
    """Let `name`, if there is one, stand in for `GHOSTPAW_SCOPE` meanwhile."""
    token = _chosen.set(name)
    try:
        yield
    finally:
        _chosen.reset(token)


def current(db: sqlite3.Connection) -> str | None:
    """The scope named by `GHOSTPAW_SCOPE`, if any."""
    name = _seen(db, None).scope
    return None if name == ALL else name


def for_writing(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to store for a write that names `scope`, or names none."""
    name = _seen(db, scope, writing=True).scope
    if name == ALL and scope is not None:
        raise limits.invalid("scope", f"{ALL!r} is for reading; write to a name or to {GLOBAL!r}")
    if name == ALL:
        _tell_of_the_project_here(db)
    return None if name in (GLOBAL, ALL) else name


def for_reading(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to bind as `:scope` in `visible_sql`. None sees everything.

    Until the file is free to join the parts of a project, this has all their names, as lines.
    """
    seen = _seen(db, scope)
    if seen.parts:
        return "\n".join(["", seen.scope, *seen.parts, ""])
    return None if seen.scope == ALL else seen.scope


def visible_sql(column: str = "scope") -> str:
    """The SQL condition for the rows that a reader in `:scope` sees."""
    among_parts = f"unicode(:scope) = 10 AND instr(:scope, char(10) || {column} || char(10))"
    return f"(:scope IS NULL OR {column} IS NULL OR {column} = :scope OR {among_parts})"


def working_folder(db: sqlite3.Connection, stored: str | None) -> Path | None:
    """Where the files of the project stored as `stored` are: the caller's own worktree, if any."""
    if stored is None:
        return None
    given = os.environ.get(VARIABLE, "").strip()
    for here in map(_folder, [given, "."] if is_folder(given) else ["."]):
        if here and here.is_dir() and recognise(db, here).scope == stored:
            return (checkout_of(here) or (here,))[0]
    known = registry.find(db, stored)
    last_seen = Path(known["folder"]) if known and known["folder"] else None
    is_there = last_seen and last_seen.is_dir() and recognise(db, last_seen).scope == stored
    return last_seen if is_there else None


def label(db: sqlite3.Connection, stored: str | None) -> str:
    """The name to show: `shop` for `shop-3fa9c1`, unless that could also mean another project."""
    short = FOLDER_NAME.fullmatch(stored or "")
    is_clear = short and not registry.find(db, short[1]) and _called(db, short[1]) == [stored]
    return short[1] if short and is_clear else stored or GLOBAL


def is_folder(name: str) -> bool:
    return name in (".", "..") or name.startswith(("./", "../", "~/")) or os.path.isabs(name)


def _seen(db: sqlite3.Connection, scope: str | None, *, writing: bool = False) -> ProjectMatch:
    usual = _chosen.get() or os.environ.get(VARIABLE, "").strip() or ALL
    given = usual if scope is None else scope
    field = VARIABLE if scope is None else "scope"
    name = limits.text(given, field, limits.SENTENCE)
    if name.lower() in (GLOBAL, ALL):
        return ProjectMatch(name.lower(), is_known=True)
    if not is_folder(name):
        return ProjectMatch(
            _by_name(db, limits.text(name, field, limits.TITLE), writing), is_known=True
        )
    if not (folder := _folder(name)):
        raise limits.invalid(field, f"is {name}, but the current folder no longer exists")
    seen = recognise(db, folder)
    if not seen.has_news or not (writing or seen.is_known or seen.parts):
        return seen

    def learn() -> None:
        # Looked at again under the lock, as another process may just have named it.
        nonlocal seen
        (seen := recognise(db, folder)).record(db)

    if writing:
        with uncounted_changes(db), atomic(db):
            learn()
    return ProjectMatch(seen.scope, is_known=True) if writing or write_if_free(db, learn) else seen


def _by_name(db: sqlite3.Connection, name: str, writing: bool) -> str:
    known = registry.find(db, name)
    meant = [known["scope"]] if known else _called(db, name) or [name]
    if len(meant) > 1:
        raise ClarificationError(
            f"Several projects are called {name}. Which is meant?",
            reason="ambiguous_target",
            missing=["scope"],
            options=meant,
        )
    beside = notices.are_collected() and os.path.isdir(name) and _folder(name)
    if beside and recognise(db, beside).scope != meant[0]:
        apart = f"The scope {name} is a name, and another place than the folder ./{name}."
        notices.add("scope_is_not_the_folder", f"{apart} For the folder's project, give ./{name}.")
    return str(meant[0])


def _called(db: sqlite3.Connection, name: str) -> list[str]:
    """The projects that are named after a folder of this name; else those that once were."""
    for names in (
        "SELECT scope AS mark, scope FROM ghostpaw_projects",
        "SELECT mark, scope FROM ghostpaw_project_marks WHERE kind = 'name'",
    ):
        sql = f"SELECT * FROM ({names}) WHERE substr(mark, 1, length(mark) - 7) = ?"
        found = {scope for mark, scope in rows(db, sql, (name,)) if FOLDER_NAME.fullmatch(mark)}
        if found:
            return sorted(found)
    return []


def _tell_of_the_project_here(db: sqlite3.Connection) -> None:
    here = _folder(".") if notices.are_collected() else None
    if here and ((seen := recognise(db, here)).is_known or seen.parts):
        notices.add(
            WENT_GLOBAL,
            f"This went to global, which every project sees, and not to {label(db, seen.scope)}. "
            f"To file it there, move it, or next time give --scope . or set {VARIABLE}=.",
        )


def _folder(name: str) -> Path | None:
    """None if the path is relative to a current folder that was deleted."""
    try:
        return Path(os.path.expanduser(name)).resolve()
    except FileNotFoundError:
        return None
