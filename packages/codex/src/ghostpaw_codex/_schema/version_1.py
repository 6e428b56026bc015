"""Format version 1. It is released, so it never changes."""

from ghostpaw_codex._schema.claim_context import drop_outer_context
from ghostpaw_core.embeddings.vector_table import VectorTable
from ghostpaw_core.storage import FullText

SEARCH = FullText("codex_beliefs", ("claim",))
VECTORS = VectorTable(
    "codex_vectors", "codex_beliefs", "claim", with_tokens=True, embedded_part=drop_outer_context
)

_RECORDS = """
-- A belief is active until it has ended. One that ended without a successor was forgotten.
CREATE TABLE codex_beliefs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL CHECK (source IN ('explicit', 'observed', 'distilled', 'inferred')),
    category TEXT NOT NULL
        CHECK (category IN ('preference', 'fact', 'procedure', 'capability', 'custom')),
    certainty REAL NOT NULL CHECK (certainty BETWEEN 0 AND 1),
    evidence INTEGER NOT NULL CHECK (evidence >= 1),
    scope TEXT,
    created_at INTEGER NOT NULL,
    verified_at INTEGER NOT NULL,
    deferred_until INTEGER,
    ended_at INTEGER,
    superseded_by INTEGER REFERENCES codex_beliefs (id),
    claim TEXT NOT NULL,
    claim_key TEXT NOT NULL DEFAULT '',
    provenance TEXT,
    terms TEXT NOT NULL DEFAULT ''
);
CREATE INDEX codex_beliefs_active ON codex_beliefs
    (category, source, evidence, verified_at, certainty, scope, created_at, deferred_until,
     ended_at)
    WHERE ended_at IS NULL;
CREATE INDEX codex_beliefs_ended ON codex_beliefs (ended_at, superseded_by, scope)
    WHERE ended_at IS NOT NULL;
CREATE INDEX codex_beliefs_by_key ON codex_beliefs (claim_key);
CREATE INDEX codex_beliefs_by_successor ON codex_beliefs (superseded_by)
    WHERE superseded_by IS NOT NULL;

-- The log holds no text. Its certainty and evidence are the belief's after the event.
CREATE TABLE codex_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL,
    happened_at INTEGER NOT NULL,
    belief_id INTEGER REFERENCES codex_beliefs (id),
    other_id INTEGER REFERENCES codex_beliefs (id),
    certainty REAL,
    evidence INTEGER
);
CREATE INDEX codex_events_by_time ON codex_events (happened_at);
CREATE INDEX codex_events_by_belief ON codex_events (belief_id);
CREATE INDEX codex_events_by_other ON codex_events (other_id) WHERE other_id IS NOT NULL;

-- In a pair, belief_a has the lower id.
CREATE TABLE codex_dismissals (
    belief_a INTEGER NOT NULL REFERENCES codex_beliefs (id),
    belief_b INTEGER NOT NULL REFERENCES codex_beliefs (id),
    count INTEGER NOT NULL,
    hidden_until INTEGER NOT NULL,
    PRIMARY KEY (belief_a, belief_b)
) WITHOUT ROWID;
CREATE INDEX codex_dismissals_by_b ON codex_dismissals (belief_b);
"""

# Like the search index and the vectors, these two tables can be worked out from the beliefs.
_CONFLICTS = """
CREATE TABLE codex_conflicts (
    belief_a INTEGER NOT NULL REFERENCES codex_beliefs (id),
    belief_b INTEGER NOT NULL REFERENCES codex_beliefs (id),
    scope TEXT,
    PRIMARY KEY (belief_b, belief_a)
) WITHOUT ROWID;
CREATE INDEX codex_conflicts_by_a ON codex_conflicts (belief_a);
CREATE TABLE codex_uncompared (belief_id INTEGER PRIMARY KEY REFERENCES codex_beliefs (id));

CREATE TRIGGER codex_belief_added AFTER INSERT ON codex_beliefs WHEN new.ended_at IS NULL BEGIN
    INSERT OR IGNORE INTO codex_uncompared VALUES (new.id);
END;
CREATE TRIGGER codex_belief_ended_or_restored AFTER UPDATE OF ended_at ON codex_beliefs BEGIN
    DELETE FROM codex_conflicts WHERE belief_a = new.id OR belief_b = new.id;
    DELETE FROM codex_uncompared WHERE belief_id = new.id;
    INSERT INTO codex_uncompared SELECT new.id WHERE new.ended_at IS NULL;
END;
CREATE TRIGGER codex_belief_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_conflicts WHERE belief_a = old.id OR belief_b = old.id;
    DELETE FROM codex_uncompared WHERE belief_id = old.id;
END;
"""


MIGRATION = _RECORDS + _CONFLICTS + SEARCH.ddl + VECTORS.ddl
