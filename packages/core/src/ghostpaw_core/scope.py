"""Scope: which project a record belongs to. A global record's scope is NULL."""

import os
import sqlite3
from pathlib import Path

from ghostpaw_core import limits

VARIABLE = "GHOSTPAW_SCOPE"
GLOBAL = "global"
ALL = "all"


def current(db: sqlite3.Connection) -> str | None:
    """The scope named by `GHOSTPAW_SCOPE`, if any."""
    name = os.environ.get(VARIABLE, "").strip()
    named = _name(name, VARIABLE) if name else ALL
    return None if named == ALL else named


def for_writing(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to store for a write that names `scope`, or names none."""
    name = current(db) if scope is None else _name(scope, "scope")
    if name == ALL:
        raise limits.invalid("scope", f"{ALL!r} is for reading; write to a name or to {GLOBAL!r}")
    return None if name == GLOBAL else name


def for_reading(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The value to bind as `:scope` in `visible`. None sees everything."""
    name = current(db) if scope is None else _name(scope, "scope")
    return None if name == ALL else name


def working_folder(db: sqlite3.Connection, stored: str | None) -> Path | None:
    """Where the files of the project stored as `stored` are: the caller's own worktree, if any."""
    folder = Path(os.environ.get(VARIABLE) or ".").expanduser().resolve()
    return folder if folder.is_dir() and _of_folder(folder) == stored else None


def visible(column: str = "scope") -> str:
    """The SQL condition for the rows that a reader in `:scope` sees."""
    return f"(:scope IS NULL OR {column} IS NULL OR {column} = :scope)"


def _name(given: str, field: str) -> str:
    name = limits.text(given, field, limits.SENTENCE)
    if name == "." or name.startswith(("./", "../", "~/")) or Path(name).is_absolute():
        return _of_folder(Path(name))
    return name.lower() if name.lower() in (GLOBAL, ALL) else limits.text(name, field, limits.TITLE)


def _of_folder(folder: Path) -> str:
    """A short name that still tells two folders called `app` apart."""
    from hashlib import sha256

    folder = folder.expanduser().resolve()
    return f"{folder.name[:100]}-{sha256(os.fsencode(folder)).hexdigest()[:6]}"
