"""Inserting a draft's rows, without the library's checks and reads."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from ghostpaw_core import storage
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.keywords import without_none
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS, REPEATABLES, RUMORS
from ghostpaw_questlog._entities.shared.tags import SPELLINGS_IN_USE, TAG_TABLES, names_by_tag
from ghostpaw_questlog._formats.draft import Columns, RecordDraft

# A record comes after those that it points to.
INSERT_ORDER = (RUMORS, QUESTLINES, REPEATABLES, QUESTS)


class PreparedDraft(NamedTuple):
    """A draft with the row to insert. `tags` maps each tag's key to its spelling."""

    draft: RecordDraft
    row: Columns
    tags: dict[str, str]


def prepare_draft(draft: RecordDraft, spellings: Mapping[str, str] | None = None) -> PreparedDraft:
    """Work out the derived columns. `spellings` replace the draft's own spellings of its tags."""
    own_spellings: dict[str, str] = {}
    for name in draft.tags:
        own_spellings |= names_by_tag([name])
    spellings = spellings or own_spellings
    tags = {tag: spellings[tag] for tag in sorted(own_spellings)}

    row: Columns = days.zone_columns_for(draft.columns) | draft.columns
    row["tag_names"] = "\n".join(tags.values()) or None
    row["note_text"] = "\n".join(note["text"] for note in draft.notes) or None
    searched_texts = [row.get(column) for column in draft.table.index.columns]
    row["terms"] = storage.extra_terms(*searched_texts)
    return PreparedDraft(draft, without_none(row), tags)


class DraftInserter:
    """Inserts records with their tags, notes, rewards and skips."""

    def __init__(self, db: sqlite3.Connection, now: int, scope: str | None = None) -> None:
        self._db = db
        self._now = now
        rows = storage.fetch_rows(db, SPELLINGS_IN_USE, {"scope": scope, "private": 0})
        self._shared_spellings = {row["tag"]: row["name"] for row in rows}
        self._private_spellings = dict(self._shared_spellings)

    def add(self, prepared: PreparedDraft, **more_columns: object) -> int:
        """Insert one record, and return its id."""
        draft, row, tags = self._use_stored_spellings(prepared, bool(more_columns.get("private")))
        record_id = self._insert(draft.table.name, row | more_columns)
        for tag, name in tags.items():
            tag_table, owner_column = TAG_TABLES[draft.table]
            storage.insert(self._db, tag_table, tag=tag, name=name, **{owner_column: record_id})
        for note in draft.notes:
            self._insert("questlog_notes", note | {"quest_id": record_id})
        for reward in draft.rewards:
            if draft.table is QUESTS:
                self._insert("questlog_rewards", reward | {"quest_id": record_id})
            else:
                template = reward | {"repeatable_id": record_id}
                storage.insert(self._db, "questlog_repeatable_rewards", **template)
        for at in set(draft.skips):
            self._insert("questlog_skips", {"repeatable_id": record_id, "occurrence_at": at})
        return record_id

    def add_unlock(self, from_id: int, to_id: int, at: int | None = None) -> None:
        unlock = {"created_at": at, "from_quest_id": from_id, "to_quest_id": to_id}
        self._insert("questlog_unlocks", unlock)

    def _use_stored_spellings(self, prepared: PreparedDraft, is_private: bool) -> PreparedDraft:
        """A tag keeps the spelling with which it was first stored in the project."""
        stored_spellings = self._shared_spellings
        if is_private:
            stored_spellings = self._private_spellings
        spellings = {}
        for tag, name in prepared.tags.items():
            spellings[tag] = stored_spellings.setdefault(tag, name)
        if spellings == prepared.tags:
            return prepared
        return prepare_draft(prepared.draft, spellings)

    def _insert(self, table: str, values: Columns) -> int:
        row = {"created_at": self._now, **without_none(values)}
        return storage.insert(self._db, table, **row)
