"""Beliefs that an earlier release imported with less of their context than a claim has today.

The upgrade gives them their headings. A lead-in or a parent item is only known from the file.
"""

import sqlite3
from collections.abc import Mapping

from ghostpaw_codex._entities.statements.edits import pair_shorter_forms
from ghostpaw_codex._entities.ties.project_files import VERSION_SIGN
from ghostpaw_core.storage import fetch_column, fetch_rows, in_json_list, json_list

# A tie with a file's version was made in today's format.
_CANDIDATES = f"""SELECT id, claim, claim_key FROM codex_beliefs b
    WHERE scope IS :scope AND (source = 'observed' OR evidence > 1)
        AND (provenance = :name OR instr(provenance, :name || ' > ') = 1
            OR instr(provenance, :name || '; ') = 1)
        AND NOT EXISTS (SELECT 1 FROM codex_ties WHERE belief_id = b.id AND line IS NOT NULL
            AND (path != coalesce(:path, path) OR marks IS NULL
                OR instr(marks, '{VERSION_SIGN}')))"""


def find_shorter_claims(
    db: sqlite3.Connection,
    scope: str | None,
    name: str,
    path: str | None,
    claims: Mapping[str, str],
) -> dict[int, str]:
    """By such a belief's id, its whole claim. `claims` has the file's, by their keys."""
    rows = fetch_rows(db, _CANDIDATES, {"scope": scope, "name": name, "path": path})
    older = {row["id"]: row["claim"] for row in rows if row["claim_key"] not in claims}
    if not older:
        return {}
    sql = f"SELECT claim_key FROM codex_beliefs WHERE claim_key {in_json_list()} AND scope IS ?"
    known_keys = set(fetch_column(db, sql, (json_list(claims), scope)))
    unknown = dict(enumerate(claim for key, claim in claims.items() if key not in known_keys))
    pairs = pair_shorter_forms(older, unknown)
    return {belief_id: unknown[index] for belief_id, index in pairs.items()}
