"""The versions of a belief."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import (
    get_belief,
    get_beliefs,
    latest_version_ids,
)
from ghostpaw_core import clock
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import fetch_column, snapshot, update
from ghostpaw_core.text.differences import Change, word_diff


@dataclass(frozen=True, kw_only=True)
class BeliefVersion(Belief):
    """A belief within its lineage. `diff` leads to its successor's claim, if it has one."""

    diff: tuple[Change, ...]


def get_belief_lineage(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[BeliefVersion]:
    """Every version of the belief, earlier and later. Each comes before its successor.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    with snapshot(db):
        get_belief(db, belief_id, now)
        ids = page_of(lineage_ids(db, belief_id), limit, offset)
        beliefs = get_beliefs(db, ids, now)
        successors = {belief.superseded_by for belief in beliefs.values() if belief.superseded_by}
        beliefs |= get_beliefs(db, successors - beliefs.keys(), now)
    return ids.map(lambda version_id: _as_version(beliefs[version_id], beliefs))


def _as_version(belief: Belief, beliefs: dict[int, Belief]) -> BeliefVersion:
    diff: tuple[Change, ...] = ()
    if belief.superseded_by in beliefs:
        diff = word_diff(belief.claim, beliefs[belief.superseded_by].claim)
    return BeliefVersion(**vars(belief), diff=diff)


def lineage_ids(db: sqlite3.Connection, belief_id: int) -> list[int]:
    return lineage_ids_up_to(db, latest_version_ids(db, [belief_id])[belief_id])


def lineage_ids_up_to(db: sqlite3.Connection, belief_id: int) -> list[int]:
    """The ids of all that led to the belief, and last its own."""
    # The queue makes this breadth first, so reversed it has each belief before its successor.
    sql = """
        WITH RECURSIVE earlier (id) AS (
            SELECT ?
            UNION SELECT b.id FROM earlier JOIN codex_beliefs b ON superseded_by = earlier.id
        ) SELECT id FROM earlier"""
    return fetch_column(db, sql, (belief_id,))[::-1]


def end_belief(
    db: sqlite3.Connection,
    belief_id: int,
    how: log.EventType,
    now: datetime,
    successor_id: int | None,
) -> None:
    update(db, "codex_beliefs", belief_id, ended_at=clock.to_ms(now), superseded_by=successor_id)
    log.add_event(db, how, belief_id, now, successor_id)
