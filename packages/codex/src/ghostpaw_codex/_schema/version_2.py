"""Format version 2: pins, cues, ties to files, and conflicts that were marked by hand."""

from ghostpaw_core.embeddings.vector_table import VectorTable
from ghostpaw_core.storage import FullText

CUE_SEARCH = FullText("codex_cues", ("cue",))
CUE_VECTORS = VectorTable("codex_cue_vectors", "codex_cues", "cue", with_tokens=True)

_RECORDS = """
ALTER TABLE codex_beliefs ADD COLUMN pinned_at INTEGER;
CREATE INDEX codex_beliefs_pinned ON codex_beliefs (pinned_at)
    WHERE pinned_at IS NOT NULL AND ended_at IS NULL;

-- When a belief matters, in its writer's words.
CREATE TABLE codex_cues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    cue TEXT NOT NULL,
    terms TEXT NOT NULL DEFAULT '',
    UNIQUE (belief_id, cue)
);

-- A path starts at the belief's project, unless it starts with / or ~. `line` is where the belief
-- was imported from. `marks` has, one a line, what the file held of the belief when it was last
-- verified, and is NULL if there was no file then.
CREATE TABLE codex_ties (
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    path TEXT NOT NULL,
    line INTEGER,
    marks TEXT,
    PRIMARY KEY (belief_id, path)
) WITHOUT ROWID;
CREATE INDEX codex_ties_by_path ON codex_ties (path);

-- In a pair, belief_a has the lower id.
CREATE TABLE codex_disputes (
    belief_a INTEGER NOT NULL REFERENCES codex_beliefs (id),
    belief_b INTEGER NOT NULL REFERENCES codex_beliefs (id),
    PRIMARY KEY (belief_a, belief_b)
) WITHOUT ROWID;
CREATE INDEX codex_disputes_by_b ON codex_disputes (belief_b);
"""

_DERIVED = """
-- The older beliefs whose provenance may name a file. Each is tied once its project is open.
CREATE TABLE codex_untied (belief_id INTEGER PRIMARY KEY REFERENCES codex_beliefs (id));
INSERT INTO codex_untied SELECT id FROM codex_beliefs
    WHERE ended_at IS NULL AND scope IS NOT NULL AND provenance GLOB '*[./]*';

CREATE TRIGGER codex_pair_disputed AFTER INSERT ON codex_disputes BEGIN
    INSERT OR IGNORE INTO codex_conflicts
        SELECT a.id, b.id, coalesce(a.scope, b.scope) FROM codex_beliefs a, codex_beliefs b
        WHERE a.id = min(new.belief_a, new.belief_b) AND b.id = max(new.belief_a, new.belief_b)
            AND a.ended_at IS NULL AND b.ended_at IS NULL;
END;
CREATE TRIGGER codex_belief_erased_2 BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_cues WHERE belief_id = old.id;
    DELETE FROM codex_ties WHERE belief_id = old.id;
    DELETE FROM codex_untied WHERE belief_id = old.id;
    DELETE FROM codex_disputes WHERE belief_a = old.id OR belief_b = old.id;
END;

-- Version 1 marked any doubt. Its pairs, and the newest beliefs, are compared anew.
INSERT OR IGNORE INTO codex_uncompared SELECT belief_b FROM codex_conflicts;
INSERT OR IGNORE INTO codex_uncompared
    SELECT id FROM codex_beliefs WHERE ended_at IS NULL ORDER BY id DESC LIMIT 500;
DELETE FROM codex_conflicts;
"""

MIGRATION = (_RECORDS, CUE_SEARCH.ddl, CUE_VECTORS.ddl, _DERIVED)
