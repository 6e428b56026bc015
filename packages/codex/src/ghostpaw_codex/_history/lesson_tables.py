"""The tables of lessons, in history's file.

Text is only in rows that are deleted with a turn, so forgetting and expiry need no code for them.
"""

import sqlite3

from ghostpaw_core.storage import fetch_value, insert

LESSON_TABLES = """
-- A lesson's identity in one place, and the decision on it. `key` is a hash of what it is about.
-- A decision outlives its place, and is then found by `place_key`, a hash of the place's folder.
CREATE TABLE history_lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key INTEGER NOT NULL,
    place_id INTEGER NOT NULL,
    place_key INTEGER,
    status TEXT NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'accepted', 'dropped')),
    settled_at INTEGER,
    belief_id INTEGER,
    -- For undoing it. See `_lessons.entries.Decision`.
    has_made_belief INTEGER NOT NULL DEFAULT 0,
    guard_key INTEGER,
    belief_key INTEGER,
    UNIQUE (kind, key, place_id)
);
CREATE TRIGGER history_place_deleted AFTER DELETE ON history_places
    BEGIN DELETE FROM history_lessons WHERE place_id = old.id AND status = 'open'; END;

-- Every failed command, once for each program in its line. See `fixes.errors.make_error_key`.
CREATE TABLE history_failures (
    error_key INTEGER NOT NULL,
    command_id INTEGER NOT NULL REFERENCES history_commands ON DELETE CASCADE,
    PRIMARY KEY (error_key, command_id)
) WITHOUT ROWID;
CREATE INDEX history_failures_by_command ON history_failures (command_id);
-- A failed command, and the changed one that got past its error. See `fixes.changes.Change`.
CREATE TABLE history_retries (
    command_id INTEGER PRIMARY KEY REFERENCES history_commands ON DELETE CASCADE,
    retry_id INTEGER NOT NULL REFERENCES history_commands ON DELETE CASCADE,
    lesson_id INTEGER NOT NULL,
    error_key INTEGER NOT NULL,
    has_worked INTEGER NOT NULL,
    -- As JSON: the levelled error, and the words of the command in the line that was changed.
    error_lines TEXT NOT NULL,
    words TEXT NOT NULL,
    removed TEXT NOT NULL,
    added TEXT NOT NULL,
    wrapper_words INTEGER NOT NULL
);
CREATE INDEX history_retries_by_retry ON history_retries (retry_id);
CREATE INDEX history_retries_by_lesson ON history_retries (lesson_id);
CREATE INDEX history_retries_by_error ON history_retries (error_key);
-- The last command that those two tables know of.
CREATE TABLE history_noticed (command_id INTEGER NOT NULL);
INSERT INTO history_noticed VALUES (0);
-- When a failed command was answered with a fix.
CREATE TABLE history_fix_tellings (lesson_id INTEGER NOT NULL, at INTEGER NOT NULL);
"""


def ensure_lesson_row(db: sqlite3.Connection, kind: str, key: int, place_id: int) -> int:
    """The id for a kind's own rows to refer to. `key` is from `make_key`."""
    sql = "SELECT id FROM history_lessons WHERE kind = ? AND key = ? AND place_id = ?"
    lesson_id: int | None = fetch_value(db, sql, (kind, key, place_id))
    return lesson_id or insert(db, "history_lessons", kind=kind, key=key, place_id=place_id)
