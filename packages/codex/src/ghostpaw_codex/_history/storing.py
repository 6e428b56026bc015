"""Storing drafts as turns. All text is redacted here. Storing a draft twice changes nothing."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ghostpaw_codex._history.drafts import DraftCommand, TurnDraft
from ghostpaw_codex._history.keys import step_key
from ghostpaw_codex._history.schema import TURN_INDEX
from ghostpaw_codex._history.text_limits import COMMAND_CHARS, ERROR_CHARS, TERMINAL_COLOUR
from ghostpaw_core import limits
from ghostpaw_core.clients import TYPED_KINDS, Step
from ghostpaw_core.storage import (
    execute,
    extra_terms,
    fetch_column,
    fetch_row,
    fetch_value,
    in_json_list,
    insert,
    json_list,
    update,
)
from ghostpaw_core.text import printable
from ghostpaw_core.text.redaction import redact

_TYPED_CHARS = 20_000
_REPLY_CHARS = 4_000
_PASTED_CHARS = 2_000
_SUBJECT_CHARS = 500
_NAME_CHARS = 300
_MOST_FILES = 500
_ROWS_PER_STATEMENT = 100

Row = dict[str, Any]


def store_drafts(
    db: sqlite3.Connection,
    client: str,
    drafts: Sequence[tuple[TurnDraft, int]],
    *,
    is_from_log: bool,
) -> None:
    """Each draft comes with the id of its place. Call it in a transaction."""
    new_turns = []
    for draft, place_id in drafts:
        stored = fetch_row(db, "SELECT * FROM history_turns WHERE key = ?", (draft.key,))
        if stored:
            _extend_turn(db, stored, draft)
            _note_copy(db, client, stored, draft)
        elif not draft.is_continued:
            session = draft.first_step.conversation
            conversation_id = _ensure_conversation(db, client, session, place_id)
            new_turns.append(_build_turn_row(draft, conversation_id, is_from_log))
    _insert_rows(db, "history_turns", new_turns)
    _store_commands(db, client, [draft for draft, _ in drafts])


def clean_typed_text(step: Step) -> str:
    return _clean(step.text, _TYPED_CHARS)


def clean_subject(step: Step) -> str:
    return _clean(step.subject, _SUBJECT_CHARS)


def _clean(text: str, limit: int) -> str:
    if not text:
        return ""
    return printable(redact(TERMINAL_COLOUR.sub("", text), limit))


@lru_cache(maxsize=2_000)
def _clean_name(name: str) -> str:
    return _clean(name, _NAME_CHARS).replace("\n", " ")


def _ensure_conversation(db: sqlite3.Connection, client: str, session: str, place_id: int) -> int:
    sql = "SELECT id FROM history_conversations WHERE session = ? AND client = ? AND place_id = ?"
    conversation_id: int | None = fetch_value(db, sql, (session, client, place_id))
    if conversation_id:
        return conversation_id
    return insert(db, "history_conversations", client=client, session=session, place_id=place_id)


def _build_turn_row(draft: TurnDraft, conversation_id: int, is_from_log: bool) -> Row:
    step = draft.first_step
    row: Row = {
        "key": draft.key,
        "conversation_id": conversation_id,
        "kind": "untyped",
        "at": step.at,
        "replied_at": 0,
        "is_interrupted": False,
        "is_compacted": False,
        "is_from_log": is_from_log,
        "branch": _clean_name(step.branch),
        "typed": "",
        "subject": "",
        "pasted": "",
        "files": "",
        "reply": "",
    }
    return _add_draft(row, draft)


def _extend_turn(db: sqlite3.Connection, stored: sqlite3.Row, draft: TurnDraft) -> None:
    row = _add_draft(dict(stored), draft)
    changes = {name: value for name, value in row.items() if value != stored[name]}
    if changes:
        update(db, "history_turns", stored["id"], **changes)


def _add_draft(row: Row, draft: TurnDraft) -> Row:
    step = draft.first_step
    if step.kind in TYPED_KINDS:
        row["kind"] = step.kind
        row["typed"] = clean_typed_text(step)
        row["subject"] = clean_subject(step)
        row["pasted"] = _clean(step.pasted, _PASTED_CHARS)
    # A fork may have only the turn's earlier replies.
    if draft.reply and draft.reply.at >= row["replied_at"]:
        row["reply"] = _clean(draft.reply.text, _REPLY_CHARS)
        row["replied_at"] = draft.reply.at
    files = dict.fromkeys([*row["files"].splitlines(), *map(_clean_name, draft.files)])
    row["files"] = "\n".join(list(filter(None, files))[:_MOST_FILES])
    row["is_interrupted"] |= draft.is_interrupted
    row["is_compacted"] |= draft.is_compacted
    row["chars"] = sum(len(row[name]) for name in TURN_INDEX.columns)
    row["terms"] = extra_terms(*(row[name] for name in TURN_INDEX.columns))
    return row


def _note_copy(db: sqlite3.Connection, client: str, stored: sqlite3.Row, draft: TurnDraft) -> None:
    sql = "SELECT place_id FROM history_conversations WHERE id = ?"
    place_id = fetch_value(db, sql, (stored["conversation_id"],))
    conversation_id = _ensure_conversation(db, client, draft.first_step.conversation, place_id)
    if conversation_id != stored["conversation_id"]:
        sql = "INSERT OR IGNORE INTO history_turn_copies VALUES (?, ?)"
        execute(db, sql, (conversation_id, stored["id"]))


def _store_commands(db: sqlite3.Connection, client: str, drafts: Sequence[TurnDraft]) -> None:
    commands: dict[int, tuple[DraftCommand, int]] = {}
    for draft in drafts:
        if not draft.commands:
            continue
        turn_id = fetch_value(db, "SELECT id FROM history_turns WHERE key = ?", (draft.key,))
        # The turn may have been forgotten, or have expired.
        if turn_id is None:
            continue
        for command in draft.commands:
            commands[step_key(client, command.step.id)] = (command, turn_id)
    sql = f"SELECT key FROM history_commands WHERE key {in_json_list()}"
    for stored_key in fetch_column(db, sql, (json_list(commands),)):
        del commands[stored_key]
    rows = [_build_command_row(key, *command) for key, command in commands.items()]
    _insert_rows(db, "history_commands", rows)


def _build_command_row(key: int, command: DraftCommand, turn_id: int) -> Row:
    step = command.step
    if len(step.text) <= COMMAND_CHARS:
        text, text_terms = _prepare_short_command(step.text)
    else:
        text, text_terms = _prepare_command(step.text)
    error = _clean(step.error, ERROR_CHARS)
    exit_code = step.exit_code
    if exit_code is not None and abs(exit_code) > limits.MAX_INTEGER:
        exit_code = None
    return {
        "key": key,
        "turn_id": turn_id,
        "at": step.at,
        "edits_before": command.edits_before,
        "has_failed": step.has_failed,
        "exit_code": exit_code,
        "command": text,
        "error": error,
        "terms": " ".join(filter(None, [text_terms, extra_terms(error)])),
    }


def _prepare_command(command: str) -> tuple[str, str]:
    text = _clean(command, COMMAND_CHARS)
    return text, extra_terms(text)


# Agents run the same few commands again and again.
_prepare_short_command = lru_cache(maxsize=1_000)(_prepare_command)


def _insert_rows(db: sqlite3.Connection, table: str, rows: Sequence[Row]) -> None:
    """Many rows a statement, because FTS5 writes a new segment after each statement."""
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        batch = rows[start : start + _ROWS_PER_STATEMENT]
        names = list(batch[0])
        placeholders = ", ".join([f"({', '.join('?' * len(names))})"] * len(batch))
        values = [row[name] for row in batch for name in names]
        execute(db, f"INSERT INTO {table} ({', '.join(names)}) VALUES {placeholders}", values)
