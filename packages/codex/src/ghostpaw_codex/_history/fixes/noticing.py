"""Storing each failure's key, and the retry that got past it, as history is read."""

import sqlite3
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ghostpaw_codex._history.fixes.changes import Change, find_change
from ghostpaw_codex._history.fixes.errors import (
    is_still_there,
    level_error,
    list_error_keys,
    make_error_key,
)
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.lesson_tables import ensure_lesson_row
from ghostpaw_core.storage import (
    atomic,
    execute,
    execute_many,
    fetch_rows,
    fetch_value,
    in_json_list,
    insert,
    json_list,
)
from ghostpaw_core.text.shell import list_simple_commands

# The agent may look around before it tries again.
_MOST_COMMANDS_UNTIL_RETRY = 5
_COMMANDS_PER_TRANSACTION = 2_000
# A shell ends with these if it can't run a program, or can't find it.
_NOT_RUN_CODES = (126, 127)

_parse_line = lru_cache(maxsize=256)(list_simple_commands)


class _Retry(NamedTuple):
    command_id: int
    change: Change
    has_worked: bool


def has_unnoticed_commands(db: sqlite3.Connection) -> bool:
    sql = "SELECT 1 FROM history_commands WHERE id > (SELECT command_id FROM history_noticed)"
    return bool(fetch_value(db, sql))


def notice_retries(db: sqlite3.Connection, deadline: float) -> bool:
    """Go over each conversation that has new commands. Returns whether that ended in time."""
    sql = f"""SELECT conversation_id, place_id, max(new.id) FROM (SELECT id, turn_id
            FROM history_commands WHERE id > (SELECT command_id FROM history_noticed)
            ORDER BY id LIMIT {_COMMANDS_PER_TRANSACTION}) new
        JOIN history_turns t ON t.id = turn_id
        JOIN history_conversations c ON c.id = conversation_id GROUP BY conversation_id"""
    while conversations := fetch_rows(db, sql):
        with atomic(db):
            for conversation_id, place_id, _ in conversations:
                _notice_in_conversation(db, conversation_id, place_id)
            last_id = max(command_id for _, _, command_id in conversations)
            execute(db, "UPDATE history_noticed SET command_id = ?", (last_id,))
        if time.monotonic() > deadline:
            return not has_unnoticed_commands(db)
    return True


def _notice_in_conversation(db: sqlite3.Connection, conversation_id: int, place_id: int) -> None:
    """All of it again, as a later command can show that an earlier retry was no fix."""
    sql = """SELECT run.id, edits_before, has_failed, exit_code, command, error
        FROM history_turns t JOIN history_commands run ON turn_id = t.id
        WHERE conversation_id = ? ORDER BY run.at, run.id"""
    runs = fetch_rows(db, sql, (conversation_id,))
    failed_ids = json_list(run["id"] for run in runs if run["has_failed"])
    execute(db, f"DELETE FROM history_retries WHERE command_id {in_json_list()}", (failed_ids,))
    for index, run in enumerate(runs):
        if run["has_failed"]:
            _notice_failure(db, run, runs[index + 1 :], place_id)


def _notice_failure(
    db: sqlite3.Connection, run: sqlite3.Row, later_runs: Sequence[sqlite3.Row], place_id: int
) -> None:
    keys = [(key, run["id"]) for key in list_error_keys(run["error"], _parse_line(run["command"]))]
    execute_many(db, "INSERT OR IGNORE INTO history_failures VALUES (?, ?)", keys)

    retry = _choose_retry(run, later_runs)
    if retry is None or _works_unchanged(retry.change, later_runs):
        return
    change = retry.change
    lines = level_error(run["error"], [change.failed])
    if not lines:
        return
    error_key = make_error_key(change.failed.words[0], lines)
    lesson_key = make_key(error_key, change.removed, change.added)
    insert(
        db,
        "history_retries",
        command_id=run["id"],
        retry_id=retry.command_id,
        lesson_id=ensure_lesson_row(db, "fix", lesson_key, place_id),
        error_key=error_key,
        has_worked=retry.has_worked,
        error_lines=json_list(lines),
        words=json_list(change.failed.words),
        removed=change.removed,
        added=change.added,
        wrapper_words=change.wrapper_words,
    )


def _choose_retry(run: sqlite3.Row, later_runs: Sequence[sqlite3.Row]) -> _Retry | None:
    """Of the next commands with no edit in between, the one most like it that got past the error.

    One that fails for another reason has got past it too, as when the tests now run and fail.
    """
    failed = _parse_line(run["command"])
    retries: dict[tuple[str, str], _Retry] = {}
    for later in later_runs[:_MOST_COMMANDS_UNTIL_RETRY]:
        if later["edits_before"] != run["edits_before"]:
            break
        retried = _parse_line(later["command"])
        change = find_change(failed, retried, run["error"])
        if change is None or later["exit_code"] in (None, *_NOT_RUN_CODES):
            continue
        if later["has_failed"] and is_still_there(run["error"], later["error"], failed + retried):
            continue
        has_worked = later["exit_code"] == 0 and not change.has_new_ending
        retry = _Retry(later["id"], change, has_worked)
        earlier = retries.get((change.removed, change.added))
        if earlier is None or _rank_retry(retry) > _rank_retry(earlier):
            retries[change.removed, change.added] = retry
    # Of equals the last, as `which tool` comes before the try that matters.
    return max(reversed(retries.values()), key=_rank_retry, default=None)


def _rank_retry(retry: _Retry) -> tuple[int, bool, bool]:
    return (retry.change.kept_words, retry.change.wrapper_words > 0, retry.has_worked)


def _works_unchanged(change: Change, later_runs: Sequence[sqlite3.Row]) -> bool:
    """Then something else mended it, such as an edit. But an added step may last, as `cd` does."""
    if " " in change.added:
        return False
    for later in later_runs:
        if later["exit_code"] != 0 or change.failed.words[0] not in later["command"]:
            continue
        if _parse_line(later["command"])[-1:] == [change.failed]:
            return True
    return False
