"""Format version 2. It only adds, so a server of the first release can go on using the file."""

# `front_matter` is the rest of a subagent file's, as written. `subagent` says whether the soul came
# from such a file, and is NULL where the first release made it.
_ORIGINS = """
ALTER TABLE souls_souls ADD COLUMN front_matter TEXT;
ALTER TABLE souls_souls ADD COLUMN subagent INTEGER CHECK (subagent IN (0, 1));
"""

# Whether an attunement has taken the shard into account. Where it is NULL, their times decide.
_WEIGHING = "ALTER TABLE souls_shard_souls ADD COLUMN weighed INTEGER CHECK (weighed IN (0, 1));"

# Rows are only appended, and a scope's latest one counts. A NULL scope sets the default for all
# projects, and a NULL soul undoes the choice.
_CHOICES = """
CREATE TABLE souls_choices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT,
    soul_id INTEGER REFERENCES souls_souls (id),
    created_at INTEGER NOT NULL
);
"""

# A cache, like the vectors: how a soul's pending shards were last grouped, and the verdict on that.
_GROUPINGS = """
CREATE TABLE souls_groupings (
    soul_id INTEGER PRIMARY KEY,
    method TEXT NOT NULL,
    evidence TEXT NOT NULL,
    ready INTEGER NOT NULL,
    groups TEXT NOT NULL
);
"""

# The version that a soul last made or took over. Versions are numbered as they reach a copy, so
# this is how another copy knows the current one.
_HEADS = """
ALTER TABLE souls_souls ADD COLUMN head_id INTEGER REFERENCES souls_versions (id);
UPDATE souls_souls SET head_id =
    (SELECT id FROM souls_versions WHERE soul_id = souls_souls.id ORDER BY number DESC);
CREATE TRIGGER souls_version_made AFTER INSERT ON souls_versions
WHEN NOT EXISTS (SELECT 1 FROM souls_merging) BEGIN
    UPDATE souls_souls SET head_id = new.id WHERE id = new.soul_id;
END;
-- It has a row only while a merge writes the versions of another copy.
CREATE TABLE souls_merging (id INTEGER PRIMARY KEY);
"""

MIGRATION = (_HEADS, _ORIGINS, _WEIGHING, _CHOICES, _GROUPINGS)
