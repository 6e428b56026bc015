"""A soul's pending shards as they are weighed, and what makes several of them agree enough."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import STATUS_SQL, Stance

MIN_SOURCES = 2
# The owner's word needs no second source, only to be repeated.
OWNER = "user"
OWNER_DAYS = 3

PENDING_SQL = f"""souls_shard_souls AS link CROSS JOIN souls_shards AS s ON s.id = link.shard_id
    CROSS JOIN souls_souls AS soul ON soul.id = link.soul_id
    WHERE NOT s.sealed AND {STATUS_SQL} = 'pending'"""
# A shard that isn't marked either way is weighed if the last attunement came after it.
# An attunement dated in the future comes from a wrong clock, and doesn't count.
WEIGHED_SQL = "coalesce(link.weighed, soul.last_attuned_at BETWEEN s.created_at AND :now, 0)"
# The id of a trait of this soul that cites the shard: an active one before a promoted one.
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
    scope: str | None
    private: bool

    @property
    def is_spent(self) -> bool:
        """A trait cites it and the soul was attuned to it, so it can't earn another change."""
        return self.weighed and self.cited_by is not None


ShardGroup = Sequence[PendingShard]


def list_pending_shards(db: sqlite3.Connection, soul_id: int, now: datetime) -> list[PendingShard]:
    sql = f"""SELECT s.id, s.source, s.created_at, s.content, s.stance, s.trait_id, {WEIGHED_SQL},
        {CITED_BY_SQL}, s.scope, s.private FROM {PENDING_SQL} AND link.soul_id = :soul
        ORDER BY link.shard_id"""
    rows = storage.fetch_rows(db, sql, {"soul": soul_id, "now": clock.to_ms(now)})
    return list(map(PendingShard._make, rows))


def is_corroborated(group: ShardGroup) -> bool:
    return not missing_corroboration(group)


def missing_corroboration(group: ShardGroup) -> list[str]:
    """What the group still needs before it counts, in words: a second source, and time."""
    missing = []
    if len({shard.source for shard in group}) < MIN_SOURCES:
        need = f"observations from {MIN_SOURCES} different sources"
        owner_days = {_local_day(shard) for shard in group if shard.source == OWNER}
        if not owner_days:
            missing.append(need)
        elif len(owner_days) < OWNER_DAYS:
            missing.append(f"{need}, or from {OWNER} on {OWNER_DAYS} different days")
    times = [shard.created_at for shard in group]
    if not times or max(times) - min(times) < clock.DAY_MS:
        missing.append("observations at least a day apart")
    return missing


def _local_day(shard: PendingShard) -> int:
    return clock.to_local(clock.from_ms(shard.created_at)).toordinal()
