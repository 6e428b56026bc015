"""The shards that are one theme without a verdict: by a tag, their text, or their stance."""

import sqlite3
from collections import defaultdict

from ghostpaw_core import storage
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup
from ghostpaw_souls._entities.themes.verdicts import Verdicts


def group_by_label(
    db: sqlite3.Connection, verdicts: Verdicts, shards: ShardGroup
) -> list[ShardGroup]:
    """The shards that have one tag or the very same text, or are lapses from one trait."""
    groups = defaultdict[tuple[str, object], list[PendingShard]](list)
    for shard in shards:
        groups["text", shard.content].append(shard)
        if shard.stance == "contradicts":
            groups["trait", shard.trait_id].append(shard)
    others = [group for group in groups.values() if len(group) > 1]
    return [*group_by_tag(db, verdicts, shards), *others]


def group_by_tag(
    db: sqlite3.Connection, verdicts: Verdicts, shards: ShardGroup
) -> list[ShardGroup]:
    """A tag may name a whole area of work, so `sameAs` and a stance outrank it."""
    unjoined = {shard.id: shard for shard in shards if not verdicts.is_joined(shard.id)}
    sql = f"SELECT tag, shard_id FROM souls_shard_tags WHERE shard_id {storage.in_json_list()}"
    groups = defaultdict[tuple[object, ...], list[PendingShard]](list)
    for tag, shard_id in storage.fetch_rows(db, sql, (storage.json_list(unjoined),)):
        shard = unjoined[shard_id]
        groups[tag, shard.stance, shard.trait_id].append(shard)
    return [group for group in groups.values() if len(group) > 1]
