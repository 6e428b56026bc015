"""Keeping two beliefs apart, the list of such pairs, and taking one back."""

import sqlite3
from datetime import datetime
from typing import Any

from ghostpaw_codex import read, write
from ghostpaw_codex._web.person_actions import person_action
from ghostpaw_codex._web.site import site
from ghostpaw_core.tools import Envelope, Id, success
from ghostpaw_core.tools.envelope import no_op
from ghostpaw_core.web import Visit


@site.page("/review/apart", "apart.html")
def dismissed_pairs(visit: Visit) -> dict[str, Any]:
    return {"pairs": read.list_dismissed_pairs(visit.db, now=visit.now, **visit.window())}


@person_action
def keep_apart(db: sqlite3.Connection, now: datetime, *, belief_a: Id, belief_b: Id) -> Envelope:
    write.dismiss_proximity_pair(db, belief_a, belief_b, permanent=True, now=now)
    undo = {"action": "undo_keeping_apart", "input": {"beliefA": belief_a, "beliefB": belief_b}}
    return success(f"Beliefs {belief_a} and {belief_b} are kept apart.", {"undo": undo})


@person_action
def undo_keeping_apart(
    db: sqlite3.Connection, now: datetime, *, belief_a: Id, belief_b: Id
) -> Envelope:
    if write.undo_dismissal(db, belief_a, belief_b, now=now):
        return success(f"Beliefs {belief_a} and {belief_b} are no longer kept apart.")
    return no_op(f"Beliefs {belief_a} and {belief_b} aren't kept apart.")
