"""Erasing turns from the file's bytes. A forgotten one leaves a key, so that it can't come back."""

import sqlite3
from collections.abc import Iterable, Sequence

from ghostpaw_codex._history.bookmarks import mark_all_as_skipped
from ghostpaw_codex._history.coverage import Coverage
from ghostpaw_codex._history.drafts import TurnDraft
from ghostpaw_codex._history.keys import conversation_key, second_key
from ghostpaw_codex._history.places import count_stored, places_parameter, visible_sql
from ghostpaw_codex._history.schema import INDEXES
from ghostpaw_core.records.frozen import record
from ghostpaw_core.storage import (
    atomic,
    erasure_pending,
    execute,
    execute_many,
    fetch_column,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
    mark_erased,
)


@record
class ErasedHistory:
    """`shared_turns` were also in a fork or a resumed copy, which has lost them too.

    If it `is_pending`, an open transaction or a full disk keeps the text in the file for now.
    """

    conversations: int
    turns: int
    shared_turns: int = 0
    is_pending: bool = False


def erase_conversation(db: sqlite3.Connection, client: str, session: str) -> ErasedHistory:
    sql = """SELECT DISTINCT t.id, t.key, t.at FROM history_conversations c
        JOIN history_held_turns h ON h.conversation_id = c.id JOIN history_turns t ON t.id = turn_id
        WHERE session = ? AND client = ?"""
    with atomic(db):
        turns = fetch_rows(db, sql, (session, client))
        turn_ids = json_list(turn["id"] for turn in turns)
        sql = f"""SELECT count(DISTINCT turn_id) FROM history_turn_copies
            WHERE turn_id {in_json_list()}"""
        shared_turns = fetch_value(db, sql, (turn_ids,))
        _add_forgotten(db, [conversation_key(client, session)])
        for turn in turns:
            _add_forgotten(db, [turn["key"], second_key(client, turn["at"])])
        execute(db, f"DELETE FROM history_turns WHERE id {in_json_list()}", (turn_ids,))
        _clear_remains(db)
    return ErasedHistory(1, len(turns), shared_turns, erasure_pending(db))


def erase_places(db: sqlite3.Connection, place_ids: Sequence[int] | None) -> ErasedHistory:
    """Erase the conversations of these places, or of all. They may be read again later."""
    conversations, turns = count_stored(db, place_ids)
    sql = f"DELETE FROM history_conversations WHERE {visible_sql()}"
    execute(db, sql, places_parameter(place_ids))
    _clear_remains(db)
    return ErasedHistory(conversations, turns)


def erase_expired(db: sqlite3.Connection, coverage: Coverage) -> int:
    """Returns how many turns were too old."""
    if not has_expired_turns(db, coverage):
        return 0
    with atomic(db):
        count = execute(
            db, "DELETE FROM history_turns WHERE at < ?", (coverage.oldest_ms,)
        ).rowcount
        mark_all_as_skipped(db, coverage.key)
        _clear_remains(db)
    return count


def has_expired_turns(db: sqlite3.Connection, coverage: Coverage) -> bool:
    sql = "SELECT 1 FROM history_turns WHERE at < ? LIMIT 1"
    return bool(fetch_value(db, sql, (coverage.oldest_ms,)))


def drop_forgotten_drafts(
    db: sqlite3.Connection, client: str, drafts: Sequence[TurnDraft]
) -> list[TurnDraft]:
    """The others. A forgotten conversation that goes on has its new turns forgotten too."""
    sessions = {draft.first_step.conversation for draft in drafts}
    session_keys = {session: conversation_key(client, session) for session in sessions}
    keys = [*session_keys.values(), *(draft.key for draft in drafts)]
    sql = f"SELECT key FROM history_forgotten WHERE key {in_json_list()}"
    forgotten = set(fetch_column(db, sql, (json_list(keys),)))

    kept = []
    new_keys = []
    for draft in drafts:
        if draft.key in forgotten:
            continue
        if session_keys[draft.first_step.conversation] not in forgotten:
            kept.append(draft)
        elif not draft.is_continued:
            new_keys.append(draft.key)
    if new_keys:
        _add_forgotten(db, new_keys)
        # A fork of it may have been read first.
        sql = f"DELETE FROM history_turns WHERE key {in_json_list()}"
        if execute(db, sql, (json_list(new_keys),)).rowcount:
            mark_erased(db, *INDEXES)
    return kept


def _add_forgotten(db: sqlite3.Connection, keys: Iterable[int]) -> None:
    sql = "INSERT OR IGNORE INTO history_forgotten VALUES (?)"
    execute_many(db, sql, [(key,) for key in keys])


def _clear_remains(db: sqlite3.Connection) -> None:
    """Delete the ids and folders that nothing needs any more, and have the file rewritten."""
    sql = """DELETE FROM history_conversations
        WHERE id NOT IN (SELECT conversation_id FROM history_held_turns)"""
    execute(db, sql)
    sql = """DELETE FROM history_places
        WHERE switch IS NULL AND id NOT IN (SELECT place_id FROM history_conversations)"""
    execute(db, sql)
    mark_erased(db, *INDEXES)
