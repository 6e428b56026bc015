"""A quest's notes, which are only ever added."""

import sqlite3
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.claims.claim import record_future_signs
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.quests.quest import Note
from ghostpaw_questlog._entities.shared.building import build_record
from ghostpaw_questlog._entities.shared.checks import check_long_text, check_optional_name
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms


def add_quest_note(
    db: sqlite3.Connection,
    quest_id: int,
    note: str,
    *,
    author: str | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Note:
    """Append a note to a quest in any state. Notes are searched, and never edited.

    A note by its holder, or by nobody, is a sign of life of the quest's claim.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    text = check_long_text(note, "note")
    author = check_optional_name(author, "author")
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        holders.renew_if_holder(db, row, author, worker, timestamp)
        added = append_note(db, row, text, author, timestamp)
        if row["state"] == "in_progress":
            record_future_signs(db, timestamp, quest_id)
        return added


def append_note(
    db: sqlite3.Connection, row: sqlite3.Row, text: str, author: str | None, now: int
) -> Note:
    note = {"quest_id": row["id"], "text": text, "author": author, "created_at": now}
    QUESTS.change(db, row, now, note_text=f"{row['note_text']}\n{text}".lstrip())
    return build_record(Note, note, id=storage.insert(db, "questlog_notes", **note))
