"""Format version 3: effort only as rows, an offset for every day, private records and branches.

Every copy of a log makes the same repairs, except near the date line: see `guess_offset`.
"""

import json
import sqlite3
from datetime import UTC
from typing import Any

from ghostpaw_core import clock, storage

_QUARTER_HOUR_MS = 900_000
_MOST_EAST_MS = 13 * 3_600_000

# The times that format 2 read as days even without an offset. An end lies one millisecond before
# its midnight.
MS_TO_MIDNIGHT = {"due": 1, "scheduled_start": 0, "scheduled_end": 1}
# A field's rival is a list of its stamp and its columns. These index a time and its offset in it.
_INDEXES_IN_RIVAL = {
    "due_at": {"due": (1, 2)},
    "scheduled_start_at": {"scheduled_start": (1, 4), "scheduled_end": (2, 5)},
}

# These triggers completed what a server of format 1 wrote.
_DROP_TRIGGERS = """
DROP TRIGGER questlog_quests_claim_ends;
DROP TRIGGER questlog_quests_effort_grows;
"""

# A quest that such a server inserted has a sum without rows. A quest may have only one row whose
# uid is derived from its own, so the rest goes to its first row, if it has one.
_EFFORT = """
UPDATE questlog_efforts SET seconds = seconds + unlogged
FROM (
    SELECT min(e.id) AS first_id, q.effort_seconds - sum(e.seconds) AS unlogged
    FROM questlog_quests q JOIN questlog_efforts e ON e.quest_id = q.id GROUP BY q.id
) WHERE id = first_id AND unlogged > 0;
INSERT INTO questlog_efforts (quest_id, created_at, seconds)
    SELECT id, created_at, effort_seconds FROM questlog_quests
    WHERE effort_seconds > 0 AND id NOT IN (SELECT quest_id FROM questlog_efforts) ORDER BY id;
ALTER TABLE questlog_quests DROP COLUMN effort_seconds;
"""


# `shared.privacy` explains the values.
_PRIVATE = "".join(
    f"""ALTER TABLE questlog_{name}
        ADD COLUMN private INTEGER NOT NULL DEFAULT 0 CHECK (private IN (0, 1, 2));
    """
    for name in ("rumors", "questlines", "repeatables", "quests")
)

# No other copy gets these two. `claims.own_claims` and `claims.claim` explain them.
_CLAIMS = """
CREATE TABLE questlog_own_claims (
    key TEXT PRIMARY KEY,
    worktree TEXT,
    origin TEXT,
    project TEXT,
    is_named INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE questlog_future_signs (
    quest_id INTEGER,
    signed_at INTEGER,
    seen_at INTEGER NOT NULL,
    is_wrong INTEGER NOT NULL,
    PRIMARY KEY (quest_id, signed_at)
) WITHOUT ROWID;
"""

# No other copy gets this. `shared.erased_imports` explains it.
_ERASED_IMPORTS = "CREATE TABLE questlog_erased_imports (digest INTEGER PRIMARY KEY);"


def guess_offset(name: str, at: object) -> int | None:
    """The UTC offset, in seconds, at which the time `name` begins or ends a day.

    Near the date line two offsets fit, a day apart. Format 2 read the day in the user's own zone if
    that fitted, and else at the offset above -11 and up to +13 hours.
    """
    if not isinstance(at, int):
        return None
    midnight = at + MS_TO_MIDNIGHT[name]
    if midnight % _QUARTER_HOUR_MS:
        return None
    own_offset = _users_offset_if_day_begins(midnight)
    if own_offset is not None:
        return own_offset
    return (_MOST_EAST_MS - (midnight + _MOST_EAST_MS) % clock.DAY_MS) // 1000


def _users_offset_if_day_begins(at: int) -> int | None:
    earliest, latest = clock.MS_RANGE
    if not earliest <= at <= latest:
        return None
    moment = clock.from_ms(at)
    day = clock.to_local(moment).date()
    if clock.start_of(day) != moment:
        return None
    return int((clock.start_of(day, UTC) - moment).total_seconds())


def add_offsets_to_rival(field: str, rival: list[Any]) -> None:
    for name, (time_index, offset_index) in _INDEXES_IN_RIVAL.get(field, {}).items():
        if offset_index < len(rival) and rival[offset_index] is None:
            rival[offset_index] = guess_offset(name, rival[time_index])


def _store_offsets(db: sqlite3.Connection) -> None:
    times = [("questlog_quests", name) for name in MS_TO_MIDNIGHT]
    times.append(("questlog_questlines", "due"))
    for table, name in times:
        sql = f"SELECT id, {name}_at FROM {table} WHERE {name}_at NOT NULL AND {name}_zone IS NULL"
        for record_id, at in storage.fetch_rows(db, sql):
            offset = guess_offset(name, at)
            if offset is not None:
                storage.update(db, table, record_id, **{f"{name}_zone": offset})


def _store_offsets_of_rivals(db: sqlite3.Connection) -> None:
    """A value that lost a clash is kept, and may show again after a later merge."""
    if not storage.fetch_value(db, "SELECT 1 FROM sqlite_master WHERE name = 'ghostpaw_rivals'"):
        return
    select = """SELECT kind, a, field, rivals FROM ghostpaw_rivals
        WHERE kind IN ('quest', 'questline') AND field IN ('due_at', 'scheduled_start_at')"""
    update = "UPDATE ghostpaw_rivals SET rivals = ? WHERE kind = ? AND a = ? AND field = ?"
    for kind, record_id, field, text in storage.fetch_rows(db, select):
        rivals = json.loads(text)
        for rival in rivals:
            add_offsets_to_rival(field, rival)
        repaired = json.dumps(rivals, separators=(",", ":"))
        storage.execute(db, update, (repaired, kind, record_id, field))


MIGRATION = (
    _DROP_TRIGGERS,
    _EFFORT,
    _store_offsets,
    _store_offsets_of_rivals,
    _PRIVATE,
    "ALTER TABLE questlog_quests ADD COLUMN branch TEXT;",
    _CLAIMS,
    _ERASED_IMPORTS,
)
