"""SQLite: connections, transactions, migrations, full-text search and erasure."""

from ghostpaw_core.storage.changes import change_count, uncounted_changes
from ghostpaw_core.storage.connection import database_path, open_database
from ghostpaw_core.storage.erasure import erasure_pending, finish_erasure, mark_erased
from ghostpaw_core.storage.fulltext import FullText, extra_terms, match_all, match_any
from ghostpaw_core.storage.migrations import Migration, NpmTables, Schema, find_npm_copy
from ghostpaw_core.storage.queries import (
    Params,
    among,
    column,
    execute,
    execute_many,
    file_of,
    insert,
    json_list,
    page,
    row,
    rows,
    scalar,
    update,
)
from ghostpaw_core.storage.transactions import atomic, snapshot, write_if_free

__all__ = [
    "FullText",
    "Migration",
    "NpmTables",
    "Params",
    "Schema",
    "among",
    "atomic",
    "change_count",
    "column",
    "database_path",
    "erasure_pending",
    "execute",
    "execute_many",
    "extra_terms",
    "file_of",
    "find_npm_copy",
    "finish_erasure",
    "insert",
    "json_list",
    "mark_erased",
    "match_all",
    "match_any",
    "open_database",
    "page",
    "row",
    "rows",
    "scalar",
    "snapshot",
    "uncounted_changes",
    "update",
    "write_if_free",
]
