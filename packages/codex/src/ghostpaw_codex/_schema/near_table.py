"""Part of format version 3: the very near beliefs. Like conflicts, each copy works them out."""

TABLE = """
-- belief_a has the lower id. `distance` counts the topic words that only one of the two has.
CREATE TABLE codex_near_pairs (
    belief_a INTEGER NOT NULL REFERENCES codex_beliefs (id),
    belief_b INTEGER NOT NULL REFERENCES codex_beliefs (id),
    distance INTEGER NOT NULL,
    PRIMARY KEY (belief_b, belief_a)
) WITHOUT ROWID;
CREATE INDEX codex_near_pairs_by_a ON codex_near_pairs (belief_a);

CREATE TRIGGER codex_near_belief_ended AFTER UPDATE OF ended_at ON codex_beliefs BEGIN
    DELETE FROM codex_near_pairs WHERE belief_a = new.id OR belief_b = new.id;
END;
CREATE TRIGGER codex_near_belief_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_near_pairs WHERE belief_a = old.id OR belief_b = old.id;
END;

-- The newest beliefs are compared anew, as many as an import would compare.
INSERT OR IGNORE INTO codex_uncompared
    SELECT id FROM codex_beliefs WHERE ended_at IS NULL ORDER BY id DESC LIMIT 5000;
"""
