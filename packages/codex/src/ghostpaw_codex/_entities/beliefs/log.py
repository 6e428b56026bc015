"""The log of what happened to beliefs."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.ties.live_lines import read_live_lines
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import execute, fetch_page, fetch_value

EventType = Literal[
    "created",
    "confirmed",
    "corrected",
    "edited",
    "merged",
    "absorbed",
    "forgotten",
    "restored",
    "deferred",
    "dismissed",
    "undismissed",
    "erased",
    "disputed",
    "pinned",
    "unpinned",
    "moved",
    "shared",
    "unshared",
]
# The events that are about two beliefs alike.
PAIR_EVENTS = ("dismissed", "undismissed", "disputed")

_LAST_STATUS_EVENT_SQL = """SELECT action FROM codex_events
    WHERE belief_id = {id} AND action IN ('corrected', 'merged', 'forgotten', 'restored') {when}
    ORDER BY id DESC LIMIT 1"""
_STATUS_EVENT_AS_OF_SQL = _LAST_STATUS_EVENT_SQL.format(
    id="codex_beliefs.id", when="AND happened_at <= :as_of"
)

# The condition on `codex_beliefs` for those that were active at `:as_of`. The log is needed for
# one that had ended then, and was restored later.
_ACTIVE_AS_OF_SQL = f"""(created_at <= :as_of AND coalesce(ended_at > :as_of, 1)
    AND coalesce(({_STATUS_EVENT_AS_OF_SQL}), 'restored') = 'restored')"""


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """One event. `other_id` is the successor, or the other half of a pair.

    `absorbed` means that others were merged into the belief, and `edited` that something other
    than its claim was changed. An erasure names no belief.
    """

    id: int
    type: EventType
    at: datetime
    belief_id: int | None
    other_id: int | None
    claim: str | None


def held_as_of_sql(include_history: bool) -> str:
    """The condition for the beliefs that were active at `:as_of`, or with history, existed."""
    if include_history:
        return "created_at <= :as_of"
    return _ACTIVE_AS_OF_SQL


def list_log(
    db: sqlite3.Connection,
    *,
    belief_id: int | None = None,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[LogEntry]:
    """The events, newest first: of every belief in scope, or of the one with `belief_id`.

    Raises:
        NotFoundError: No belief has that id.
    """
    params = {"scope": scopes.resolve_for_reading(db, scope), "id": belief_id}
    source = "codex_events e LEFT JOIN codex_beliefs b ON b.id = e.belief_id"
    if belief_id is not None:
        get_belief(db, belief_id, clock.now(now))
        source += " WHERE e.belief_id = :id OR e.other_id = :id"
    elif params["scope"]:
        source += f" WHERE {scopes.visible_sql()}"
    order = "happened_at DESC, e.id DESC"
    rows = fetch_page(
        db, "e.*, b.claim", source, params, order_by=order, limit=limit, offset=offset
    )
    new_wordings = read_live_lines(db, (row["belief_id"] for row in rows)).new_wordings
    return rows.map(lambda row: _entry_from_row(row, new_wordings.get(row["belief_id"])))


def add_event(
    db: sqlite3.Connection,
    event: EventType,
    belief_id: int | None,
    now: datetime,
    other_id: int | None = None,
) -> None:
    """Log an event that was just applied."""
    sql = """INSERT INTO codex_events
            (action, happened_at, belief_id, other_id, certainty, evidence)
        SELECT :type, :now, :id, :other, max(certainty), max(evidence)
        FROM codex_beliefs WHERE id = :id"""
    execute(db, sql, {"type": event, "now": clock.to_ms(now), "id": belief_id, "other": other_id})


def add_creation_events(db: sqlite3.Connection, first_id: int) -> None:
    """Log the beliefs that were just inserted, from this id on."""
    sql = """INSERT INTO codex_events (action, happened_at, belief_id, certainty, evidence)
        SELECT 'created', created_at, id, certainty, evidence FROM codex_beliefs
        WHERE id >= ? ORDER BY id"""
    execute(db, sql, (first_id,))


def last_status_event(db: sqlite3.Connection, belief_id: int) -> EventType | None:
    """The latest event that ended or restored the belief."""
    sql = _LAST_STATUS_EVENT_SQL.format(id="?", when="")
    event: EventType | None = fetch_value(db, sql, (belief_id,))
    return event


def _entry_from_row(row: sqlite3.Row, reads_now: str | None) -> LogEntry:
    return LogEntry(
        id=row["id"],
        type=row["action"],
        at=clock.from_ms(row["happened_at"]),
        belief_id=row["belief_id"],
        other_id=row["other_id"],
        claim=reads_now or row["claim"],
    )
