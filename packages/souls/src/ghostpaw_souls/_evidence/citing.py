"""Second thoughts on how a shard bears on a trait: taking a citation back, and stating a stance."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_souls._evidence.shards import EXHAUSTED, Stance, get_shard
from ghostpaw_souls._identity.roster import changeable_soul, short_name
from ghostpaw_souls._identity.traits import get_trait
from ghostpaw_souls._identity.versions import record_change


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
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        shard, trait = get_shard(db, shard_id), get_trait(db, trait_id)
        soul = changeable_soul(db, trait.soul_id)
        if trait.id not in shard.cited_by:
            return False
        sql = "DELETE FROM souls_citations WHERE shard_id = ? AND trait_id = ?"
        storage.execute(db, sql, (shard.id, trait.id))
        sql = f"UPDATE souls_shards AS s SET faded_at = NULL WHERE id = ? AND NOT {EXHAUSTED}"
        storage.execute(db, sql, (shard.id,))
        change = f"Reordered traits as trait {trait.id} lost a citation"
        record_change(db, soul.id, change, at, recited=[trait.id])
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
        soul = changeable_soul(db, get_trait(db, trait_id).soul_id)
        shards = {get_shard(db, each) for each in limits.batch(shard_ids, "shard_ids")}
        changed = [
            shard for shard in shards if (shard.stance, shard.trait_id) != (stance, trait_id)
        ]
        for shard in changed:
            if soul.id not in shard.soul_ids:
                raise ConstraintError(
                    f"Shard {shard.id} is not an observation of {short_name(soul)}.",
                    recovery="Name a trait of the soul that was observed.",
                )
            storage.update(db, "souls_shards", shard.id, stance=stance, trait_id=trait_id)
    return len(changed)
