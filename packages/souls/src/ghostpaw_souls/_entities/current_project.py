"""The project that an agent or a person is working in: the scope, or else the current folder's."""

import os
import sqlite3
from pathlib import Path

from ghostpaw_core.projects import scope as scopes


def scope_or_current_folder(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The `scope` to pass on. Returning None leaves the choice to the configured scope."""
    if scope is None and scopes.current_scope(db) is None:
        return "."
    return scope


def scope_for_unasked_text(db: sqlite3.Connection) -> str | None:
    """The same for a brief or a quotation, which must not fail if the current folder is gone."""
    try:
        Path.cwd()
    except FileNotFoundError:
        return scopes.GLOBAL
    return scope_or_current_folder(db, None)


def scope_to_search(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The same for a search, which `--scope all` widens to every project."""
    if os.environ.get(scopes.VARIABLE, "").strip().lower() == scopes.ALL:
        return scope
    return scope_or_current_folder(db, scope)
