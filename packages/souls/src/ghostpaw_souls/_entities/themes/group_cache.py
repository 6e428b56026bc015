"""The last grouping of each soul's pending shards, which is kept in the file as a cache.

Clustering needs the model. With its result at hand, a brief and a list of many souls don't.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.themes.pending_shards import (
    CITED_BY_SQL,
    PENDING_SQL,
    WEIGHED_SQL,
    PendingShard,
    ShardGroup,
)

# Raise it when the same shards would be grouped or judged otherwise.
_REVISION = 1


class PendingCounts(NamedTuple):
    """A soul's pending shards in figures. `ready` is the kept verdict, if that still holds."""

    soul_id: int
    name: str
    pending: int
    new: int
    sources: int
    ready: bool | None


def current_groups(
    db: sqlite3.Connection, soul_id: int, pending: Sequence[PendingShard]
) -> list[ShardGroup]:
    """The shards by theme. They are clustered only if they differ from the last time."""
    method, groups = _kept(db, soul_id)
    shards = {shard.id: shard for shard in pending}
    if len(shards) < 2:
        return [[shard] for shard in pending]
    if method != _method() or shards.keys() != {each for group in groups for each in group}:
        return cluster_without_cache(db, pending)
    return [[shards[each] for each in group] for group in groups]


def cluster_without_cache(
    db: sqlite3.Connection, pending: Sequence[PendingShard]
) -> list[ShardGroup]:
    from ghostpaw_souls._entities.themes.vectors import cluster_shards, get_subject_embedder

    shards = {shard.id: shard for shard in pending}
    groups = cluster_shards(db, get_subject_embedder(), pending)
    return [[shards[each] for each in group] for group in groups]


def cached_groups(
    db: sqlite3.Connection, soul_id: int, pending: Sequence[PendingShard]
) -> list[ShardGroup]:
    """The shards as they were last grouped. Any that came since are grouped by their exact text."""
    place = {each: at for at, group in enumerate(_kept(db, soul_id)[1]) for each in group}
    groups = defaultdict[int | str, list[PendingShard]](list)
    for shard in pending:
        groups[place.get(shard.id, shard.content)].append(shard)
    return list(groups.values())


def save_groups(
    db: sqlite3.Connection, soul_id: int, groups: Sequence[ShardGroup], ready: bool
) -> None:
    """Save the grouping and the verdict on it, unless that means waiting."""
    shards = sorted(shard for group in groups for shard in group)
    evidence = ",".join(
        f"{s.id} {s.weighed:d}{s.cited_by is not None:d}{s.stance or ''}{s.trait_id or ''}"
        for s in shards
    )
    ids = json.dumps([[shard.id for shard in group] for group in groups])
    row = (soul_id, _method(), evidence, int(ready), ids)
    kept = storage.row(db, "SELECT * FROM souls_groupings WHERE soul_id = ?", (soul_id,))
    if row != tuple(kept or ()) and (shards or kept):
        sql = "INSERT OR REPLACE INTO souls_groupings VALUES (?, ?, ?, ?, ?)"
        storage.write_if_free(db, lambda: storage.execute(db, sql, row))


def count_pending_by_soul(db: sqlite3.Connection, now: datetime) -> list[PendingCounts]:
    """Every active soul that has pending shards, most first, in one query."""
    sql = f"""SELECT id, name, pending, new, sources,
            iif(g.method = :method AND g.evidence = tally.evidence, g.ready, NULL)
        FROM (SELECT soul.id, soul.name, count(*) AS pending,
                count(*) - sum({WEIGHED_SQL}) AS new, count(DISTINCT s.source) AS sources,
                group_concat(s.id || ' ' || {WEIGHED_SQL}
                    || iif(s.id IN (SELECT shard_id FROM souls_citations),
                        {CITED_BY_SQL} NOT NULL, 0)
                    || coalesce(s.stance || s.trait_id, '')) AS evidence
            FROM {PENDING_SQL} AND soul.retired_at IS NULL GROUP BY link.soul_id) AS tally
        LEFT JOIN souls_groupings AS g ON g.soul_id = tally.id ORDER BY pending DESC, id"""
    found = storage.rows(db, sql, {"now": clock.to_ms(now), "method": _method()})
    return list(map(PendingCounts._make, found))


def _kept(db: sqlite3.Connection, soul_id: int) -> tuple[str | None, list[list[int]]]:
    sql = "SELECT method, groups FROM souls_groupings WHERE soul_id = ?"
    row = storage.row(db, sql, (soul_id,))
    return (row[0], json.loads(row[1])) if row else (None, [])


def _method() -> str:
    """Names the embedder that would be used, without loading it."""
    from ghostpaw_core.embeddings import fallback_notice
    from ghostpaw_core.embeddings.source import configured_model

    model = None if fallback_notice() else configured_model()
    return f"{_REVISION} {model.name if model else 'builtin'}"
