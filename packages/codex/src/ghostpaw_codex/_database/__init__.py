"""A codex file as a whole: its schema, its projects, and opening it."""

import os
import sqlite3

from ghostpaw_codex._schema import INDEXES, MIGRATIONS, npm_tables
from ghostpaw_codex._schema.tables import TABLES
from ghostpaw_core import clock
from ghostpaw_core.lazy import function_in
from ghostpaw_core.merge.tracking import tracking
from ghostpaw_core.project_catalogue import Catalogue
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import (
    Predecessor,
    Schema,
    open_database,
)
from ghostpaw_core.sync import settings

_PREDECESSOR = Predecessor(npm_tables.TABLES, function_in("ghostpaw_codex._formats.npm", "adopt"))
_FITTINGS = (
    registry.following("codex_beliefs", "codex_conflicts"),
    tracking(TABLES),
    settings.install,
)
SCHEMA = Schema("codex", MIGRATIONS, INDEXES, _PREDECESSOR, _FITTINGS)
PROJECTS = Catalogue({"belief": "codex_beliefs WHERE ended_at IS NULL"})

list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects


def staleness(db: sqlite3.Connection) -> str | None:
    return settings.staleness(db, SCHEMA.product, clock.now())


def init_codex_tables(db: sqlite3.Connection) -> None:
    """Create or migrate codex's tables on the caller's connection, within its open transaction."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_CODEX_DB`, else `~/.ghostpaw/codex.db`, ready to use."""
    return open_database(SCHEMA, path)
