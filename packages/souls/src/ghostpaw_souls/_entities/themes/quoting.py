"""Which of a theme's shards may be quoted to an agent that didn't ask for it."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.current_project import scope_for_unasked_text
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup


def list_quotable_shards(
    db: sqlite3.Connection, shards: ShardGroup, scope: str | None = None
) -> list[PendingShard]:
    """Those that are global, or in the project that the caller named, or else the current one."""
    reader_scope = scopes.resolve_for_reading(db, scope or scope_for_unasked_text(db))
    sql = f"""SELECT id FROM souls_shards
        WHERE id {storage.in_json_list(":ids")} AND {scopes.visible_sql()}"""
    params = {"ids": storage.json_list(shard.id for shard in shards), "scope": reader_scope}
    visible_ids = set(storage.fetch_column(db, sql, params))
    return [shard for shard in shards if shard.id in visible_ids]


def find_quotable_text(db: sqlite3.Connection, shards: ShardGroup) -> str | None:
    """The text of the latest shard that may be quoted, if there is one."""
    quotable = list_quotable_shards(db, shards)
    if not quotable:
        return None
    return max(quotable).content
