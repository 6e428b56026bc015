"""Linking stored shards to a trait: citing one, and taking that back."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import EXHAUSTED_SQL, get_shard
from ghostpaw_souls._entities.souls.soul_record import get_active_soul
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
