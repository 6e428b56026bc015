"""Forgetting, pinning or unpinning the beliefs that a person has looked at."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from ghostpaw_codex._changes import revision, undo
from ghostpaw_codex._changes.undo import UndoStep
from ghostpaw_core.storage import atomic

Decision = Literal["forget", "pin", "unpin"]

_CHANGES = {
    "forget": revision.forget_belief,
    "pin": revision.pin_belief,
    "unpin": revision.unpin_belief,
}


def weed_beliefs(
    db: sqlite3.Connection, decision: Decision, fingerprints: Mapping[int, str], now: datetime
) -> list[UndoStep]:
    """Apply the decision to all of the beliefs, or to none if one has another fingerprint."""
    with atomic(db):
        beliefs = undo.load_unchanged(db, fingerprints, now)
        states_before = undo.read_lineage_states(db, beliefs)
        for belief in beliefs:
            _CHANGES[decision](db, belief.id, now=now)
        return undo.list_undo_steps(db, states_before, now)
