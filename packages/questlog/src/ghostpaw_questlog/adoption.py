"""Recognising a file of the npm package."""

import sqlite3

from ghostpaw_core.storage import Predecessor


def _adopt(db: sqlite3.Connection) -> None:
    # Imported late: it needs the schema, which needs this module.
    from ghostpaw_questlog.formats.npm import adopt

    adopt(db)


PREDECESSOR = Predecessor(
    {"quests": ("id", "title", "objective", "resolved_at"), "questlines": ("id", "title")}, _adopt
)
