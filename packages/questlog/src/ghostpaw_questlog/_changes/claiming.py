"""Choosing the next quest, and taking it."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._quests.lifecycle import start_quest
from ghostpaw_questlog._quests.urgency import most_urgent
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.results import Quest
from ghostpaw_questlog._recurrence.series import Timetable
from ghostpaw_questlog._recurrence.spawning import spawn_due


def claim_next_quest(
    db: sqlite3.Connection,
    *,
    assignee: str | None = None,
    questline_id: int | None = None,
    tag_names: Iterable[str] = (),
    scope: str | None = None,
    now: datetime | None = None,
) -> Quest | None:
    """Spawn what is due, then start the most urgent available quest that isn't assigned to
    someone else. None if there is none.
    """
    now = clock.now(now)
    assignee = fields.checked("assignee", assignee)
    with atomic(db):
        among = Timetable(db, questline_id=questline_id, tag_names=tag_names, scope=scope, now=now)
        spawn_due(among)
        free = f"{derived.OPEN} AND (q.assignee IS NULL OR q.assignee = :claimant)"
        first = most_urgent(among, free, 1, claimant=assignee)
        return start_quest(db, first[0], assignee=assignee, now=now) if first else None
