"""The projects that a file knows, and the marks by which each is recognised.

A project's records all carry its one current name as `scope`. The kinds of mark are:

    name        an earlier name of the project
    origin      the address of a remote
    repository  the id of a repository on this machine: its inode and creation time
    birth       that creation time alone, which survives a move to another disk
    folder      a path where the repository was seen
    clone       a repository's id together with an origin that it has had
    left        an origin that one of the project's repositories gave up for another
"""

import sqlite3
from collections.abc import Callable, Iterable

from ghostpaw_core.storage.queries import (
    execute,
    execute_many,
    fetch_column,
    fetch_row,
    fetch_value,
)

_TABLES = (
    """CREATE TABLE IF NOT EXISTS ghostpaw_projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        scope TEXT NOT NULL UNIQUE,
        folder TEXT,
        is_repository INTEGER NOT NULL DEFAULT 0,
        renamed_at INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE IF NOT EXISTS ghostpaw_project_marks (
        kind TEXT NOT NULL,
        mark TEXT NOT NULL,
        scope TEXT NOT NULL,
        PRIMARY KEY (kind, mark)
    ) WITHOUT ROWID""",
)
# Ends the name of the insert trigger, by which the tables that have a scope are found.
_TRIGGER_SUFFIX = "_project_noted"

# The kind of mark, and its value.
Mark = tuple[str, str]


def scope_triggers(*tables: str) -> Callable[[sqlite3.Connection], None]:
    """The post-migration step for a schema whose `tables` have a `scope` column."""

    def install(db: sqlite3.Connection) -> None:
        for statement in _TABLES:
            execute(db, statement)
        for table in tables:
            _create_triggers(db, table)
            _register_stored_scopes(db, table)

    return install


def _create_triggers(db: sqlite3.Connection, table: str) -> None:
    """Whoever writes a row, register its scope, or replace it if the project has been renamed."""
    renamed = _current_name_sql("new.scope")
    body = f"""ON {table}
            WHEN new.scope NOT NULL AND new.scope NOT IN (SELECT scope FROM ghostpaw_projects) BEGIN
                INSERT INTO ghostpaw_projects (scope) SELECT new.scope WHERE NOT EXISTS {renamed};
                UPDATE {table} SET scope = {renamed} WHERE scope = new.scope AND EXISTS {renamed};
            END"""
    create = "CREATE TRIGGER IF NOT EXISTS"
    execute(db, f"{create} {table}{_TRIGGER_SUFFIX} AFTER INSERT {body}")
    execute(db, f"{create} {table}_project_changed AFTER UPDATE OF scope {body}")


def _register_stored_scopes(db: sqlite3.Connection, table: str) -> None:
    """Do for the table's existing rows what the triggers do for new ones."""
    renamed = _current_name_sql(f"{table}.scope")
    execute(db, f"UPDATE {table} SET scope = {renamed} WHERE EXISTS {renamed}")
    sql = f"""INSERT INTO ghostpaw_projects (scope) SELECT DISTINCT scope FROM {table}
        WHERE scope NOT NULL AND scope NOT IN (SELECT scope FROM ghostpaw_projects)"""
    execute(db, sql)


def _current_name_sql(earlier_name: str) -> str:
    """A subquery for the name that a renamed project has now. The argument is SQL too."""
    return (
        f"(SELECT scope FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = {earlier_name})"
    )


def find_project_by_mark(db: sqlite3.Connection, kind: str, mark: str | None) -> str | None:
    sql = "SELECT scope FROM ghostpaw_project_marks WHERE kind = ? AND mark = ?"
    scope: str | None = fetch_value(db, sql, (kind, mark))
    return scope


def marks_of(db: sqlite3.Connection, scope: str, kind: str) -> list[str]:
    sql = "SELECT mark FROM ghostpaw_project_marks WHERE kind = ? AND scope = ? ORDER BY 1"
    return fetch_column(db, sql, (kind, scope))


def find_project(db: sqlite3.Connection, name: str) -> sqlite3.Row | None:
    """The project that has this name, or had it."""
    sql = f"SELECT * FROM ghostpaw_projects WHERE scope IN (:name, {_current_name_sql(':name')})"
    return fetch_row(db, sql, {"name": name})


def save_project(
    db: sqlite3.Connection, scope: str, marks: Iterable[Mark] = (), **values: object
) -> None:
    """Register the project if it is new, add the marks, and set the columns in `values`."""
    if find_project(db, scope) is None:
        execute(db, "INSERT INTO ghostpaw_projects (scope) VALUES (?)", (scope,))
    for name, value in values.items():
        execute(db, f"UPDATE ghostpaw_projects SET {name} = ? WHERE scope = ?", (value, scope))
    sql = "INSERT OR REPLACE INTO ghostpaw_project_marks VALUES (?, ?, ?)"
    execute_many(db, sql, [(*mark, scope) for mark in marks])


def move_project(db: sqlite3.Connection, source: str, target: str) -> None:
    """Move the records and marks of `source` to `target`, which may be a new name.

    `source` becomes an earlier name of `target`.
    """
    names = {"source": source, "target": target}
    statements = (
        "DELETE FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = :target",
        # This renames the row if `target` is new, and otherwise does nothing.
        "UPDATE OR IGNORE ghostpaw_projects SET scope = :target WHERE scope = :source",
        # Of the two folders, prefer a repository's, then one that is recorded, then the target's.
        """UPDATE ghostpaw_projects SET (folder, is_repository) = (
            SELECT folder, is_repository FROM ghostpaw_projects WHERE scope IN (:source, :target)
            ORDER BY is_repository DESC, folder IS NULL, scope = :source
        ) WHERE scope = :target""",
        "DELETE FROM ghostpaw_projects WHERE scope = :source",
        "UPDATE ghostpaw_project_marks SET scope = :target WHERE scope = :source",
        "INSERT OR REPLACE INTO ghostpaw_project_marks VALUES ('name', :source, :target)",
    )
    for statement in statements:
        execute(db, statement, names)
    scoped_tables = f"SELECT tbl_name FROM sqlite_master WHERE name GLOB '*{_TRIGGER_SUFFIX}'"
    for table in fetch_column(db, scoped_tables):
        execute(db, f"UPDATE {table} SET scope = :target WHERE scope = :source", names)
