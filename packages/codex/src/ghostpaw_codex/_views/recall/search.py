"""Recall: the beliefs that answer a question."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from ghostpaw_codex._entities.beliefs.belief import Belief, Category, belief_from_row
from ghostpaw_codex._entities.beliefs.filters import check_filters
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import (
    get_belief,
    get_beliefs,
)
from ghostpaw_codex._entities.pairs import conflicts
from ghostpaw_codex._entities.pairs.comparison_queue import compare_queued_briefly
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_codex._views.recall.numbers import find_numbered_belief
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list, snapshot


@dataclass(frozen=True, kw_only=True)
class RecalledBelief(Belief):
    """A search result, with a `score` from 0 to 1.

    `relevance` mixes `coverage` of the question's words with the `similarity` of the two texts,
    and the recall weight turns it into the score. `via` is the earlier version that matched.
    `changed_files` has those of its files that no longer bear it out.

    With `branch_version`, it was superseded by that belief on another branch, and holds here.
    """

    score: float
    relevance: float
    coverage: float
    similarity: float
    via: int | None
    conflicts_with: tuple[int, ...]
    changed_files: tuple[str, ...] = ()
    branch_version: Belief | None = None


class Recall(Page[RecalledBelief]):
    """The matches. `maybe` fills a first page of fewer than five with the next nearest beliefs."""

    maybe: tuple[RecalledBelief, ...] = ()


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
    since: datetime | date | None = None,
    until: datetime | date | None = None,
    file: str | None = None,
    pinned: bool | None = None,
    include_global: bool = True,
    scope: str | None = None,
    now: datetime | None = None,
) -> Recall:
    """The active beliefs that answer `query`, best first. An unrelated question finds none.

    A match on a superseded claim gives its current successor. `as_of` searches what was believed
    then, with the certainty it had then. `include_history` adds superseded and forgotten beliefs.
    `since` and `until` keep those that were remembered in that time; a date is a whole local day.
    If fewer than five beliefs match, the result's `maybe` has the next nearest.
    `file`, `pinned` and `include_global` are as in `list_beliefs`.

    The query "#21" gives belief 21 first, or its active successor. Without one it may have ended.
    """
    from ghostpaw_codex._views.recall import selection

    check_window(limit, offset)
    as_of_ms = clock.to_ms(as_of, "as_of")
    query = limits.text(query, "query", limits.SENTENCE)
    filters = check_filters(
        db,
        category=category,
        source=source,
        since=since,
        until=until,
        file=file,
        pinned=pinned,
        include_global=include_global,
        scope=scope,
    )
    numbered = find_numbered_belief(db, query, filters, as_of_ms, include_history)
    request = selection.SearchRequest(
        query=query,
        numbered=numbered,
        filters=filters,
        as_of=as_of_ms,
        include_history=include_history,
        min_score=limits.number(min_score, "min_score"),
        now=as_of or clock.now(now),
    )
    hits, maybe = selection.select_hits(db, request, limit, offset)
    compare_queued_briefly(db)
    ids = [hit.id for hit in (*hits, *maybe)]
    with snapshot(db):
        if as_of_ms is None:
            beliefs = get_beliefs(db, ids, request.now)
            held_here = {} if include_history else _load_held_here(db, beliefs, request.now)
            changed = find_changed_files(db, ids)
            rivals = conflicts.rivals_of(
                db, ids, scopes.resolve_for_reading(db, scope), request.now
            )
        else:
            beliefs = _get_beliefs_as_of(db, ids, as_of_ms)
            held_here = {}
            changed = {}
            rivals = {}

    def to_results(chosen: Iterable[selection.SearchHit]) -> Iterable[RecalledBelief]:
        for hit in chosen:
            belief = beliefs.get(hit.id)
            is_asked_for = numbered == (hit.id, None)
            # Another process may have erased or ended it meanwhile.
            if belief is None or not (belief.is_active or include_history or as_of or is_asked_for):
                continue
            fields = vars(belief) | hit._asdict()
            held = held_here.get(hit.id)
            if held and not is_asked_for:
                fields |= vars(held) | {"via": None, "branch_version": belief}
            yield RecalledBelief(
                **fields,
                conflicts_with=tuple(rivals.get(hit.id, ())),
                changed_files=tuple(changed.get(hit.id, ())),
            )

    results = Recall(to_results(hits), hits.total, offset)
    results.maybe = tuple(to_results(maybe))
    return results


def _load_held_here(
    db: sqlite3.Connection, beliefs: dict[int, Belief], now: datetime
) -> dict[int, Belief]:
    """For each belief from another branch, the one that is true in this checkout instead."""
    return {
        belief.id: get_belief(db, belief.would_replace[0].id, now)
        for belief in beliefs.values()
        if belief.would_replace
    }


def _get_beliefs_as_of(db: sqlite3.Connection, ids: Iterable[int], then: int) -> dict[int, Belief]:
    """The beliefs with the certainty, evidence and freshness that the log shows for that time."""
    # Of two columns with one name, a row gives the first: the logged value, not that in `b.*`.
    sql = f"""
        SELECT coalesce(e.certainty, b.certainty) AS certainty,
            coalesce(e.evidence, b.evidence) AS evidence,
            iif(b.verified_at <= :then, b.verified_at, coalesce(e.happened_at, b.created_at))
                AS verified_at,
            b.*
        FROM codex_beliefs b LEFT JOIN codex_events e ON e.id = (
            SELECT max(id) FROM codex_events WHERE belief_id = b.id AND happened_at <= :then
                AND action IN ('created', 'confirmed', 'absorbed'))
        WHERE b.id {in_json_list(":ids")}"""
    params = {"ids": json_list(ids), "then": then}
    return {row["id"]: belief_from_row(row, then) for row in fetch_rows(db, sql, params)}
