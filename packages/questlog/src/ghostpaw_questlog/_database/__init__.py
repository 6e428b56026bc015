"""A questlog file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_core import clock
from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.merge.triggers import tracking_triggers
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.storage import NpmTables, Schema, open_database
from ghostpaw_core.sync import settings
from ghostpaw_questlog._schema import INDEXES, MIGRATIONS
from ghostpaw_questlog._schema.npm_tables import IDENTIFYING_COLUMNS
from ghostpaw_questlog._schema.tables import TABLES

_NPM_TABLES = NpmTables(
    IDENTIFYING_COLUMNS,
    lazy_function("ghostpaw_questlog._database.npm", "adopt"),
)
_SCOPED_TABLES = {
    kind: f"questlog_{kind}s" for kind in ("quest", "questline", "repeatable", "rumor")
}
_POST_MIGRATION_STEPS = (
    registry.scope_triggers(*_SCOPED_TABLES.values()),
    tracking_triggers(TABLES),
    lazy_function("ghostpaw_core.projects.upgrade_projects", "upgrade_projects"),
    settings.create_sync_tables,
    lazy_function("ghostpaw_questlog._database.upgrade_claims", "adopt_old_claims"),
)
SCHEMA = Schema("questlog", MIGRATIONS, INDEXES, _NPM_TABLES, _POST_MIGRATION_STEPS)
PROJECTS = ProjectCatalogue(
    {kind: f"{table} WHERE deleted_at IS NULL" for kind, table in _SCOPED_TABLES.items()},
    "ghostpaw-questlog",
)

list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects


def describe_stale_places(db: sqlite3.Connection) -> str | None:
    return settings.describe_stale_places(db, SCHEMA.product, clock.now())


def init_questlog_tables(db: sqlite3.Connection) -> None:
    """Create or migrate questlog's tables on your own connection. Safe to call on every start."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_QUESTLOG_DB`, else `~/.ghostpaw/questlog.db`, ready to use."""
    return open_database(SCHEMA, path)
