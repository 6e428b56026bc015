"""The upgrade step for a team's place of 0.2.0, which didn't note what it had published."""

import sqlite3

from ghostpaw_core.merge.tables import TableLayout
from ghostpaw_core.storage import execute, fetch_row


def add_published_records(db: sqlite3.Connection, layout: TableLayout) -> None:
    """Such a place had all of its project's records, also those that the upgrade makes private."""
    if "scope" not in layout.columns:
        return
    if not fetch_row(db, "SELECT 1 FROM sqlite_master WHERE name = 'ghostpaw_places'"):
        return
    # It is known by a setting that it lacks, and has a `version` once it has published.
    sql = f"""INSERT OR IGNORE INTO ghostpaw_team_records (uid, scope, kind)
        SELECT uids.uid, record.scope, uids.kind
        FROM {layout.name} AS record JOIN ghostpaw_uids AS uids USING (id)
        WHERE uids.kind = :kind AND record.scope IN (
            SELECT coalesce(renamed.scope, json_extract(settings, '$.scope'))
            FROM ghostpaw_places LEFT JOIN ghostpaw_project_marks AS renamed
                ON renamed.kind = 'name' AND renamed.mark = json_extract(settings, '$.scope')
            WHERE :table GLOB product || '_*' AND json_type(settings, '$.merge_ids') IS NULL
                AND json_extract(settings, '$.version') NOT NULL
        )"""
    execute(db, sql, {"kind": layout.kind, "table": layout.name})
