"""The schema with which a codex file is opened. The leanest hooks import only this for it."""

import sqlite3

from ghostpaw_codex._schema import INDEXES, MIGRATIONS, npm_tables
from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.storage import NpmTables, Schema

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
