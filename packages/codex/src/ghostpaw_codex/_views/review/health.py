"""The state of the whole memory, and where it is heading."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs import metrics
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, SOURCES, Category
from ghostpaw_codex._entities.beliefs.metrics import Source, Strength
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL
from ghostpaw_codex._entities.ties.live_lines import read_visible_lines
from ghostpaw_codex._views.review.flags import REVISION_COUNTS_SQL
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_rows, fetch_value, json_list, snapshot

TREND_DAYS = 30
HIGH_CERTAINTY = 0.8
_MOST_REVISED = 5


@dataclass(frozen=True, kw_only=True)
class CodexStatus:
    """Counts of the active beliefs. `integrity` is the share that is strong, and 1 with none."""

    active: int
    superseded: int
    forgotten: int
    integrity: float
    by_strength: Mapping[Strength, int]
    by_source: Mapping[Source, int]
    by_category: Mapping[Category, int]
    by_evidence: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class CategoryGrowth:
    """How many beliefs a category gained in the last 30 days, and in the 30 before."""

    category: Category
    recent: int
    before: int


@dataclass(frozen=True, kw_only=True)
class RepeatedRevision:
    """An active belief with more than one earlier version."""

    id: int
    claim: str
    revisions: int


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Of the beliefs held with a certainty of 0.8 or more, how many had to be corrected."""

    high_certainty: int
    corrected: int
    correction_rate: float


@dataclass(frozen=True, kw_only=True)
class CodexTrends:
    growing_categories: tuple[CategoryGrowth, ...]
    repeated_revisions: tuple[RepeatedRevision, ...]
    calibration: Calibration


def get_status(
    db: sqlite3.Connection, *, scope: str | None = None, now: datetime | None = None
) -> CodexStatus:
    """Count the beliefs by strength, source, category and evidence. This needs no model."""
    params = _query_params(db, scope, now)
    metrics.ensure_sql_math(db)
    params["in_files"] = json_list(read_visible_lines(db, scope).ids_in_files)
    is_old = f"({metrics.UNCONFIRMED_AND_STALE_SQL} AND NOT {metrics.IN_FILE_SQL})"
    active_sql = f"""SELECT category, source, evidence, count(*) AS count,
            sum(iif({is_old}, 0, {metrics.LIVE_WEIGHT_SQL} >= {metrics.STRONG_FROM})) AS strong,
            sum(iif({is_old}, 1, {metrics.LIVE_WEIGHT_SQL} < {metrics.FADING_FROM})) AS faint
        FROM {ACTIVE_SQL} GROUP BY category, source, evidence"""
    ended_sql = f"""SELECT count(*), count(superseded_by) FROM codex_beliefs
        WHERE ended_at IS NOT NULL AND {scopes.visible_sql()}"""
    with snapshot(db):
        groups = fetch_rows(db, active_sql, params)
        [(inactive, superseded)] = fetch_rows(db, ended_sql, params)
    counts: Counter[str] = Counter()
    for group in groups:
        counts[group["category"]] += group["count"]
        counts[group["source"]] += group["count"]
        counts[_evidence_label(group["evidence"])] += group["count"]
    active = sum(group["count"] for group in groups)
    strong = sum(group["strong"] for group in groups)
    faint = sum(group["faint"] for group in groups)
    return CodexStatus(
        active=active,
        superseded=superseded,
        forgotten=inactive - superseded,
        integrity=strong / active if active else 1.0,
        by_strength={"strong": strong, "fading": active - strong - faint, "faint": faint},
        by_source={source: counts[source] for source in SOURCES},
        by_category={category: counts[category] for category in CATEGORIES},
        by_evidence={evidence: counts[evidence] for evidence in ("1", "2", "3+")},
    )


def get_trends(
    db: sqlite3.Connection, *, scope: str | None = None, now: datetime | None = None
) -> CodexTrends:
    """Which categories grow, which beliefs keep changing, and how well certainty was placed."""
    params = _query_params(db, scope, now)
    with snapshot(db):
        return CodexTrends(
            growing_categories=_growing_categories(db, params),
            repeated_revisions=_repeated_revisions(db, params),
            calibration=_calibration(db, params),
        )


def _evidence_label(evidence: int) -> str:
    if evidence >= 3:
        return "3+"
    return str(evidence)


def _query_params(
    db: sqlite3.Connection, scope: str | None, now: datetime | None
) -> dict[str, object]:
    return {"scope": scopes.resolve_for_reading(db, scope), "now": clock.to_ms(clock.now(now))}


def _growing_categories(
    db: sqlite3.Connection, params: Mapping[str, object]
) -> tuple[CategoryGrowth, ...]:
    span = TREND_DAYS * clock.DAY_MS
    sql = f"""SELECT category, sum(created_at > :now - {span}) AS recent,
            sum(created_at <= :now - {span}) AS before
        FROM {ACTIVE_SQL} AND created_at BETWEEN :now - {2 * span} AND :now
        GROUP BY category HAVING recent > before ORDER BY recent - before DESC, category"""
    return tuple(CategoryGrowth(**dict(row)) for row in fetch_rows(db, sql, params))


def _repeated_revisions(
    db: sqlite3.Connection, params: Mapping[str, object]
) -> tuple[RepeatedRevision, ...]:
    sql = f"""SELECT id, claim, revisions FROM ({REVISION_COUNTS_SQL}) JOIN codex_beliefs USING (id)
        WHERE revisions > 1 AND {scopes.visible_sql()}
        ORDER BY revisions DESC, id DESC LIMIT {_MOST_REVISED}"""
    return tuple(RepeatedRevision(**dict(row)) for row in fetch_rows(db, sql, params))


def _calibration(db: sqlite3.Connection, params: Mapping[str, object]) -> Calibration:
    """A belief whose successor has the same claim is counted once, as that successor."""
    is_sure = f"certainty >= {HIGH_CERTAINTY}"
    sql = f"""SELECT count(*), count(*) FILTER (WHERE EXISTS (
            SELECT 1 FROM codex_events WHERE belief_id = b.id AND action = 'corrected'))
        FROM codex_beliefs b WHERE ended_at IS NOT NULL AND {scopes.visible_sql()} AND {is_sure}
            AND claim_key IS NOT (SELECT claim_key FROM codex_beliefs WHERE id = b.superseded_by)"""
    [(ended, corrected)] = fetch_rows(db, sql, params)
    total = ended + fetch_value(db, f"SELECT count(*) FROM {ACTIVE_SQL} AND {is_sure}", params)
    rate = corrected / total if total else 0.0
    return Calibration(high_certainty=total, corrected=corrected, correction_rate=rate)
