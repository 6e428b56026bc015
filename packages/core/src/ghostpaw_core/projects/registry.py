"""The projects that a file knows, and the marks by which each is recognised.

A mark is an earlier `name`, an `origin`, a `repository` on this machine, that repository's `birth`,
or a `folder` where it was seen. A `clone` is a repository with an origin that it had, and `left` an
origin that one has given up. The project's records all carry its one current name as `scope`.
"""

import sqlite3
from collections.abc import Callable, Iterable, Sequence

from ghostpaw_core.storage.queries import column, execute, execute_many, row, scalar

_TABLES = (
    """CREATE TABLE IF NOT EXISTS ghostpaw_projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        scope TEXT NOT NULL UNIQUE,
        folder TEXT,
        is_repository INTEGER NOT NULL DEFAULT 0,
        renamed_at INTEGER NOT NULL DEFAULT 0,
        -- The projects up to this id are known not to be folders of this one.
        searched_through INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE IF NOT EXISTS ghostpaw_project_marks (
        kind TEXT NOT NULL,
        mark TEXT NOT NULL,
        scope TEXT NOT NULL,
        PRIMARY KEY (kind, mark)
    ) WITHOUT ROWID""",
)
_TRIGGER = "_project_noted"
_LATER_NAME = "SELECT scope FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = {}"

Mark = tuple[str, str]


def scope_triggers(*tables: str) -> Callable[[sqlite3.Connection], None]:
    """The fitting for a schema whose `tables` have a `scope`."""
    return lambda db: _install(db, tables)


def _install(db: sqlite3.Connection, tables: Sequence[str]) -> None:
    """Follow the tables' `scope`. Triggers do it, as an older release may be writing too."""
    for statement in _TABLES:
        execute(db, statement)
    for table in tables:
        later, own_later = _LATER_NAME.format("new.scope"), _LATER_NAME.format(f"{table}.scope")
        follow = f"""ON {table}
            WHEN new.scope NOT NULL AND new.scope NOT IN (SELECT scope FROM ghostpaw_projects) BEGIN
                INSERT INTO ghostpaw_projects (scope) SELECT new.scope WHERE NOT EXISTS ({later});
                UPDATE {table} SET scope = ({later}) WHERE scope = new.scope AND EXISTS ({later});
            END"""
        for statement in (
            f"CREATE TRIGGER IF NOT EXISTS {table}{_TRIGGER} AFTER INSERT {follow}",
            f"CREATE TRIGGER IF NOT EXISTS {table}_project_changed AFTER UPDATE OF scope {follow}",
            f"UPDATE {table} SET scope = ({own_later}) WHERE EXISTS ({own_later})",
            f"""INSERT INTO ghostpaw_projects (scope) SELECT DISTINCT scope FROM {table}
            WHERE scope NOT NULL AND scope NOT IN (SELECT scope FROM ghostpaw_projects)""",
        ):
            execute(db, statement)


def find_project_by_mark(db: sqlite3.Connection, kind: str, mark: str | None) -> str | None:
    sql = "SELECT scope FROM ghostpaw_project_marks WHERE kind = ? AND mark = ?"
    found: str | None = scalar(db, sql, (kind, mark))
    return found


def marks_of(db: sqlite3.Connection, scope: str, kind: str) -> list[str]:
    sql = "SELECT mark FROM ghostpaw_project_marks WHERE kind = ? AND scope = ? ORDER BY 1"
    return column(db, sql, (kind, scope))


def find(db: sqlite3.Connection, name: str) -> sqlite3.Row | None:
    """The project that has this name, or had it."""
    sql = f"SELECT * FROM ghostpaw_projects WHERE scope IN (:name, ({_LATER_NAME.format(':name')}))"
    return row(db, sql, {"name": name})


def enter(db: sqlite3.Connection, scope: str, marks: Iterable[Mark] = (), **values: object) -> None:
    """Make the project known, with more marks and new values for its columns."""
    if find(db, scope) is None:
        execute(db, "INSERT INTO ghostpaw_projects (scope) VALUES (?)", (scope,))
    for name, value in values.items():
        execute(db, f"UPDATE ghostpaw_projects SET {name} = ? WHERE scope = ?", (value, scope))
    sql = "INSERT OR REPLACE INTO ghostpaw_project_marks VALUES (?, ?, ?)"
    execute_many(db, sql, [(*mark, scope) for mark in marks])


def absorb(db: sqlite3.Connection, source: str, target: str) -> None:
    """Give `target`, which may be a new name, all of `source`: its records, marks and name."""
    execute(db, "DELETE FROM ghostpaw_project_marks WHERE kind = 'name' AND mark = ?", (target,))
    names = {"source": source, "target": target}
    for statement in (
        "UPDATE OR IGNORE ghostpaw_projects SET scope = :target WHERE scope = :source",
        """UPDATE ghostpaw_projects SET (folder, is_repository) = (
            SELECT folder, is_repository FROM ghostpaw_projects WHERE scope IN (:source, :target)
            ORDER BY is_repository DESC, folder IS NULL, scope = :source
        ) WHERE scope = :target""",
        "DELETE FROM ghostpaw_projects WHERE scope = :source",
        "UPDATE ghostpaw_project_marks SET scope = :target WHERE scope = :source",
        "INSERT OR REPLACE INTO ghostpaw_project_marks VALUES ('name', :source, :target)",
    ):
        execute(db, statement, names)
    followed = f"SELECT tbl_name FROM sqlite_master WHERE name GLOB '*{_TRIGGER}'"
    for table in column(db, followed):
        execute(db, f"UPDATE {table} SET scope = :target WHERE scope = :source", names)
