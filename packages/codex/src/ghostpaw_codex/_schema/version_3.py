"""Format version 3: private beliefs, headings in claims, and no queue of ties to be guessed."""

from ghostpaw_codex._schema import branch_table, guard_tables, near_table
from ghostpaw_core.lazy import lazy_function

_TABLES = """
ALTER TABLE codex_beliefs ADD COLUMN private INTEGER NOT NULL DEFAULT 0 CHECK (private IN (0, 1));

DROP TRIGGER codex_belief_erased_2;
DROP TABLE codex_untied;

CREATE TRIGGER codex_belief_links_erased BEFORE DELETE ON codex_beliefs BEGIN
    DELETE FROM codex_cues WHERE belief_id = old.id;
    DELETE FROM codex_ties WHERE belief_id = old.id;
    DELETE FROM codex_disputes WHERE belief_a = old.id OR belief_b = old.id;
END;
"""

MIGRATION = (
    _TABLES,
    near_table.TABLE,
    guard_tables.TABLES,
    branch_table.TABLE,
    lazy_function("ghostpaw_codex._schema.private_beliefs", "mark_private_rows"),
    lazy_function("ghostpaw_codex._schema.missing_headings", "mend_rows"),
)
