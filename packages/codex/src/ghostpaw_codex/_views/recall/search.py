"""Recall: the beliefs that answer a question."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from ghostpaw_codex._entities.beliefs.belief import Belief, Category, belief_from_row
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import check_filters, check_period, get_beliefs
from ghostpaw_codex._entities.pairs import conflicts
from ghostpaw_codex._entities.pairs.comparison_queue import compare_queued_briefly
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_core.storage import among, json_list, rows, snapshot


@dataclass(frozen=True, kw_only=True)
class RecalledBelief(Belief):
    """A search result, with a `score` from 0 to 1.

    `relevance` mixes `coverage` of the question's words with the `similarity` of the two texts,
    and the recall weight turns it into the score. `via` is the earlier version that matched.
    `changed_files` has those of its files that no longer bear it out.
    """

    score: float
    relevance: float
    coverage: float
    similarity: float
    via: int | None
    conflicts_with: tuple[int, ...]
    changed_files: tuple[str, ...] = ()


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
    scope: str | None = None,
    now: datetime | None = None,
) -> Recall:
    """The active beliefs that answer `query`, best first. An unrelated question finds none.

    A match on a superseded claim gives its current successor. `as_of` searches what was believed
    then, with the certainty it had then. `include_history` adds superseded and forgotten beliefs.
    `since` and `until` keep those that were remembered in that time; a date is a whole local day.
    If fewer than five beliefs match, the result's `maybe` has the next nearest.
    """
    from ghostpaw_codex._views.recall import selection

    check_window(limit, offset)
    then = clock.to_ms(as_of, "as_of")
    request = selection.SearchRequest(
        limits.text(query, "query", limits.SENTENCE),
        check_filters(db, category, source, scope) | check_period(since, until),
        then,
        include_history,
        limits.number(min_score, "min_score"),
        as_of or clock.now(now),
    )
    hits, maybe = selection.select_hits(db, request, limit, offset)
    compare_queued_briefly(db)
    ids = [hit.id for hit in (*hits, *maybe)]
    with snapshot(db):
        if then is None:
            found, changed = get_beliefs(db, ids, request.now), find_changed_files(db, ids)
            rivals = conflicts.rivals_of(db, ids, scopes.for_reading(db, scope), request.now)
        else:
            found, changed, rivals = _as_they_were(db, ids, then), {}, {}

    def with_records(chosen: Iterable[selection.SearchHit]) -> Iterable[RecalledBelief]:
        return (
            RecalledBelief(
                **vars(found[hit.id]) | hit._asdict(),
                conflicts_with=tuple(rivals.get(hit.id, ())),
                changed_files=tuple(changed.get(hit.id, ())),
            )
            for hit in chosen
            # Another process may have erased or ended it meanwhile.
            if hit.id in found and (found[hit.id].is_active or include_history or as_of)
        )

    results = Recall(with_records(hits), hits.total, offset)
    results.maybe = tuple(with_records(maybe))
    return results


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
