"""The review queue: which beliefs need a look, and why."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_codex._entities.beliefs import lineage, log, metrics
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, Belief, belief_from_row
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, get_belief
from ghostpaw_codex._entities.pairs import conflicts
from ghostpaw_codex._entities.ties.file_checks import check_tied_files, find_changed_files
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import among, json_list, page, rows, scalar, snapshot

Flag = Literal[
    "stale", "unstable", "fading", "single_evidence", "low_trust", "gap", "source_changed"
]

_FRESHNESS = metrics.FRESHNESS_SQL
_STALE, _FADED = metrics.less_fresh_sql(0.4), metrics.less_fresh_sql(0.7)
# The comparison spares each row the look-up, where there are no such beliefs.
_CHANGED, _UPHELD = (
    f"(:{name} != '[]' AND id {among(f':{name}')})" for name in ("changed", "upheld")
)
_UNANSWERED = "evidence = 1 AND verified_at = created_at"
# A lineage is longer than two where two beliefs led to one, or one that had a predecessor did.
UNSTABLE_SQL = """id IN (
    SELECT superseded_by FROM codex_beliefs WHERE superseded_by IS NOT NULL GROUP BY superseded_by
    HAVING count(*) > 1 OR min(id) IN (
        SELECT superseded_by FROM codex_beliefs WHERE superseded_by IS NOT NULL))"""

# Each flag's weight and condition.
_FLAGS: dict[Flag, tuple[float, str]] = {
    "stale": (1.0, _STALE),
    "unstable": (0.9, f"{_UNANSWERED} AND {UNSTABLE_SQL}"),
    "fading": (0.8, f"{_FADED} AND NOT {_STALE}"),
    "single_evidence": (0.7, "evidence = 1"),
    "low_trust": (0.6, f"{_UNANSWERED} AND source IN ('distilled', 'inferred')"),
    "gap": (0.5, f"{_UNANSWERED} AND :alone != '' AND instr(:alone, category) > 0"),
}
_MAX_WEIGHT = 1.5
# A changed file is news, and comes before any age.
_CHANGE_PRIORITY = 2
_REST_MS = 7 * clock.DAY_MS
# Unlike a product, a CASE stops at the first part of a condition that fails.
_SUM = " + ".join(f"CASE WHEN {t} THEN {weight} ELSE 0 END" for weight, t in _FLAGS.values())
# Most stale beliefs reach the limit with one more flag.
_WEIGHT = f"iif({metrics.UNCONFIRMED_AND_STALE_SQL}, {_MAX_WEIGHT}, min({_MAX_WEIGHT}, {_SUM}))"
_PRIORITY = f"(1 - {_FRESHNESS}) * {_WEIGHT} + iif({_CHANGED}, {_CHANGE_PRIORITY}, 0)"
# A file that still has the imported line vouches for it. A doubt gets a week to settle itself.
_DUE = f"""(({metrics.UNCONFIRMED_AND_STALE_SQL} OR {_STALE}
    OR {_UNANSWERED} AND verified_at <= :now - {_REST_MS}
        AND (source = 'inferred' OR source = 'distilled' AND {_FADED} OR {UNSTABLE_SQL}))
    AND NOT {_UPHELD} OR {_CHANGED})"""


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
    moment = clock.now(now)
    with snapshot(db):
        params = _params(db, scope, moment)
        verdicts = check_tied_files(db, scopes.visible_sql("b.scope"), params)
        params |= {
            "changed": json_list(verdicts.changed_files),
            "upheld": json_list(verdicts.intact_ids),
        }
        found = page(
            db,
            "id",
            f"{ACTIVE_SQL} AND (deferred_until IS NULL OR deferred_until <= :now) AND {_DUE}",
            params,
            order_by=f"{_PRIORITY} DESC, id",
            limit=limit,
            offset=offset,
        )
        flagged = _flagged(db, [each["id"] for each in found], params, moment)
    return found.map(lambda each: flagged[each["id"]])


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
    moment = clock.now(now)
    ids = [limits.integer(key, "belief_ids") for key in limits.batch(belief_ids, "belief_ids")]
    with snapshot(db):
        flagged = _flagged(db, ids, _params(db, scope, moment), moment)
        rivals = conflicts.rivals_of(db, ids, scopes.for_reading(db, scope), moment)
        return [
            BeliefDetail(
                **vars(belief),
                lineage_length=len(lineage.lineage_ids(db, key)),
                conflicts_with=tuple(rivals.get(key, ())),
                cues=cues_of(db, [key]),
                files=tuple(tie.path for tie in ties_of(db, [key])),
                restorable=belief.status == "forgotten"
                or log.last_status_event(db, key) == "forgotten",
            )
            for key in ids
            if (belief := flagged.get(key))
        ]


def _params(db: sqlite3.Connection, scope: str | None, now: datetime) -> dict[str, object]:
    metrics.ensure_sql_math(db)
    params: dict[str, object] = {"scope": scopes.for_reading(db, scope), "now": clock.to_ms(now)}
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {ACTIVE_SQL} AND category = :category LIMIT 5)"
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
    flagged, changed = {}, find_changed_files(db, ids)
    for found in rows(db, sql, params | {"ids": json_list(ids)}):
        belief = belief_from_row(found, clock.to_ms(now))
        flags = tuple(flag for flag in _FLAGS if found[flag])
        weight = min(_MAX_WEIGHT, sum(_FLAGS[flag][0] for flag in flags))
        files = tuple(changed.get(belief.id, ()))
        priority = (1 - belief.freshness) * weight + _CHANGE_PRIORITY * bool(files)
        flags = ("source_changed", *flags) if files else flags
        flagged[belief.id] = FlaggedBelief(
            **vars(belief), flags=flags, priority=priority, changed_files=files
        )
    return flagged
