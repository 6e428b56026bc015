"""Counting shards: by soul, tag, source and stage."""

import sqlite3
from datetime import datetime
from typing import Any

from ghostpaw_core import clock, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.shards.shard import (
    EXHAUSTED_SQL,
    STATUS_SQL,
    ShardFilter,
    build_shard_filter,
    list_shards,
)
from ghostpaw_souls._entities.souls.soul_record import get_soul


def pending_shard_count(
    db: sqlite3.Connection, soul_id: int | str | None = None, *, now: datetime | None = None
) -> int:
    """How many shards are pending for one soul, or in the whole file, whatever their project.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    return list_shards(db, soul_id, scope=scopes.ALL, limit=0, now=now).total


def shard_counts_per_soul(db: sqlite3.Connection, *, now: datetime | None = None) -> dict[int, int]:
    """Pending shards by soul id, most first. Souls that have none are left out."""
    shard_filter = build_shard_filter(db, None, now, scope=scopes.ALL)
    return _count_by(db, "soul_id", "JOIN souls_shard_souls ON shard_id = s.id", shard_filter)


def shard_counts_by_tag(
    db: sqlite3.Connection,
    soul_id: int | str | None = None,
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> dict[str, int]:
    """The pending shards that `scope` sees, by tag, most first.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    shard_filter = build_shard_filter(db, soul_id, now, scope=scope)
    return _count_by(db, "tag", "JOIN souls_shard_tags ON shard_id = s.id", shard_filter)


def shard_counts_by_source(
    db: sqlite3.Connection,
    soul_id: int | str | None = None,
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> dict[str, int]:
    """The pending shards that `scope` sees, by source, most first.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    return _count_by(db, "source", "", build_shard_filter(db, soul_id, now, scope=scope))


def count_sealed_shards(
    db: sqlite3.Connection, soul_id: int | str | None = None, *, scope: str | None = None
) -> int:
    """How many of the shards that `scope` sees are sealed, for one soul or for all.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    sql = f"""SELECT count(DISTINCT id) FROM souls_shards JOIN souls_shard_souls ON shard_id = id
        WHERE sealed AND soul_id = coalesce(:soul, soul_id) AND {scopes.visible_sql()}"""
    if soul_id is not None:
        soul_id = get_soul(db, soul_id).id
    params = {"soul": soul_id, "scope": scopes.resolve_for_reading(db, scope)}
    return int(storage.fetch_value(db, sql, params))


def shard_counts_by_stage(db: sqlite3.Connection, now: datetime) -> dict[str, int]:
    """All unsealed shards by status. Those that maintenance has yet to mark count as "fading"."""
    sql = f"""SELECT iif(s.faded_at IS NULL AND {EXHAUSTED_SQL}, 'fading', {STATUS_SQL}), count(*)
        FROM souls_shards AS s WHERE NOT sealed GROUP BY 1"""
    counts = {row[0]: row[1] for row in storage.fetch_rows(db, sql, {"now": clock.to_ms(now)})}
    return dict.fromkeys(("pending", "fading", "faded", "expired"), 0) | counts


def _count_by(
    db: sqlite3.Connection, column: str, join: str, shard_filter: ShardFilter
) -> dict[Any, int]:
    where, params = shard_filter
    sql = f"""SELECT {column}, count(DISTINCT s.id) FROM souls_shards AS s {join} WHERE {where}
        GROUP BY 1 ORDER BY 2 DESC, 1"""
    return {row[0]: row[1] for row in storage.fetch_rows(db, sql, params)}
