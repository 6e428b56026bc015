"""The belief: its record, and its rows."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from ghostpaw_codex._beliefs import metrics
from ghostpaw_codex._beliefs.metrics import Source, Strength
from ghostpaw_core import clock, limits
from ghostpaw_core import scope as scopes
from ghostpaw_core.errors import InvalidStateError, NotFoundError
from ghostpaw_core.paging import Page
from ghostpaw_core.storage import among, json_list, page, row, rows, scalar, snapshot

Category = Literal["preference", "fact", "procedure", "capability", "custom"]
Status = Literal["active", "superseded", "forgotten"]
Relation = Literal["duplicate", "possible_conflict", "related"]

SOURCES: tuple[Source, ...] = get_args(Source)
CATEGORIES: tuple[Category, ...] = get_args(Category)

# The active beliefs that a reader in `:scope` sees, as a FROM clause.
ACTIVE = f"codex_beliefs WHERE ended_at IS NULL AND {scopes.visible()}"
FILTERED = "(:category IS NULL OR category = :category) AND (:source IS NULL OR source = :source)"

_CLOSING = " .!?;,:…。、؟۔।"
_SPACE_BY_WIDE_CHARACTER = re.compile(r"(?<=[\u3000-\u9fff]) | (?=[\u3000-\u9fff])| (?=[,;:] )")


@dataclass(frozen=True, kw_only=True)
class Belief:
    """One claim. `freshness`, `recall_weight` and `strength` are as of when it was read."""

    id: int
    claim: str
    source: Source
    category: Category
    certainty: float
    evidence: int
    provenance: str | None
    scope: str | None
    status: Status
    superseded_by: int | None
    created_at: datetime
    verified_at: datetime
    ended_at: datetime | None
    deferred_until: datetime | None
    freshness: float
    recall_weight: float
    strength: Strength

    @property
    def is_active(self) -> bool:
        return self.status == "active"


def list_beliefs(
    db: sqlite3.Connection,
    *,
    category: Category | None = None,
    source: Source | None = None,
    include_history: bool = False,
    order: Literal["newest", "strongest"] = "newest",
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Belief]:
    """The active beliefs; with `include_history`, the superseded and forgotten ones too."""
    moment = clock.now(now)
    orders = {"newest": "id DESC", "strongest": f"{metrics.WEIGHT_SQL} DESC, id DESC"}
    source_sql = f"codex_beliefs WHERE {scopes.visible()}" if include_history else ACTIVE
    # Spelled out, the category narrows the index instead of being tested on each entry.
    narrowed = " AND category = :category" if category else ""
    metrics.enable_formulas(db)
    with snapshot(db):
        found = page(
            db,
            "id",
            f"{source_sql} AND {FILTERED}{narrowed}",
            checked_filters(db, category, source, scope) | {"now": clock.to_ms(moment)},
            order_by=orders[limits.choice(order, "order", orders)],
            limit=limit,
            offset=offset,
        )
        by_id = get_beliefs(db, (each["id"] for each in found), moment)
    return found.map(lambda each: by_id[each["id"]])


def checked_filters(
    db: sqlite3.Connection, category: object, source: object, scope: str | None
) -> dict[str, str | None]:
    """The checked values for `FILTERED` and for the reader's scope."""
    return {
        "category": None if category is None else limits.choice(category, "category", CATEGORIES),
        "source": None if source is None else limits.choice(source, "source", SOURCES),
        "scope": scopes.for_reading(db, scope),
    }


def get_belief(db: sqlite3.Connection, belief_id: int, now: datetime) -> Belief:
    limits.integer(belief_id, "belief_id")
    found = row(db, "SELECT * FROM codex_beliefs WHERE id = ?", (belief_id,))
    if found is None:
        raise NotFoundError(f"There is no belief {belief_id}.", details={"beliefId": belief_id})
    return belief_from_row(found, clock.to_ms(now))


def get_active_belief(db: sqlite3.Connection, belief_id: int, now: datetime) -> Belief:
    belief = get_belief(db, belief_id, now)
    if belief.status == "forgotten":
        raise InvalidStateError(f"Belief {belief_id} was forgotten.", recovery="Restore it first.")
    if belief.status == "superseded":
        current = latest_versions(db, [belief_id])[belief_id]
        raise InvalidStateError(
            f"Belief {belief_id} was superseded; its latest version is {current}.",
            recovery=f"Use belief {current}.",
            details={"successorId": current},
        )
    return belief


def get_beliefs(db: sqlite3.Connection, ids: Iterable[int], now: datetime) -> dict[int, Belief]:
    found = rows(db, f"SELECT * FROM codex_beliefs WHERE id {among()}", (json_list(ids),))
    now_ms = clock.to_ms(now)
    return {each["id"]: belief_from_row(each, now_ms) for each in found}


def latest_versions(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, int]:
    """For each belief, the end of its chain of successors, which may be itself."""
    sql = f"""
        WITH RECURSIVE chain (id, successor) AS (
            SELECT id, superseded_by FROM codex_beliefs WHERE id {among()}
            UNION SELECT b.id, b.superseded_by FROM chain JOIN codex_beliefs b ON b.id = successor
        ) SELECT id, successor FROM chain"""
    starts = list(ids)
    successors = {each[0]: each[1] for each in rows(db, sql, (json_list(starts),))}
    latest = {}
    for start in filter(successors.__contains__, starts):
        end = start
        # Bounded, because a file that was written by other tools could hold a cycle.
        for _ in successors:
            if successors.get(end) not in successors:
                break
            end = successors[end]
        latest[start] = end
    return latest


def find_held(db: sqlite3.Connection, claim: str, scope: str | None) -> int | None:
    """The active belief with the same claim, in this stored scope or global."""
    sql = """SELECT min(id) FROM codex_beliefs
        WHERE claim_key = ? AND ended_at IS NULL AND (scope IS NULL OR scope = ?)"""
    held: int | None = scalar(db, sql, (claim_key(claim), scope))
    return held


def claim_key(claim: str) -> str:
    """What is left of a claim without its case, spacing and closing punctuation."""
    key = " ".join(unicodedata.normalize("NFC", claim).casefold().split())
    return _SPACE_BY_WIDE_CHARACTER.sub("", key).rstrip(_CLOSING + "！？") or key


def belief_from_row(found: sqlite3.Row, now: int) -> Belief:
    fresh = metrics.freshness(found["verified_at"], found["evidence"], now)
    weight = metrics.recall_weight(found["certainty"], fresh, found["evidence"])
    ending: Status = "forgotten" if found["superseded_by"] is None else "superseded"
    return Belief(
        id=found["id"],
        claim=found["claim"],
        source=found["source"],
        category=found["category"],
        certainty=found["certainty"],
        evidence=found["evidence"],
        provenance=found["provenance"],
        scope=found["scope"],
        status="active" if found["ended_at"] is None else ending,
        superseded_by=found["superseded_by"],
        created_at=clock.from_ms(found["created_at"]),
        verified_at=clock.from_ms(found["verified_at"]),
        ended_at=clock.from_ms(found["ended_at"]),
        deferred_until=clock.from_ms(found["deferred_until"]),
        freshness=fresh,
        recall_weight=weight,
        strength=metrics.strength(weight),
    )
