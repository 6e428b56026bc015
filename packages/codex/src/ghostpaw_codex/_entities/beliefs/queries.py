"""Reading beliefs from their table."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Literal

from ghostpaw_codex._entities.beliefs import metrics
from ghostpaw_codex._entities.beliefs.belief import (
    Belief,
    Category,
    belief_from_row,
    claim_key,
)
from ghostpaw_codex._entities.beliefs.filters import check_filters, filters_sql
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.branches import find_absent_work
from ghostpaw_codex._entities.ties.live_lines import read_live_lines, read_visible_lines
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidStateError, NotFoundError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import (
    fetch_column,
    fetch_page,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
    snapshot,
)

# The active beliefs that a reader in `:scope` sees, as a FROM clause.
ACTIVE_SQL = f"codex_beliefs WHERE ended_at IS NULL AND {scopes.visible_sql()}"
STRONGEST_FIRST = f"{metrics.WEIGHT_SQL} DESC, id DESC"


def list_beliefs(
    db: sqlite3.Connection,
    *,
    category: Category | None = None,
    source: Source | None = None,
    include_history: bool = False,
    order: Literal["newest", "strongest"] = "newest",
    since: datetime | date | None = None,
    until: datetime | date | None = None,
    file: str | None = None,
    pinned: bool | None = None,
    include_global: bool = True,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Belief]:
    """The active beliefs; with `include_history`, the superseded and forgotten ones too.

    `since` and `until` keep those that were remembered in that time. A date is a whole local day.
    `file` keeps those imported from or tied to one of `list_belief_files`, and `pinned` those with
    or without a pin. Without `include_global`, only a project's own are left.
    """
    orders = {"newest": "id DESC", "strongest": f"{metrics.LIVE_WEIGHT_SQL} DESC, id DESC"}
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
    selection = f"codex_beliefs WHERE {filters_sql(filters)}"
    if not include_history:
        selection += " AND ended_at IS NULL"
    order_by = orders[limits.choice(order, "order", orders)]
    params: dict[str, object] = {**filters}
    if order == "strongest":
        params["in_files"] = json_list(read_visible_lines(db, scope).ids_in_files)
    return page_of_beliefs(db, selection, params, order_by, limit, offset, now)


def list_pinned(
    db: sqlite3.Connection,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Belief]:
    """The active beliefs that are pinned, in the order in which they were. This needs no model."""
    params = {"scope": scopes.resolve_for_reading(db, scope)}
    pinned = f"{ACTIVE_SQL} AND pinned_at IS NOT NULL"
    return page_of_beliefs(db, pinned, params, "pinned_at, id", limit, offset, now)


def page_of_beliefs(
    db: sqlite3.Connection,
    source: str,
    params: Mapping[str, object],
    order_by: str,
    limit: int | None,
    offset: int,
    now: datetime | None,
) -> Page[Belief]:
    """One page of the beliefs that the FROM clause `source` selects."""
    now = clock.now(now)
    metrics.ensure_sql_math(db)
    params = {**params, "now": clock.to_ms(now)}
    with snapshot(db):
        # Sorting ids alone is quick, because an index can give them.
        id_rows = fetch_page(
            db, "id", source, params, order_by=order_by, limit=limit, offset=offset
        )
        ids = id_rows.map(lambda id_row: id_row["id"])
        beliefs = get_beliefs(db, ids, now)
    return ids.map(lambda belief_id: beliefs[belief_id])


def get_belief(db: sqlite3.Connection, belief_id: int, now: datetime) -> Belief:
    limits.integer(belief_id, "belief_id")
    beliefs = get_beliefs(db, [belief_id], now)
    if not beliefs:
        raise NotFoundError(f"There is no belief {belief_id}.", details={"beliefId": belief_id})
    return beliefs[belief_id]


def get_active_belief(db: sqlite3.Connection, belief_id: int, now: datetime) -> Belief:
    belief = get_belief(db, belief_id, now)
    if belief.status == "forgotten":
        raise InvalidStateError(f"Belief {belief_id} was forgotten.", recovery="Restore it first.")
    if belief.status == "superseded":
        current = latest_version_ids(db, [belief_id])[belief_id]
        recovery = f"Use belief {current}."
        if belief.replaced_on_branch:
            recovery = (
                f"Belief {current} is from branch {belief.replaced_on_branch}, whose work isn't "
                f"here. Until it is, you can only confirm or correct belief {belief_id}."
            )
        raise InvalidStateError(
            f"Belief {belief_id} was superseded; its latest version is {current}.",
            recovery=recovery,
            details={"successorId": current},
        )
    return belief


def get_beliefs(db: sqlite3.Connection, ids: Iterable[int], now: datetime) -> dict[int, Belief]:
    records = fetch_rows(
        db, f"SELECT * FROM codex_beliefs WHERE id {in_json_list()}", (json_list(ids),)
    )
    now_ms = clock.to_ms(now)
    live = read_live_lines(db, (record["id"] for record in records))
    absent = find_absent_work(db, (row["id"] for row in records if row["ended_at"] is None))
    beliefs = {
        row["id"]: belief_from_row(row, now_ms, live.line_of(row["id"]), absent.get(row["id"]))
        for row in records
    }
    superseded_ids = [belief.id for belief in beliefs.values() if belief.superseded_by]
    for belief_id, branch in _find_replacing_branches(db, superseded_ids).items():
        beliefs[belief_id] = replace(beliefs[belief_id], replaced_on_branch=branch)
    return beliefs


def _find_replacing_branches(db: sqlite3.Connection, superseded_ids: list[int]) -> dict[int, str]:
    """For those of the beliefs that still hold here, the branch on which they don't."""
    if not superseded_ids or not fetch_value(db, "SELECT 1 FROM codex_branches LIMIT 1"):
        return {}
    sql = f"SELECT id FROM codex_beliefs WHERE id {in_json_list()} AND ended_at IS NULL"
    latest_ids = latest_version_ids(db, superseded_ids).values()
    absent = find_absent_work(db, fetch_column(db, sql, (json_list(latest_ids),)))
    branches = {held.id: work.branch for work in absent.values() for held in work.would_replace}
    return {belief_id: branches[belief_id] for belief_id in branches.keys() & superseded_ids}


