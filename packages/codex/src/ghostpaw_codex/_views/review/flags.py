"""The review queue: which beliefs need a look, and why."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ghostpaw_codex._entities.beliefs import lineage, log, metrics
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, Belief
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, get_belief, get_beliefs
from ghostpaw_codex._entities.guards.guard import Guard, guards_of
from ghostpaw_codex._entities.pairs import conflicts
from ghostpaw_codex._entities.ties.file_checks import check_tied_files, find_changed_files
from ghostpaw_codex._entities.ties.live_lines import read_live_lines
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import (
    fetch_page,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
    snapshot,
)

Flag = Literal[
    "stale", "unstable", "fading", "single_evidence", "low_trust", "gap", "source_changed"
]

# Conditions on a row of `codex_beliefs`.
_STALE = f"({metrics.less_fresh_sql(0.4)} AND NOT {metrics.IN_FILE_SQL})"
_FADED = f"({metrics.less_fresh_sql(0.7)} AND NOT {metrics.IN_FILE_SQL})"
_NEVER_CONFIRMED = "evidence = 1 AND verified_at = created_at"
# Comparing with '[]' first spares each row the look-up when the list is empty.
_FILE_CHANGED = f"(:changed != '[]' AND id {in_json_list(':changed')})"
# For each active belief with earlier versions, how often the claim changed on the way to it. A
# version with its successor's claim is a merged copy, or one in which 0.2.0 changed a detail.
REVISION_COUNTS_SQL = """
    WITH RECURSIVE version (latest, id, claim_key, is_revised) AS (
        SELECT id, id, claim_key, 0 FROM codex_beliefs WHERE ended_at IS NULL
            AND id IN (SELECT superseded_by FROM codex_beliefs WHERE superseded_by IS NOT NULL)
        UNION ALL
        SELECT latest, b.id, b.claim_key, b.claim_key != version.claim_key
        FROM version JOIN codex_beliefs b ON superseded_by = version.id
    ) SELECT latest AS id, sum(is_revised) AS revisions FROM version GROUP BY latest"""
_UNSTABLE = f"id IN (SELECT id FROM ({REVISION_COUNTS_SQL}) WHERE revisions > 1)"
_ALONE_IN_CATEGORY = ":lone_categories != '' AND instr(:lone_categories, category) > 0"
# In a smaller memory, being alone in a category means nothing.
_LEAST_BELIEFS_FOR_GAP = 5


class _FlagRule(NamedTuple):
    weight: float
    condition: str


_FLAG_RULES: dict[Flag, _FlagRule] = {
    "stale": _FlagRule(1.0, _STALE),
    "unstable": _FlagRule(0.9, f"{_NEVER_CONFIRMED} AND {_UNSTABLE}"),
    "fading": _FlagRule(0.8, f"{_FADED} AND NOT {_STALE}"),
    "single_evidence": _FlagRule(0.7, "evidence = 1"),
    "low_trust": _FlagRule(0.6, f"{_NEVER_CONFIRMED} AND source IN ('distilled', 'inferred')"),
    "gap": _FlagRule(0.5, f"{_NEVER_CONFIRMED} AND {_ALONE_IN_CATEGORY}"),
}
_MAX_WEIGHT = 1.5
# More than `_MAX_WEIGHT`, so that a changed file comes before any age.
_CHANGE_PRIORITY = 2

# Unlike a product, a CASE stops at the first part of a condition that fails.
_WEIGHT_SUM_SQL = " + ".join(
    f"CASE WHEN {rule.condition} THEN {rule.weight} ELSE 0 END" for rule in _FLAG_RULES.values()
)
# A shortcut for most old beliefs: `stale` and `single_evidence` alone exceed the maximum.
_WEIGHT_SQL = f"""iif({metrics.UNCONFIRMED_AND_STALE_SQL}, {_MAX_WEIGHT},
    min({_MAX_WEIGHT}, {_WEIGHT_SUM_SQL}))"""
_PRIORITY_SQL = f"""(1 - {metrics.FRESHNESS_SQL}) * {_WEIGHT_SQL}
    + iif({_FILE_CHANGED}, {_CHANGE_PRIORITY}, 0)"""

# A doubtful belief gets a week to be confirmed before it is queued.
_GRACE_MS = 7 * clock.DAY_MS
_DOUBTFUL = f"""({_NEVER_CONFIRMED} AND verified_at <= :now - {_GRACE_MS}
    AND (source = 'inferred' OR (source = 'distilled' AND {_FADED}) OR {_UNSTABLE}))"""
_NEEDS_CONFIRMING = f"({metrics.UNCONFIRMED_AND_STALE_SQL} OR {_STALE} OR {_DOUBTFUL})"
# A file that still has the imported line vouches for it.
_IS_DUE = f"(({_NEEDS_CONFIRMING} AND NOT {metrics.IN_FILE_SQL}) OR {_FILE_CHANGED})"
_NOT_DEFERRED = "(deferred_until IS NULL OR deferred_until <= :now)"


@dataclass(frozen=True, kw_only=True)
class FlaggedBelief(Belief):
    """A belief with its reasons for review. The higher `priority`, the more urgent.

    `changed_files` are the reason for `source_changed`: they no longer bear it out.
    """

    flags: tuple[Flag, ...]
    priority: float
    changed_files: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class BeliefDetail(FlaggedBelief):
    """A belief with everything that is derived from it. `restorable` means it was forgotten."""

    lineage_length: int
    conflicts_with: tuple[int, ...]
    cues: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    restorable: bool = False


def list_flags(
    db: sqlite3.Connection,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[FlaggedBelief]:
    """The review queue: the beliefs that deserve a look now, most urgent first.

    A belief is in it when one of its files has changed, or it is stale. If it was never confirmed,
    it also is after a week as an inference or as a third version, and once it fades as a summary.
    One that is confirmed, corrected or deferred leaves, and an imported line that its file still
    has never enters.
    """
    now = clock.now(now)
    with snapshot(db):
        params = _flag_params(db, scope, now)
        file_check = check_tied_files(db, scopes.visible_sql("b.scope"), params)
        params |= {
            "changed": json_list(file_check.changed_files),
            "in_files": json_list(file_check.intact_ids),
        }
        id_rows = fetch_page(
            db,
            "id",
            f"{ACTIVE_SQL} AND {_NOT_DEFERRED} AND {_IS_DUE}",
            params,
            order_by=f"{_PRIORITY_SQL} DESC, id",
            limit=limit,
            offset=offset,
        )
        flagged = _load_flagged_beliefs(db, [row["id"] for row in id_rows], params, now)
    return id_rows.map(lambda row: flagged[row["id"]])


def get_belief_detail(
    db: sqlite3.Connection, belief_id: int, *, scope: str | None = None, now: datetime | None = None
) -> BeliefDetail:
    """One belief of any scope and status, with its flags, open conflicts, cues and files.

    Its flags describe it even when it isn't in the review queue.

    Raises:
        NotFoundError: No belief has that id.
    """
    with snapshot(db):
        get_belief(db, belief_id, clock.now(now))
        return list_belief_details(db, [belief_id], scope=scope, now=now)[0]


def list_belief_details(
    db: sqlite3.Connection,
    belief_ids: Iterable[int],
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[BeliefDetail]:
    """What `get_belief_detail` gives, for up to 1,000 ids and in their order, less unknown ones."""
    now = clock.now(now)
    ids = [
        limits.integer(belief_id, "belief_ids")
        for belief_id in limits.batch(belief_ids, "belief_ids")
    ]
    with snapshot(db):
        flagged = _load_flagged_beliefs(db, ids, _flag_params(db, scope, now), now)
        rivals = conflicts.rivals_of(db, ids, scopes.resolve_for_reading(db, scope), now)
        return [
            _add_details(db, flagged[belief_id], rivals.get(belief_id, ()))
            for belief_id in ids
            if belief_id in flagged
        ]


def _add_details(
    db: sqlite3.Connection, belief: FlaggedBelief, rivals: Iterable[int]
) -> BeliefDetail:
    was_forgotten = (
        belief.status == "forgotten" or log.last_status_event(db, belief.id) == "forgotten"
    )
    return BeliefDetail(
        **vars(belief),
        lineage_length=len(lineage.lineage_ids(db, belief.id)),
        conflicts_with=tuple(rivals),
        cues=cues_of(db, [belief.id]),
        files=tuple(tie.path for tie in ties_of(db, [belief.id])),
        guards=tuple(guards_of(db, [belief.id])),
        restorable=was_forgotten,
    )


def _flag_params(db: sqlite3.Connection, scope: str | None, now: datetime) -> dict[str, object]:
    """The values that the conditions of `_FLAG_RULES` need."""
    metrics.ensure_sql_math(db)
    params: dict[str, object] = {
        "scope": scopes.resolve_for_reading(db, scope),
        "now": clock.to_ms(now),
    }
    return params | {"lone_categories": " ".join(_find_lone_categories(db, params))}


def _find_lone_categories(db: sqlite3.Connection, params: dict[str, object]) -> list[str]:
    """The categories that have exactly one belief."""
    sql = f"""SELECT count(*) FROM (
        SELECT 1 FROM {ACTIVE_SQL} AND category = :category LIMIT {_LEAST_BELIEFS_FOR_GAP})"""
    counts = {
        category: fetch_value(db, sql, params | {"category": category}) for category in CATEGORIES
    }
    if sum(counts.values()) < _LEAST_BELIEFS_FOR_GAP:
        return []
    return [category for category, count in counts.items() if count == 1]


def _load_flagged_beliefs(
    db: sqlite3.Connection, ids: list[int], params: dict[str, object], now: datetime
) -> dict[int, FlaggedBelief]:
    flag_columns = ", ".join(
        f"ended_at IS NULL AND {rule.condition} AS {flag}" for flag, rule in _FLAG_RULES.items()
    )
    sql = f"SELECT id, {flag_columns} FROM codex_beliefs WHERE id {in_json_list(':ids')}"
    changed_files = find_changed_files(db, ids)
    beliefs = get_beliefs(db, ids, now)
    live = read_live_lines(db, ids)
    params = params | {"ids": json_list(ids), "in_files": json_list(live.ids_in_files)}
    flagged = {}
    for row in fetch_rows(db, sql, params):
        belief = beliefs[row["id"]]
        flags = tuple(flag for flag in _FLAG_RULES if row[flag])
        weight = min(_MAX_WEIGHT, sum(_FLAG_RULES[flag].weight for flag in flags))
        priority = (1 - belief.freshness) * weight
        files = tuple(changed_files.get(belief.id, ()))
        if files:
            flags = ("source_changed", *flags)
            priority += _CHANGE_PRIORITY
        flagged[belief.id] = FlaggedBelief(
            **vars(belief), flags=flags, priority=priority, changed_files=files
        )
    return flagged
