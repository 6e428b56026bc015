"""A claim as the library returns it, and the SQL that reads it from a quest `q`."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from ghostpaw_core import clock
from ghostpaw_core.clock import from_ms
from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS

# A quest that was imported in progress has no `claimed_at`.
CLAIMED_AT = "coalesce(q.claimed_at, q.started_at)"
# A note or an effort that may be the holder's. Times in the future came from a wrong clock.
_BY_HOLDER = f"""quest_id = q.id AND created_at <= :now + {CLOCK_SKEW_MS}
    AND (author IS NULL OR q.assignee IS NULL OR author = q.assignee)"""
# The holder's last sign of life: the claim, a start again, or a note or effort of theirs.
LAST_SEEN = f"""max(
    iif({CLAIMED_AT} <= :now + {CLOCK_SKEW_MS}, {CLAIMED_AT}, min(q.created_at, :now)),
    iif(q.claim_renewed_at <= :now + {CLOCK_SKEW_MS}, q.claim_renewed_at, 0),
    (SELECT coalesce(max(created_at), 0) FROM questlog_notes WHERE {_BY_HOLDER}),
    (SELECT coalesce(max(created_at), 0) FROM questlog_efforts WHERE {_BY_HOLDER}))"""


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


def build_claim(claimed_at: int, last_seen_at: int, last_note: str | None) -> Claim:
    return Claim(from_ms(claimed_at), from_ms(last_seen_at), last_note)


def describe_claim_ages(held: timedelta, idle: timedelta) -> tuple[str, str]:
    return f"held for {clock.span_name(held)}", f"last sign of life {clock.span_name(idle)} ago"
