"""Traits: the principles of a soul, each with the evidence that earned it."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConflictError, ConstraintError, InvalidStateError, NotFoundError
from ghostpaw_core.records.paging import Page
from ghostpaw_souls._identity.roster import Soul, changeable_soul, fold_label, get_soul, short_name
from ghostpaw_souls._identity.versions import TraitStatus, record_change, version_reason

STALE_AFTER = timedelta(days=90)

_COLUMNS = """t.*,
    (SELECT count(*) FROM souls_citations WHERE trait_id = t.id) AS citations,
    (SELECT max(created_at) FROM souls_citations JOIN souls_shards ON id = shard_id
     WHERE souls_citations.trait_id = t.id) AS last_evidence_at"""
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
        return now - max(self.updated_at, self.last_evidence_at or self.updated_at) > STALE_AFTER


def get_trait(db: sqlite3.Connection, trait_id: int) -> Trait:
    """The trait with this id, whatever its status.

    Raises:
        NotFoundError: No trait has that id.
    """
    limits.integer(trait_id, "trait_id", -limits.MAX_INTEGER)
    found = storage.row(db, f"SELECT {_COLUMNS} FROM souls_traits AS t WHERE id = ?", (trait_id,))
    if found is None:
        raise NotFoundError(
            f"No trait has the id {trait_id}.", recovery="Inspect the soul to see its traits."
        )
    return _trait(found)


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
    found = storage.page(
        db,
        _COLUMNS,
        "souls_traits AS t WHERE soul_id = :soul AND status = coalesce(:status, status)",
        {"soul": get_soul(db, soul_id).id, "status": status},
        order_by=_PROMPT_ORDER,
        limit=limit,
        offset=offset,
    )
    return found.map(_trait)


def count_active_traits(db: sqlite3.Connection, soul_id: int | str) -> int:
    """How many of the soul's trait slots are taken.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    return list_traits(db, soul_id, limit=0).total


def add_trait(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    principle: str,
    provenance: str,
    shard_ids: Iterable[int] = (),
    reason: str | None = None,
    now: datetime | None = None,
) -> Trait:
    """Add a trait that cites `shard_ids`.

    If the soul holds the principle already, that trait is returned and nothing is written.
    `principle` is the rule, and `provenance` the evidence that earned it. `reason` goes into the
    history.

    Raises:
        NotFoundError: There is no such soul, or no such unsealed shard.
        ConstraintError: The soul is at its trait limit, or a shard is another soul's.
        InvalidStateError: The soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    principle, provenance = checked_wording(principle, provenance)
    cited = limits.batch(shard_ids, "shard_ids")
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        if held := _trait_holding(db, soul, principle):
            return held
        check_room(soul, count_active_traits(db, soul.id) + 1)
        trait_id = insert_trait(db, soul.id, principle, provenance, soul.level, at)
        _cite(db, soul, trait_id, cited)
        record_change(db, soul.id, version_reason(f"Added trait {trait_id}", reason), at)
        return get_trait(db, trait_id)


def revise_trait(
    db: sqlite3.Connection,
    trait_id: int,
    *,
    principle: str | None = None,
    provenance: str | None = None,
    shard_ids: Iterable[int] = (),
    reason: str | None = None,
    now: datetime | None = None,
) -> Trait:
    """Reword an active trait. It keeps its id and citations, and also cites `shard_ids`.

    Raises:
        NotFoundError: There is no such trait, or no such unsealed shard.
        ConflictError: Another active trait has that principle.
        ConstraintError: A shard is no observation of the trait's soul.
        InvalidStateError: The trait isn't active, or its soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    cited = limits.batch(shard_ids, "shard_ids")
    with storage.atomic(db):
        soul, trait = _active_trait(db, trait_id)
        principle, provenance = checked_wording(
            trait.principle if principle is None else principle,
            trait.provenance if provenance is None else provenance,
        )
        recited = [trait.id] if _cite(db, soul, trait.id, cited) else []
        if (principle, provenance) != (trait.principle, trait.provenance):
            _check_distinct(db, soul, principle, trait.id)
            update_wording(db, trait.id, principle, provenance, updated_at=at)
        change = version_reason(f"Revised trait {trait.id}", reason)
        record_change(db, soul.id, change, at, recited=recited)
        return get_trait(db, trait.id)


def revert_trait(
    db: sqlite3.Connection, trait_id: int, *, reason: str | None = None, now: datetime | None = None
) -> Trait:
    """Take an active trait out of the prompt. It is kept, and can be reactivated.

    Raises:
        NotFoundError: No trait has that id.
        InvalidStateError: The trait is promoted or consolidated, or its soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        if get_trait(db, trait_id).status != "reverted":
            soul, _ = _active_trait(db, trait_id)
            storage.update(db, "souls_traits", trait_id, status="reverted")
            record_change(db, soul.id, version_reason(f"Reverted trait {trait_id}", reason), at)
        return get_trait(db, trait_id)


def reactivate_trait(
    db: sqlite3.Connection, trait_id: int, *, reason: str | None = None, now: datetime | None = None
) -> Trait:
    """Put a reverted, promoted or consolidated trait back into the prompt, if there is room.

    Raises:
        NotFoundError: No trait has that id.
        ConflictError: An active trait has the same principle.
        ConstraintError: The soul is at its trait limit.
        InvalidStateError: The soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        trait = get_trait(db, trait_id)
        soul = changeable_soul(db, trait.soul_id)
        if trait.status != "active":
            _check_distinct(db, soul, trait.principle, trait.id)
            check_room(soul, count_active_traits(db, soul.id) + 1)
            storage.update(db, "souls_traits", trait.id, status="active", merged_into=None)
            change = version_reason(f"Reactivated trait {trait.id}", reason)
            record_change(db, soul.id, change, at)
        return get_trait(db, trait.id)


