"""What the tables can't keep true themselves, and so an import or an edit by hand can break."""

import sqlite3
from collections.abc import Iterator
from typing import get_args

from ghostpaw_codex._entities.beliefs.belief import claim_key
from ghostpaw_codex._entities.beliefs.log import EventType
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.storage import among, execute, execute_many, json_list, rows, scalar

# What breaks a rule, and the query for the first record that does.
_RULES = {
    "Belief {} has a blank claim.": "id FROM codex_beliefs WHERE claim = ''",
    "Belief {} has a successor, but no end.": """id FROM codex_beliefs
        WHERE superseded_by IS NOT NULL AND ended_at IS NULL""",
    "The successors of belief {} go round in a circle.": """id FROM codex_beliefs
        WHERE superseded_by IS NOT NULL AND id NOT IN (
            WITH RECURSIVE rooted (id) AS (
                SELECT id FROM codex_beliefs WHERE superseded_by IS NULL
                UNION ALL SELECT b.id FROM rooted JOIN codex_beliefs b ON superseded_by = rooted.id
            ) SELECT id FROM rooted)""",
    "Event {} has an unknown action.": f"id FROM codex_events WHERE action NOT {among(':actions')}",
    "A dismissal of belief {} must have the lower id first, and a count from 1.": """belief_a
        FROM codex_dismissals WHERE belief_a >= belief_b OR count < 1""",
}


def find_violations(db: sqlite3.Connection) -> Iterator[str]:
    for message, query in _RULES.items():
        found = scalar(db, f"SELECT {query} LIMIT 1", {"actions": json_list(get_args(EventType))})
        if found is not None:
            yield message.format(found)


def rebuild_derived_data(db: sqlite3.Connection) -> None:
    """Renew the claims' keys, and queue the active beliefs that have no vector for comparison."""
    stored = rows(db, "SELECT id, claim, claim_key FROM codex_beliefs")
    stale = [(new, key) for key, claim, old in stored if (new := claim_key(claim)) != old]
    execute_many(db, "UPDATE codex_beliefs SET claim_key = ? WHERE id = ?", stale)
    unembedded = f"""SELECT id FROM codex_beliefs
        WHERE ended_at IS NULL AND id NOT IN (SELECT record_id FROM {VECTORS.name})"""
    execute(db, f"DELETE FROM codex_conflicts WHERE belief_b IN ({unembedded})")
    execute(db, f"INSERT OR IGNORE INTO codex_uncompared {unembedded}")
