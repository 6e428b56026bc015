"""What the journal keeps for `ghostpaw week`: counts, uids and names, but no record's text."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage import execute, execute_many, fetch_rows, fetch_value, json_list
from ghostpaw_core.storage.checkpoints import busy_timeout

# A `day` is local, in ISO form. A `project` is a stored scope.
USAGE_TABLES = """
CREATE TABLE IF NOT EXISTS costs (
    day TEXT, project TEXT, client TEXT, kind TEXT, count INTEGER NOT NULL, chars INTEGER NOT NULL,
    PRIMARY KEY (day, project, client, kind)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS given (
    day TEXT, project TEXT, uid INTEGER, count INTEGER NOT NULL,
    PRIMARY KEY (day, project, uid)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS loaded (uid INTEGER PRIMARY KEY, day TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS team_changes (
    day TEXT, project TEXT, key TEXT, author TEXT, change TEXT, kind TEXT NOT NULL,
    PRIMARY KEY (day, project, key, author, change)) WITHOUT ROWID;
"""
KEPT_DAYS = 90
# For each table. Beyond it, the oldest days go early.
MOST_ROWS = 50_000
# Enough for another hook's write. A count isn't worth a longer wait.
_WAIT_MS = 30


class Delivery(NamedTuple):
    """A text that an agent got, with the uids of the records in it.

    `loaded_uids` are the records that were left out, as the client loads them by itself.
    """

    project: str
    client: str
    kind: str
    chars: int
    given_uids: Sequence[int] = ()
    loaded_uids: Sequence[int] = ()


class DailyCost(NamedTuple):
    day: str
    project: str
    client: str
    kind: str
    times: int
    chars: int


class DailyGiving(NamedTuple):
    day: str
    project: str
    uid: int
    times: int


class TeamChange(NamedTuple):
    """`day` is when a sync brought it. The `project` is empty if its place has none."""

    day: str
    project: str
    key: str
    author: str
    change: str
    kind: str


class Usage:
    """A write that fails is dropped without a word, as no hook or sync may suffer from it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add_delivery(self, delivery: Delivery, now: datetime) -> None:
        with suppress(GhostPawError), self._transaction():
            today = clock.to_local_date(now)
            values = delivery._asdict() | {"day": today.isoformat()}
            values["given_uids"] = json_list(set(delivery.given_uids))
            values["loaded_uids"] = json_list(delivery.loaded_uids)
            is_new_day = not fetch_value(self._db, "SELECT 1 FROM costs WHERE day = :day", values)
            sql = """INSERT INTO costs VALUES (:day, :project, :client, :kind, 1, :chars)
                ON CONFLICT DO UPDATE SET count = count + 1, chars = chars + :chars"""
            execute(self._db, sql, values)
            sql = """INSERT INTO given SELECT :day, :project, value, 1 FROM json_each(:given_uids)
                WHERE true ON CONFLICT DO UPDATE SET count = count + 1"""
            execute(self._db, sql, values)
            sql = "INSERT OR REPLACE INTO loaded SELECT value, :day FROM json_each(:loaded_uids)"
            execute(self._db, sql, values)
            if is_new_day:
                # Together, so that no day has its costs without what was given.
                self._drop_old_days(("costs", "given", "loaded"), today)

    def add_team_changes(self, changes: Sequence[TeamChange], today: date) -> None:
        with suppress(GhostPawError), self._transaction():
            self._drop_old_days(("team_changes",), today)
            sql = "INSERT OR IGNORE INTO team_changes VALUES (?, ?, ?, ?, ?, ?)"
            execute_many(self._db, sql, changes)

    def list_costs(self) -> list[DailyCost]:
        return [DailyCost(*row) for row in fetch_rows(self._db, "SELECT * FROM costs")]

    def list_givings(self) -> list[DailyGiving]:
        return [DailyGiving(*row) for row in fetch_rows(self._db, "SELECT * FROM given")]

    def list_loaded_uids(self) -> list[int]:
        return [uid for (uid,) in fetch_rows(self._db, "SELECT uid FROM loaded")]

    def list_team_changes(self) -> list[TeamChange]:
        return [TeamChange(*row) for row in fetch_rows(self._db, "SELECT * FROM team_changes")]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with busy_timeout(self._db, _WAIT_MS):
            execute(self._db, "BEGIN IMMEDIATE")
            try:
                yield
                execute(self._db, "COMMIT")
            finally:
                self._db.rollback()

    def _drop_old_days(self, tables: Sequence[str], today: date) -> None:
        last_dropped = (today - timedelta(days=KEPT_DAYS)).isoformat()
        for table in tables:
            sql = f"SELECT day FROM {table} ORDER BY day DESC LIMIT 1 OFFSET {MOST_ROWS}"
            last_dropped = max(last_dropped, fetch_value(self._db, sql) or "")
        for table in tables:
            execute(self._db, f"DELETE FROM {table} WHERE day <= ?", (last_dropped,))
