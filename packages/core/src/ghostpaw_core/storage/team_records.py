"""The records that each project's team has had, as they were sent to its places or came from there.

Only of these is a team told that they have left. It keeps them, also if they are then erased here.
"""

import sqlite3
from collections.abc import Mapping, Sequence

from ghostpaw_core.storage.changes import uncounted_changes
from ghostpaw_core.storage.queries import execute, fetch_column, fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.transactions import atomic
from ghostpaw_core.storage.uids import format_key

# `is_settled`: the team has erased the record, or the user has been told that the team keeps it.
TEAM_RECORDS_TABLE = """TABLE IF NOT EXISTS ghostpaw_team_records (
    uid INTEGER, scope TEXT, kind TEXT NOT NULL, is_settled INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (uid, scope)
) WITHOUT ROWID"""
# The records that are erased here, and whose tombstones don't go to a team that has them.
_KEPT_BY_TEAMS = """SELECT team.uid, team.kind, team.scope,
        coalesce(team_name.scope, team.scope) AS project
    FROM ghostpaw_erased AS erased JOIN ghostpaw_team_records AS team USING (uid)
    LEFT JOIN ghostpaw_project_marks AS team_name
        ON team_name.kind = 'name' AND team_name.mark = team.scope
    LEFT JOIN ghostpaw_project_marks AS erased_name
        ON erased_name.kind = 'name' AND erased_name.mark = erased.scope
    WHERE NOT is_settled AND project IS NOT coalesce(erased_name.scope, erased.scope)"""


def add_team_records(
    db: sqlite3.Connection, scope: str, uids_by_kind: Mapping[str, Sequence[int]]
) -> int:
    """Returns how many are new."""
    sql = """INSERT OR IGNORE INTO ghostpaw_team_records (uid, scope, kind)
        SELECT value, ?, ? FROM json_each(?)"""
    count = 0
    with uncounted_changes(db), atomic(db):
        for kind, uids in uids_by_kind.items():
            count += execute(db, sql, (scope, kind, json_list(uids))).rowcount
    return count


def list_team_scopes(db: sqlite3.Connection, kind: str, record_id: int) -> list[str]:
    """The projects whose teams have had the record, by the names that they had then."""
    sql = """SELECT team.scope FROM ghostpaw_uids AS uids JOIN ghostpaw_team_records AS team
        USING (uid) WHERE uids.kind = ? AND uids.id = ? ORDER BY 1"""
    return fetch_column(db, sql, (kind, record_id))


def settle_team_records(db: sqlite3.Connection, scope: str, uids: Sequence[int]) -> None:
    sql = f"""UPDATE ghostpaw_team_records SET is_settled = 1
        WHERE scope = ? AND uid {in_json_list()}"""
    with uncounted_changes(db), atomic(db):
        execute(db, sql, (scope, json_list(uids)))


def take_keys_kept_by_teams(db: sqlite3.Connection) -> dict[str, list[str]]:
    """By project, the keys of the erased records that its team keeps. Each is given only once."""
    keys: dict[str, list[str]] = {}
    uids_by_scope: dict[str, list[int]] = {}
    for uid, kind, scope, project in fetch_rows(db, _KEPT_BY_TEAMS):
        keys.setdefault(project, []).append(format_key(kind, uid))
        uids_by_scope.setdefault(scope, []).append(uid)
    for scope, uids in uids_by_scope.items():
        settle_team_records(db, scope, uids)
    return keys
