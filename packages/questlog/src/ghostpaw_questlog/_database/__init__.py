"""A questlog file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.storage import NpmTables, Schema, open_database
from ghostpaw_core.sync.brief_note import sync_note
from ghostpaw_questlog._schema import INDEXES, MIGRATIONS
from ghostpaw_questlog._schema.npm_tables import IDENTIFYING_COLUMNS

_NPM_TABLES = NpmTables(
    IDENTIFYING_COLUMNS,
    lazy_function("ghostpaw_questlog._database.npm", "adopt"),
)
_SCOPED_TABLES = {
    kind: f"questlog_{kind}s" for kind in ("quest", "questline", "repeatable", "rumor")
}


def _finish_migration(db: sqlite3.Connection) -> None:
    # Few runs migrate, and a hook shouldn't pay for these imports.
    from ghostpaw_core.sync.installation import install_projects_and_sync
    from ghostpaw_questlog._database.upgrade_claims import adopt_old_claims
    from ghostpaw_questlog._schema.tables import TABLES

    install_projects_and_sync(db, TABLES, list(_SCOPED_TABLES.values()))
    adopt_old_claims(db)


SCHEMA = Schema("questlog", MIGRATIONS, INDEXES, _NPM_TABLES, [_finish_migration])
PROJECTS = ProjectCatalogue(
    {kind: f"{table} WHERE deleted_at IS NULL" for kind, table in _SCOPED_TABLES.items()},
    "ghostpaw-questlog",
    describe_duplicates=lazy_function(
        "ghostpaw_questlog._views.repeated_imports", "describe_repeated_imports"
    ),
)

list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects


def describe_stale_places(db: sqlite3.Connection) -> str | None:
    return sync_note(db, SCHEMA.product)


def init_questlog_tables(db: sqlite3.Connection) -> None:
    """Create or migrate questlog's tables on your own connection. Safe to call on every start."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_QUESTLOG_DB`, else `~/.ghostpaw/questlog.db`, ready to use."""
    return open_database(SCHEMA, path)
