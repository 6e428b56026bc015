"""Linking stored shards to a trait: citing one, taking that back, and stating a stance."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_souls._entities.shards.shard import EXHAUSTED_SQL, Stance, get_shard
from ghostpaw_souls._entities.souls.soul_record import get_active_soul, short_name
from ghostpaw_souls._entities.terms import not_observed_message
from ghostpaw_souls._entities.traits.citations import insert_citations
from ghostpaw_souls._entities.traits.trait import get_active_trait, get_trait
from ghostpaw_souls._entities.versions.version import record_version


def uncite_shard(
    db: sqlite3.Connection, shard_id: int, trait_id: int, *, now: datetime | None = None
) -> bool:
    """Take a citation back. False if the trait didn't cite the shard.

    A shard that had faded through it is pending again. If the trait moves down the prompt, that
    makes a new version.

    Raises:
        NotFoundError: There is no such trait, or no such unsealed shard.
        InvalidStateError: The soul is dormant.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        shard = get_shard(db, shard_id)
        trait = get_trait(db, trait_id)
        soul = get_active_soul(db, trait.soul_id)
        if trait.id not in shard.cited_by:
            return False
        sql = "DELETE FROM souls_citations WHERE shard_id = ? AND trait_id = ?"
        storage.execute(db, sql, (shard.id, trait.id))
        sql = f"UPDATE souls_shards AS s SET faded_at = NULL WHERE id = ? AND NOT {EXHAUSTED_SQL}"
        storage.execute(db, sql, (shard.id,))
        change = f"Reordered traits as trait {trait.id} lost a citation"
        record_version(db, soul.id, change, now_ms, reranked_ids=[trait.id])
        return True


def set_stance(
    db: sqlite3.Connection, shard_ids: Iterable[int], stance: Stance, trait_id: int
) -> int:
    """Say of stored shards that the trait was followed (`supports`) or not (`contradicts`).

    It replaces any stance that they had. Returns how many of them changed.

    Raises:
        NotFoundError: There is no such trait, or no such unsealed shard.
        ConstraintError: A shard is no observation of the trait's soul.
        InvalidStateError: The soul is dormant.
    """
    stance = limits.choice(stance, "stance", get_args(Stance))
    with storage.atomic(db):
        soul = get_active_soul(db, get_trait(db, trait_id).soul_id)
        shards = {get_shard(db, shard_id) for shard_id in limits.batch(shard_ids, "shard_ids")}
        changed_shards = [
            shard for shard in shards if (shard.stance, shard.trait_id) != (stance, trait_id)
        ]
        for shard in changed_shards:
            if soul.id not in shard.soul_ids:
                raise ConstraintError(
                    not_observed_message(shard.id, short_name(soul)),
                    recovery="Name a trait of the soul that was observed.",
                )
            storage.update(db, "souls_shards", shard.id, stance=stance, trait_id=trait_id)
    return len(changed_shards)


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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul, trait = get_active_trait(db, trait_id)
        if not insert_citations(db, soul, trait.id, [shard_id]):
            return False
        change = f"Reordered traits by a citation for trait {trait.id}"
        record_version(db, soul.id, change, now_ms, reranked_ids=[trait.id])
        return True
