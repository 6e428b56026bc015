"""Very near beliefs that nobody has judged. Reading them needs no model."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.pairs.comparison_queue import COMPARED_PER_LISTING, compare_queued
from ghostpaw_codex._entities.pairs.conflicts import drop_outdated_pairs
from ghostpaw_codex._entities.pairs.relations import sort_by_age
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list, snapshot
from ghostpaw_core.text.differences import Change, word_diff

MOST_PAIRS_PER_BELIEF = 2

IdPair = tuple[int, int]

# The lines of a file without ties, such as one read from a pipe, are known by their provenance:
# "notes.md > Testing", or a bare name that was written for both at one instant.
_FROM_ONE_FILE_SQL = """coalesce(
    (SELECT max(x.path = y.path) FROM codex_ties x, codex_ties y
        WHERE x.belief_id = a.id AND y.belief_id = b.id AND x.line NOT NULL AND y.line NOT NULL),
    a.source != 'explicit' AND b.source != 'explicit' AND (
        (a.provenance = b.provenance AND a.created_at = b.created_at)
        OR (a.provenance GLOB '*.* > *' OR a.provenance GLOB 'the input > *')
            AND instr(b.provenance, substr(a.provenance, 1, instr(a.provenance, ' > ') + 2)) = 1),
    0)"""
# The nearest come first, and then the newest. Ids can't decide, as they differ between copies.
_UNJUDGED_SQL = f"""SELECT belief_a, belief_b FROM codex_near_pairs p
    CROSS JOIN codex_beliefs a ON a.id = belief_a CROSS JOIN codex_beliefs b ON b.id = belief_b
    WHERE {{condition}} AND {scopes.visible_sql("a.scope")} AND {scopes.visible_sql("b.scope")}
        AND NOT EXISTS (SELECT 1 FROM codex_dismissals
            WHERE belief_a = a.id AND belief_b = b.id AND hidden_until > :now)
        AND NOT EXISTS (SELECT 1 FROM codex_conflicts WHERE belief_a = a.id AND belief_b = b.id)
        AND NOT {_FROM_ONE_FILE_SQL}
    ORDER BY distance, max(a.created_at, b.created_at) DESC, min(a.created_at, b.created_at) DESC,
        max(a.claim, b.claim), min(a.claim, b.claim)"""
_HAS_ONE_OF_IDS_SQL = f"(p.belief_a {in_json_list(':ids')} OR p.belief_b {in_json_list(':ids')})"


@dataclass(frozen=True, kw_only=True)
class NearPair:
    """Two very near beliefs. The newer may replace the older, or both may hold.

    `diff` leads from the older to the newer.
    """

    older: Belief
    newer: Belief
    diff: tuple[Change, ...]


def list_near_pairs(
    db: sqlite3.Connection,
    *,
    compare_pending: bool = True,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[NearPair]:
    """The very near beliefs that are neither marked nor judged, the nearest and newest first.

    A pair is judged by ending one of the two, by dismissing it, or by disputing it. A belief is in
    two pairs at most. `compare_pending` is as in `list_conflicts`.
    """
    if compare_pending:
        compare_queued(db, COMPARED_PER_LISTING)
    now = clock.now(now)
    params = {"scope": scopes.resolve_for_reading(db, scope), "now": clock.to_ms(now)}
    with snapshot(db):
        id_pairs = page_of(_keep_nearest(_load_unjudged(db, "1", params)), limit, offset)
        beliefs = get_beliefs(db, _ids_in(id_pairs), now)
    return id_pairs.map(lambda pair: _pair_between(beliefs[pair[0]], beliefs[pair[1]]))


def near_pairs_of(
    db: sqlite3.Connection, ids: Iterable[int], scope: str | None, now: datetime
) -> list[IdPair]:
    """Those of the pairs in `list_near_pairs` that have one of the beliefs. `scope` is resolved."""
    ids = set(ids)
    params = {"scope": scope, "now": clock.to_ms(now)}
    own_pairs = _load_unjudged(db, _HAS_ONE_OF_IDS_SQL, params | {"ids": json_list(ids)})
    if not own_pairs:
        return []
    # The other belief's further pairs decide whether it has room for this one.
    all_ids = json_list(_ids_in(own_pairs))
    pairs = _keep_nearest(_load_unjudged(db, _HAS_ONE_OF_IDS_SQL, params | {"ids": all_ids}))
    return [pair for pair in pairs if not ids.isdisjoint(pair)]


def find_earlier_near_beliefs(
    db: sqlite3.Connection, beliefs: Sequence[Belief], now: datetime
) -> dict[int, list[Belief]]:
    """The older sides of each belief's pairs, as its project or else the reader sees them."""
    reader_scope = scopes.resolve_for_reading(db, None)
    ids_by_scope = defaultdict(set)
    for belief in beliefs:
        ids_by_scope[belief.scope or reader_scope].add(belief.id)
    earlier: dict[int, list[Belief]] = {belief.id: [] for belief in beliefs}
    for scope, ids in ids_by_scope.items():
        with snapshot(db):
            id_pairs = near_pairs_of(db, ids, scope, now)
            members = get_beliefs(db, _ids_in(id_pairs), now)
        for first_id, second_id in id_pairs:
            older, newer = sort_by_age([members[first_id], members[second_id]])
            if newer.id in ids:
                earlier[newer.id].append(older)
    return earlier


def _load_unjudged(
    db: sqlite3.Connection, condition: str, params: Mapping[str, object]
) -> list[IdPair]:
    rows = fetch_rows(db, _UNJUDGED_SQL.format(condition=condition), params)
    return drop_outdated_pairs(db, [(row["belief_a"], row["belief_b"]) for row in rows])


def _keep_nearest(pairs: Iterable[IdPair]) -> list[IdPair]:
    """The pairs that are among the first few of both their beliefs."""
    counts: dict[int, int] = defaultdict(int)
    kept = []
    for first_id, second_id in pairs:
        counts[first_id] += 1
        counts[second_id] += 1
        if max(counts[first_id], counts[second_id]) <= MOST_PAIRS_PER_BELIEF:
            kept.append((first_id, second_id))
    return kept


def _ids_in(pairs: Iterable[IdPair]) -> set[int]:
    return {belief_id for pair in pairs for belief_id in pair}


def _pair_between(first: Belief, second: Belief) -> NearPair:
    older, newer = sort_by_age([first, second])
    return NearPair(older=older, newer=newer, diff=word_diff(older.claim, newer.claim))
