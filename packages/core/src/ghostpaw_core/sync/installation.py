"""What every product's file needs after a migration, for its projects and for sync."""

import sqlite3
from collections.abc import Sequence

from ghostpaw_core.merge.tables import TableSpec
from ghostpaw_core.merge.triggers import tracking_triggers
from ghostpaw_core.projects.registry import scope_triggers
from ghostpaw_core.projects.upgrade_projects import upgrade_projects
from ghostpaw_core.sync.settings import create_sync_tables


def install_projects_and_sync(
    db: sqlite3.Connection, tables: Sequence[TableSpec], scoped_tables: Sequence[str]
) -> None:
    """`scoped_tables` names those with a `scope`. Each step needs the ones before it."""
    steps = (
        scope_triggers(*scoped_tables),
        tracking_triggers(tables),
        upgrade_projects,
        create_sync_tables,
    )
    for step in steps:
        step(db)
