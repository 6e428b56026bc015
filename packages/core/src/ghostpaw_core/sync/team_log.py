"""Noting in the journal what teammates' files have brought, as most syncs have nobody watching."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.hooks.usage import TeamChange
from ghostpaw_core.storage import file_of
from ghostpaw_core.sync.settings import StoredPlace


def log_team_changes(
    db: sqlite3.Connection,
    place: StoredPlace,
    changes: Iterable[tuple[str, str, str, str]],
    now: datetime,
) -> None:
    """Each change is a record's key, its author, what happened, and the record's kind."""
    with suppress(GhostPawError):
        today = clock.to_local(now).date()
        rows = [TeamChange(today.isoformat(), place.scope or "", *change) for change in changes]
        # The user's other machine may be at a team's place too.
        rows = [row for row in rows if row.author != place.author]
        if rows:
            with open_journal(file_of(db)) as journal:
                journal.usage.add_team_changes(rows, today)
