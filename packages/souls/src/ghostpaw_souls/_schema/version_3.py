"""Format version 3. It gives shards a project and verdicts, and repairs what release 0.1.0 stored.

`upgrades` makes the same repairs in the lines of exports and sync files.
"""

import re
import sqlite3

from ghostpaw_core import storage

# The shards that are there already get no project, as nothing tells where they were observed.
_SHARD_PROJECTS = """
ALTER TABLE souls_shards ADD COLUMN scope TEXT;
ALTER TABLE souls_shards ADD COLUMN private INTEGER NOT NULL DEFAULT 0 CHECK (private IN (0, 1));
"""

# Whether two shards are one theme, as somebody said. The lower id comes first.
_VERDICTS = """
CREATE TABLE souls_verdicts (
    shard_a INTEGER NOT NULL REFERENCES souls_shards (id),
    shard_b INTEGER NOT NULL REFERENCES souls_shards (id),
    same INTEGER NOT NULL CHECK (same IN (0, 1)),
    decided_at INTEGER NOT NULL,
    PRIMARY KEY (shard_a, shard_b)
) WITHOUT ROWID;
CREATE INDEX souls_verdicts_by_shard_b ON souls_verdicts (shard_b);
CREATE INDEX souls_shards_by_trait ON souls_shards (trait_id) WHERE trait_id NOT NULL;
"""

# Readiness doesn't depend on clustering, so its cache holds only the clusters.
_GROUPINGS = """
DROP TABLE souls_groupings;
CREATE TABLE souls_groupings (
    soul_id INTEGER PRIMARY KEY,
    method TEXT NOT NULL,
    groups TEXT NOT NULL
);
"""

# Such as `code-reviewer`.
_SUBAGENT_NAME = re.compile("[a-z0-9-]+")


def tag_without_hash(tag: str) -> str:
    """0.1.0 kept the `#` of `#jargon`. A tag that has nothing else stays as it is."""
    return tag.lstrip("# ") or tag


def was_imported_as_subagent(name: str, description: str, reason: str) -> bool:
    """0.1.0 didn't note it, so this judges by the soul's first version."""
    is_imported = reason.startswith("Created: imported from ")
    is_character_card = reason.endswith(".json")
    if not is_imported or is_character_card:
        return False
    return bool(description and _SUBAGENT_NAME.fullmatch(name))


def _remove_hashes_from_tags(db: sqlite3.Connection) -> None:
    for tag in storage.fetch_column(db, "SELECT DISTINCT tag FROM souls_shard_tags"):
        repaired_tag = tag_without_hash(tag)
        if repaired_tag != tag:
            # REPLACE leaves one row where a shard has both spellings.
            sql = "UPDATE OR REPLACE souls_shard_tags SET tag = ? WHERE tag = ?"
            storage.execute(db, sql, (repaired_tag, tag))


def _mark_subagents(db: sqlite3.Connection) -> None:
    sql = """SELECT s.id, v.name, v.description, v.reason FROM souls_souls AS s
        JOIN souls_versions AS v ON v.soul_id = s.id AND v.number = 1
        WHERE s.subagent IS NULL"""
    for soul_id, name, description, reason in storage.fetch_rows(db, sql):
        if was_imported_as_subagent(name, description, reason):
            storage.update(db, "souls_souls", soul_id, subagent=1)


MIGRATION = (_SHARD_PROJECTS, _VERDICTS, _GROUPINGS, _remove_hashes_from_tags, _mark_subagents)
