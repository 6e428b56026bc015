"""The pairs that are kept apart, and taking that back."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_belief, get_beliefs
from ghostpaw_codex._entities.pairs.decisions import FOR_GOOD
from ghostpaw_codex._entities.pairs.relations import sort_by_age
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import atomic, execute, fetch_page, snapshot

_DISMISSED_SQL = f"""codex_dismissals
    CROSS JOIN codex_beliefs a ON a.id = belief_a CROSS JOIN codex_beliefs b ON b.id = belief_b
    WHERE hidden_until > :now AND a.ended_at IS NULL AND b.ended_at IS NULL
        AND {scopes.visible_sql("a.scope")} AND {scopes.visible_sql("b.scope")}
        AND (:id IS NULL OR :id IN (belief_a, belief_b))"""
_LATEST_FIRST = """(SELECT max(happened_at) FROM codex_events
    WHERE belief_id IN (belief_a, belief_b) AND other_id IN (belief_a, belief_b)
        AND action = 'dismissed') DESC, belief_b DESC, belief_a DESC"""


@dataclass(frozen=True, kw_only=True)
class DismissedPair:
    """Two active beliefs that are kept apart until `hidden_until`, or for good."""

    older: Belief
    newer: Belief
    hidden_until: datetime
    permanent: bool


def list_dismissed_pairs(
    db: sqlite3.Connection,
    *,
    belief_id: int | None = None,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[DismissedPair]:
    """The pairs that are kept apart, the latest first: all in scope, or those of `belief_id`.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    params = {
        "scope": scopes.resolve_for_reading(db, scope),
        "now": clock.to_ms(now),
        "id": belief_id,
    }
    columns = "belief_a, belief_b, hidden_until"
    with snapshot(db):
        if belief_id is not None:
            get_belief(db, belief_id, now)
        rows = fetch_page(
            db, columns, _DISMISSED_SQL, params, order_by=_LATEST_FIRST, limit=limit, offset=offset
        )
        ids = {row[side] for row in rows for side in ("belief_a", "belief_b")}
        beliefs = get_beliefs(db, ids, now)
    return rows.map(lambda row: _pair_from_row(row, beliefs))


def undo_dismissal(
    db: sqlite3.Connection, belief_a: int, belief_b: int, *, now: datetime | None = None
) -> bool:
    """Let a pair show again, as it did before it was dismissed. Says if it was dismissed.

    Unlike `dispute_beliefs`, this doesn't call it a conflict.

    Raises:
        NotFoundError: No belief has one of the ids.
    """
    now = clock.now(now)
    # The row stays, since in a merge a removal loses to any edit. 0 is past on every copy's clock.
    sql = """UPDATE codex_dismissals SET hidden_until = 0
        WHERE belief_a = ? AND belief_b = ? AND hidden_until > ?"""
    with atomic(db):
        first_id, second_id = sorted(get_belief(db, side, now).id for side in (belief_a, belief_b))
        if not execute(db, sql, (first_id, second_id, clock.to_ms(now))).rowcount:
            return False
        log.add_event(db, "undismissed", first_id, now, second_id)
    return True


def _pair_from_row(row: sqlite3.Row, beliefs: dict[int, Belief]) -> DismissedPair:
    older, newer = sort_by_age([beliefs[row["belief_a"]], beliefs[row["belief_b"]]])
    until = clock.from_ms(int(row["hidden_until"]))
    return DismissedPair(older=older, newer=newer, hidden_until=until, permanent=until >= FOR_GOOD)
