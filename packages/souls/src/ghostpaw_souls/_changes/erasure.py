"""Erasing shards for good."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import check_shards_exist
from ghostpaw_souls._entities.versions.version import record_version
from ghostpaw_souls._schema import SHARD_TEXT
from ghostpaw_souls._schema.npm_tables import erase_npm_shards

_CITING_TRAITS_SQL = f"""SELECT DISTINCT s.id AS soul_id, t.id AS trait_id FROM souls_citations AS c
    JOIN souls_traits AS t ON t.id = c.trait_id
    JOIN souls_souls AS s ON s.id = t.soul_id
    WHERE retired_at IS NULL AND shard_id {storage.in_json_list()}"""


@dataclass(frozen=True, slots=True)
class Erasure:
    """`pending` while an open transaction keeps the text in the file; the next write ends that.

    `surviving_copy` is the backup made of an npm package's file, which may hold the text too.
    """

    shard_ids: tuple[int, ...]
    pending: bool
    surviving_copy: Path | None


def delete_shard(db: sqlite3.Connection, shard_id: int, *, now: datetime | None = None) -> Erasure:
    """Erase a shard for good, from the file, its log, the search index and the vectors.

    Raises:
        NotFoundError: No shard has that id.
    """
    return delete_shards(db, [shard_id], now=now)


def delete_shards(
    db: sqlite3.Connection, shard_ids: Iterable[int], *, now: datetime | None = None
) -> Erasure:
    """Erase several shards, all or none. Traits that cited them lose those citations.

    Raises:
        NotFoundError: One of the ids is no shard's.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        ids = check_shards_exist(db, shard_ids)
        citing_traits = storage.fetch_rows(db, _CITING_TRAITS_SQL, (storage.json_list(ids),))
        trait_ids = [row["trait_id"] for row in citing_traits]
        erase_shard_rows(db, ids)
        for soul_id in sorted({row["soul_id"] for row in citing_traits}):
            change = "Reordered traits after cited evidence was erased"
            record_version(db, soul_id, change, now_ms, reranked_ids=trait_ids)
    return Erasure(tuple(ids), storage.erasure_pending(db), storage.find_npm_copy(db))


def erase_shard_rows(db: sqlite3.Connection, ids: list[int]) -> None:
    params = (storage.json_list(ids),)
    erase_npm_shards(db, ids)
    for table in ("souls_citations", "souls_shard_tags", "souls_shard_souls"):
        storage.execute(db, f"DELETE FROM {table} WHERE shard_id {storage.in_json_list()}", params)
    for column in ("shard_a", "shard_b"):
        sql = f"DELETE FROM souls_verdicts WHERE {column} {storage.in_json_list()}"
        storage.execute(db, sql, params)
    storage.execute(db, f"DELETE FROM souls_shards WHERE id {storage.in_json_list()}", params)
    storage.mark_erased(db, SHARD_TEXT)
