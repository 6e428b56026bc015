"""Which of a theme's shards may be quoted to an agent that didn't ask for it."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.current_project import scope_or_current_folder
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup


def find_quotable_text(db: sqlite3.Connection, shards: ShardGroup) -> str | None:
    """The text of the latest shard that is global or in the current project, if there is one."""
    try:
        reader_scope = scopes.resolve_for_reading(db, scope_or_current_folder(db, None))
    except InvalidInputError:
        # As when the current folder was deleted.
        reader_scope = scopes.GLOBAL
    sql = f"""SELECT content FROM souls_shards
        WHERE id {storage.in_json_list(":ids")} AND {scopes.visible_sql()} ORDER BY id DESC"""
    params = {"ids": storage.json_list(shard.id for shard in shards), "scope": reader_scope}
    text: str | None = storage.fetch_value(db, sql, params)
    return text
