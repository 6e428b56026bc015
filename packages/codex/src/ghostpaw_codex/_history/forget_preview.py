"""What forgetting a conversation would erase, and forgetting it only while that still holds."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._history.erasure import ErasedHistory, erase_conversation
from ghostpaw_codex._history.file import hold_writer_lock, open_history
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import find_place_ids
from ghostpaw_codex._history.queries import find_conversation, list_turn_ids
from ghostpaw_codex._history.update import update_locked
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list, snapshot

_LOCK_WAIT_SECONDS = 10


class Fork(NamedTuple):
    """A fork, a resumed copy or the original. It loses its `shared` turns, and keeps `others`."""

    id: str
    shared: int
    others: int


class ForgetPreview(NamedTuple):
    """`turn_ids` are those of every project. Of the forks, only the reader's are named.

    `version` changes with whatever would be erased.
    """

    turn_ids: list[int]
    turns_elsewhere: int
    commands: int
    forks: list[Fork]
    forks_elsewhere: int
    version: str


def preview_forgetting(
    db: sqlite3.Connection, client: str, session: str, place_ids: Sequence[int] | None
) -> ForgetPreview:
    with snapshot(db):
        turn_ids = list_turn_ids(db, client, session, None)
        own_ids = list_turn_ids(db, client, session, place_ids)
        ids = (json_list(turn_ids),)
        sql = f"""SELECT id, chars, replied_at,
                (SELECT count(*) FROM history_commands WHERE turn_id = t.id) AS commands,
                (SELECT count(*) FROM history_proposals WHERE turn_id = t.id)
            FROM history_turns t WHERE id {in_json_list()} ORDER BY id"""
        turns = fetch_rows(db, sql, ids)
        sql = f"""SELECT session, count(DISTINCT turn_id) AS shared FROM history_held_turns
            JOIN history_conversations c ON c.id = conversation_id
            WHERE turn_id {in_json_list()} AND session != ? GROUP BY session ORDER BY session"""
        shared_by_fork = {
            row["session"]: row["shared"] for row in fetch_rows(db, sql, (*ids, session))
        }
        forks = []
        for fork in shared_by_fork:
            held_ids = set(list_turn_ids(db, client, fork, place_ids))
            if shared := len(held_ids.intersection(turn_ids)):
                forks.append(Fork(fork, shared, len(held_ids) - shared))
    return ForgetPreview(
        turn_ids=turn_ids,
        turns_elsewhere=len(turn_ids) - len(own_ids),
        commands=sum(turn["commands"] for turn in turns),
        forks=forks,
        forks_elsewhere=len(shared_by_fork) - len(forks),
        version=str(make_key([tuple(turn) for turn in turns], shared_by_fork)),
    )


def forget_as_previewed(
    db: sqlite3.Connection, conversation: str, version: str, now: datetime
) -> ErasedHistory:
    """As `forget_conversation`, for one of the reader's project whose preview had that version."""
    with open_history(db) as history, hold_writer_lock(history.path, _LOCK_WAIT_SECONDS):
        update_locked(history, now)
        place_ids = find_place_ids(history, None)
        client, session = find_conversation(history.db, conversation, place_ids)
        if preview_forgetting(history.db, client, session, place_ids).version != version:
            raise ConflictError(
                "The conversation has changed since you opened the page, so nothing was erased.",
                recovery="Look at what would go now, before you try again.",
            )
        return erase_conversation(history.db, client, session)
