"""Format version 1. It is released, so it never changes."""

from ghostpaw_core import storage
from ghostpaw_core.embeddings.vector_table import VectorTable

SOUL_TEXT = storage.FullText("souls_souls", ("name", "description", "essence"))
TRAIT_TEXT = storage.FullText("souls_traits", ("principle", "provenance"))
SHARD_TEXT = storage.FullText("souls_shards", ("content",))
SHARD_VECTORS = VectorTable("souls_shard_vectors", "souls_shards", "content")

_IDENTITIES = """
CREATE TABLE souls_souls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT,
    slug TEXT NOT NULL,
    description TEXT NOT NULL,
    essence TEXT NOT NULL,
    level INTEGER NOT NULL DEFAULT 1 CHECK (level >= 1),
    trait_limit INTEGER NOT NULL DEFAULT 10 CHECK (trait_limit >= 1),
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    last_attuned_at INTEGER,
    retired_at INTEGER,
    terms TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX souls_active_names ON souls_souls (name_key) WHERE retired_at IS NULL;

CREATE TABLE souls_traits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    soul_id INTEGER NOT NULL REFERENCES souls_souls (id),
    principle TEXT NOT NULL,
    provenance TEXT NOT NULL,
    generation INTEGER NOT NULL CHECK (generation >= 1),
    status TEXT NOT NULL DEFAULT 'active'
        CHECK (status IN ('active', 'consolidated', 'promoted', 'reverted')),
    merged_into INTEGER REFERENCES souls_traits (id),
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    terms TEXT NOT NULL DEFAULT ''
);
CREATE INDEX souls_traits_by_soul ON souls_traits (soul_id, status);
"""

_EVIDENCE = """
CREATE TABLE souls_shards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL,
    source TEXT NOT NULL,
    sealed INTEGER NOT NULL DEFAULT 0 CHECK (sealed IN (0, 1)),
    stance TEXT CHECK (stance IN ('supports', 'contradicts')),
    trait_id INTEGER REFERENCES souls_traits (id),
    created_at INTEGER NOT NULL,
    faded_at INTEGER,
    terms TEXT NOT NULL DEFAULT '',
    CHECK ((stance IS NULL) = (trait_id IS NULL))
);

CREATE TABLE souls_shard_souls (
    soul_id INTEGER NOT NULL REFERENCES souls_souls (id),
    shard_id INTEGER NOT NULL REFERENCES souls_shards (id),
    PRIMARY KEY (soul_id, shard_id)
) WITHOUT ROWID;
CREATE INDEX souls_shard_souls_by_shard ON souls_shard_souls (shard_id);

CREATE TABLE souls_shard_tags (
    shard_id INTEGER NOT NULL REFERENCES souls_shards (id),
    tag TEXT NOT NULL,
    PRIMARY KEY (shard_id, tag)
) WITHOUT ROWID;

CREATE TABLE souls_citations (
    shard_id INTEGER NOT NULL REFERENCES souls_shards (id),
    trait_id INTEGER NOT NULL REFERENCES souls_traits (id),
    inherited INTEGER NOT NULL DEFAULT 0 CHECK (inherited IN (0, 1)),
    PRIMARY KEY (shard_id, trait_id)
) WITHOUT ROWID;
CREATE INDEX souls_citations_by_trait ON souls_citations (trait_id);
"""

# These rows are only ever appended. A version names the level-up in force at the time, and each
# level-up the one that it built on, so undone level-ups are side branches of a tree.
_HISTORY = """
CREATE TABLE souls_levels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    soul_id INTEGER NOT NULL REFERENCES souls_souls (id),
    previous_id INTEGER REFERENCES souls_levels (id),
    level INTEGER NOT NULL CHECK (level >= 2),
    essence_before TEXT NOT NULL,
    essence_after TEXT NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX souls_levels_by_soul ON souls_levels (soul_id);

CREATE TABLE souls_level_traits (
    level_id INTEGER NOT NULL REFERENCES souls_levels (id),
    trait_id INTEGER NOT NULL REFERENCES souls_traits (id),
    fate TEXT NOT NULL CHECK (fate IN ('consolidated', 'promoted', 'carried', 'merged')),
    PRIMARY KEY (level_id, trait_id)
) WITHOUT ROWID;

CREATE TABLE souls_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    soul_id INTEGER NOT NULL REFERENCES souls_souls (id),
    number INTEGER NOT NULL CHECK (number >= 1),
    reason TEXT NOT NULL,
    forced INTEGER NOT NULL DEFAULT 0 CHECK (forced IN (0, 1)),
    created_at INTEGER NOT NULL,
    level INTEGER NOT NULL,
    level_id INTEGER REFERENCES souls_levels (id),
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    essence TEXT NOT NULL,
    UNIQUE (soul_id, number)
);

CREATE TABLE souls_version_traits (
    version_id INTEGER NOT NULL REFERENCES souls_versions (id),
    trait_id INTEGER NOT NULL REFERENCES souls_traits (id),
    position INTEGER NOT NULL,
    principle TEXT NOT NULL,
    provenance TEXT NOT NULL,
    generation INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'consolidated', 'promoted')),
    merged_into INTEGER REFERENCES souls_traits (id),
    PRIMARY KEY (version_id, trait_id)
);
"""

_INDEXES = (SOUL_TEXT, TRAIT_TEXT, SHARD_TEXT)
_DERIVED = "".join(derived.ddl for derived in (*_INDEXES, SHARD_VECTORS))


MIGRATION = _IDENTITIES + _EVIDENCE + _HISTORY + _DERIVED
