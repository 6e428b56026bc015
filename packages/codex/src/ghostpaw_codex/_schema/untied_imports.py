"""An upgrade step for the beliefs that were imported in format 1, which had no ties to files.

Their provenance has the file's name and not its path. A migration can't tie them, as only the
file's text shows whether they came from it. So this runs when a file is imported, which ties them.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Container

from ghostpaw_core.storage import fetch_rows

# The line isn't known. Any number marks the tie as an import's.
_CANDIDATES = """SELECT id, claim, claim_key, provenance, 1 AS line, created_at,
        1 AS is_of_older_release
    FROM codex_beliefs b
    WHERE ended_at IS NULL AND scope IS :scope AND source = 'observed'
        AND instr(provenance || ' > ', :name || ' > ') = 1
        AND created_at < (SELECT applied_at FROM ghostpaw_migrations
            WHERE product = 'codex' AND version = 2)
        AND NOT EXISTS (SELECT 1 FROM codex_ties
            WHERE belief_id = b.id AND line IS NOT NULL AND (path != :path OR marks IS NULL))"""
_LEAST_SHARE_IN_FILE = 1 / 3


def find_untied_imports(
    db: sqlite3.Connection, scope: str | None, path: str, name: str, claim_keys: Container[str]
) -> list[sqlite3.Row]:
    """The beliefs that came from the file with this path and name, which has `claim_keys` now."""
    # The beliefs of one import share their time.
    beliefs_by_import = defaultdict(list)
    for belief in fetch_rows(db, _CANDIDATES, {"scope": scope, "path": path, "name": name}):
        beliefs_by_import[belief["created_at"]].append(belief)
    from_this_file = []
    for beliefs in beliefs_by_import.values():
        still_in_file = sum(belief["claim_key"] in claim_keys for belief in beliefs)
        # With fewer, the import was of another file of the same name.
        if still_in_file / len(beliefs) >= _LEAST_SHARE_IN_FILE:
            from_this_file.extend(beliefs)
    return from_this_file