def find_held_id_by_claim(db: sqlite3.Connection, claim: str, scope: str | None) -> int | None:
    """A belief with the same claim that was replaced only on a branch whose work isn't here."""
    sql = "SELECT id FROM codex_beliefs WHERE claim_key = ? AND superseded_by AND scope = ?"
    ids = fetch_column(db, sql, (claim_key(claim), scope))
    return min(_find_replacing_branches(db, ids), default=None)


def latest_version_ids(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, int]:
    """For each belief, the end of its chain of successors, which may be itself."""
    sql = f"""
        WITH RECURSIVE chain (id, successor) AS (
            SELECT id, superseded_by FROM codex_beliefs WHERE id {in_json_list()}
            UNION SELECT b.id, b.superseded_by FROM chain JOIN codex_beliefs b ON b.id = successor
        ) SELECT id, successor FROM chain"""
    starts = list(ids)
    chain = fetch_rows(db, sql, (json_list(starts),))
    successors = {link["id"]: link["successor"] for link in chain}
    latest = {}
    for start in starts:
        if start not in successors:
            continue
        end = start
        # Bounded, because a file that was written by other tools could hold a cycle.
        for _ in successors:
            if successors.get(end) not in successors:
                break
            end = successors[end]
        latest[start] = end
    return latest


def find_id_by_claim(db: sqlite3.Connection, claim: str, scope: str | None) -> int | None:
    """The active belief with the same claim, in this stored scope or global."""
    sql = """SELECT min(id) FROM codex_beliefs
        WHERE claim_key = ? AND ended_at IS NULL AND (scope IS NULL OR scope = ?)"""
    belief_id: int | None = fetch_value(db, sql, (claim_key(claim), scope))
    return belief_id
