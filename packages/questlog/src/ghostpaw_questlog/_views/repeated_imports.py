"""Quests that a project has twice, as one file was imported into two projects that became one."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import format_count

_PAIRS_NAMED = 5
# The inner query reads only an index, so a log without such quests is quickly done.
_SELECT_PAIRS = f"""SELECT min(id), max(id) FROM questlog_quests
    WHERE deleted_at IS NULL AND {scopes.visible_sql()} AND external_id IN (
        SELECT external_id FROM questlog_quests WHERE external_id IS NOT NULL
        GROUP BY 1 HAVING count(*) > 1
    )
    GROUP BY scope, external_id, title, spawned_for_at
    HAVING count(*) > 1 AND count(resolved_at) < count(*) ORDER BY 1"""


def describe_repeated_imports(db: sqlite3.Connection, scope: str | None = None) -> str | None:
    """Name those that might be done twice, or return None."""
    pairs = storage.fetch_rows(db, _SELECT_PAIRS, {"scope": scopes.resolve_for_reading(db, scope)})
    if not pairs:
        return None
    names = [f"{first} = {second}" for first, second in pairs[:_PAIRS_NAMED]]
    if len(pairs) > _PAIRS_NAMED:
        names.append("…")
    count = format_count(len(pairs), "quest")
    return f"Imported twice: {count} ({', '.join(names)}). Hide one of each pair."
