"""The tables of `learn`, in history's file. Each row is deleted with its turn."""

LEARNING_TABLES = """
-- The turns of the digests that a model has answered for.
CREATE TABLE history_digested_turns (
    turn_id INTEGER PRIMARY KEY REFERENCES history_turns ON DELETE CASCADE
);
-- A proposal has one row for each quote. `guard` is empty if it suggests none.
CREATE TABLE history_proposals (
    lesson_id INTEGER NOT NULL REFERENCES history_lessons ON DELETE CASCADE,
    turn_id INTEGER NOT NULL REFERENCES history_turns ON DELETE CASCADE,
    quote TEXT NOT NULL,
    is_typed INTEGER NOT NULL,
    claim TEXT NOT NULL,
    category TEXT NOT NULL,
    guard TEXT NOT NULL,
    UNIQUE (lesson_id, turn_id, quote)
);
CREATE INDEX history_proposals_by_turn ON history_proposals (turn_id);
"""
