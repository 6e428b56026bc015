"""Comparing beliefs with their neighbours, and recording the conflicts and very near pairs.

A trigger queues each new belief, so one that was imported, or whose writer died, is compared later.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from time import monotonic

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._entities.pairs.relations import NearRow, Neighbour
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage import (
    atomic,
    execute,
    execute_many,
    fetch_column,
    fetch_value,
    in_json_list,
    json_list,
    uncounted_changes,
    write_unless_busy,
)

COMPARED_PER_LISTING = 1000
_MOST_PAIRED_BY_WORDS = 5000
# The most that a search spends on the queue.
_BRIEF_ROUNDS = 8
_BRIEF_BATCH = 8
_BRIEF_SECONDS = 0.1


def compare_beliefs(
    db: sqlite3.Connection, written: Sequence[Belief]
) -> dict[int, list[Neighbour]]:
    """Find the neighbours of beliefs that were just written, and note their conflicts.

    Coming after the write, this holds no lock while it searches, and of two writers at once the
    later sees the earlier. It can't fail the write: what isn't noted now stays queued.
    """
    from ghostpaw_codex._entities.pairs.neighbour_search import find_neighbours

    neighbours_by_id: dict[int, list[Neighbour]] = {}
    with suppress(GhostPawError):
        neighbours_by_id = find_neighbours(db, written)
        near_rows = _find_near_rows(db, neighbours_by_id)
        with uncounted_changes(db), atomic(db):
            _record_pairs(db, neighbours_by_id, near_rows)
    return neighbours_by_id


def compare_queued(db: sqlite3.Connection, limit: int) -> int:
    """Compare up to `limit` queued beliefs without waiting for the lock. Returns how many."""
    queued = fetch_column(
        db, "SELECT belief_id FROM codex_uncompared ORDER BY 1 DESC LIMIT ?", (limit,)
    )
    if not queued or db.in_transaction:
        return 0
    from ghostpaw_codex._entities.pairs.neighbour_search import find_neighbours

    beliefs = get_beliefs(db, queued, clock.now())
    neighbours_by_id = find_neighbours(db, list(beliefs.values()))
    near_rows = _find_near_rows(db, neighbours_by_id)
    if write_unless_busy(db, lambda: _record_pairs(db, neighbours_by_id, near_rows)):
        return len(neighbours_by_id)
    return 0


def compare_queued_briefly(db: sqlite3.Connection) -> None:
    """Compare a few queued beliefs, as a search can afford to: none while vectors are missing."""
    deadline = monotonic() + _BRIEF_SECONDS
    sql = f"""SELECT 1 FROM {VECTORS.name}
        WHERE record_id = (SELECT max(belief_id) FROM codex_uncompared) AND embedder = ?"""
    for _ in range(_BRIEF_ROUNDS):
        is_embedded = fetch_value(db, sql, (get_embedder().name,))
        if not is_embedded:
            return
        compared_count = compare_queued(db, _BRIEF_BATCH)
        if not compared_count or monotonic() > deadline:
            return


def count_uncompared(db: sqlite3.Connection) -> int:
    """How many beliefs wait to be compared, so that their conflicts aren't known yet."""
    return int(fetch_value(db, "SELECT count(*) FROM codex_uncompared"))


def pair_queued_by_words(db: sqlite3.Connection) -> None:
    """Store those very near pairs of the queued beliefs that need no model. They stay queued.

    This follows an upgrade, so that the first brief has them.
    """
    sql = "SELECT belief_id FROM codex_uncompared ORDER BY 1 DESC LIMIT ?"
    if queued := fetch_column(db, sql, (_MOST_PAIRED_BY_WORDS,)):
        from ghostpaw_codex._entities.pairs.nearness import find_swap_rows

        _store_near_rows(db, list(find_swap_rows(db, queued)))


def _find_near_rows(
    db: sqlite3.Connection, neighbours_by_id: Mapping[int, Sequence[Neighbour]]
) -> set[NearRow]:
    from ghostpaw_codex._entities.pairs.nearness import find_near_rows

    return find_near_rows(db, neighbours_by_id, thresholds_of(get_embedder()).related)


def _store_near_rows(db: sqlite3.Connection, rows: Iterable[NearRow]) -> None:
    """A belief may have ended since its row was found."""
    sql = """INSERT OR IGNORE INTO codex_near_pairs
        SELECT a.id, b.id, :distance FROM codex_beliefs a, codex_beliefs b
        WHERE a.id = :belief_a AND b.id = :belief_b AND a.ended_at IS NULL AND b.ended_at IS NULL"""
    execute_many(db, sql, (row._asdict() for row in rows))


def _record_pairs(
    db: sqlite3.Connection,
    neighbours_by_id: Mapping[int, Sequence[Neighbour]],
    near_rows: Iterable[NearRow],
) -> None:
    """Store the conflicts and the near pairs, and take the compared beliefs off the queue."""
    _store_near_rows(db, near_rows)
    pairs = {
        (min(belief_id, neighbour.id), max(belief_id, neighbour.id))
        for belief_id, neighbours in neighbours_by_id.items()
        for neighbour in neighbours
        if neighbour.relation == "possible_conflict"
    }
    sql = """INSERT OR IGNORE INTO codex_conflicts
        SELECT a.id, b.id, coalesce(a.scope, b.scope) FROM codex_beliefs a, codex_beliefs b
        WHERE a.id = ? AND b.id = ? AND a.ended_at IS NULL AND b.ended_at IS NULL"""
    execute_many(db, sql, pairs)
    execute(
        db,
        f"DELETE FROM codex_uncompared WHERE belief_id {in_json_list()}",
        (json_list(neighbours_by_id),),
    )
