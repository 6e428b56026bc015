"""Deciding which team gets a shard: moving it to another project, and making it private or not."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.shards.shard import check_shards_exist
from ghostpaw_souls._schema.tables import TABLES


def move_shards(db: sqlite3.Connection, shard_ids: Iterable[int], scope: str) -> int:
    """File shards in another project, or in "global". Returns how many of them moved.

    Unless they are private, they go to that project's team from then on, and to no other.

    Raises:
        NotFoundError: One of the ids is no shard's.
    """
    scope = limits.text(scope, "scope", limits.SENTENCE)
    with storage.atomic(db):
        return _set_column(db, shard_ids, "scope", scopes.resolve_for_writing(db, scope))


def share_shards(db: sqlite3.Connection, shard_ids: Iterable[int]) -> int:
    """Let private shards go to their project's team. Returns how many of them were private.

    Raises:
        NotFoundError: One of the ids is no shard's.
    """
    with storage.atomic(db):
        return _set_column(db, shard_ids, "private", 0)


def unshare_shards(db: sqlite3.Connection, shard_ids: Iterable[int]) -> int:
    """Make shards private, and return how many weren't. Teammates keep what they already got.

    Raises:
        NotFoundError: One of the ids is no shard's.
    """
    with storage.atomic(db):
        return _set_column(db, shard_ids, "private", 1)


def _set_column(
    db: sqlite3.Connection, shard_ids: Iterable[int], column: str, value: str | int | None
) -> int:
    from ghostpaw_core.merge.moves import keep_present_wording

    sql = f"""UPDATE souls_shards SET {column} = :value
        WHERE id {storage.in_json_list(":ids")} AND {column} IS NOT :value RETURNING id"""
    params = {"value": value, "ids": storage.json_list(check_shards_exist(db, shard_ids))}
    changed_ids = storage.fetch_column(db, sql, params)
    keep_present_wording(db, TABLES, "shard", changed_ids)
    return len(changed_ids)
