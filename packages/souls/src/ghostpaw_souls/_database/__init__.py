"""A souls file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.storage import NpmTables, Schema, open_database
from ghostpaw_core.sync.brief_note import sync_note
from ghostpaw_souls._entities.current_project import scope_for_unasked_text
from ghostpaw_souls._schema import INDEXES, MIGRATIONS, npm_tables

_NPM_TABLES = NpmTables(npm_tables.TABLES, lazy_function("ghostpaw_souls._database.npm", "adopt"))


def _finish_migration(db: sqlite3.Connection) -> None:
    # Few runs migrate, and a hook shouldn't pay for these imports.
    from ghostpaw_core.sync.installation import install_projects_and_sync
    from ghostpaw_souls._schema.tables import TABLES

    install_projects_and_sync(db, TABLES, ["souls_choices", "souls_shards"])


SCHEMA = Schema("souls", MIGRATIONS, INDEXES, _NPM_TABLES, [_finish_migration])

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
        sync_note(db, SCHEMA.product),
    ]


def init_souls_tables(db: sqlite3.Connection) -> None:
    """Create or migrate the tables on your own connection. It is safe to call again."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_SOULS_DB`, else `~/.ghostpaw/souls.db`, ready to use."""
    return open_database(SCHEMA, path)
