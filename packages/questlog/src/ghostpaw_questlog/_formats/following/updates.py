"""Bringing a stored record in line with its task. What somebody has edited here stays."""

import sqlite3
from collections.abc import Collection
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.merge.file_versions import (
    RowAddress,
    edited_fields,
    latest_file_time,
    writing_from_file,
)
from ghostpaw_core.storage import uids
from ghostpaw_questlog._entities.quests import lifecycle
from ghostpaw_questlog._entities.quests.notes import append_note
from ghostpaw_questlog._entities.shared.import_uids import derive_note_uid
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.tags import names_by_tag, set_tags, split_tag_names
from ghostpaw_questlog._formats.draft import RESOLVED_STATES, Columns, RecordDraft

_FOLLOWING_COLUMNS = {
    QUESTLINES: ("title", "description"),
    QUESTS: ("title", "objective", "priority", "due_at", "not_before_at"),
}
# They merge as the one field `state`.
_STATE_COLUMNS = ("state", "assignee", "started_at", "resolved_at", "outcome")
# How the note starts that `reopen_quest` leaves.
_REOPENED_NOTE = "Reopened. Was "
_NOTE_TEXTS = "SELECT text FROM questlog_notes WHERE quest_id = ?"


class RecordUpdate:
    """One stored record and its draft. `file_time` is when the task changed, or 0 if unknown."""

    def __init__(
        self,
        db: sqlite3.Connection,
        draft: RecordDraft,
        record_id: int,
        file_time: int,
        now: datetime,
    ) -> None:
        self.has_changed = False
        # The names of what differs from the file, and was kept.
        self.kept: list[str] = []
        self._db = db
        self._draft = draft
        self._id = record_id
        self._file_time = file_time
        self._now = now
        self._now_ms = clock.to_ms(now)
        self._address = RowAddress(draft.table.kind, record_id)
        self._edited = edited_fields(db, self._address)

    def reason_to_leave_alone(self) -> str | None:
        if self._fetch_row()["deleted_at"] is not None:
            return "Already held, and hidden."
        # Each import of a change may add a few milliseconds to the stored time.
        if 0 < self._file_time < latest_file_time(self._db, self._address) - 1000:
            return "Already held, from a later version of the file."
        return None

    def apply(self, questline_id: int | None) -> None:
        draft = self._draft
        values = {name: draft.columns.get(name) for name in _FOLLOWING_COLUMNS[draft.table]}
        values["external_id"] = draft.key
        if draft.table is QUESTLINES:
            self._follow_columns(values)
            return
        if values["objective"] == values["title"] and "title" in self._edited:
            # Without a text of its own, the objective repeats the title.
            values["objective"] = self._fetch_row()["title"]
        self._follow_columns(values | {"questline_id": questline_id})
        self._follow_state()
        self._follow_tags()
        self._add_new_notes()

    def _follow_columns(self, values: Columns) -> None:
        row = self._fetch_row()
        changes = {}
        for name, value in values.items():
            if value == row[name]:
                continue
            if name in self._edited:
                self.kept.append(name)
            else:
                changes[name] = value
        self._write(changes)

    def _follow_state(self) -> None:
        row = self._fetch_row()
        columns = self._draft.columns
        if "state" not in self._edited:
            self._write(_state_changes(row, columns))
            return
        if row["state"] == columns["state"]:
            return
        was_reopened = _REOPENED_NOTE in row["note_text"]
        if row["resolved_at"] or was_reopened or columns["state"] not in RESOLVED_STATES:
            self.kept.append("state")
            return
        # It was started or assigned here. Its holder is told of the end.
        if columns["state"] == "done":
            lifecycle.finish_quest(
                self._db, self._id, columns["outcome"], force=True, now=self._now
            )
        else:
            lifecycle.abandon_quest(
                self._db, self._id, columns["outcome"], force=True, now=self._now
            )
        self.has_changed = True

    def _follow_tags(self) -> None:
        tags = names_by_tag(split_tag_names(self._fetch_row()["tag_names"]))
        wanted = names_by_tag(self._draft.tags)
        for tag in sorted(tags.keys() ^ wanted.keys()):
            address = RowAddress("quest_tag", self._id, tag)
            if edited_fields(self._db, address):
                continue
            if tag in wanted:
                tags[tag] = wanted[tag]
            else:
                del tags[tag]
            with writing_from_file(self._db, address, self._file_time):
                set_tags(self._db, QUESTS, self._id, tags.values(), self._now_ms)
            self.has_changed = True

    def _add_new_notes(self) -> None:
        stored_texts = storage.fetch_column(self._db, _NOTE_TEXTS, (self._id,))
        quest_uid = uids.uid_of(self._db, "quest", self._id) or 0
        for note in self._draft.notes:
            text = _unstored_part(note["text"], stored_texts)
            uid = derive_note_uid(quest_uid, note["text"], note["created_at"])
            if not text or uids.is_any_erased(self._db, [uid]):
                continue
            added = append_note(self._db, self._fetch_row(), text, note["author"], self._now_ms)
            if text == note["text"]:
                uids.assign_uid(self._db, "note", added.id, uid)
            else:
                uids.assign_uid(self._db, "note", added.id, derive_note_uid(uid, text, None))
            self.has_changed = True

    def _write(self, changes: Columns) -> None:
        if not changes:
            return
        with writing_from_file(self._db, self._address, self._file_time):
            self._draft.table.change(self._db, self._fetch_row(), self._now_ms, **changes)
        self.has_changed = True

    def _fetch_row(self) -> sqlite3.Row:
        return self._draft.table.fetch(self._db, self._id, hidden=True)


def _state_changes(row: sqlite3.Row, columns: Columns) -> Columns:
    """The times change only with the state, as a file has none of its own for them."""
    names: Collection[str] = _STATE_COLUMNS
    if row["state"] == columns["state"]:
        names = ("assignee", "outcome")
    return {name: columns.get(name) for name in names if columns.get(name) != row[name]}


def _unstored_part(text: str, stored_texts: Collection[str]) -> str:
    """A task's notes are one text that grows at its end, and a quest's are only ever added."""
    while text:
        stored_start = max(filter(text.startswith, stored_texts), key=len, default="")
        rest = text.removeprefix(stored_start)
        if not stored_start or rest[:1].strip():
            break
        text = rest.lstrip()
    return text
