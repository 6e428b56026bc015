"""The belief's record, and how it is made from a row."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from ghostpaw_codex._entities.beliefs import metrics
from ghostpaw_codex._entities.beliefs.metrics import Source, Strength
from ghostpaw_core import clock, limits

Category = Literal["preference", "fact", "procedure", "capability", "custom"]
Status = Literal["active", "superseded", "forgotten"]

SOURCES: tuple[Source, ...] = get_args(Source)
CATEGORIES: tuple[Category, ...] = get_args(Category)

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
    pinned: bool = False

    @property
    def is_active(self) -> bool:
        return self.status == "active"


class PlainField(NamedTuple):
    """`check` takes a caller's value and the field's name, and returns the value to store."""

    default: object
    check: Callable[[object, str], object]


# The fields of `Belief` without rules of their own. Each is stored as it is given, in the column of
# its name, and a successor keeps it unless it is given another value.
PLAIN_FIELDS = {
    "category": PlainField("fact", lambda value, field: limits.choice(value, field, CATEGORIES)),
}


def plain_values_of(belief: Belief) -> dict[str, Any]:
    return {name: getattr(belief, name) for name in PLAIN_FIELDS}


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
        pinned=found["pinned_at"] is not None and found["ended_at"] is None,
        **{name: found[name] for name in PLAIN_FIELDS},
    )
