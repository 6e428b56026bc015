"""The tables of history's file. Times are milliseconds, and a `key` is from `keys.make_key`."""

from ghostpaw_codex._history.learning_tables import LEARNING_TABLES
from ghostpaw_codex._history.lesson_tables import LESSON_TABLES
from ghostpaw_core.embeddings.vector_table import VectorTable
from ghostpaw_core.storage import FullText, Schema

TURN_INDEX = FullText("history_turns", ("typed", "reply", "files", "subject", "pasted"))
COMMAND_INDEX = FullText("history_commands", ("command", "error"))
INDEXES = (TURN_INDEX, COMMAND_INDEX)
TURN_VECTORS = VectorTable("history_vectors", "history_turns", "gist")

_VERSION_1 = f"""
CREATE TABLE history_settings (
    is_on_for_all INTEGER NOT NULL,
    kept_days INTEGER,
    -- The demo's file holds invented conversations, and no transcript is ever read into it.
    is_example INTEGER NOT NULL
);
INSERT INTO history_settings VALUES (0, NULL, 0);

CREATE TABLE history_places (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    kind TEXT NOT NULL,
    mark TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    has_joined INTEGER NOT NULL DEFAULT 0,
    switch TEXT CHECK (switch IN ('on', 'off'))
);
-- Where each repository's worktrees were, for when they are deleted or replaced.
CREATE TABLE history_worktrees (
    path TEXT NOT NULL,
    place_id INTEGER NOT NULL REFERENCES history_places ON DELETE CASCADE,
    PRIMARY KEY (path, place_id)
) WITHOUT ROWID;

-- `session` is the client's id. A conversation that moved has a row for each place.
CREATE TABLE history_conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    client TEXT NOT NULL,
    session TEXT NOT NULL,
    place_id INTEGER NOT NULL REFERENCES history_places,
    UNIQUE (session, client, place_id)
);
CREATE TABLE history_turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    conversation_id INTEGER NOT NULL REFERENCES history_conversations ON DELETE CASCADE,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    replied_at INTEGER NOT NULL,
    is_interrupted INTEGER NOT NULL,
    is_compacted INTEGER NOT NULL,
    is_from_log INTEGER NOT NULL,
    branch TEXT NOT NULL,
    typed TEXT NOT NULL,
    subject TEXT NOT NULL,
    pasted TEXT NOT NULL,
    -- One path a line.
    files TEXT NOT NULL,
    reply TEXT NOT NULL,
    terms TEXT NOT NULL,
    -- The length of its texts together, and the part of them that its vector stands for.
    chars INTEGER NOT NULL,
    gist TEXT AS (substr(typed || ' ' || subject, 1, 300) || char(10) || substr(reply, 1, 400))
);
CREATE INDEX history_turns_by_conversation ON history_turns (conversation_id, at, chars);
CREATE INDEX history_turns_by_time ON history_turns (at);
-- A turn is stored once. These are the forks and resumed conversations that hold it too.
CREATE TABLE history_turn_copies (
    conversation_id INTEGER NOT NULL REFERENCES history_conversations ON DELETE CASCADE,
    turn_id INTEGER NOT NULL REFERENCES history_turns ON DELETE CASCADE,
    PRIMARY KEY (conversation_id, turn_id)
) WITHOUT ROWID;
CREATE INDEX history_turn_copies_by_turn ON history_turn_copies (turn_id);
CREATE VIEW history_held_turns AS
    SELECT conversation_id, id AS turn_id FROM history_turns
    UNION ALL SELECT conversation_id, turn_id FROM history_turn_copies;

-- Within a turn, the ids give the order.
CREATE TABLE history_commands (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    turn_id INTEGER NOT NULL REFERENCES history_turns ON DELETE CASCADE,
    at INTEGER NOT NULL,
    edits_before INTEGER NOT NULL,
    has_failed INTEGER NOT NULL,
    exit_code INTEGER,
    command TEXT NOT NULL,
    error TEXT NOT NULL,
    terms TEXT NOT NULL
);
CREATE INDEX history_commands_by_turn ON history_commands (turn_id);

-- The other tables also cover projects that are off, so they hold no text, not even a path.
CREATE TABLE history_bookmarks (
    key INTEGER PRIMARY KEY,
    client TEXT NOT NULL,
    is_prompt_log INTEGER NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    -- The coverage under which some of the file was left out. Under another, it is read again.
    skipped_under INTEGER,
    is_unreadable INTEGER NOT NULL,
    records INTEGER NOT NULL,
    unknown_records INTEGER NOT NULL,
    damaged_records INTEGER NOT NULL,
    records_since_step INTEGER NOT NULL,
    typed_steps INTEGER NOT NULL,
    position TEXT NOT NULL
);
-- The conversations whose transcript was seen, which a log of prompts mustn't repeat.
CREATE TABLE history_transcribed (
    key INTEGER PRIMARY KEY,
    file_key INTEGER NOT NULL,
    last_at INTEGER NOT NULL
);
-- The repositories that were met at each path, so that a later one there isn't taken for them.
CREATE TABLE history_met_repositories (
    path_key INTEGER NOT NULL,
    fingerprint_key INTEGER NOT NULL,
    project_key INTEGER NOT NULL,
    born_ns INTEGER NOT NULL,
    may_be_clone INTEGER NOT NULL,
    UNIQUE (path_key, fingerprint_key, project_key, born_ns)
);
-- The conversations that are older than all of those, with the repository that was there last.
CREATE TABLE history_earlier (
    path_key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    fingerprint_key INTEGER NOT NULL,
    PRIMARY KEY (path_key, conversation_key)
) WITHOUT ROWID;
CREATE TABLE history_forgotten (key INTEGER PRIMARY KEY);
{LESSON_TABLES}
{LEARNING_TABLES}
{TURN_INDEX.ddl}
{COMMAND_INDEX.ddl}
{TURN_VECTORS.ddl}
-- A statement never sets `gist` itself, so the vectors' own trigger misses its changes.
CREATE TRIGGER history_gist_changed AFTER UPDATE OF typed, subject, reply ON history_turns
    WHEN old.gist IS NOT new.gist
    BEGIN DELETE FROM {TURN_VECTORS.name} WHERE record_id = old.id; END;
"""

SCHEMA = Schema("codex-history", [_VERSION_1], INDEXES)
