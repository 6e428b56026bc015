"""What the person typed in one conversation, for its agent after a compaction.

The transcript is read too, as the store may be behind or locked. Nothing is written.
"""

import sqlite3
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._history.bookmarks import load_progress
from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.drafts import Drafter, DraftingState, TurnDraft
from ghostpaw_codex._history.file import History, open_history
from ghostpaw_codex._history.keys import conversation_key, make_key
from ghostpaw_codex._history.places import find_place_ids, load_places
from ghostpaw_codex._history.placing import Locator
from ghostpaw_codex._history.storing import clean_subject, clean_typed_text
from ghostpaw_core.clients import TYPED_KINDS, Client, TranscriptFile, Transcripts
from ghostpaw_core.storage import fetch_rows, fetch_value
from ghostpaw_core.storage.checkpoints import busy_timeout

# Each client names a transcript with at least this much of the conversation's id.
_ID_CHARS_IN_FILE_NAME = 8
# Of a larger file, only what the store hasn't read is read.
_LARGE_FILE_BYTES = 20_000_000
_READING_SECONDS = 3


class TypedText(NamedTuple):
    at: int
    kind: str
    text: str
    subject: str


class Recap(NamedTuple):
    """`texts` are in order. `compacted_at` is the time of the transcript's last compaction."""

    texts: list[TypedText]
    compacted_at: int | None


def read_recap(db: sqlite3.Connection, client: Client, session: str, now: datetime) -> Recap | None:
    """With what the conversation was resumed from. None if history is off, or has forgotten it."""
    with open_history(db) as history, busy_timeout(history.db, 0):
        coverage = Coverage(history, now)
        if coverage.is_example:
            return None
        if not is_on_in(history, coverage, None, find_place_ids(history, None)):
            return None
        if _is_forgotten(history, conversation_key(client.name, session)):
            return None
        texts = _load_stored_texts(history, coverage, client.name, session)
        compacted_at = None
        for draft in _read_own_drafts(history, client, session):
            step = draft.first_step
            if step.kind == "compaction":
                compacted_at = step.at
            elif _may_be_kept(history, coverage, client.name, draft):
                text = clean_typed_text(step)
                texts[draft.key] = TypedText(step.at, step.kind, text, clean_subject(step))
    kept = [typed for typed in texts.values() if typed.text and typed.at >= coverage.oldest_ms]
    return Recap(sorted(kept, key=lambda typed: typed.at), compacted_at)


def _load_stored_texts(
    history: History, coverage: Coverage, client: str, session: str
) -> dict[int, TypedText]:
    """By the turn's key."""
    sql = """SELECT key, place_id, at, kind, typed, subject FROM history_conversations c
        JOIN history_held_turns h ON h.conversation_id = c.id JOIN history_turns t ON t.id = turn_id
        WHERE session = ? AND client = ? ORDER BY t.id"""
    rows = fetch_rows(history.db, sql, (session, client))
    places = load_places(history.db)
    texts = {}
    for key, place_id, *fields in rows:
        if place_id in places and coverage.includes(places[place_id]):
            texts[key] = TypedText(*fields)
    return texts


def _read_own_drafts(history: History, client: Client, session: str) -> Iterator[TurnDraft]:
    transcripts = client.load_transcripts()
    if transcripts is None:
        return
    for file in transcripts.list_files():
        name = Path(file.path).name
        if session[:_ID_CHARS_IN_FILE_NAME] not in name or file.is_prompt_log:
            continue
        for draft in _read_drafts(history, client.name, transcripts, file):
            # In its own file, what a conversation resumes may keep the earlier id.
            if draft.first_step.conversation == session or name == f"{session}.jsonl":
                yield draft


def _read_drafts(
    history: History, client: str, transcripts: Transcripts, file: TranscriptFile
) -> Iterator[TurnDraft]:
    """One for each typed text and each compaction."""
    bookmark = None
    state = DraftingState()
    if file.size > _LARGE_FILE_BYTES and (stored := load_progress(history.db, make_key(file.path))):
        bookmark = stored.bookmark
        state = stored.drafting
    drafter = Drafter(client, Locator(history, is_read_only=True), file, state)
    deadline = time.monotonic() + _READING_SECONDS
    for steps in transcripts.read(file, bookmark):
        for step in steps:
            if step.kind in TYPED_KINDS or step.kind == "compaction":
                drafter.add_step(step)
                yield from drafter.take_drafts()
        if time.monotonic() > deadline:
            return


def _may_be_kept(history: History, coverage: Coverage, client: str, draft: TurnDraft) -> bool:
    session_key = conversation_key(client, draft.first_step.conversation)
    if _is_forgotten(history, draft.key) or _is_forgotten(history, session_key):
        return False
    return coverage.includes(draft.location.place)


def _is_forgotten(history: History, key: int) -> bool:
    return bool(fetch_value(history.db, "SELECT 1 FROM history_forgotten WHERE key = ?", (key,)))
