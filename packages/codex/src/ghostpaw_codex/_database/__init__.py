"""A codex file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_codex._file_format import SCHEMA as SCHEMA
from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.projects.catalogue import OutsideRecords, ProjectCatalogue
from ghostpaw_core.storage import open_database
from ghostpaw_core.sync.brief_note import sync_note

_HISTORY = OutsideRecords(
    lazy_function("ghostpaw_codex._history.project_changes", "register_project"),
    lazy_function("ghostpaw_codex._history.project_changes", "move_conversations"),
    lazy_function("ghostpaw_codex._history.project_changes", "list_history_projects"),
)
PROJECTS = ProjectCatalogue(
    {"belief": "codex_beliefs WHERE ended_at IS NULL"}, "ghostpaw-codex", _HISTORY
)

list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects


def describe_stale_sync(db: sqlite3.Connection) -> str | None:
    return sync_note(db, SCHEMA.product)


def init_codex_tables(db: sqlite3.Connection) -> None:
    """Create or migrate codex's tables on the caller's connection, within its open transaction."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_CODEX_DB`, else `~/.ghostpaw/codex.db`, ready to use."""
    return open_database(SCHEMA, path)
