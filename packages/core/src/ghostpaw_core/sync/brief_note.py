"""The brief's line about sync. A file without places doesn't load sync's code for it."""

import sqlite3

from ghostpaw_core import clock
from ghostpaw_core.storage import fetch_value


def sync_note(db: sqlite3.Connection, product: str) -> str | None:
    if not fetch_value(db, "SELECT 1 FROM ghostpaw_places WHERE product = ?", (product,)):
        return None
    from ghostpaw_core.sync.settings import describe_stale_places

    return describe_stale_places(db, product, clock.now())
