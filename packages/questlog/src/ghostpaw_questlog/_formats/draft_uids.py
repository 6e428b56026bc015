"""Giving an import's records the uids that another copy's import of that file gives them too."""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.merge.triggers import stamp_new_record
from ghostpaw_core.storage import uids
from ghostpaw_questlog._entities.shared.import_uids import (
    derive_import_uid,
    derive_note_uid,
    project_keys_of,
)
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._formats.draft import RecordDraft

_NOTE_IDS = "SELECT id FROM questlog_notes WHERE quest_id = ? ORDER BY id"


class DraftUids:
    """For the drafts of one file, in the order in which they are saved."""

    def __init__(self, db: sqlite3.Connection, scope: str | None, now: int) -> None:
        self._db = db
        self._now = now
        self._project_keys = project_keys_of(db, scope)
        self._has_erased_any = bool(storage.fetch_value(db, "SELECT 1 FROM ghostpaw_erased"))
        # By key, the uids of the file's repeatables that are erased here.
        self._erased_series: dict[str | None, list[int]] = {}

    def is_erased(self, draft: RecordDraft, series_id: int | None) -> bool:
        """Whether an earlier import's record was erased. `series_id` is its stored repeatable."""
        if not self._has_erased_any:
            return False
        candidates = self._derive_uids(draft)
        occurrence_at = draft.columns.get("spawned_for_at")
        if occurrence_at is not None:
            for series_uid in self._list_series_uids(draft, series_id):
                candidates.append(uids.recurring_uid(series_uid, occurrence_at))
        if not uids.is_any_erased(self._db, candidates):
            return False
        if draft.table is REPEATABLES:
            self._erased_series[draft.key] = candidates
        return True

    def find_record(self, draft: RecordDraft) -> int | None:
        """The id of an earlier import's record, in whichever project it is by now."""
        sql = f"SELECT id FROM ghostpaw_uids WHERE uid {storage.in_json_list()}"
        candidates = storage.json_list(self._derive_uids(draft))
        record_id: int | None = storage.fetch_value(self._db, sql, (candidates,))
        return record_id

    def assign(self, draft: RecordDraft, record_id: int, *, is_occurrence: bool) -> None:
        """For a record that was just inserted. An occurrence has its uid from its series."""
        kind = draft.table.kind
        if not is_occurrence:
            uids.assign_uid(self._db, kind, record_id, self._derive_uids(draft)[0])
        changed_at = draft.columns["updated_at"]
        # Stamps of edits count microseconds, so each of those outranks a file's milliseconds. An
        # occurrence gets none: the quest that another copy spawns for it is no rival version.
        if not is_occurrence and changed_at > 0 and changed_at != self._now:
            stamp_new_record(self._db, kind, record_id, changed_at)
        if draft.notes:
            self._assign_to_notes(draft, record_id)

    def _assign_to_notes(self, draft: RecordDraft, quest_id: int) -> None:
        quest_uid = uids.uid_of(self._db, "quest", quest_id) or 0
        note_ids = storage.fetch_column(self._db, _NOTE_IDS, (quest_id,))
        for note_id, note in zip(note_ids, draft.notes, strict=True):
            uid = derive_note_uid(quest_uid, note["text"], note["created_at"])
            # A quest may have the same note twice.
            while not uids.assign_uid(self._db, "note", note_id, uid):
                uid = uids.derive_uid(uid)

    def _derive_uids(self, draft: RecordDraft) -> list[int]:
        title = draft.columns["title"]
        created_at = draft.columns.get("created_at")
        return [
            derive_import_uid(project_key, draft.table.kind, draft.key, title, created_at)
            for project_key in self._project_keys
        ]

    def _list_series_uids(self, draft: RecordDraft, series_id: int | None) -> list[int]:
        if series_id is None:
            return self._erased_series.get(draft.series, [])
        return [uids.uid_of(self._db, REPEATABLES.kind, series_id) or 0]
