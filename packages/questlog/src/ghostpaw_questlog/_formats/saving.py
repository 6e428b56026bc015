"""Saving an import's drafts. Records that are stored already stay as they are."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ghostpaw_core import clock, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.quests.planning import privacy_from_questline
from ghostpaw_questlog._entities.shared.erased_imports import ErasedImports, export_key
from ghostpaw_questlog._entities.shared.privacy import BY_CHOICE, INHERITED, SHARED, inherited_from
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RecordTable,
)
from ghostpaw_questlog._formats.draft import RecordDraft
from ghostpaw_questlog._formats.draft_uids import DraftUids
from ghostpaw_questlog._formats.inserting import (
    INSERT_ORDER,
    DraftInserter,
    PreparedDraft,
    prepare_draft,
)

# If one of these differs, the report says that the stored record is in another state.
_COMPARED_COLUMNS = {
    QUESTLINES: ("title", "due_at"),
    REPEATABLES: ("title", "rrule", "anchor_at"),
    QUESTS: ("title", "state", "due_at", "scheduled_start_at"),
}
_MINUTE_MS = 60_000
# By convention, such a file is kept out of its repository.
_OWN_FILE_SUFFIX = ".local.md"
_SELECT_QUEST_OF_OCCURRENCE = """SELECT id FROM questlog_quests
    WHERE spawned_from_repeatable_id = ? AND spawned_for_at = ?"""
_SELECT_SKIPS = "SELECT occurrence_at FROM questlog_skips WHERE repeatable_id = ?"


def save_drafts(
    job: ImportJob, drafts: Sequence[RecordDraft], *, has_lasting_ids: bool = True
) -> None:
    """With `has_lasting_ids`, the drafts' keys give their records' uids."""
    now = clock.to_ms(job.now)
    for draft in drafts:
        with job.at_line(draft.line):
            draft.fill_defaults(now)
            draft.check_limits()
    # Prepare the rows before taking the write lock, as other writers wait for it.
    in_order = sorted(drafts, key=lambda draft: INSERT_ORDER.index(draft.table))
    prepared = [prepare_draft(draft) for draft in in_order]

    def write() -> None:
        with job.transaction():
            _DraftSaver(job, has_lasting_ids).save(prepared)

    job.queue_write(write)


def _title_key(title: str, questline_id: int | None) -> object:
    return one_line(title).casefold(), questline_id


class _DraftSaver:
    def __init__(self, job: ImportJob, has_lasting_ids: bool) -> None:
        self._job = job
        self._db = job.db
        self._scope = scopes.resolve_for_writing(job.db, job.scope)
        self._inserter = DraftInserter(job.db, clock.to_ms(job.now), self._scope)
        self._uids = None
        if has_lasting_ids:
            self._uids = DraftUids(job.db, self._scope, clock.to_ms(job.now))
        self._erased_imports = ErasedImports(job.db, self._scope)
        self._erased_keys: set[tuple[RecordTable, str]] = set()
        self._new_questline_ids: set[int] = set()
        self._stored_rows = {table: self._load_rows_by_key(table) for table in _COMPARED_COLUMNS}
        # A stored record stands for one draft at most.
        self._matched: set[tuple[RecordTable, int]] = set()
        self._ids_by_key: dict[RecordTable, dict[object, int]] = {}
        for table, rows_by_key in self._stored_rows.items():
            self._ids_by_key[table] = {key: rows[0]["id"] for key, rows in rows_by_key.items()}

    def save(self, records: Sequence[PreparedDraft]) -> None:
        new_quests: dict[int, RecordDraft] = {}
        for prepared in self._job.with_progress("Writing", records):
            draft = prepared.draft
            with self._job.at_line(draft.line):
                record_id = self._match_stored_record(draft)
                if record_id is None:
                    record_id = self._match_moved_record(draft)
                if record_id is None:
                    if self._skip_if_erased(draft):
                        continue
                    record_id = self._add_record(prepared)
                    if draft.table is QUESTS:
                        new_quests[record_id] = draft
                self._ids_by_key[draft.table][draft.key] = record_id
        self._add_unlocks(new_quests)

    def _load_rows_by_key(self, table: RecordTable) -> dict[object, list[sqlite3.Row]]:
        """The stored records, newest first, under their external ids, export keys and titles."""
        questline = "questline_id" if table is QUESTS else "NULL"
        sql = f"""SELECT id, created_at, external_id, {", ".join(_COMPARED_COLUMNS[table])},
                {questline} AS questline_id
            FROM {table.name} WHERE {scopes.visible_sql()} ORDER BY id DESC"""
        rows_by_key: dict[object, list[sqlite3.Row]] = defaultdict(list)
        for row in storage.fetch_rows(self._db, sql, {"scope": self._scope}):
            rows_by_key[row["external_id"]].append(row)
            rows_by_key[export_key(table, row["id"], row["created_at"])].append(row)
            rows_by_key[_title_key(row["title"], row["questline_id"])].append(row)
        return rows_by_key

    def _match_stored_record(self, draft: RecordDraft) -> int | None:
        """If the draft is stored already, report it as skipped and return that record's id."""
        for row in self._candidate_rows(draft):
            if (draft.table, row["id"]) in self._matched:
                continue
            self._matched.add((draft.table, row["id"]))
            if self._is_unchanged(draft, row):
                self._job.skip(draft.line, "Already held.")
            else:
                self._job.skip(draft.line, "Already held, in another state, which was kept.")
            return int(row["id"])

        series_id = self._find_id(REPEATABLES, draft.series)
        if not series_id:
            return None
        occurrence = (series_id, draft.columns.get("spawned_for_at"))
        quest_id = storage.fetch_value(self._db, _SELECT_QUEST_OF_OCCURRENCE, occurrence)
        if quest_id is None:
            return None
        self._job.skip(draft.line, "That occurrence has its quest already, which was kept.")
        return int(quest_id)

    def _match_moved_record(self, draft: RecordDraft) -> int | None:
        """Adding it again would give the team a record that was taken out of their project."""
        if self._uids is None:
            return None
        record_id = self._uids.find_record(draft)
        if record_id is None:
            return None
        if draft.table.fetch(self._db, record_id, hidden=True)["scope"] == self._scope:
            return None
        self._job.skip(draft.line, "Already held, and moved to another project.")
        return record_id

    def _candidate_rows(self, draft: RecordDraft) -> Iterator[sqlite3.Row]:
        for row in self._stored_rows[draft.table].get(draft.key, ()):
            # Two trackers may give one id to different things.
            created_at = draft.columns.get("created_at", row["created_at"])
            if row["title"] == draft.columns["title"] or row["created_at"] == created_at:
                yield row
        if draft.by_title:
            yield from self._rows_with_same_title(draft)

    def _rows_with_same_title(self, draft: RecordDraft) -> Iterator[sqlite3.Row]:
        key = _title_key(draft.columns["title"], self._find_id(QUESTLINES, draft.questline))
        due = draft.columns.get("due_at")
        for row in self._stored_rows[draft.table].get(key, ()):
            # Different due times mean different quests, such as the rent of two months.
            if due is None or row["due_at"] is None or abs(row["due_at"] - due) < _MINUTE_MS:
                yield row

    def _is_unchanged(self, draft: RecordDraft, row: sqlite3.Row) -> bool:
        if draft.skips:
            stored_skips = storage.fetch_column(self._db, _SELECT_SKIPS, (row["id"],))
            if not set(draft.skips).issubset(stored_skips):
                return False
        return all(row[name] == draft.columns.get(name) for name in _COMPARED_COLUMNS[draft.table])

    def _skip_if_erased(self, draft: RecordDraft) -> bool:
        if not self._was_erased(draft):
            return False
        self._erased_keys.add((draft.table, draft.key))
        self._job.skip(draft.line, "It was erased, and stays so.")
        return True

    def _was_erased(self, draft: RecordDraft) -> bool:
        series_id = self._find_id(REPEATABLES, draft.series)
        if self._uids and self._uids.is_erased(draft, series_id):
            return True
        if (REPEATABLES, draft.series) in self._erased_keys:
            return True
        return self._erased_imports.includes(
            draft.table, draft.key, draft.columns.get("created_at")
        )

    def _add_record(self, prepared: PreparedDraft) -> int:
        draft = prepared.draft
        series_id = self._resolve_link(REPEATABLES, draft.series, draft.line)
        occurrence_at = draft.columns.get("spawned_for_at")
        # The table takes both or neither.
        if series_id is None or occurrence_at is None:
            series_id = None
            occurrence_at = None
        questline_id = self._resolve_link(QUESTLINES, draft.questline, draft.line)
        privacy = self._privacy_in_file(draft, series_id, questline_id)
        if not privacy and privacy_from_questline(self._db, questline_id):
            privacy = INHERITED
            self._job.warn(draft.line, "made_private", "It is private, as its questline is.")
        record_id = self._inserter.add(
            prepared,
            scope=self._scope,
            external_id=draft.key,
            private=privacy,
            questline_id=questline_id,
            spawned_from_repeatable_id=series_id,
            spawned_for_at=occurrence_at,
        )
        if draft.table is QUESTLINES:
            self._new_questline_ids.add(record_id)
        if self._uids:
            self._uids.assign(draft, record_id, is_occurrence=series_id is not None)
        self._job.add(draft.line, draft.table.kind, record_id)
        self._job.unmapped += draft.unmapped
        self._job.warnings += draft.warnings
        return record_id

    def _privacy_in_file(
        self, draft: RecordDraft, series_id: int | None, questline_id: int | None
    ) -> int:
        """It is private if its file says so, or as an occurrence of a private repeatable."""
        if draft.columns.get("private"):
            return BY_CHOICE
        if self._job.source.name.lower().endswith(_OWN_FILE_SUFFIX):
            if questline_id in self._new_questline_ids:
                return INHERITED
            return BY_CHOICE
        if series_id is None:
            return SHARED
        return inherited_from(REPEATABLES.fetch(self._db, series_id, hidden=True)["private"])

    def _find_id(self, table: RecordTable, key: str | None) -> int | None:
        return self._ids_by_key[table].get(key or "")

    def _resolve_link(self, table: RecordTable, key: str | None, line: int) -> int | None:
        """The id of the record with that key. An unknown key is reported."""
        if (table, key) in self._erased_keys:
            return None
        if key is not None and key not in self._ids_by_key[table]:
            target = f"{table.noun.lower()} {clip(key, 60)!r}"
            self._job.cannot_map(line, f"A link to {target}, which isn't in the file.")
        return self._find_id(table, key)

    def _add_unlocks(self, new_quests: dict[int, RecordDraft]) -> None:
        """Only new quests get prerequisites, so a cycle can only lie among them."""
        prerequisites = {
            quest_id: self._link_lines_by_prerequisite(draft)
            for quest_id, draft in new_quests.items()
        }
        for quest_id, prior_id, cycle in list(find_cycle_links(prerequisites)):
            lines = [str(new_quests[step].line) for step in cycle]
            if cycle[-1] != quest_id:
                lines += ["…", str(new_quests[quest_id].line)]
            path = " -> ".join([*lines, lines[0]])
            link_line = prerequisites[quest_id].pop(prior_id)
            self._job.cannot_map(link_line, f"A link that closes a cycle: lines {path}.")
        for quest_id, prior_ids in prerequisites.items():
            for prior_id in prior_ids:
                self._inserter.add_unlock(prior_id, quest_id)

    def _link_lines_by_prerequisite(self, draft: RecordDraft) -> dict[int, int]:
        lines = {}
        for link in draft.after:
            prior_id = self._resolve_link(QUESTS, link.key, link.line)
            if prior_id is not None:
                lines[prior_id] = link.line
        return lines
