"""What an export for another program draws on, read with a few queries."""

import sqlite3
from collections import defaultdict
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_questlog._entities.questlines.questline_reads import list_questlines
from ghostpaw_questlog._entities.quests.quest import Note
from ghostpaw_questlog._entities.quests.quest_lists import page_of_quests
from ghostpaw_questlog._entities.quests.unlocks import load_all_prerequisites
from ghostpaw_questlog._entities.repeatables.series import SeriesSelection
from ghostpaw_questlog._entities.rumors.rumor_reads import list_rumors
from ghostpaw_questlog._entities.shared.building import build_record


class ExportContents:
    """A scope's records, without the hidden ones and the repeatables that no longer run."""

    def __init__(self, db: sqlite3.Connection, scope: str | None, now: datetime) -> None:
        selection = SeriesSelection(db, scope=scope, now=now)
        self.quests = page_of_quests(selection, "TRUE", "q.id")
        self.series = selection.series
        self.questlines = {line.id: line for line in list_questlines(db, scope=scope, now=now)}
        self.rumors = list_rumors(db, state="open", scope=scope, now=now)
        self.notes: dict[int, list[Note]] = defaultdict(list)
        for row in storage.fetch_rows(db, "SELECT * FROM questlog_notes ORDER BY created_at, id"):
            self.notes[row["quest_id"]].append(build_record(Note, row))
        self.prerequisites = load_all_prerequisites(db)
