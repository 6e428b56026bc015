"""Which hook answers an event, where a user has installed several for one product.

Each installed hook is a route. Events have no id, and the same one may come again, so each route
counts its arrivals. The first to reach a number works on it, and the others wait for the outcome.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage import execute, fetch_column

# The state is 'waiting', 'working', 'answered' or 'failed'.
ARRIVALS_TABLE = """
CREATE TABLE IF NOT EXISTS arrivals (
    event TEXT, route TEXT, count INTEGER NOT NULL, arrived_at INTEGER NOT NULL,
    state TEXT NOT NULL, PRIMARY KEY (event, route)) WITHOUT ROWID;
"""
# A client starts all hooks of an event within this time.
_KEPT_MS = 30_000
_PAUSE_SECONDS = 0.01
_IS_OWN_SQL = "event = :event AND route = :route"
_OTHERS_STATES_SQL = """SELECT state FROM arrivals WHERE event = :event AND route != :route
    AND count >= (SELECT count FROM arrivals WHERE event = :event AND route = :route)"""


class Arrival:
    """One event, as one route brings it."""

    def __init__(self, db: sqlite3.Connection, event: str, route: str) -> None:
        self._db = db
        self._key = {"event": event, "route": route}

    @contextmanager
    def claim(self, now: datetime, wait_seconds: float) -> Iterator[bool]:
        """Whether this route is to answer. If the block raises, another one takes over."""
        if self._is_answered_by_another(now, wait_seconds):
            yield False
            return
        state = "failed"
        try:
            yield True
            state = "answered"
        finally:
            with suppress(GhostPawError):
                sql = f"UPDATE arrivals SET state = :state WHERE {_IS_OWN_SQL}"
                execute(self._db, sql, self._key | {"state": state})

    def _is_answered_by_another(self, now: datetime, wait_seconds: float) -> bool:
        """If that is unknown, as the other may have been killed, it is better to repeat."""
        deadline = time.monotonic() + wait_seconds
        with suppress(GhostPawError):
            self._count(now)
            while time.monotonic() < deadline:
                states = fetch_column(self._db, _OTHERS_STATES_SQL, self._key)
                if "answered" in states:
                    return True
                if "working" not in states and self._start_working():
                    return False
                time.sleep(_PAUSE_SECONDS)
        return False

    def _count(self, now: datetime) -> None:
        now_ms = clock.to_ms(now)
        sql = """DELETE FROM arrivals WHERE event IN (
            SELECT event FROM arrivals GROUP BY event HAVING abs(? - max(arrived_at)) > ?)"""
        execute(self._db, sql, (now_ms, _KEPT_MS))
        sql = """INSERT INTO arrivals VALUES (:event, :route, 1, :now, 'waiting')
            ON CONFLICT DO UPDATE SET count = count + 1, arrived_at = :now, state = 'waiting'"""
        execute(self._db, sql, self._key | {"now": now_ms})

    def _start_working(self) -> bool:
        """It is one statement, so only one of the routes that try at once succeeds."""
        sql = f"""UPDATE arrivals SET state = 'working' WHERE {_IS_OWN_SQL}
            AND NOT EXISTS ({_OTHERS_STATES_SQL} AND state IN ('working', 'answered'))"""
        return execute(self._db, sql, self._key).rowcount > 0
