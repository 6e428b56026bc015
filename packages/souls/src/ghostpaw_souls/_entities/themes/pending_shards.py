"""A soul's pending shards as they are weighed, and what makes several of them agree enough."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import STATUS_SQL, Stance

MIN_SOURCES = 2
# The owner's word needs no second source, only to be repeated.
OWNER, OWNER_DAYS = "user", 3

PENDING_SQL = f"""souls_shard_souls AS link CROSS JOIN souls_shards AS s ON s.id = link.shard_id
    CROSS JOIN souls_souls AS soul ON soul.id = link.soul_id
    WHERE NOT s.sealed AND {STATUS_SQL} = 'pending'"""
# An attunement in the future was made by a wrong clock, and its time says nothing.
WEIGHED_SQL = "coalesce(link.weighed, soul.last_attuned_at BETWEEN s.created_at AND :now, 0)"
CITED_BY_SQL = """(SELECT t.id FROM souls_citations AS c JOIN souls_traits AS t ON t.id = c.trait_id
    WHERE c.shard_id = s.id AND t.soul_id = soul.id AND t.status IN ('active', 'promoted')
    ORDER BY t.status, t.id DESC)"""


class PendingShard(NamedTuple):
    """A pending shard of one soul: cheap enough to load by the thousand.

    It is `weighed` once the soul was attuned to it. `cited_by` is a trait that is in force.
    """

    id: int
    source: str
    created_at: int
    content: str
    stance: Stance | None
    trait_id: int | None
    weighed: bool
    cited_by: int | None

    @property
    def spent(self) -> bool:
        """It earned a trait and the gate was closed on it, so it can't earn another change."""
        return self.weighed and self.cited_by is not None


ShardGroup = Sequence[PendingShard]


def list_pending_shards(db: sqlite3.Connection, soul_id: int, now: datetime) -> list[PendingShard]:
    sql = f"""SELECT s.id, s.source, s.created_at, s.content, s.stance, s.trait_id, {WEIGHED_SQL},
        {CITED_BY_SQL} FROM {PENDING_SQL} AND link.soul_id = :soul ORDER BY link.shard_id"""
    found = storage.rows(db, sql, {"soul": soul_id, "now": clock.to_ms(now)})
    return list(map(PendingShard._make, found))


def is_corroborated(group: ShardGroup) -> bool:
    return not missing_corroboration(group)


def missing_corroboration(group: ShardGroup) -> list[str]:
    """What the group needs before it counts: a second witness, and time."""
    times = [shard.created_at for shard in group]
    lacking = []
    if len({shard.source for shard in group}) < MIN_SOURCES:
        owners = {_day(shard) for shard in group if shard.source == OWNER}
        or_owner = f", or from {OWNER} on {OWNER_DAYS} different days" if owners else ""
        if len(owners) < OWNER_DAYS:
            lacking.append(f"observations from {MIN_SOURCES} different sources{or_owner}")
    if not times or max(times) - min(times) < clock.DAY_MS:
        lacking.append("observations at least a day apart")
    return lacking


def _day(shard: PendingShard) -> int:
    return clock.local(clock.from_ms(shard.created_at)).toordinal()
