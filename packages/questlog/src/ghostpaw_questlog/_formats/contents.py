"""What an export for another program draws on, read with a few queries."""

import sqlite3
from collections import defaultdict
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_questlog._formats.integrity import all_prerequisites
from ghostpaw_questlog._records.loading import build
from ghostpaw_questlog._records.results import Note
from ghostpaw_questlog._recurrence.series import Timetable
from ghostpaw_questlog._views.lists import list_questlines, list_rumors


class Contents:
    """Everything in a scope that isn't hidden, and of the repeatables those that run."""

    def __init__(self, db: sqlite3.Connection, scope: str | None, now: datetime) -> None:
        among = Timetable(db, scope=scope, now=now)
        self.quests = among.quests("TRUE", "q.id")
        self.series = among.series
        self.questlines = {line.id: line for line in list_questlines(db, scope=scope, now=now)}
        self.rumors = list_rumors(db, state="open", scope=scope, now=now)
        self.notes: dict[int, list[Note]] = defaultdict(list)
        for row in storage.rows(db, "SELECT * FROM questlog_notes ORDER BY created_at, id"):
            self.notes[row["quest_id"]].append(build(Note, row))
        self.prerequisites = all_prerequisites(db)
