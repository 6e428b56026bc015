"""A codex file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_codex._schema import INDEXES, MIGRATIONS, npm_tables
from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.projects.catalogue import OutsideRecords, ProjectCatalogue
from ghostpaw_core.storage import (
    NpmTables,
    Schema,
    open_database,
)
from ghostpaw_core.sync.brief_note import sync_note

_NPM_TABLES = NpmTables(
    npm_tables.IDENTIFYING_COLUMNS,
    lazy_function("ghostpaw_codex._database.npm", "adopt_npm_tables"),
)


def _finish_migration(db: sqlite3.Connection) -> None:
    # Few runs migrate, and a hook shouldn't pay for these imports.
    from ghostpaw_codex._entities.pairs.comparison_queue import pair_queued_by_words
    from ghostpaw_codex._schema.tables import SYNCED_TABLES
    from ghostpaw_core.sync.installation import install_projects_and_sync

    install_projects_and_sync(db, SYNCED_TABLES, ["codex_beliefs", "codex_conflicts"])
    pair_queued_by_words(db)


SCHEMA = Schema("codex", MIGRATIONS, INDEXES, _NPM_TABLES, [_finish_migration])
_HISTORY = OutsideRecords(
    lazy_function("ghostpaw_codex._history.project_changes", "register_project"),
    lazy_function("ghostpaw_codex._history.project_changes", "move_conversations"),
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