def cite_shard(
    db: sqlite3.Connection, shard_id: int, trait_id: int, *, now: datetime | None = None
) -> bool:
    """Link one of a soul's shards to one of its active traits. False if it was linked already.

    A citation that moves the trait up the prompt makes a new version.

    Raises:
        NotFoundError: There is no such trait, or no such unsealed shard.
        ConstraintError: The shard is no observation of the trait's soul.
        InvalidStateError: The trait isn't active, or its soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul, trait = _active_trait(db, trait_id)
        if not _cite(db, soul, trait.id, [shard_id]):
            return False
        change = f"Reordered traits by a citation for trait {trait.id}"
        record_change(db, soul.id, change, at, recited=[trait.id])
        return True


def checked_wording(principle: object, provenance: object) -> tuple[str, str]:
    return (
        limits.text(principle, "principle", limits.SENTENCE),
        limits.text(provenance, "provenance", limits.SENTENCE),
    )


def principle_key(principle: str) -> str:
    """Principles are the same apart from case, spacing and closing punctuation."""
    return fold_label(principle).rstrip(".!。 ")


def check_room(soul: Soul, active: int) -> None:
    if active > soul.trait_limit:
        raise ConstraintError(
            f"{short_name(soul)} would have {active} active traits; "
            f"its limit is {soul.trait_limit}.",
            recovery="Make room with a level-up or by reverting a trait, or raise the limit.",
            details={"traitLimit": soul.trait_limit},
        )


def insert_trait(
    db: sqlite3.Connection, soul_id: int, principle: str, provenance: str, generation: int, at: int
) -> int:
    return storage.insert(
        db,
        "souls_traits",
        soul_id=soul_id,
        principle=principle,
        provenance=provenance,
        generation=generation,
        created_at=at,
        updated_at=at,
        terms=storage.extra_terms(principle, provenance),
    )


def inherit_citations(db: sqlite3.Connection, merged_id: int, source_ids: Iterable[int]) -> None:
    storage.execute(
        db,
        "INSERT OR IGNORE INTO souls_citations (shard_id, trait_id, inherited)"
        f" SELECT shard_id, ?, 1 FROM souls_citations WHERE trait_id {storage.among()}",
        (merged_id, storage.json_list(source_ids)),
    )


def update_wording(
    db: sqlite3.Connection, trait_id: int, principle: str, provenance: str, **others: object
) -> None:
    terms = storage.extra_terms(principle, provenance)
    wording = {"principle": principle, "provenance": provenance, "terms": terms}
    storage.update(db, "souls_traits", trait_id, **wording, **others)


def _active_trait(db: sqlite3.Connection, trait_id: int) -> tuple[Soul, Trait]:
    trait = get_trait(db, trait_id)
    soul = changeable_soul(db, trait.soul_id)
    if trait.status != "active":
        raise InvalidStateError(
            f"Trait {trait.id} is {trait.status}, not active.",
            recovery="Name an active trait, or reactivate this one first.",
        )
    return soul, trait


def _trait_holding(db: sqlite3.Connection, soul: Soul, principle: str) -> Trait | None:
    key = principle_key(principle)
    return next((t for t in list_traits(db, soul.id) if principle_key(t.principle) == key), None)


def _check_distinct(db: sqlite3.Connection, soul: Soul, principle: str, trait_id: int) -> None:
    held = _trait_holding(db, soul, principle)
    if held and held.id != trait_id:
        raise ConflictError(
            f"Trait {held.id} already holds that principle.",
            recovery="Keep that trait, or revert it first.",
            details={"traitId": held.id},
        )


def _cite(db: sqlite3.Connection, soul: Soul, trait_id: int, shard_ids: list[int]) -> int:
    """Returns how many of the citations are new."""
    sql = "INSERT OR IGNORE INTO souls_citations (shard_id, trait_id) VALUES (?, ?)"
    added = 0
    for shard_id in shard_ids:
        if soul.id not in _observed_souls(db, shard_id):
            raise ConstraintError(
                f"Shard {shard_id} is not an observation of {short_name(soul)}.",
                recovery="Cite a shard from this soul's own evidence.",
            )
        added += storage.execute(db, sql, (shard_id, trait_id)).rowcount
    return added


def _observed_souls(db: sqlite3.Connection, shard_id: int) -> list[int]:
    limits.integer(shard_id, "shard_id", -limits.MAX_INTEGER)
    if not storage.scalar(db, "SELECT NOT sealed FROM souls_shards WHERE id = ?", (shard_id,)):
        raise NotFoundError(f"No unsealed shard has the id {shard_id}.")
    sql = "SELECT soul_id FROM souls_shard_souls WHERE shard_id = ?"
    return storage.column(db, sql, (shard_id,))


def _trait(row: sqlite3.Row) -> Trait:
    return Trait(
        id=row["id"],
        soul_id=row["soul_id"],
        principle=row["principle"],
        provenance=row["provenance"],
        generation=row["generation"],
        status=row["status"],
        merged_into=row["merged_into"],
        citations=row["citations"],
        last_evidence_at=clock.from_ms(row["last_evidence_at"]),
        created_at=clock.from_ms(row["created_at"]),
        updated_at=clock.from_ms(row["updated_at"]),
    )
