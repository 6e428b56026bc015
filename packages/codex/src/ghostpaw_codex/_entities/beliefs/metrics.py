"""How far a belief is trusted, and how that fades. Each formula is given for Python and for SQL."""

import math
import sqlite3
from typing import Literal

from ghostpaw_core import limits
from ghostpaw_core.clock import DAY_MS

Source = Literal["explicit", "observed", "distilled", "inferred"]
Strength = Literal["strong", "fading", "faint"]

# From the most trusted source to the least.
INITIAL_CERTAINTY: dict[Source, float] = {
    "explicit": 0.9,
    "observed": 0.8,
    "distilled": 0.6,
    "inferred": 0.5,
}
MIN_CERTAINTY = 0.1
MAX_CERTAINTY = 0.99
# The least recall weight of a strong belief, and of a fading one.
STRONG_FROM = 0.7
FADING_FROM = 0.4

_DECAY_MS = 90.0 * DAY_MS

FRESHNESS_SQL = f"exp(min(0, verified_at - :now) / ({_DECAY_MS} * sqrt(evidence)))"
WEIGHT_SQL = f"(certainty * max({FRESHNESS_SQL}, 1 - exp(-evidence / 5.0)))"
# `:in_files` lists the imported beliefs whose files still have their lines, which don't fade.
# Comparing with '[]' first spares each row the look-up when the list is empty.
IN_FILE_SQL = "(:in_files != '[]' AND id IN (SELECT value FROM json_each(:in_files)))"
LIVE_WEIGHT_SQL = f"iif({IN_FILE_SQL}, certainty, {WEIGHT_SQL})"


_STALE_AFTER_MS = math.ceil(_DECAY_MS * -math.log(FADING_FROM))
# True of most old beliefs, which are then faint whatever their certainty. Queries test this first
# because it calls no SQL function.
UNCONFIRMED_AND_STALE_SQL = f"(evidence = 1 AND verified_at < :now - {_STALE_AFTER_MS})"


def less_fresh_sql(bound: float) -> str:
    """`FRESHNESS_SQL < bound`, solved for the age so that no row calls `exp` or `sqrt`."""
    age = "(:now - verified_at)"
    limit = _DECAY_MS * -math.log(bound)
    return f"({age} > {limit} AND 1.0 * {age} * {age} > {limit**2} * evidence)"


def freshness(verified_at: int, evidence: int, now: int) -> float:
    return math.exp(min(0, verified_at - now) / (_DECAY_MS * math.sqrt(evidence)))


def recall_weight(certainty: float, fresh: float, evidence: int) -> float:
    return certainty * max(fresh, 1 - math.exp(-evidence / 5))


def strength(weight: float) -> Strength:
    if weight >= STRONG_FROM:
        return "strong"
    if weight >= FADING_FROM:
        return "fading"
    return "faint"


def certainty_after_confirming(certainty: float) -> float:
    return min(MAX_CERTAINTY, 0.3 + 0.7 * certainty)


def check_certainty(certainty: object, field: str = "certainty") -> float:
    return min(MAX_CERTAINTY, max(MIN_CERTAINTY, limits.number(certainty, field)))


def ensure_sql_math(db: sqlite3.Connection) -> None:
    """Make the SQL formulas work on a build of SQLite that lacks its optional math functions."""
    try:
        db.execute("SELECT exp(0), sqrt(0)").close()
    except sqlite3.OperationalError:
        db.create_function("exp", 1, math.exp, deterministic=True)
        db.create_function("sqrt", 1, math.sqrt, deterministic=True)
