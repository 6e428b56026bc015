"""Telling whether a lesson's belief has changed, without keeping its text in history's file."""

import sqlite3

from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.log import PAIR_EVENTS
from ghostpaw_codex._entities.guards.writing import inherit_guards
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_codex._history.keys import make_key
from ghostpaw_core.storage import fetch_row, fetch_rows


def make_belief_key(db: sqlite3.Connection, belief_id: int) -> int | None:
    """A hash of the belief as it stands, or None if it was erased."""
    sql = "SELECT created_at, claim, evidence, private, ended_at FROM codex_beliefs WHERE id = ?"
    row = fetch_row(db, sql, (belief_id,))
    if row is None:
        return None
    # Remembering a claim again adds cues, files and guards without an event.
    return make_key(
        tuple(row),
        list_changes(db, belief_id),
        sorted(cues_of(db, [belief_id])),
        sorted(tie.path for tie in ties_of(db, [belief_id])),
        sorted(tuple(guard) for guard in inherit_guards(db, [belief_id])),
    )


def list_changes(db: sqlite3.Connection, belief_id: int) -> list[tuple[str, int]]:
    """What was done to the belief, and when. Judging it beside another doesn't change it."""
    sql = f"""SELECT iif(belief_id = :id, action, 'put in the place of another'), happened_at
        FROM codex_events WHERE (belief_id = :id OR other_id = :id)
        AND action != 'created' AND action NOT IN {PAIR_EVENTS} ORDER BY 2, 1"""
    return [(change, time_ms) for change, time_ms in fetch_rows(db, sql, {"id": belief_id})]
