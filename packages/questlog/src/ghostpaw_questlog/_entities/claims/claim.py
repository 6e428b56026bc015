"""A claim as the library returns it, and the SQL that reads it from a quest `q`."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from ghostpaw_core import clock, storage
from ghostpaw_core.clock import from_ms
from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS

# A quest that was imported in progress has no `claimed_at`.
CLAIMED_AT = "coalesce(q.claimed_at, q.started_at)"
# The times of the holder's signs of life: the claim, a start again, and their notes and efforts.
_BY_HOLDER = "quest_id = q.id AND (author IS NULL OR q.assignee IS NULL OR author = q.assignee)"
_SIGNS = f"""SELECT {CLAIMED_AT} AS at UNION ALL SELECT q.claim_renewed_at
    UNION ALL SELECT created_at FROM questlog_notes WHERE {_BY_HOLDER}
    UNION ALL SELECT created_at FROM questlog_efforts WHERE {_BY_HOLDER}"""
_SYSTEM_CLOCK = "(julianday('now') - julianday('1970-01-01')) * 864e5"
# A sign from a clock that ran ahead counts from when this copy first saw it. A caller who asks
# about a `:now` in the future gets the signs up to then as they are. The cases, in order:
# such a caller; a sign known to be wrong; one ahead that isn't recorded as wrong; an ordinary one.
LAST_SEEN = f"""(SELECT max(CASE
        WHEN sign.at BETWEEN {_SYSTEM_CLOCK} AND :now THEN sign.at
        WHEN f.is_wrong THEN min(f.seen_at, :now)
        WHEN sign.at > :now + {CLOCK_SKEW_MS} THEN min(q.created_at, :now)
        ELSE sign.at END)
    FROM ({_SIGNS}) sign
    LEFT JOIN questlog_future_signs f ON f.quest_id = q.id AND f.signed_at = sign.at)"""

# Signs that are ahead of the system's `:clock`. A call whose `now` is ahead too can't tell that
# they are wrong, so it only notes when they were seen. A takeover must go by its `now`, though.
_IS_WRONG = f"""(:now <= :clock + {CLOCK_SKEW_MS}
    OR :for_takeover AND sign.value > :now + {CLOCK_SKEW_MS})"""
# Rows for `questlog_future_signs` that are missing there, or say more than the stored ones.
_NEW_FUTURE_SIGNS = f"""SELECT q.id, sign.value, :clock, {_IS_WRONG}
    FROM questlog_quests q, json_each((
        SELECT json_group_array(at) FROM ({_SIGNS}) WHERE at > :clock + {CLOCK_SKEW_MS}
    )) sign
    WHERE q.state = 'in_progress' AND NOT EXISTS (
        SELECT 1 FROM questlog_future_signs WHERE quest_id = q.id AND signed_at = sign.value
            AND seen_at <= :clock + {CLOCK_SKEW_MS} AND is_wrong >= {_IS_WRONG})"""
_SAVE_FUTURE_SIGN = """INSERT INTO questlog_future_signs VALUES (?, ?, ?, ?)
    ON CONFLICT (quest_id, signed_at) DO UPDATE
    SET seen_at = min(seen_at, excluded.seen_at), is_wrong = max(is_wrong, excluded.is_wrong)"""


@record
class Claim:
    """How a quest in progress is held. `claimed_at` is when its present holder got it, and
    `last_seen_at` when they last started it, added a note or logged effort.
    """

    claimed_at: datetime
    last_seen_at: datetime
    last_note: str | None


def claim_time_of(row: sqlite3.Row | Mapping[str, Any]) -> int:
    """`CLAIMED_AT`, for a quest's row."""
    if row["claimed_at"] is None:
        return int(row["started_at"])
    return int(row["claimed_at"])


def record_future_signs(
    db: sqlite3.Connection, now: int, quest_id: int | None = None, *, for_takeover: bool = False
) -> None:
    """Note when signs of life that lie ahead were first seen, for one quest or for all."""
    if signs := _list_new_future_signs(db, now, quest_id, for_takeover):
        with storage.uncounted_changes(db):
            storage.execute_many(db, _SAVE_FUTURE_SIGN, signs)


def notice_future_signs(db: sqlite3.Connection, now: int) -> None:
    """`record_future_signs` for a reader, or before a transaction that a refusal may roll back."""
    if not db.in_transaction and _list_new_future_signs(db, now, None, for_takeover=False):
        storage.write_unless_busy(db, lambda: record_future_signs(db, now))


def _list_new_future_signs(
    db: sqlite3.Connection, now: int, quest_id: int | None, for_takeover: bool
) -> list[tuple[int, ...]]:
    sql = _NEW_FUTURE_SIGNS
    if quest_id is not None:
        sql += " AND q.id = :id"
    clock_ms = clock.to_ms(clock.now())
    params = {"id": quest_id, "now": now, "clock": clock_ms, "for_takeover": for_takeover}
    return [tuple(row) for row in storage.fetch_rows(db, sql, params)]


def build_claim(claimed_at: int, last_seen_at: int, last_note: str | None) -> Claim:
    return Claim(from_ms(claimed_at), from_ms(last_seen_at), last_note)


def describe_claim_ages(held: timedelta, idle: timedelta) -> tuple[str, str]:
    return f"held for {clock.span_name(held)}", f"last sign of life {clock.span_name(idle)} ago"
