"""Time spent on a quest: rows that are only ever added. Its effort is their sum."""

import sqlite3
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.claims.claim import record_future_signs
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quest
from ghostpaw_questlog._entities.shared.checks import Seconds, check_optional_name, check_seconds
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms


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
    timestamp = now_ms(now)
    seconds = check_seconds(effort_seconds, "effort_seconds", 1)
    effort = {
        "seconds": seconds,
        "author": check_optional_name(author, "author"),
        "created_at": timestamp,
    }
    with atomic(db):
        QUESTS.fetch(db, quest_id)
        storage.insert(db, "questlog_efforts", quest_id=quest_id, **effort)
        QUESTS.touch(db, quest_id, timestamp)
        record_future_signs(db, timestamp, quest_id)
        return load_quest(db, quest_id, timestamp)
