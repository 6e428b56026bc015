"""Maintenance: recording which shards have faded."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import EXHAUSTED_SQL
from ghostpaw_souls._entities.themes.readiness import Readiness, crystallization_readiness


@dataclass(frozen=True, slots=True)
class Maintenance:
    """How many shards were recorded as faded, and the souls that are ready to change."""

    faded_shards: int
    ready_souls: tuple[Readiness, ...]


def fade_exhausted_shards(db: sqlite3.Connection, *, now: datetime | None = None) -> int:
    """Record as faded the shards that two traits cite, and return how many those were."""
    sql = f"UPDATE souls_shards AS s SET faded_at = ? WHERE faded_at IS NULL AND {EXHAUSTED_SQL}"
    with storage.atomic(db):
        return storage.execute(db, sql, (clock.to_ms(clock.now(now)),)).rowcount


def run_maintenance(db: sqlite3.Connection, *, now: datetime | None = None) -> Maintenance:
    """Fade spent shards, and list the souls that are ready."""
    faded_count = fade_exhausted_shards(db, now=now)
    return Maintenance(faded_count, tuple(crystallization_readiness(db, now=now)))
