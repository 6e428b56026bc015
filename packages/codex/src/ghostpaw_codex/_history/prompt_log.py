"""A client's log of prompts outlives its transcripts. It fills in only what those didn't give."""

import sqlite3
from collections.abc import Collection, Mapping

from ghostpaw_codex._history.keys import conversation_key, second_key
from ghostpaw_codex._history.schema import INDEXES
from ghostpaw_codex._history.storing import clean_typed_text
from ghostpaw_core.clients import Step
from ghostpaw_core.storage import (
    execute,
    fetch_column,
    fetch_row,
    fetch_value,
    in_json_list,
    json_list,
    mark_erased,
)

# How far the log's time of a prompt may be from the transcript's.
_SAME_TEXT_MS = 60_000
_SAME_MOMENT_MS = 2_000


def note_transcribed(
    db: sqlite3.Connection, client: str, file_key: int, last_times: Mapping[str, int]
) -> None:
    """A transcript has given these conversations' steps, up to those times."""
    for session, last_at in last_times.items():
        key = conversation_key(client, session)
        _drop_logged_turns(db, client, session)
        sql = """INSERT INTO history_transcribed VALUES (:key, :file_key, :last_at)
            ON CONFLICT DO UPDATE SET file_key = :file_key, last_at = max(last_at, :last_at)"""
        execute(db, sql, {"key": key, "file_key": file_key, "last_at": last_at})


def is_missing_prompt(
    db: sqlite3.Connection, client: str, step: Step, present_files: Collection[int]
) -> bool:
    sql = "SELECT file_key, last_at FROM history_transcribed WHERE key = ?"
    transcript = fetch_row(db, sql, (conversation_key(client, step.conversation),))
    if transcript and transcript["file_key"] in present_files:
        return False
    was_seen = transcript and step.at <= transcript["last_at"]
    # Nothing is stored of one that was seen while its project was off. Without the prompt's folder,
    # there is no telling whether that is on by now.
    if was_seen and (not step.folder or _has_transcribed_turns(db, client, step.conversation)):
        return False
    # A fork has its original's prompts, also after the original's transcript is gone.
    return not _was_forgotten(db, client, step) and not _is_in_a_transcript(db, client, step)


def _drop_logged_turns(db: sqlite3.Connection, client: str, session: str) -> None:
    """The log has a conversation's first prompt a moment before the transcript exists."""
    sql = """DELETE FROM history_turns WHERE is_from_log AND conversation_id IN (
        SELECT id FROM history_conversations WHERE session = ? AND client = ?)"""
    if not execute(db, sql, (session, client)).rowcount:
        return
    # A log that names no folder may have given the words of a project that is off.
    sql = """DELETE FROM history_conversations WHERE session = ? AND client = ?
        AND place_id IN (SELECT id FROM history_places WHERE folder = '' AND kind = 'plain')
        AND id NOT IN (SELECT conversation_id FROM history_held_turns)"""
    if execute(db, sql, (session, client)).rowcount:
        mark_erased(db, *INDEXES)


def _has_transcribed_turns(db: sqlite3.Connection, client: str, session: str) -> bool:
    sql = """SELECT 1 FROM history_turns JOIN history_conversations c ON c.id = conversation_id
        WHERE session = ? AND client = ? AND NOT is_from_log"""
    return bool(fetch_value(db, sql, (session, client)))


def _was_forgotten(db: sqlite3.Connection, client: str, step: Step) -> bool:
    moments = range(step.at, step.at + _SAME_MOMENT_MS + 1, 1000)
    keys = json_list(second_key(client, at) for at in moments)
    sql = f"SELECT 1 FROM history_forgotten WHERE key {in_json_list()}"
    return bool(fetch_value(db, sql, (keys,)))


def _is_in_a_transcript(db: sqlite3.Connection, client: str, step: Step) -> bool:
    sql = """SELECT typed FROM history_turns JOIN history_conversations c ON c.id = conversation_id
        WHERE at BETWEEN ? AND ? AND NOT is_from_log AND client = ?"""
    texts = fetch_column(db, sql, (step.at - _SAME_TEXT_MS, step.at + _SAME_TEXT_MS, client))
    return bool(texts) and clean_typed_text(step) in texts
