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

# The same text as `_fingerprint` makes.
_FINGERPRINT_SQL = f"""s.id || ' ' || {WEIGHED_SQL}
    || iif(s.id IN (SELECT shard_id FROM souls_citations), {CITED_BY_SQL} NOT NULL, 0)
    || coalesce(s.stance || s.trait_id, '')"""


class PendingCounts(NamedTuple):
    """A soul's pending shards in figures. `ready` is the cached result, or None if stale."""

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
    if len(pending) < 2:
        return [[shard] for shard in pending]
    method, id_groups = _load_grouping(db, soul_id)
    cached_ids = {shard_id for group in id_groups for shard_id in group}
    if method != _clustering_method() or cached_ids != {shard.id for shard in pending}:
        return cluster_without_cache(db, pending)
    return _ids_to_shards(id_groups, pending)


def cluster_without_cache(
    db: sqlite3.Connection, pending: Sequence[PendingShard]
) -> list[ShardGroup]:
    from ghostpaw_souls._entities.themes.vectors import cluster_shards, get_subject_embedder

    id_groups = cluster_shards(db, get_subject_embedder(), pending)
    return _ids_to_shards(id_groups, pending)


def cached_groups(
    db: sqlite3.Connection, soul_id: int, pending: Sequence[PendingShard]
) -> list[ShardGroup]:
    """The shards as they were last grouped. Any that came since are grouped by their exact text."""
    _, id_groups = _load_grouping(db, soul_id)
    group_of = {shard_id: index for index, group in enumerate(id_groups) for shard_id in group}
    groups = defaultdict[int | str, list[PendingShard]](list)
    for shard in pending:
        groups[group_of.get(shard.id, shard.content)].append(shard)
    return list(groups.values())


def save_groups(
    db: sqlite3.Connection, soul_id: int, groups: Sequence[ShardGroup], ready: bool
) -> None:
    """Save the grouping and whether the soul is ready, unless that means waiting for a writer."""
    shards = sorted(shard for group in groups for shard in group)
    evidence = ",".join(_fingerprint(shard) for shard in shards)
    id_groups = [[shard.id for shard in group] for group in groups]
    new_row = (soul_id, _clustering_method(), evidence, int(ready), json.dumps(id_groups))
    old_row = storage.fetch_row(db, "SELECT * FROM souls_groupings WHERE soul_id = ?", (soul_id,))
    if old_row is None and not shards:
        return
    if old_row is not None and tuple(old_row) == new_row:
        return
    sql = "INSERT OR REPLACE INTO souls_groupings VALUES (?, ?, ?, ?, ?)"
    storage.write_unless_busy(db, lambda: storage.execute(db, sql, new_row))


def count_pending_by_soul(db: sqlite3.Connection, now: datetime) -> list[PendingCounts]:
    """Every active soul that has pending shards, most first, in one query."""
    sql = f"""SELECT id, name, pending, new, sources,
            iif(g.method = :method AND g.evidence = tally.evidence, g.ready, NULL)
        FROM (SELECT soul.id, soul.name, count(*) AS pending,
                count(*) - sum({WEIGHED_SQL}) AS new, count(DISTINCT s.source) AS sources,
                group_concat({_FINGERPRINT_SQL}) AS evidence
            FROM {PENDING_SQL} AND soul.retired_at IS NULL GROUP BY link.soul_id) AS tally
        LEFT JOIN souls_groupings AS g ON g.soul_id = tally.id ORDER BY pending DESC, id"""
    rows = storage.fetch_rows(db, sql, {"now": clock.to_ms(now), "method": _clustering_method()})
    return list(map(PendingCounts._make, rows))


def _fingerprint(shard: PendingShard) -> str:
    """What readiness depends on, as in "7 10supports3": id, weighed, cited, stance and trait."""
    is_cited = shard.cited_by is not None
    return f"{shard.id} {shard.weighed:d}{is_cited:d}{shard.stance or ''}{shard.trait_id or ''}"


def _ids_to_shards(id_groups: list[list[int]], shards: Sequence[PendingShard]) -> list[ShardGroup]:
    shard_by_id = {shard.id: shard for shard in shards}
    return [[shard_by_id[shard_id] for shard_id in group] for group in id_groups]


def _load_grouping(db: sqlite3.Connection, soul_id: int) -> tuple[str | None, list[list[int]]]:
    """The method of the soul's last clustering, and the groups of shard ids that it made."""
    sql = "SELECT method, groups FROM souls_groupings WHERE soul_id = ?"
    row = storage.fetch_row(db, sql, (soul_id,))
    if row is None:
        return None, []
    return row["method"], json.loads(row["groups"])


def _clustering_method() -> str:
    """Names the embedder that would be used, without loading it."""
    from ghostpaw_core.embeddings import fallback_notice
    from ghostpaw_core.embeddings.model_files import configured_model

    if not fallback_notice():
        model = configured_model()
        if model:
            return f"{_REVISION} {model.name}"
    return f"{_REVISION} builtin"
