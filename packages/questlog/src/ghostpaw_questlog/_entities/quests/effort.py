"""Time spent on a quest: rows that are only ever added, and their sum on the quest."""

import sqlite3
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.quests.planning import change_quest
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared.checks import (
    Seconds,
    check_optional_name,
    check_seconds,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms

_LOGGED = "(SELECT coalesce(sum(seconds), 0) FROM questlog_efforts WHERE quest_id = q.id)"


def log_quest_effort(
    db: sqlite3.Connection,
    quest_id: int,
    effort_seconds: Seconds,
    *,
    author: str | None = None,
    now: datetime | None = None,
) -> Quest:
    """Add to the time spent on a quest. This doesn't start it.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    at, spent = now_ms(now), check_seconds(effort_seconds, "effort_seconds", 1)
    effort = {"seconds": spent, "author": check_optional_name(author, "author"), "created_at": at}
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        storage.insert(db, "questlog_efforts", quest_id=quest_id, **effort)
        return change_quest(db, row, at, effort_seconds=row["effort_seconds"] + spent)


def reconcile_effort(db: sqlite3.Connection) -> None:
    """Give a row to effort that came only as a sum, and make each sum that of its rows."""
    storage.execute(
        db,
        f"""INSERT INTO questlog_efforts (quest_id, created_at, seconds)
        SELECT id, created_at, effort_seconds - {_LOGGED} FROM questlog_quests q
        WHERE effort_seconds > {_LOGGED} ORDER BY id""",
    )
    storage.execute(
        db,
        f"""UPDATE questlog_quests AS q SET effort_seconds = {_LOGGED}
        WHERE effort_seconds != {_LOGGED}""",
    )
