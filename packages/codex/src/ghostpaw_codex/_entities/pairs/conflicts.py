"""Possible conflicts between active beliefs.

Pairs are found when a belief is written, and kept until one of the two ends.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.pairs.comparison_queue import (
    COMPARED_PER_LISTING,
    compare_queued,
)
from ghostpaw_codex._entities.pairs.relations import sort_by_age
from ghostpaw_codex._entities.ties.live_lines import read_live_lines, read_visible_lines
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import (
    fetch_page,
    fetch_rows,
    in_json_list,
    json_list,
    snapshot,
)
from ghostpaw_core.text.differences import Change, word_diff

_OPEN_CONFLICTS_SQL = f"""codex_conflicts c WHERE {scopes.visible_sql()} AND NOT EXISTS (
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
        compare_queued(db, COMPARED_PER_LISTING)
    now = clock.now(now)
    params = {"scope": scopes.resolve_for_reading(db, scope), "now": clock.to_ms(now)}
    order = "belief_b DESC, belief_a DESC"
    is_outdated = in_json_list(":outdated")
    with snapshot(db):
        params["outdated"] = json_list(read_visible_lines(db, scope).outdated_ids)
        pairs = fetch_page(
            db,
            "belief_a, belief_b",
            f"{_OPEN_CONFLICTS_SQL} AND belief_a NOT {is_outdated} AND belief_b NOT {is_outdated}",
            params,
            order_by=order,
            limit=limit,
            offset=offset,
        )
        beliefs = get_beliefs(db, {belief_id for pair in pairs for belief_id in pair}, now)
    return pairs.map(lambda pair: conflict_between(beliefs[pair[0]], beliefs[pair[1]]))


def rivals_of(
    db: sqlite3.Connection, ids: Iterable[int], scope: str | None, now: datetime
) -> dict[int, list[int]]:
    """For each of the beliefs, those that it has an open conflict with."""
    sql = f"""
        SELECT belief_a, belief_b FROM {_OPEN_CONFLICTS_SQL} AND belief_a {in_json_list(":ids")}
        UNION ALL
        SELECT belief_b, belief_a FROM {_OPEN_CONFLICTS_SQL} AND belief_b {in_json_list(":ids")}
        ORDER BY 2 DESC"""
    rivals: dict[int, list[int]] = {}
    params = {"ids": json_list(ids), "scope": scope, "now": clock.to_ms(now)}
    pairs = [(first, second) for first, second in fetch_rows(db, sql, params)]
    for belief_id, rival_id in drop_outdated_pairs(db, pairs):
        rivals.setdefault(belief_id, []).append(rival_id)
    return rivals


def drop_outdated_pairs(
    db: sqlite3.Connection, pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """A pair was found with a line's stored wording, which its file may no longer have."""
    if not pairs:
        return []
    outdated_ids = read_live_lines(db, chain.from_iterable(pairs)).outdated_ids
    return [pair for pair in pairs if outdated_ids.isdisjoint(pair)]


def select_agreeing_beliefs(
    db: sqlite3.Connection, members: Sequence[Belief], claim: str | None, now: datetime
) -> list[Belief]:
    """Those of the beliefs that agree with a new claim or, without one, with the first of them."""
    from ghostpaw_codex._entities.pairs.wording.labels import label_relation

    ids = {member.id for member in members}
    rivals = rivals_of(db, ids, None, now)
    if claim is None:
        return [member for member in members if member.id not in rivals.get(members[0].id, ())]
    agreeing = []
    for member in members:
        is_contested = not ids.isdisjoint(rivals.get(member.id, ()))
        # Of two that conflict, only one that the claim repeats is known to agree with it.
        if not is_contested or label_relation(claim, member.claim, is_similar=True) == "duplicate":
            agreeing.append(member)
    return agreeing


def conflict_between(first: Belief, second: Belief) -> Conflict:
    older, newer = sort_by_age([first, second])
    return Conflict(older=older, newer=newer, diff=word_diff(older.claim, newer.claim))
