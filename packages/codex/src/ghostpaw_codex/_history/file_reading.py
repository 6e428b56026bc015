"""Reading what one of a client's files has gained.

Turns and the file's bookmark are saved in one transaction, so a kill loses and doubles nothing.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from ghostpaw_codex._history import erasure, prompt_log
from ghostpaw_codex._history.bookmarks import UNFINISHED, FileProgress, load_progress, save_progress
from ghostpaw_codex._history.coverage import Coverage
from ghostpaw_codex._history.drafts import Drafter, DraftingState, TurnDraft
from ghostpaw_codex._history.earlier_conversations import note_earlier
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.keys import step_key
from ghostpaw_codex._history.placing import Locator
from ghostpaw_codex._history.storing import store_drafts
from ghostpaw_core import clock
from ghostpaw_core.clients import TYPED_KINDS, Reading, Step, TranscriptFile, Transcripts
from ghostpaw_core.storage import atomic, execute, in_json_list, json_list
from ghostpaw_core.text import printable

# A batch is saved when it has this much, which bounds the memory.
_BATCH_STEPS = 2_000
_BATCH_CHARS = 4_000_000
_SESSION_CHARS = 200


class Look(NamedTuple):
    """What the files of one look share."""

    history: History
    coverage: Coverage
    locator: Locator
    present_files: Collection[int]
    # By `time.monotonic`.
    deadline: float


class Source(NamedTuple):
    key: int
    client: str
    transcripts: Transcripts
    file: TranscriptFile


class FileReading:
    def __init__(self, look: Look, source: Source) -> None:
        self._look = look
        self._db = look.history.db
        self._source = source
        stored = load_progress(self._db, source.key)
        if stored and stored.skipped_under not in (None, look.coverage.key):
            stored = None
        self._progress = stored or self._new_progress()
        self._steps: list[Step] = []
        # The reading's counts of all, unknown and damaged records, as far as they are saved.
        self._saved_counts = (0, 0, 0)
        # For a file that was rewound: the turns that it had open, and those that it gives now.
        self._earlier_turn_keys = list(self._progress.drafting.open_turns.values())
        self._turn_keys: list[int] = []

    def run(self) -> bool:
        """Returns whether it finished before the deadline."""
        try:
            return self._read()
        except FileNotFoundError:
            # The client has deleted it meanwhile.
            return True
        except OSError:
            progress = load_progress(self._db, self._source.key) or self._new_progress()
            progress.is_unreadable = True
            progress.size = UNFINISHED
            progress.modified_ns = self._source.file.modified_ns
            save_progress(self._db, progress)
            return True

    def _new_progress(self) -> FileProgress:
        source = self._source
        return FileProgress(source.key, source.client, source.file.is_prompt_log)

    def _read(self) -> bool:
        reading = self._source.transcripts.read(self._source.file, self._progress.bookmark)
        if reading.starts_over:
            self._progress = self._new_progress()
        chars = 0
        records_at_last_step = -self._progress.records_since_step
        for steps in reading:
            records_at_last_step = reading.records
            for step in steps:
                self._steps.append(step)
                chars += len(step.text) + len(step.pasted) + len(step.subject) + len(step.error)
            if len(self._steps) < _BATCH_STEPS and chars < _BATCH_CHARS:
                continue
            self._save_batch(reading, is_last=False)
            chars = 0
            if time.monotonic() > self._look.deadline and not reading.starts_over:
                return False
        self._progress.records_since_step = reading.records - records_at_last_step
        self._save_batch(reading, is_last=True)
        return True

    def _save_batch(self, reading: Reading, *, is_last: bool) -> None:
        steps = [_make_storable(step) for step in self._steps]
        self._steps.clear()
        self._advance(reading, steps, is_last=is_last)
        with atomic(self._db):
            if self._source.file.is_prompt_log:
                drafts = self._draft_logged_prompts(steps)
            else:
                self._note_conversations(steps)
                drafts = self._draft_turns(steps, self._progress.drafting)
            self._store(drafts)
            if reading.is_rewound:
                self._turn_keys.extend(draft.key for draft in drafts)
            if reading.is_rewound and is_last:
                self._drop_rewound_turns()
            # A bookmark past the rewind would hide it from the next reading, after a kill.
            if is_last or not reading.is_rewound:
                save_progress(self._db, self._progress)

    def _advance(self, reading: Reading, steps: list[Step], *, is_last: bool) -> None:
        progress = self._progress
        progress.bookmark = reading.bookmark()
        progress.size = self._source.file.size if is_last else UNFINISHED
        progress.modified_ns = self._source.file.modified_ns
        progress.is_unreadable = False
        progress.typed_steps += sum(step.kind in TYPED_KINDS for step in steps)
        records, unknown_records, damaged_records = self._saved_counts
        progress.records += reading.records - records
        progress.unknown_records += reading.unknown_records - unknown_records
        progress.damaged_records += reading.damaged_records - damaged_records
        self._saved_counts = (reading.records, reading.unknown_records, reading.damaged_records)

    def _draft_turns(self, steps: list[Step], state: DraftingState) -> list[TurnDraft]:
        source = self._source
        drafter = Drafter(source.client, self._look.locator, source.file, state)
        for step in steps:
            drafter.add_step(step)
        return drafter.take_drafts()

    def _draft_logged_prompts(self, steps: list[Step]) -> list[TurnDraft]:
        client = self._source.client
        # Any line may be needed once another project is on, as its transcript may be gone by then.
        self._progress.skipped_under = self._look.coverage.key
        drafts = {}
        for step in steps:
            if prompt_log.is_missing_prompt(self._db, client, step, self._look.present_files):
                location = self._look.locator.locate(step.folder, step.at, self._source.file)
                key = step_key(client, step.id)
                drafts[key] = TurnDraft(key, location, step)
        return list(drafts.values())

    def _note_conversations(self, steps: list[Step]) -> None:
        last_times = {step.conversation: step.at for step in steps}
        prompt_log.note_transcribed(self._db, self._source.client, self._source.key, last_times)

    def _store(self, drafts: list[TurnDraft]) -> None:
        client = self._source.client
        coverage = self._look.coverage
        placed_drafts = []
        for draft in erasure.drop_forgotten_drafts(self._db, client, drafts):
            is_expired = draft.first_step.at < coverage.oldest_ms
            if not is_expired:
                note_earlier(self._db, client, draft)
            if is_expired or not coverage.includes(draft.location.place):
                self._progress.skipped_under = coverage.key
            else:
                placed_drafts.append((draft, self._look.locator.store(draft.location)))
        store_drafts(self._db, client, placed_drafts, is_from_log=self._source.file.is_prompt_log)

    def _drop_rewound_turns(self) -> None:
        sql = f"""DELETE FROM history_turns WHERE key NOT {in_json_list(":kept")}
            AND conversation_id IN (
                SELECT conversation_id FROM history_turns WHERE key {in_json_list(":known")})"""
        known_keys = json_list([*self._earlier_turn_keys, *self._turn_keys])
        execute(self._db, sql, {"kept": json_list(self._turn_keys), "known": known_keys})


def _make_storable(step: Step) -> Step:
    """A damaged record may have an id or a time that can't be stored or shown."""
    earliest, latest = clock.MS_RANGE
    session = step.conversation
    if earliest < step.at < latest and len(session) <= _SESSION_CHARS and session.isprintable():
        return step
    at = step.at if earliest < step.at < latest else 0
    return step._replace(conversation=printable(session[:_SESSION_CHARS]), at=at)
