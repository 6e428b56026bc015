"""Adding a tracker's new tasks, updating the others, and linking them."""

from collections.abc import Mapping

from ghostpaw_core import clock, storage
from ghostpaw_core.merge.file_versions import (
    RowAddress,
    edited_fields,
    mark_as_from_file,
    writing_from_file,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.quests import unlocks
from ghostpaw_questlog._entities.quests.planning import privacy_from_questline
from ghostpaw_questlog._entities.shared.erased_imports import ErasedImports
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS, RecordTable
from ghostpaw_questlog._entities.shared.tags import names_by_tag
from ghostpaw_questlog._formats.draft import RecordDraft
from ghostpaw_questlog._formats.draft_uids import DraftUids
from ghostpaw_questlog._formats.following.matching import StoredTasks
from ghostpaw_questlog._formats.following.updates import RecordUpdate
from ghostpaw_questlog._formats.inserting import INSERT_ORDER, DraftInserter, prepare_draft

_PREREQUISITES = "SELECT from_quest_id FROM questlog_unlocks WHERE to_quest_id = ?"
_DELETE_UNLOCK = "DELETE FROM questlog_unlocks WHERE from_quest_id = ? AND to_quest_id = ?"


def save_tracker(first_job: ImportJob, jobs: Mapping[RecordDraft, ImportJob]) -> None:
    """`jobs` has each of one tracker's drafts, with the job of its file.

    If two drafts have one key, links lead to the later.
    """
    file_times = {draft: draft.columns.get("updated_at") or 0 for draft in jobs}
    for draft, job in jobs.items():
        with job.at_line(draft.line):
            draft.fill_defaults(clock.to_ms(job.now))
            draft.check_limits()

    def write() -> None:
        with first_job.transaction():
            _TrackerSaver(first_job, jobs, file_times).save()

    first_job.queue_write(write)


class _TrackerSaver:
    def __init__(
        self,
        first_job: ImportJob,
        jobs: Mapping[RecordDraft, ImportJob],
        file_times: Mapping[RecordDraft, int],
    ) -> None:
        self._first_job = first_job
        self._jobs = jobs
        self._file_times = file_times
        self._db = db = first_job.db
        self._now = clock.to_ms(first_job.now)
        self._scope = scopes.resolve_for_writing(db, first_job.scope)
        self._stored = StoredTasks(db, self._scope)
        self._inserter = DraftInserter(db, self._now, self._scope)
        self._uids = DraftUids(db, self._scope, self._now)
        self._erased_imports = ErasedImports(db, self._scope)
        # None for a record that was erased, or has left the project.
        self._ids_by_key: dict[tuple[RecordTable, str | None], int | None] = {}
        self._ids_to_link: dict[RecordDraft, int] = {}
        self._updates: dict[RecordDraft, RecordUpdate] = {}

    def save(self) -> None:
        drafts = sorted(self._jobs, key=lambda draft: INSERT_ORDER.index(draft.table))
        matches = self._stored.match(drafts)
        for draft in self._first_job.with_progress("Writing", drafts):
            with self._jobs[draft].at_line(draft.line):
                record_id = matches.get(draft)
                if record_id is None:
                    record_id = self._add_record(draft)
                else:
                    self._update_record(draft, record_id)
            self._ids_by_key[draft.table, draft.key] = record_id
        self._follow_links()
        for draft, update in self._updates.items():
            self._report_update(draft, update)

    def _add_record(self, draft: RecordDraft) -> int | None:
        job = self._jobs[draft]
        if reason := self._reason_not_to_add(draft):
            job.skip(draft.line, reason)
            return None
        questline_id = self._ids_by_key.get((QUESTLINES, draft.questline))
        privacy = privacy_from_questline(self._db, questline_id)
        if privacy:
            job.warn(draft.line, "made_private", "It is private, as its questline is.")
        record_id = self._inserter.add(
            prepare_draft(draft),
            scope=self._scope,
            external_id=draft.key,
            questline_id=questline_id,
            private=privacy,
        )
        self._uids.assign(draft, record_id, is_occurrence=False)
        for tag in names_by_tag(draft.tags):
            address = RowAddress("quest_tag", record_id, tag)
            mark_as_from_file(self._db, address, self._file_times[draft])
        job.add(draft.line, draft.table.kind, record_id)
        job.unmapped += draft.unmapped
        if draft.table is QUESTS:
            self._ids_to_link[draft] = record_id
        return record_id

    def _reason_not_to_add(self, draft: RecordDraft) -> str | None:
        created_at = draft.columns.get("created_at")
        was_erased = self._erased_imports.includes(draft.table, draft.key, created_at)
        if was_erased or self._uids.is_erased(draft, None):
            return "It was erased, and stays so."
        record_id = self._uids.find_record(draft)
        if record_id is None:
            return None
        if draft.table.fetch(self._db, record_id, hidden=True)["scope"] == self._scope:
            return None
        return "Already held, and moved to another project."

    def _update_record(self, draft: RecordDraft, record_id: int) -> None:
        job = self._jobs[draft]
        update = RecordUpdate(self._db, draft, record_id, self._file_times[draft], job.now)
        if reason := update.reason_to_leave_alone():
            job.skip(draft.line, reason)
            return
        self._updates[draft] = update
        if draft.table is QUESTLINES:
            update.apply(None)
            return
        row = QUESTS.fetch(self._db, record_id)
        questline_id = self._ids_by_key.get((QUESTLINES, draft.questline))
        # An import doesn't take a quest into a private questline, or out of one.
        if any(
            privacy_from_questline(self._db, one) for one in (questline_id, row["questline_id"])
        ):
            if questline_id != row["questline_id"]:
                update.kept.append("questline_id")
            questline_id = row["questline_id"]
        update.apply(questline_id)
        self._ids_to_link[draft] = record_id

    def _follow_links(self) -> None:
        """All removals come first, so that a link that was turned round closes no cycle."""
        ids_in_files = {one for (table, _), one in self._ids_by_key.items() if table is QUESTS}
        additions = []
        for draft, quest_id in self._ids_to_link.items():
            wanted = self._find_prerequisites(draft)
            present = set(storage.fetch_column(self._db, _PREREQUISITES, (quest_id,)))
            # One task's file doesn't list the subtasks that it waits for.
            for prior_id in (present & ids_in_files) - wanted:
                self._change_link(draft, prior_id, should_exist=False)
            additions += [(draft, prior_id) for prior_id in sorted(wanted - present)]
        for draft, prior_id in additions:
            self._change_link(draft, prior_id, should_exist=True)

    def _find_prerequisites(self, draft: RecordDraft) -> set[int]:
        ids = set()
        for link in draft.after:
            if (QUESTS, link.key) in self._ids_by_key:
                ids.add(self._ids_by_key[QUESTS, link.key])
            elif stored_id := self._stored.newest_quest_id(link.key):
                ids.add(stored_id)
            else:
                problem = f"A link to {clip(link.key, 60)!r}, which hasn't been imported."
                self._jobs[draft].cannot_map(link.line, problem)
        return {one for one in ids if one is not None}

    def _change_link(self, draft: RecordDraft, prior_id: int, *, should_exist: bool) -> None:
        quest_id = self._ids_to_link[draft]
        address = RowAddress("unlock", prior_id, quest_id)
        if edited_fields(self._db, address):
            return
        if should_exist and unlocks.find_unlock_path(self._db, quest_id, prior_id):
            self._jobs[draft].cannot_map(draft.line, "A link that closes a cycle.")
            return
        with writing_from_file(self._db, address, self._file_times[draft]):
            if should_exist:
                self._inserter.add_unlock(prior_id, quest_id)
            else:
                storage.execute(self._db, _DELETE_UNLOCK, (prior_id, quest_id))
        if draft in self._updates:
            self._updates[draft].has_changed = True

    def _report_update(self, draft: RecordDraft, update: RecordUpdate) -> None:
        job = self._jobs[draft]
        if update.kept:
            names = ", ".join(name.removesuffix("_id").removesuffix("_at") for name in update.kept)
            job.skip(draft.line, f"Changed here, and kept: {names}.")
        if update.has_changed:
            job.updated["changed"] += 1
            job.unmapped += draft.unmapped
        elif not update.kept:
            job.skip(draft.line, "Already held.")
