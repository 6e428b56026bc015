"""Attuning a soul: noting that its evidence so far has been taken into account."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.souls.soul_record import Soul, get_active_soul, get_soul


def stamp_attuned(
    db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None
) -> Soul:
    """Note that the evidence so far has been weighed. The soul isn't ready until more comes.

    The shards that its traits cite are spent from then on.

    Raises:
        NotFoundError: `soul_id` names no soul.
        InvalidStateError: The soul is dormant.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        mark_attuned(db, soul.id, now_ms)
        return get_soul(db, soul.id)


def mark_attuned(db: sqlite3.Connection, soul_id: int, now_ms: int) -> None:
    """Each shard is marked as weighed too, so that a wrong clock can't make later ones count."""
    storage.update(db, "souls_souls", soul_id, last_attuned_at=now_ms)
    sql = """UPDATE souls_shard_souls SET weighed = 1 WHERE soul_id = ? AND weighed IS NOT 1
        AND (SELECT NOT sealed AND created_at <= ? FROM souls_shards WHERE id = shard_id)"""
    storage.execute(db, sql, (soul_id, now_ms))
