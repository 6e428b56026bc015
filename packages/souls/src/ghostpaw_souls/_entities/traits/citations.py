"""Citations: the links from a trait to the shards that earned it."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.messages import join, term
from ghostpaw_souls._entities.souls.soul_record import Soul, short_name
from ghostpaw_souls._entities.terms import not_observed_message, unsealed_shard_not_found


def inherit_citations(db: sqlite3.Connection, merged_id: int, source_ids: Iterable[int]) -> None:
    storage.execute(
        db,
        "INSERT OR IGNORE INTO souls_citations (shard_id, trait_id, inherited)"
        f" SELECT shard_id, ?, 1 FROM souls_citations WHERE trait_id {storage.in_json_list()}",
        (merged_id, storage.json_list(source_ids)),
    )


def insert_citations(
    db: sqlite3.Connection, soul: Soul, trait_id: int, shard_ids: list[int]
) -> int:
    """Returns how many of the citations are new."""
    sql = "INSERT OR IGNORE INTO souls_citations (shard_id, trait_id) VALUES (?, ?)"
    added_count = 0
    for shard_id in shard_ids:
        if soul.id not in _observed_soul_ids(db, shard_id):
            raise ConstraintError(
                not_observed_message(shard_id, short_name(soul)),
                recovery=join(["Cite", term("a shard"), "from this soul's own evidence."]),
            )
        added_count += storage.execute(db, sql, (shard_id, trait_id)).rowcount
    return added_count


def _observed_soul_ids(db: sqlite3.Connection, shard_id: int) -> list[int]:
    """The ids of the souls that an unsealed shard is about."""
    limits.integer(shard_id, "shard_id", -limits.MAX_INTEGER)
    if not storage.fetch_value(db, "SELECT NOT sealed FROM souls_shards WHERE id = ?", (shard_id,)):
        raise unsealed_shard_not_found(shard_id)
    sql = "SELECT soul_id FROM souls_shard_souls WHERE shard_id = ?"
    return storage.fetch_column(db, sql, (shard_id,))
