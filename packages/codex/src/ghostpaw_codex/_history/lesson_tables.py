"""The tables of lessons, in history's file.

Text is only in rows that are deleted with a turn, so forgetting and expiry need no code for them.
"""

LESSON_TABLES = """
-- A lesson's identity in one place, and the decision on it. `key` is a hash of what it is about.
-- A decision outlives its place, and is then found by `place_key`, a hash of the place's mark.
CREATE TABLE history_lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key INTEGER NOT NULL,
    place_id INTEGER NOT NULL,
    place_key INTEGER,
    status TEXT NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'accepted', 'dropped')),
    settled_at INTEGER,
    belief_id INTEGER,
    UNIQUE (kind, key, place_id)
);
CREATE TRIGGER history_place_deleted AFTER DELETE ON history_places
    BEGIN DELETE FROM history_lessons WHERE place_id = old.id AND status = 'open'; END;
"""
