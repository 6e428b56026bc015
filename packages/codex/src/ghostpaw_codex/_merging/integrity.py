"""Rules that no SQL constraint enforces, so that an import or a manual edit can break them."""

import sqlite3
from collections.abc import Iterator
from typing import get_args

from ghostpaw_codex._entities.beliefs.belief import claim_key
from ghostpaw_codex._entities.beliefs.log import EventType
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.storage import (
    execute,
    execute_many,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
)

# The message for a broken rule, and the query (after SELECT) for the ids that break it.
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
    "Event {} has an unknown action.": (
        f"id FROM codex_events WHERE action NOT {in_json_list(':actions')}"
    ),
    "A dismissal of belief {} must have the lower id first, and a count from 1.": """belief_a
        FROM codex_dismissals WHERE belief_a >= belief_b OR count < 1""",
}


def find_violations(db: sqlite3.Connection) -> Iterator[str]:
    for message, query in _RULES.items():
        record_id = fetch_value(
            db, f"SELECT {query} LIMIT 1", {"actions": json_list(get_args(EventType))}
        )
        if record_id is not None:
            yield message.format(record_id)


def rebuild_derived_data(db: sqlite3.Connection) -> None:
    """Renew the claims' keys, and queue the active beliefs that have no vector for comparison."""
    new_keys = []
    for belief_id, claim, stored_key in fetch_rows(
        db, "SELECT id, claim, claim_key FROM codex_beliefs"
    ):
        key = claim_key(claim)
        if key != stored_key:
            new_keys.append((key, belief_id))
    execute_many(db, "UPDATE codex_beliefs SET claim_key = ? WHERE id = ?", new_keys)
    unembedded = f"""SELECT id FROM codex_beliefs
        WHERE ended_at IS NULL AND id NOT IN (SELECT record_id FROM {VECTORS.name})"""
    for table in ("codex_conflicts", "codex_near_pairs"):
        execute(db, f"DELETE FROM {table} WHERE belief_b IN ({unembedded})")
    execute(db, f"INSERT OR IGNORE INTO codex_uncompared {unembedded}")
