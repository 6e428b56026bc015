"""A soul's pending shards by theme. Clustering only suggests, where nobody has stated a theme.

Its last result is kept in the file, as a cache.
"""

import json
import sqlite3
from collections.abc import Sequence

from ghostpaw_core import storage
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup
from ghostpaw_souls._entities.themes.readiness import Assessment
from ghostpaw_souls._entities.themes.vectors import cluster_shards, get_subject_embedder

# Raise it when the same shards would be clustered otherwise.
_REVISION = 2


def group_by_theme(db: sqlite3.Connection, assessment: Assessment) -> list[ShardGroup]:
    """Each pending shard in one group: by `sameAs`, else in its open theme, else by its words.

    This may cluster, so hold no lock.
    """
    verdicts = assessment.verdicts
    joined = [group for group in verdicts.group_shards(assessment.pending) if len(group) > 1]
    clusters = _load_clusters(db, assessment.readiness.soul_id, assessment.pending)
    groups: list[ShardGroup] = []
    placed_ids: set[int] = set()
    for candidate in (*joined, *assessment.open_themes, *clusters):
        shards = [shard for shard in candidate if shard.id not in placed_ids]
        if shards:
            groups += verdicts.split_parted(shards)
            placed_ids.update(shard.id for shard in shards)
    return groups


def _load_clusters(db: sqlite3.Connection, soul_id: int, pending: ShardGroup) -> list[ShardGroup]:
    """The shards are clustered only if they differ from the last time."""
    if len(pending) < 2:
        return [pending]
    embedder = get_subject_embedder()
    method = f"{_REVISION} {embedder.name}"
    shard_by_id = {shard.id: shard for shard in pending}
    sql = "SELECT groups FROM souls_groupings WHERE soul_id = ? AND method = ?"
    id_groups = json.loads(storage.fetch_value(db, sql, (soul_id, method)) or "[]")
    if {shard_id for group in id_groups for shard_id in group} != shard_by_id.keys():
        id_groups = cluster_shards(db, embedder, pending)
        _save_clusters(db, soul_id, method, id_groups)
    return [[shard_by_id[shard_id] for shard_id in group] for group in id_groups]


def _save_clusters(
    db: sqlite3.Connection, soul_id: int, method: str, id_groups: Sequence[list[int]]
) -> None:
    sql = "INSERT OR REPLACE INTO souls_groupings VALUES (?, ?, ?)"
    row = (soul_id, method, json.dumps(id_groups))
    storage.write_unless_busy(db, lambda: storage.execute(db, sql, row))
