"""The belief's record, and how it is made from a row."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from ghostpaw_codex._entities.beliefs import metrics
from ghostpaw_codex._entities.beliefs.metrics import Source, Strength
from ghostpaw_codex._entities.branches import AbsentWork, HeldClaim
from ghostpaw_codex._entities.ties.live_lines import LiveLine
from ghostpaw_codex._schema.claim_keys import claim_key as claim_key
from ghostpaw_core import clock, limits

Category = Literal["preference", "fact", "procedure", "capability", "custom"]
Status = Literal["active", "superseded", "forgotten"]

SOURCES: tuple[Source, ...] = get_args(Source)
CATEGORIES: tuple[Category, ...] = get_args(Category)


@dataclass(frozen=True, kw_only=True)
class Belief:
    """One claim. `freshness`, `recall_weight` and `strength` are as of when it was read.

    A `private` belief reaches the user's own machines, and no team.

    An imported belief is compared with its file in the caller's worktree. If its line reads
    differently there, `reads_now` has that. If the line is gone, `has_left_file` is set.

    One that an agent found out on a branch, whose work the caller's checkout lacks, is
    `from_branch`. The claims that it `would_replace` still hold there: they are superseded, but
    only `replaced_on_branch`.
    """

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
    private: bool = False
    reads_now: str | None = None
    has_left_file: bool = False
    from_branch: str | None = None
    would_replace: tuple[HeldClaim, ...] = ()
    replaced_on_branch: str | None = None

    @property
    def current_claim(self) -> str:
        """What to show: the claim, or how its line reads now."""
        return self.reads_now or self.claim

    @property
    def is_active(self) -> bool:
        return self.status == "active"

    @property
    def holds_here(self) -> bool:
        """Whether it is true in the caller's checkout, as far as is known."""
        if self.is_active:
            return self.from_branch is None
        return self.replaced_on_branch is not None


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


def _status_of(row: sqlite3.Row) -> Status:
    if row["ended_at"] is None:
        return "active"
    if row["superseded_by"] is None:
        return "forgotten"
    return "superseded"


def belief_from_row(
    row: sqlite3.Row, now: int, line: LiveLine | None = None, absent: AbsentWork | None = None
) -> Belief:
    """`line` is what its file says of an imported belief. While that has the line, it is fresh."""
    freshness = metrics.freshness(row["verified_at"], row["evidence"], now)
    reads_now = None
    if line and line.state != "left":
        freshness = 1.0
    if line and line.statement:
        reads_now = line.statement.claim
    weight = metrics.recall_weight(row["certainty"], freshness, row["evidence"])
    return Belief(
        id=row["id"],
        claim=row["claim"],
        source=row["source"],
        certainty=row["certainty"],
        evidence=row["evidence"],
        provenance=row["provenance"],
        scope=row["scope"],
        status=_status_of(row),
        superseded_by=row["superseded_by"],
        created_at=clock.from_ms(row["created_at"]),
        verified_at=clock.from_ms(row["verified_at"]),
        ended_at=clock.from_ms(row["ended_at"]),
        deferred_until=clock.from_ms(row["deferred_until"]),
        freshness=freshness,
        recall_weight=weight,
        strength=metrics.strength(weight),
        pinned=row["pinned_at"] is not None and row["ended_at"] is None,
        private=bool(row["private"]),
        reads_now=reads_now,
        has_left_file=line is not None and line.state == "left",
        from_branch=absent.branch if absent else None,
        would_replace=absent.would_replace if absent else (),
        **{name: row[name] for name in PLAIN_FIELDS},
    )
