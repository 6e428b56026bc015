"""Possible conflicts between active beliefs.

Pairs are found when a belief is written, and kept until one of the two ends. A trigger queues each
new belief, so one that was imported, or whose writer died, is compared later.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from time import monotonic

from ghostpaw_codex._beliefs.records import Belief, Neighbour, get_beliefs
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import (
    among,
    atomic,
    column,
    execute,
    execute_many,
    json_list,
    page,
    rows,
    scalar,
    snapshot,
    uncounted_changes,
    write_if_free,
)
from ghostpaw_core.text.differences import Change, word_diff

_COMPARED_PER_LISTING = 1000
_BRIEF_ROUNDS, _BRIEF_BATCH, _BRIEF_SECONDS = 8, 8, 0.1

_OPEN = f"""codex_conflicts c WHERE {scopes.visible_sql()} AND NOT EXISTS (
    SELECT 1 FROM codex_dismissals d
    WHERE d.belief_a = c.belief_a AND d.belief_b = c.belief_b AND hidden_until > :now)"""


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """Two active beliefs that may not both be true. `diff` leads from the older to the newer."""

    older: Belief
    newer: Belief
    diff: tuple[Change, ...]


def list_conflicts(
    db: sqlite3.Connection,
    *,
    compare_pending: bool = True,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Conflict]:
    """The possible conflicts that are neither settled nor dismissed, newest first.

    Up to 1,000 beliefs that wait to be compared, as after a large import, are compared first.
    Without `compare_pending` they aren't, and no model is needed.
    """
    if compare_pending:
        catch_up(db, _COMPARED_PER_LISTING)
    now = clock.now(now)
    params = {"scope": scopes.for_reading(db, scope), "now": clock.to_ms(now)}
    order = "belief_b DESC, belief_a DESC"
    with snapshot(db):
        pairs = page(
            db, "belief_a, belief_b", _OPEN, params, order_by=order, limit=limit, offset=offset
        )
        found = get_beliefs(db, {key for pair in pairs for key in pair}, now)
    return pairs.map(lambda pair: conflict_between(found[pair[0]], found[pair[1]]))


def rivals_of(
    db: sqlite3.Connection, ids: Iterable[int], scope: str | None, now: datetime
) -> dict[int, list[int]]:
    """For each of the beliefs, those that it has an open conflict with."""
    sql = f"""SELECT belief_a, belief_b FROM {_OPEN} AND belief_a {among(":ids")}
        UNION ALL SELECT belief_b, belief_a FROM {_OPEN} AND belief_b {among(":ids")}
        ORDER BY 2 DESC"""
    rivals: dict[int, list[int]] = {}
    for own, other in rows(
        db, sql, {"ids": json_list(ids), "scope": scope, "now": clock.to_ms(now)}
    ):
        rivals.setdefault(own, []).append(other)
    return rivals


def in_agreement(
    db: sqlite3.Connection, members: Sequence[Belief], claim: str | None, now: datetime
) -> list[Belief]:
    """Those of the beliefs that speak for a new claim or, without one, for the first of them."""
    from ghostpaw_codex._compare.labels import relate

    ids = {member.id for member in members}
    rivals = rivals_of(db, ids, None, now)
    if claim is None:
        return [each for each in members if each.id not in rivals.get(members[0].id, ())]
    labels = ((each, relate(claim, each.claim, is_similar=True)) for each in members)
    # Of two that conflict, only one that the claim repeats is known to speak for it.
    return [
        each
        for each, label in labels
        if label == "duplicate" or ids.isdisjoint(rivals.get(each.id, ()))
    ]


def compare(db: sqlite3.Connection, written: Sequence[Belief]) -> dict[int, list[Neighbour]]:
    """Find the neighbours of beliefs that were just written, and note their conflicts.

    Coming after the write, this holds no lock while it searches, and of two writers at once the
    later sees the earlier. It can't fail the write: what isn't noted now stays queued.
    """
    from ghostpaw_codex._compare import candidates

    found: dict[int, list[Neighbour]] = {}
    with suppress(GhostPawError):
        found = candidates.find(db, written)
        with uncounted_changes(db), atomic(db):
            _note(db, found)
    return found


def catch_up(db: sqlite3.Connection, limit: int) -> int:
    """Compare up to `limit` queued beliefs without waiting for the lock. Returns how many."""
    queued = column(db, "SELECT belief_id FROM codex_uncompared ORDER BY 1 DESC LIMIT ?", (limit,))
    if not queued or db.in_transaction:
        return 0
    from ghostpaw_codex._compare import candidates

    found = candidates.find(db, list(get_beliefs(db, queued, clock.now()).values()))
    return len(found) if write_if_free(db, lambda: _note(db, found)) else 0


def catch_up_briefly(db: sqlite3.Connection) -> None:
    """Compare a few queued beliefs, as a search can afford to: none while vectors are missing."""
    deadline = monotonic() + _BRIEF_SECONDS
    sql = f"""SELECT 1 FROM {VECTORS.name}
        WHERE record_id = (SELECT max(belief_id) FROM codex_uncompared) AND embedder = ?"""
    for _ in range(_BRIEF_ROUNDS):
        is_embedded = scalar(db, sql, (get_embedder().name,))
        if not (is_embedded and catch_up(db, _BRIEF_BATCH)) or monotonic() > deadline:
            return


def count_uncompared(db: sqlite3.Connection) -> int:
    """How many beliefs wait to be compared, so that their conflicts aren't known yet."""
    return int(scalar(db, "SELECT count(*) FROM codex_uncompared"))


def _note(db: sqlite3.Connection, found: Mapping[int, Sequence[Neighbour]]) -> None:
    pairs = {
        (min(key, near.id), max(key, near.id))
        for key, neighbours in found.items()
        for near in neighbours
        if near.relation == "possible_conflict"
    }
    sql = """INSERT OR IGNORE INTO codex_conflicts
        SELECT a.id, b.id, coalesce(a.scope, b.scope) FROM codex_beliefs a, codex_beliefs b
        WHERE a.id = ? AND b.id = ? AND a.ended_at IS NULL AND b.ended_at IS NULL"""
    execute_many(db, sql, pairs)
    execute(db, f"DELETE FROM codex_uncompared WHERE belief_id {among()}", (json_list(found),))


def conflict_between(older: Belief, newer: Belief) -> Conflict:
    return Conflict(older=older, newer=newer, diff=word_diff(older.claim, newer.claim))
