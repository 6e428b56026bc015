"""The branches on which beliefs were found to hold. A belief without a row holds everywhere."""

TABLE = """
CREATE TABLE codex_branches (
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    is_own_commit INTEGER NOT NULL CHECK (is_own_commit IN (0, 1)),
    noted_at INTEGER NOT NULL,
    PRIMARY KEY (belief_id, branch)
) WITHOUT ROWID;

CREATE TRIGGER codex_belief_branches_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_branches WHERE belief_id = old.id;
END;
"""
