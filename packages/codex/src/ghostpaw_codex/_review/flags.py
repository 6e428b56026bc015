"""The review queue: which beliefs need a look, and why."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_codex._beliefs import lineage, metrics
from ghostpaw_codex._beliefs.records import ACTIVE, CATEGORIES, Belief, belief_from_row, get_belief
from ghostpaw_codex._compare import conflicts
from ghostpaw_core import clock
from ghostpaw_core import scope as scopes
from ghostpaw_core.paging import Page
from ghostpaw_core.storage import among, json_list, page, rows, scalar, snapshot

Flag = Literal["stale", "unstable", "fading", "single_evidence", "low_trust", "gap"]

_FRESHNESS = metrics.FRESHNESS_SQL
_STALE, _FADED = metrics.less_fresh_sql(0.4), metrics.less_fresh_sql(0.7)
# A lineage is longer than two where two beliefs led to one, or one that had a predecessor did.
UNSTABLE = """id IN (
    SELECT superseded_by FROM codex_beliefs WHERE superseded_by IS NOT NULL GROUP BY superseded_by
    HAVING count(*) > 1 OR min(id) IN (
        SELECT superseded_by FROM codex_beliefs WHERE superseded_by IS NOT NULL))"""

# Each flag's weight and condition.
_FLAGS: dict[Flag, tuple[float, str]] = {
    "stale": (1.0, _STALE),
    "unstable": (0.9, UNSTABLE),
    "fading": (0.8, f"{_FADED} AND NOT {_STALE}"),
    "single_evidence": (0.7, "evidence = 1"),
    "low_trust": (0.6, "source IN ('distilled', 'inferred')"),
    "gap": (0.5, ":alone != '' AND instr(:alone, category) > 0"),
}
_MAX_WEIGHT = 1.5
# Unlike a product, a CASE stops at the first part of a condition that fails.
_SUM = " + ".join(f"CASE WHEN {test} THEN {weight} ELSE 0 END" for weight, test in _FLAGS.values())
# Most beliefs reach the limit with these two alone.
_WEIGHT = f"""CASE WHEN evidence = 1 AND {_FADED} THEN {_MAX_WEIGHT}
    ELSE min({_MAX_WEIGHT}, {_SUM}) END"""
# The cheap conditions come first.
_ANY_FLAG = " OR ".join(f"({test})" for _, test in sorted(_FLAGS.values(), key=lambda f: len(f[1])))


@dataclass(frozen=True, kw_only=True)
class FlaggedBelief(Belief):
    """A belief with its reasons for review. The higher `priority`, the more urgent."""

    flags: tuple[Flag, ...]
    priority: float


@dataclass(frozen=True, kw_only=True)
class BeliefDetail(FlaggedBelief):
    """A belief with everything that is derived from it."""

    lineage_length: int
    conflicts_with: tuple[int, ...]


def list_flags(
    db: sqlite3.Connection,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[FlaggedBelief]:
    """The active beliefs that have a flag and aren't deferred, most urgent first."""
    moment = clock.now(now)
    with snapshot(db):
        params = _params(db, scope, moment)
        found = page(
            db,
            "id",
            f"{ACTIVE} AND (deferred_until IS NULL OR deferred_until <= :now) AND ({_ANY_FLAG})",
            params,
            order_by=f"(1 - {_FRESHNESS}) * {_WEIGHT} DESC, id",
            limit=limit,
            offset=offset,
        )
        flagged = _flagged(db, [each["id"] for each in found], params, moment)
    return found.map(lambda each: flagged[each["id"]])


def get_belief_detail(
    db: sqlite3.Connection, belief_id: int, *, scope: str | None = None, now: datetime | None = None
) -> BeliefDetail:
    """One belief of any scope and status, with its flags and open conflicts."""
    moment = clock.now(now)
    with snapshot(db):
        key = get_belief(db, belief_id, moment).id
        rivals = conflicts.rivals_of(db, [key], scopes.for_reading(db, scope), moment)
        return BeliefDetail(
            **vars(_flagged(db, [key], _params(db, scope, moment), moment)[key]),
            lineage_length=len(lineage.lineage_ids(db, key)),
            conflicts_with=tuple(rivals.get(key, ())),
        )


def _params(db: sqlite3.Connection, scope: str | None, now: datetime) -> dict[str, object]:
    metrics.enable_formulas(db)
    params: dict[str, object] = {"scope": scopes.for_reading(db, scope), "now": clock.to_ms(now)}
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {ACTIVE} AND category = :category LIMIT 5)"
    counts = {each: scalar(db, sql, params | {"category": each}) for each in CATEGORIES}
    alone = [each for each, count in counts.items() if count == 1 and sum(counts.values()) >= 5]
    return params | {"alone": " ".join(alone)}


def _flagged(
    db: sqlite3.Connection, ids: list[int], params: dict[str, object], now: datetime
) -> dict[int, FlaggedBelief]:
    tests = ", ".join(
        f"ended_at IS NULL AND {test} AS {flag}" for flag, (_, test) in _FLAGS.items()
    )
    sql = f"SELECT *, {tests} FROM codex_beliefs WHERE id {among(':ids')}"
    flagged = {}
    for found in rows(db, sql, params | {"ids": json_list(ids)}):
        belief = belief_from_row(found, clock.to_ms(now))
        flags = tuple(flag for flag in _FLAGS if found[flag])
        weight = min(_MAX_WEIGHT, sum(_FLAGS[flag][0] for flag in flags))
        priority = (1 - belief.freshness) * weight
        flagged[belief.id] = FlaggedBelief(**vars(belief), flags=flags, priority=priority)
    return flagged
