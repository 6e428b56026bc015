"""SQLite: connections, transactions, migrations, full-text search and erasure."""

from ghostpaw_core.storage.changes import change_count, uncounted_changes
from ghostpaw_core.storage.connection import database_path, open_database
from ghostpaw_core.storage.erasure import erasure_pending, finish_erasure, mark_erased
from ghostpaw_core.storage.fulltext import FullText, extra_terms, match_all, match_any
from ghostpaw_core.storage.migrations import Migration, NpmTables, Schema, find_npm_copy
from ghostpaw_core.storage.queries import (
    Params,
    execute,
    execute_many,
    fetch_column,
    fetch_page,
    fetch_row,
    fetch_rows,
    fetch_value,
    file_of,
    in_json_list,
    insert,
    json_list,
    update,
)
from ghostpaw_core.storage.transactions import (
    after_commit,
    atomic,
    rolled_back,
    snapshot,
    write_unless_busy,
)

__all__ = [
    "FullText",
    "Migration",
    "NpmTables",
    "Params",
    "Schema",
    "after_commit",
    "atomic",
    "change_count",
    "database_path",
    "erasure_pending",
    "execute",
    "execute_many",
    "extra_terms",
    "fetch_column",
    "fetch_page",
    "fetch_row",
    "fetch_rows",
    "fetch_value",
    "file_of",
    "find_npm_copy",
    "finish_erasure",
    "in_json_list",
    "insert",
    "json_list",
    "mark_erased",
    "match_all",
    "match_any",
    "open_database",
    "rolled_back",
    "snapshot",
    "uncounted_changes",
    "update",
    "write_unless_busy",
]
