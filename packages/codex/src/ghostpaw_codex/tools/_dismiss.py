"""The tool `dismiss_proximity`."""

import sqlite3
from datetime import datetime

from ghostpaw_codex import write
from ghostpaw_codex.tools._rows import belief_ref
from ghostpaw_core.tools import Envelope, Id, Tool, success

tool = Tool(
    "dismiss_proximity",
    description="Hide a pair from proximity and conflicts: 7 days, doubling each time to 90.",
    when_to_use="Use when two beliefs look alike and both hold.",
    when_not_to_use="If one is wrong or redundant, use revise_belief.",
    side_effects="writes",
)


@tool.action()
def dismiss(db: sqlite3.Connection, now: datetime, *, belief_a: Id, belief_b: Id) -> Envelope:
    dismissal = write.dismiss_proximity_pair(db, belief_a, belief_b, now=now)
    days = (dismissal.hidden_until - now).days
    return success(
        f"Beliefs {belief_a} and {belief_b} stay apart for {days} days.",
        {"count": dismissal.count, "hiddenUntil": dismissal.hidden_until},
        entities=[belief_ref(belief_a), belief_ref(belief_b)],
    )
