"""A codex file as a whole: opening it, and moving its data in and out."""

import os
import sqlite3

from ghostpaw_codex._formats import (
    intake,
    integrity,
    markdown,
    mem0,
    merge_rules,
    npm,
    server_memory,
)
from ghostpaw_codex._schema import CUE_VECTORS, INDEXES, MIGRATIONS, VECTORS
from ghostpaw_codex._schema.tables import TABLES
from ghostpaw_core.merge.tracking import tracking
from ghostpaw_core.project_catalogue import Catalogue
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import (
    Schema,
    open_database,
)
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES

_FITTINGS = (
    registry.following("codex_beliefs", "codex_conflicts"),
    tracking(TABLES),
    settings.install,
)
SCHEMA = Schema("codex", MIGRATIONS, INDEXES, npm.PREDECESSOR, _FITTINGS)
PROJECTS = Catalogue({"belief": "codex_beliefs WHERE ended_at IS NULL"})
TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "server-memory": Reader(server_memory.recognizes, server_memory.load),
        "mem0": Reader(mem0.recognizes, mem0.load),
        "markdown": Reader(markdown.recognizes, markdown.load, MARKDOWN_BYTES, updates=True),
    },
    writers={"markdown": markdown.write},
    vectors=(VECTORS, CUE_VECTORS),
    derive=integrity.derive,
    finish=intake.compare_queued,
    rules=merge_rules.CodexRules,
    violations=integrity.violations,
)

SYNC = Sync(TRANSFER)

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync


def init_codex_tables(db: sqlite3.Connection) -> None:
    """Create or migrate codex's tables on the caller's connection, within its open transaction."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_CODEX_DB`, else `~/.ghostpaw/codex.db`, ready to use."""
    return open_database(SCHEMA, path)
