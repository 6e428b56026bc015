"""The tables of guards, which are part of format version 3."""

MOST_PATTERN_CHARS = 200

TABLES = """
-- `pattern` is the leading words of a shell command.
CREATE TABLE codex_guards (
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    pattern TEXT NOT NULL,
    strict INTEGER NOT NULL DEFAULT 0 CHECK (strict IN (0, 1)),
    PRIMARY KEY (belief_id, pattern)
) WITHOUT ROWID;

-- What the user agreed to, by making a guard or by accepting it. A guard acts only while it and its
-- claim are as recorded here. These rows reach the user's own machines, but no team and no export.
CREATE TABLE codex_guard_consents (
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    pattern TEXT NOT NULL,
    strict INTEGER NOT NULL,
    claim TEXT NOT NULL,
    given_at INTEGER NOT NULL,
    PRIMARY KEY (belief_id, pattern)
) WITHOUT ROWID;

-- Each command that met a guard on this machine. The command itself isn't kept.
CREATE TABLE codex_guard_hits (
    belief_id INTEGER NOT NULL REFERENCES codex_beliefs (id),
    pattern TEXT NOT NULL,
    action TEXT NOT NULL CHECK (action IN ('deny', 'ask', 'pass')),
    happened_at INTEGER NOT NULL
);
CREATE INDEX codex_guard_hits_by_guard ON codex_guard_hits (belief_id, pattern);

CREATE TRIGGER codex_belief_guards_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_guards WHERE belief_id = old.id;
    DELETE FROM codex_guard_consents WHERE belief_id = old.id;
    DELETE FROM codex_guard_hits WHERE belief_id = old.id;
END;
"""
