"""What someone has decided about a pair of beliefs: that both hold, or that they can't."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.queries import get_active_belief, get_belief
from ghostpaw_codex._entities.pairs.conflicts import Conflict, conflict_between
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.storage import atomic, execute, fetch_row

_FIRST_DISMISSAL_DAYS = 7
_LONGEST_DISMISSAL_DAYS = 90
FOR_GOOD = datetime(8999, 1, 1, tzinfo=UTC)
_PAIR_SQL = "belief_a = :a AND belief_b = :b"


@dataclass(frozen=True, kw_only=True)
class Dismissal:
    """A pair that stays out of proximity and conflicts until `hidden_until`, or for good."""

    belief_a: int
    belief_b: int
    count: int
    hidden_until: datetime
    permanent: bool = False


def dismiss_proximity_pair(
    db: sqlite3.Connection,
    belief_a: int,
    belief_b: int,
    *,
    permanent: bool = False,
    now: datetime | None = None,
) -> Dismissal:
    """Hide a pair for 7 days, and twice as long each further time, up to 90 days.

    A `permanent` dismissal lasts until it is undone, or the pair is disputed.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidInputError: The two ids are the same.
    """
    now = clock.now(now)
    with atomic(db):
        first = get_belief(db, belief_a, now)
        second = get_belief(db, belief_b, now)
        older_id, newer_id = sorted([first.id, second.id])
        if older_id == newer_id:
            template = "must be another belief than {other}"
            problem = Message("same_belief", template, other=FieldName("beliefA"))
            raise limits.invalid_field("beliefB", problem)
        pair = {"a": older_id, "b": newer_id}
        sql = f"SELECT count, hidden_until FROM codex_dismissals WHERE {_PAIR_SQL}"
        count, until_ms = fetch_row(db, sql, pair) or (0, 0)
        until = clock.from_ms(until_ms)
        if until < FOR_GOOD:
            if permanent:
                until = FOR_GOOD
            else:
                days = min(_LONGEST_DISMISSAL_DAYS, _FIRST_DISMISSAL_DAYS * 2**count)
                until = now + timedelta(days=days)
            count += 1
            sql = """INSERT INTO codex_dismissals VALUES (:a, :b, :count, :until)
                ON CONFLICT (belief_a, belief_b)
                DO UPDATE SET count = :count, hidden_until = :until"""
            execute(db, sql, pair | {"count": count, "until": clock.to_ms(until)})
            log.add_event(db, "dismissed", older_id, now, newer_id)
    return Dismissal(
        belief_a=older_id,
        belief_b=newer_id,
        count=count,
        hidden_until=until,
        permanent=until >= FOR_GOOD,
    )


def dispute_beliefs(
    db: sqlite3.Connection, belief_a: int, belief_b: int, *, now: datetime | None = None
) -> Conflict:
    """Mark two beliefs as a conflict, whatever their words, and end any dismissal of the pair.

    The conflict stays open until one of the two ends, or the pair is dismissed.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of them was forgotten or superseded.
        ConstraintError: The two are the same belief, or belong to two different projects.
    """
    now = clock.now(now)
    with atomic(db):
        beliefs = (get_active_belief(db, belief_id, now) for belief_id in (belief_a, belief_b))
        older, newer = sorted(beliefs, key=lambda belief: belief.id)
        if older.id == newer.id:
            raise ConstraintError(f"Belief {older.id} can't conflict with itself.")
        if older.scope and newer.scope and older.scope != newer.scope:
            raise ConstraintError("Beliefs of two different projects never conflict.")
        pair = {"a": older.id, "b": newer.id, "now": clock.to_ms(now)}
        add_dispute = "INSERT OR IGNORE INTO codex_disputes (belief_a, belief_b) VALUES (:a, :b)"
        end_dismissal = f"""UPDATE codex_dismissals SET hidden_until = :now
            WHERE {_PAIR_SQL} AND hidden_until > :now"""
        changed_rows = execute(db, add_dispute, pair).rowcount
        changed_rows += execute(db, end_dismissal, pair).rowcount
        if changed_rows:
            log.add_event(db, "disputed", older.id, now, newer.id)
    return conflict_between(older, newer)
