"""Traits: the principles of a soul, each with the evidence that earned it."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ConflictError, ConstraintError, InvalidStateError, NotFoundError
from ghostpaw_core.messages import Message
from ghostpaw_core.records.paging import Page
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.rows import record_from_row
from ghostpaw_souls._entities.souls.soul_record import Soul, get_active_soul, get_soul, short_name

TraitStatus = Literal["active", "consolidated", "promoted", "reverted"]

STALE_AFTER = timedelta(days=90)

_COLUMNS = """t.*,
    (SELECT count(*) FROM souls_citations WHERE trait_id = t.id) AS citations,
    (SELECT max(created_at) FROM souls_citations JOIN souls_shards ON id = shard_id
     WHERE souls_citations.trait_id = t.id) AS last_evidence_at"""
# Active traits come first, at their positions in the soul's latest version.
_PROMPT_ORDER = """t.status != 'active', (
    SELECT position FROM souls_version_traits WHERE trait_id = t.id AND t.status = 'active'
    AND version_id = (SELECT id FROM souls_versions WHERE soul_id = :soul ORDER BY number DESC)
), t.id"""


@dataclass(frozen=True, slots=True)
class Trait:
    """A principle. `generation` is the last level that it was made at or carried into."""

    id: int
    soul_id: int
    principle: str
    provenance: str
    generation: int
    status: TraitStatus
    merged_into: int | None
    citations: int
    last_evidence_at: datetime | None
    created_at: datetime
    updated_at: datetime

    def is_stale(self, now: datetime) -> bool:
        """Whether its wording and all the evidence that it cites are over 90 days old."""
        last_activity = self.updated_at
        if self.last_evidence_at is not None:
            last_activity = max(last_activity, self.last_evidence_at)
        return now - last_activity > STALE_AFTER


def get_trait(db: sqlite3.Connection, trait_id: int) -> Trait:
    """The trait with this id, whatever its status.

    Raises:
        NotFoundError: No trait has that id.
    """
    limits.integer(trait_id, "trait_id", -limits.MAX_INTEGER)
    row = storage.fetch_row(
        db, f"SELECT {_COLUMNS} FROM souls_traits AS t WHERE id = ?", (trait_id,)
    )
    if row is None:
        raise NotFoundError(
            f"No trait has the id {trait_id}.",
            recovery=Message("inspect_for_traits", "Inspect the soul to see its traits."),
        )
    return _trait_from_row(row)


def list_traits(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    status: TraitStatus | None = "active",
    limit: int | None = None,
    offset: int = 0,
) -> Page[Trait]:
    """A soul's active traits in the order of its prompt, or another status; `None` for all.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    if status is not None:
        limits.choice(status, "status", get_args(TraitStatus))
    page = storage.fetch_page(
        db,
        _COLUMNS,
        "souls_traits AS t WHERE soul_id = :soul AND status = coalesce(:status, status)",
        {"soul": get_soul(db, soul_id).id, "status": status},
        order_by=_PROMPT_ORDER,
        limit=limit,
        offset=offset,
    )
    return page.map(_trait_from_row)


def count_active_traits(db: sqlite3.Connection, soul_id: int | str) -> int:
    """How many of the soul's trait slots are taken.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    return list_traits(db, soul_id, limit=0).total


def check_trait_texts(principle: object, provenance: object) -> tuple[str, str]:
    return (
        limits.text(principle, "principle", limits.SENTENCE),
        limits.text(provenance, "provenance", limits.SENTENCE),
    )


def principle_key(principle: str) -> str:
    """Principles are the same apart from case, spacing and closing punctuation."""
    return fold_label(principle).rstrip(".!。 ")


def check_traits_fit(soul: Soul, active_count: int) -> None:
    if active_count > soul.trait_limit:
        raise ConstraintError(
            f"{short_name(soul)} would have {active_count} active traits; "
            f"its limit is {soul.trait_limit}.",
            recovery="Make room with a level-up or by reverting a trait, or raise the limit.",
            details={"traitLimit": soul.trait_limit},
        )


def insert_trait(
    db: sqlite3.Connection,
    soul_id: int,
    principle: str,
    provenance: str,
    generation: int,
    now_ms: int,
) -> int:
    return storage.insert(
        db,
        "souls_traits",
        soul_id=soul_id,
        principle=principle,
        provenance=provenance,
        generation=generation,
        created_at=now_ms,
        updated_at=now_ms,
        terms=storage.extra_terms(principle, provenance),
    )


def update_trait_texts(
    db: sqlite3.Connection, trait_id: int, principle: str, provenance: str, **other_columns: object
) -> None:
    terms = storage.extra_terms(principle, provenance)
    text_columns = {"principle": principle, "provenance": provenance, "terms": terms}
    storage.update(db, "souls_traits", trait_id, **text_columns, **other_columns)


def get_active_trait(db: sqlite3.Connection, trait_id: int) -> tuple[Soul, Trait]:
    trait = get_trait(db, trait_id)
    soul = get_active_soul(db, trait.soul_id)
    if trait.status != "active":
        raise InvalidStateError(
            f"Trait {trait.id} is {trait.status}, not active.",
            recovery="Name an active trait, or reactivate this one first.",
        )
    return soul, trait


def find_trait_by_principle(db: sqlite3.Connection, soul: Soul, principle: str) -> Trait | None:
    key = principle_key(principle)
    for trait in list_traits(db, soul.id):
        if principle_key(trait.principle) == key:
            return trait
    return None


def check_principle_free(db: sqlite3.Connection, soul: Soul, principle: str, trait_id: int) -> None:
    duplicate = find_trait_by_principle(db, soul, principle)
    if duplicate and duplicate.id != trait_id:
        raise ConflictError(
            f"Trait {duplicate.id} already holds that principle.",
            recovery="Keep that trait, or revert it first.",
            details={"traitId": duplicate.id},
        )


def _trait_from_row(row: sqlite3.Row) -> Trait:
    return record_from_row(Trait, row)
