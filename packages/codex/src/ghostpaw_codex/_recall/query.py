"""Recall: the beliefs that answer a question."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import (
    Belief,
    Category,
    belief_from_row,
    checked_filters,
    get_beliefs,
)
from ghostpaw_codex._compare import conflicts
from ghostpaw_core import clock, limits
from ghostpaw_core.paging import Page, check_window
from ghostpaw_core.storage import among, json_list, rows, snapshot

_COMPARED_PER_SEARCH = 64


@dataclass(frozen=True, kw_only=True)
class RecalledBelief(Belief):
    """A search result, with a `score` from 0 to 1.

    `relevance` mixes `coverage` of the question's words with the `similarity` of the two texts,
    and the recall weight turns it into the score. `via` is the earlier version that matched.
    """

    score: float
    relevance: float
    coverage: float
    similarity: float
    via: int | None
    conflicts_with: tuple[int, ...]


def recall(
    db: sqlite3.Connection,
    query: str,
    *,
    limit: int | None = 10,
    offset: int = 0,
    min_score: float = 0,
    category: Category | None = None,
    source: Source | None = None,
    as_of: datetime | None = None,
    include_history: bool = False,
    scope: str | None = None,
    now: datetime | None = None,
) -> Page[RecalledBelief]:
    """The active beliefs that answer `query`, best first. An unrelated question finds none.

    A match on a superseded claim gives its current successor. `as_of` searches what was believed
    then, with the certainty it had then. `include_history` adds superseded and forgotten beliefs.
    """
    from ghostpaw_codex._recall import selection

    check_window(limit, offset)
    then = clock.to_ms(as_of, "as_of")
    request = selection.Request(
        limits.text(query, "query", limits.SENTENCE),
        checked_filters(db, category, source, scope),
        then,
        include_history,
        limits.number(min_score, "min_score"),
        as_of or clock.now(now),
    )
    conflicts.catch_up(db, _COMPARED_PER_SEARCH)
    hits = selection.find(db, request, limit, offset)
    ids = [hit.id for hit in hits]
    with snapshot(db):
        if then is None:
            found = get_beliefs(db, ids, request.now)
            rivals = conflicts.rivals_of(db, ids, request.filters["scope"], request.now)
        else:
            found, rivals = _as_they_were(db, ids, then), {}
    results = (
        RecalledBelief(
            **vars(found[hit.id]) | hit._asdict(), conflicts_with=tuple(rivals.get(hit.id, ()))
        )
        for hit in hits
        # Another process may have erased or ended it meanwhile.
        if hit.id in found and (found[hit.id].is_active or include_history or as_of)
    )
    return Page(results, hits.total, offset)


def _as_they_were(db: sqlite3.Connection, ids: Iterable[int], then: int) -> dict[int, Belief]:
    # A row gives the first column of a name, so the logged values hide today's.
    sql = f"""
        SELECT coalesce(e.certainty, b.certainty) AS certainty,
            coalesce(e.evidence, b.evidence) AS evidence,
            iif(b.verified_at <= :then, b.verified_at, coalesce(e.happened_at, b.created_at))
                AS verified_at,
            b.*
        FROM codex_beliefs b LEFT JOIN codex_events e ON e.id = (
            SELECT max(id) FROM codex_events WHERE belief_id = b.id AND happened_at <= :then
                AND action IN ('created', 'confirmed', 'absorbed'))
        WHERE b.id {among(":ids")}"""
    found = rows(db, sql, {"ids": json_list(ids), "then": then})
    return {each["id"]: belief_from_row(each, then) for each in found}
