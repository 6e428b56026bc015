"""Adding, rewording, reverting and reactivating a trait. Each makes a version."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_souls._entities.souls.soul_record import get_active_soul
from ghostpaw_souls._entities.traits.citations import insert_citations
from ghostpaw_souls._entities.traits.trait import (
    Trait,
    check_principle_free,
    check_trait_texts,
    check_traits_fit,
    count_active_traits,
    find_trait_by_principle,
    get_active_trait,
    get_trait,
    insert_trait,
    update_trait_texts,
)
from ghostpaw_souls._entities.versions.version import format_reason, record_version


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
    now_ms = clock.to_ms(clock.now(now))
    principle, provenance = check_trait_texts(principle, provenance)
    cited_ids = limits.batch(shard_ids, "shard_ids")
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        existing_trait = find_trait_by_principle(db, soul, principle)
        if existing_trait:
            return existing_trait
        check_traits_fit(soul, count_active_traits(db, soul.id) + 1)
        trait_id = insert_trait(db, soul.id, principle, provenance, soul.level, now_ms)
        insert_citations(db, soul, trait_id, cited_ids)
        record_version(db, soul.id, format_reason(f"Added trait {trait_id}", reason), now_ms)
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
    now_ms = clock.to_ms(clock.now(now))
    cited_ids = limits.batch(shard_ids, "shard_ids")
    with storage.atomic(db):
        soul, trait = get_active_trait(db, trait_id)
        if principle is None:
            principle = trait.principle
        if provenance is None:
            provenance = trait.provenance
        principle, provenance = check_trait_texts(principle, provenance)
        new_citation_count = insert_citations(db, soul, trait.id, cited_ids)
        reranked_ids = []
        if new_citation_count:
            reranked_ids.append(trait.id)
        if principle != trait.principle:
            check_principle_free(db, soul, principle, trait.id)
        if (principle, provenance) != (trait.principle, trait.provenance):
            update_trait_texts(db, trait.id, principle, provenance, updated_at=now_ms)
        change = format_reason(f"Revised trait {trait.id}", reason)
        record_version(db, soul.id, change, now_ms, reranked_ids=reranked_ids)
        return get_trait(db, trait.id)


def revert_trait(
    db: sqlite3.Connection, trait_id: int, *, reason: str | None = None, now: datetime | None = None
) -> Trait:
    """Take an active trait out of the prompt. It is kept, and can be reactivated.

    Raises:
        NotFoundError: No trait has that id.
        InvalidStateError: The trait is promoted or consolidated, or its soul is dormant.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        if get_trait(db, trait_id).status != "reverted":
            soul, _ = get_active_trait(db, trait_id)
            storage.update(db, "souls_traits", trait_id, status="reverted")
            record_version(db, soul.id, format_reason(f"Reverted trait {trait_id}", reason), now_ms)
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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        trait = get_trait(db, trait_id)
        soul = get_active_soul(db, trait.soul_id)
        if trait.status != "active":
            check_principle_free(db, soul, trait.principle, trait.id)
            check_traits_fit(soul, count_active_traits(db, soul.id) + 1)
            storage.update(db, "souls_traits", trait.id, status="active", merged_into=None)
            change = format_reason(f"Reactivated trait {trait.id}", reason)
            record_version(db, soul.id, change, now_ms)
        return get_trait(db, trait.id)
