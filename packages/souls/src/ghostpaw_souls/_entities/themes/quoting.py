"""Which of a theme's shards may be quoted to an agent that didn't ask for it."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.current_project import scope_for_unasked_text
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup


def find_quotable_text(db: sqlite3.Connection, shards: ShardGroup) -> str | None:
    """The text of the latest shard that is global or in the current project, if there is one."""
    reader_scope = scopes.resolve_for_reading(db, scope_for_unasked_text(db))
    sql = f"""SELECT content FROM souls_shards
        WHERE id {storage.in_json_list(":ids")} AND {scopes.visible_sql()} ORDER BY id DESC"""
    params = {"ids": storage.json_list(shard.id for shard in shards), "scope": reader_scope}
    text: str | None = storage.fetch_value(db, sql, params)
    return text
