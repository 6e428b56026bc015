"""A souls file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_core import clock
from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.merge.triggers import tracking_triggers
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.storage import NpmTables, Schema, open_database
from ghostpaw_core.sync import settings
from ghostpaw_souls._entities.current_project import scope_for_unasked_text
from ghostpaw_souls._schema import INDEXES, MIGRATIONS, npm_tables
from ghostpaw_souls._schema.tables import TABLES

_NPM_TABLES = NpmTables(npm_tables.TABLES, lazy_function("ghostpaw_souls._database.npm", "adopt"))
_POST_MIGRATION_STEPS = (
    registry.scope_triggers("souls_choices", "souls_shards"),
    tracking_triggers(TABLES),
    lazy_function("ghostpaw_core.projects.upgrade_projects", "upgrade_projects"),
    settings.create_sync_tables,
)
SCHEMA = Schema("souls", MIGRATIONS, INDEXES, _NPM_TABLES, _POST_MIGRATION_STEPS)

# The latest choice of its scope, unless it chose no soul.
_IS_CURRENT_CHOICE = """soul_id NOT NULL AND id = (SELECT id FROM souls_choices AS other
    WHERE other.scope IS souls_choices.scope ORDER BY created_at DESC, id DESC)"""
_RECORD_KINDS = {"soul": f"souls_choices WHERE {_IS_CURRENT_CHOICE}", "shard": "souls_shards"}
PROJECTS = ProjectCatalogue(_RECORD_KINDS, "ghostpaw-souls")

list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects


def list_brief_notes(db: sqlite3.Connection) -> list[str | None]:
    """What a brief says about the folder's earlier projects, and about sync."""
    return [
        PROJECTS.describe_earlier_projects(db, scope_for_unasked_text(db)),
        settings.describe_stale_places(db, SCHEMA.product, clock.now()),
    ]


def init_souls_tables(db: sqlite3.Connection) -> None:
    """Create or migrate the tables on your own connection. It is safe to call again."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_SOULS_DB`, else `~/.ghostpaw/souls.db`, ready to use."""
    return open_database(SCHEMA, path)
