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
from ghostpaw_core.storage import atomic, execute, row

_FIRST_DISMISSAL_DAYS, _LONGEST_DISMISSAL_DAYS = 7, 90
_FOR_GOOD = datetime(8999, 1, 1, tzinfo=UTC)
_PAIR = "belief_a = :a AND belief_b = :b"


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

    A `permanent` dismissal lasts until the pair is disputed.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidInputError: The two ids are the same.
    """
    moment = clock.now(now)
    with atomic(db):
        low, high = sorted(get_belief(db, key, moment).id for key in (belief_a, belief_b))
        if low == high:
            template = "must be another belief than {other}"
            problem = Message("same_belief", template, other=FieldName("beliefA"))
            raise limits.invalid("beliefB", problem)
        pair = {"a": low, "b": high}
        sql = f"SELECT count, hidden_until FROM codex_dismissals WHERE {_PAIR}"
        count, until_ms = row(db, sql, pair) or (0, 0)
        until = clock.from_ms(until_ms)
        if until < _FOR_GOOD:
            days = min(_LONGEST_DISMISSAL_DAYS, _FIRST_DISMISSAL_DAYS * 2**count)
            count, until = count + 1, _FOR_GOOD if permanent else moment + timedelta(days=days)
            sql = """INSERT INTO codex_dismissals VALUES (:a, :b, :count, :until)
                ON CONFLICT (belief_a, belief_b)
                DO UPDATE SET count = :count, hidden_until = :until"""
            execute(db, sql, pair | {"count": count, "until": clock.to_ms(until)})
            log.add_event(db, "dismissed", low, moment, high)
    return Dismissal(
        belief_a=low, belief_b=high, count=count, hidden_until=until, permanent=until >= _FOR_GOOD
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
    moment = clock.now(now)
    with atomic(db):
        beliefs = (get_active_belief(db, key, moment) for key in (belief_a, belief_b))
        older, newer = sorted(beliefs, key=lambda belief: belief.id)
        if older.id == newer.id:
            raise ConstraintError(f"Belief {older.id} can't conflict with itself.")
        if older.scope and newer.scope and older.scope != newer.scope:
            raise ConstraintError("Beliefs of two different projects never conflict.")
        pair = {"a": older.id, "b": newer.id, "now": clock.to_ms(moment)}
        statements = (
            "INSERT OR IGNORE INTO codex_disputes (belief_a, belief_b) VALUES (:a, :b)",
            f"""UPDATE codex_dismissals SET hidden_until = :now
                WHERE {_PAIR} AND hidden_until > :now""",
        )
        if sum(execute(db, statement, pair).rowcount for statement in statements):
            log.add_event(db, "disputed", older.id, moment, newer.id)
    return conflict_between(older, newer)


def copy_decisions(db: sqlite3.Connection, old_id: int, new_id: int) -> None:
    """Give a new belief the verdicts on the old one, which had the same claim."""
    for table, rest in (("codex_disputes", ""), ("codex_dismissals", ", count, hidden_until")):
        sql = f"""INSERT INTO {table} (belief_a, belief_b{rest})
            SELECT belief_a + belief_b - :old, :new{rest} FROM {table}
            WHERE belief_a = :old OR belief_b = :old"""
        execute(db, sql, {"old": old_id, "new": new_id})
