"""Finding the stored record of each task. Every project has a task 1, so an id isn't enough."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from ghostpaw_core import storage
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS, RecordTable
from ghostpaw_questlog._formats.draft import BODY_COLUMN, RecordDraft

_DAY_MS = 86_400_000


class StoredTasks:
    """The imported records of exactly one project, or the global ones."""

    def __init__(self, db: sqlite3.Connection, scope: str | None) -> None:
        self._by_key: dict[tuple[RecordTable, str], list[sqlite3.Row]] = defaultdict(list)
        self._by_creation: dict[tuple[str, int], list[sqlite3.Row]] = defaultdict(list)
        for table in (QUESTLINES, QUESTS):
            sql = f"""SELECT id, external_id, title, created_at, {BODY_COLUMN[table]} AS body
                FROM {table.name} WHERE scope IS ? AND external_id NOT NULL ORDER BY id DESC"""
            for row in storage.fetch_rows(db, sql, (scope,)):
                self._by_key[table, row["external_id"]].append(row)
                if table is QUESTS:
                    self._by_creation[row["title"], row["created_at"]].append(row)

    def newest_quest_id(self, key: str) -> int | None:
        for row in self._by_key.get((QUESTS, key), ()):
            return int(row["id"])
        return None

    def match(self, drafts: Sequence[RecordDraft]) -> dict[RecordDraft, int]:
        """The record's id, for those of one tracker's drafts that have one."""
        least_likeness = self._least_likeness(drafts)
        pairs = []
        for draft in drafts:
            for row in self._candidates(draft):
                likeness = _count_likeness(draft, row)
                if likeness >= least_likeness:
                    pairs.append((likeness, draft, row["id"]))
        matches: dict[RecordDraft, int] = {}
        taken = set()
        for _, draft, record_id in sorted(pairs, key=lambda pair: -pair[0]):
            if draft not in matches and (draft.table, record_id) not in taken:
                matches[draft] = record_id
                taken.add((draft.table, record_id))
        return matches

    def _least_likeness(self, drafts: Sequence[RecordDraft]) -> int:
        """How alike a task and a record of its id must be. The other tasks decide that."""
        rows_by_draft = {}
        for draft in drafts:
            if draft.table is QUESTS and (rows := self._candidates(draft)):
                rows_by_draft[draft] = rows
        known_count = 0
        for draft, rows in rows_by_draft.items():
            if any(_has_same_title(draft, row) or _has_same_body(draft, row) for row in rows):
                known_count += 1
        is_other_tracker = len(rows_by_draft) > 1 and 2 * known_count < len(rows_by_draft)
        if is_other_tracker:
            return 2
        has_rival_records = any(len(rows) > 1 for rows in rows_by_draft.values())
        if has_rival_records or not known_count:
            return 1
        return 0

    def _candidates(self, draft: RecordDraft) -> list[sqlite3.Row]:
        rows = self._by_key.get((draft.table, draft.key), [])
        created_at = draft.columns.get("created_at")
        if created_at is None:
            return rows
        # The id of an archived task is given out again.
        rows = [
            row for row in rows if row["created_at"] == created_at or _has_same_title(draft, row)
        ]
        for row in self._by_creation.get((draft.columns["title"], created_at), ()):
            if _may_be_renamed(row["external_id"], draft.key):
                rows.append(row)
        return rows


def _may_be_renamed(old_key: str, new_key: str) -> bool:
    """Backlog.md renumbers a draft that becomes a task, and a project can change its prefix."""
    old_prefix, _, old_number = old_key.partition("-")
    new_prefix, _, new_number = new_key.partition("-")
    if old_prefix == new_prefix:
        return False
    return old_number == new_number or "draft" in (old_prefix, new_prefix)


def _count_likeness(draft: RecordDraft, row: sqlite3.Row) -> int:
    created_at = draft.columns.get("created_at")
    # A day without a time says too little.
    has_same_time = created_at == row["created_at"] and row["created_at"] % _DAY_MS != 0
    return sum((_has_same_title(draft, row), _has_same_body(draft, row), has_same_time))


def _has_same_title(draft: RecordDraft, row: sqlite3.Row) -> bool:
    return bool(draft.columns["title"] == row["title"])


def _has_same_body(draft: RecordDraft, row: sqlite3.Row) -> bool:
    return bool(row["body"] and draft.columns.get(BODY_COLUMN[draft.table]) == row["body"])
