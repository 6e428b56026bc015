"""Format version 3: without the queue of beliefs whose ties were still to be guessed."""

MIGRATION = """
DROP TRIGGER codex_belief_erased_2;
DROP TABLE codex_untied;

CREATE TRIGGER codex_belief_links_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_cues WHERE belief_id = old.id;
    DELETE FROM codex_ties WHERE belief_id = old.id;
    DELETE FROM codex_disputes WHERE belief_a = old.id OR belief_b = old.id;
END;
"""
