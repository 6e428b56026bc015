"""The projects that a file knows, and the marks by which each is recognised.

A project's records all carry its one current name as `scope`. A mark has a kind and a value, and
belongs to one project. The keys say which project it is, in every copy:

    origin    the plain address of a remote
    id        the id of a repository without an origin
    key       a random key, for a folder outside git
    chosen    a name that the user chose; a project without any key has its name as this one

These travel with the keys:

    name      an earlier name of the project
    merge     an id for each time that another project's records were joined with its own
    holder    a token for each copy on whose machine a checkout has the project's `id`
    handed    a `holder` or `key` that the project gave up when it got its first origin

The others stay on this machine:

    folder    a path, and the project that was last seen there
    plain     the path of a folder outside git
    no id     a repository that couldn't be given an id, as `checkout_ids.stand_in_for_id` knows it
    earlier   a folder and a project that it was in before, for `earlier_projects`

`first_origin` and `upgrade_projects` explain the further kinds that they use.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable

from ghostpaw_core.storage.queries import (
    columns_of,
    execute,
    execute_many,
    fetch_column,
    fetch_row,
    fetch_rows,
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
_KEY_BYTES = 12

KEY_KINDS = ("origin", "id", "key", "chosen")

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


def current_name(db: sqlite3.Connection, name: str) -> str:
    """The name that a project has now, after any renames and merges."""
    return find_project_by_mark(db, "name", name) or name


def keys_of(db: sqlite3.Connection, scope: str) -> list[Mark]:
    keys = [(kind, mark) for kind in KEY_KINDS for mark in marks_of(db, scope, kind)]
    if keys or marks_of(db, scope, "handed"):
        return keys
    return [("chosen", scope)]


def find_project_by_key(db: sqlite3.Connection, key: Mark) -> str | None:
    if scope := find_project_by_mark(db, *key):
        return scope
    kind, name = key
    if kind == "chosen" and find_project(db, name) and keys_of(db, current_name(db, name)) == [key]:
        return current_name(db, name)
    return None


def list_marks(db: sqlite3.Connection, kind: str) -> dict[str, str]:
    """Every mark of that kind, with its project."""
    sql = "SELECT mark, scope FROM ghostpaw_project_marks WHERE kind = ? ORDER BY 1"
    return {row["mark"]: row["scope"] for row in fetch_rows(db, sql, (kind,))}


def origins_of(db: sqlite3.Connection, scope: str) -> list[str]:
    return marks_of(db, current_name(db, scope), "origin")


def merge_ids(db: sqlite3.Connection, scope: str) -> list[str]:
    """One id for each time that another project's records were joined with this one's."""
    return marks_of(db, current_name(db, scope), "merge")


def random_key() -> str:
    return os.urandom(_KEY_BYTES).hex()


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


def delete_marks(db: sqlite3.Connection, scope: str, *kinds: str) -> None:
    sql = "DELETE FROM ghostpaw_project_marks WHERE kind = ? AND scope = ?"
    execute_many(db, sql, [(kind, scope) for kind in kinds])


def delete_mark(db: sqlite3.Connection, kind: str, mark: str) -> None:
    execute(db, "DELETE FROM ghostpaw_project_marks WHERE kind = ? AND mark = ?", (kind, mark))


def count_change(db: sqlite3.Connection) -> None:
    """Have the next sync publish, after a change of what other copies are told of a project."""
    if columns_of(db, "ghostpaw_changes"):
        execute(db, "UPDATE ghostpaw_changes SET serial = serial + 1")


def scoped_tables(db: sqlite3.Connection) -> list[str]:
    """The tables that have a scope, of every product in the file."""
    sql = f"SELECT tbl_name FROM sqlite_master WHERE name GLOB '*{_TRIGGER_SUFFIX}' ORDER BY 1"
    return fetch_column(db, sql)


def team_places(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The project and the address of each place that is bound to a project, for any product."""
    if not columns_of(db, "ghostpaw_places"):
        return []
    sql = """SELECT json_extract(settings, '$.scope') AS scope, json_extract(settings, '$.address')
        FROM ghostpaw_places WHERE scope NOT NULL"""
    return [(current_name(db, scope), address) for scope, address in fetch_rows(db, sql)]


def has_team_place(db: sqlite3.Connection, scope: str) -> bool:
    return any(project == scope for project, _ in team_places(db))


def accept_merge_at_places(db: sqlite3.Connection, scope: str, new_merge_ids: list[str]) -> None:
    """Let the places that the project has in this file, for any product, go on sending."""
    if not columns_of(db, "ghostpaw_places"):
        return
    select = """SELECT product, name, json_extract(settings, '$.scope') AS scope,
        coalesce(json_extract(settings, '$.merge_ids'), '[]') FROM ghostpaw_places
        WHERE scope NOT NULL"""
    update = """UPDATE ghostpaw_places SET settings = json_set(settings, '$.merge_ids', json(?))
        WHERE product = ? AND name = ?"""
    for product, name, place_scope, accepted in fetch_rows(db, select):
        if current_name(db, place_scope) == scope:
            all_accepted = sorted({*json.loads(accepted), *new_merge_ids})
            execute(db, update, (json.dumps(all_accepted), product, name))


def is_merge_accepted(db: sqlite3.Connection, merge_id: str) -> bool:
    """Whether a team's place in this file may send the records that the merge brought."""
    if not columns_of(db, "ghostpaw_places"):
        return False
    sql = "SELECT 1 FROM ghostpaw_places, json_each(settings, '$.merge_ids') WHERE value = ?"
    return fetch_value(db, sql, (merge_id,)) is not None


def merge_project(db: sqlite3.Connection, source: str, target: str, merge_id: str) -> None:
    """Join two projects. The id stops their teams' places from sending until that is confirmed."""
    move_project(db, source, target)
    save_project(db, target, [("merge", merge_id)])


def move_project(db: sqlite3.Connection, source: str, target: str) -> None:
    """Move the records and marks of `source` to `target`, which may be a new name.

    `source` becomes an earlier name of `target`.
    """
    # A chosen name stays a key, whatever the project is called from now on.
    for scope in (source, target):
        project = find_project(db, scope)
        if project and project["scope"] == scope:
            save_project(db, scope, keys_of(db, scope))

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
    for table in scoped_tables(db):
        execute(db, f"UPDATE {table} SET scope = :target WHERE scope = :source", names)
    count_change(db)
