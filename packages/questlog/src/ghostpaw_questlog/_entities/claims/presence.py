"""What a claim records of its holder, and whether they are still there."""

import sqlite3
from typing import Literal

from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.claims.own_claims import is_foreign
from ghostpaw_questlog._entities.claims.workers import is_server_running
from ghostpaw_questlog._entities.shared.record_table import QUESTS

# Only a server on this copy can be seen to run or to have ended. A command leaves nothing running.
Presence = Literal["running", "ended", "other_copy", "unknown"]

_SESSION_CHARS = 6
_CLAIM_COLUMNS = ("id", "state", "assignee", "claimed_at", "claim_worktree", "claim_process")


@record
class Holder:
    """`session` is the start of its server's key, which tells agents of one name apart."""

    name: str | None
    session: str | None
    presence: Presence


def get_holder(db: sqlite3.Connection, quest_id: int) -> Holder:
    """For a quest in progress."""
    row = QUESTS.fetch(db, quest_id, hidden=True)
    session = None
    if row["claim_process"]:
        session = row["claim_process"][:_SESSION_CHARS]
    return Holder(row["assignee"], session, _presence_of(db, row))


def identify_claim(db: sqlite3.Connection, quest_id: int) -> tuple[object, ...]:
    """Differs once the quest has another assignee or holder, also under the same name."""
    row = QUESTS.fetch(db, quest_id, hidden=True)
    return tuple(row[name] for name in _CLAIM_COLUMNS)


def _presence_of(db: sqlite3.Connection, row: sqlite3.Row) -> Presence:
    if is_foreign(db, row):
        return "other_copy"
    if row["claim_process"] is None:
        return "unknown"
    if is_server_running(db, row["claim_process"]):
        return "running"
    return "ended"
