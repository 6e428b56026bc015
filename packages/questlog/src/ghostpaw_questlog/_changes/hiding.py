"""Soft deletion. A hidden record leaves every list and search until it is restored."""

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.claims.stepping_in import check_not_held
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.rumors.rumor_reads import load_rumors
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.times import keep_first_time, now_ms

R = TypeVar("R")


def soft_delete_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Hide a quest. It stops blocking its dependents.

    Raises:
        NotFoundError: The quest doesn't exist.
        ConflictError: Someone else holds it, and there is no `force`.
    """
    with atomic(db):
        check_not_held(db, [QUESTS.fetch(db, quest_id, hidden=True)], worker, force=force)
        return _set_hidden(db, QUESTS, load_quests, quest_id, now, hidden=True)


def restore_quest(db: sqlite3.Connection, quest_id: int, *, now: datetime | None = None) -> Quest:
    """Bring a hidden quest back, with its unlocks, tags, notes and rewards.

    Raises:
        NotFoundError: The quest doesn't exist.
    """
    return _set_hidden(db, QUESTS, load_quests, quest_id, now, hidden=False)


def soft_delete_questline(
    db: sqlite3.Connection, questline_id: int, *, now: datetime | None = None
) -> Questline:
    """Hide a questline. Its quests stay visible, and no longer inherit its due time.

    Raises:
        NotFoundError: The questline doesn't exist.
    """
    return _set_hidden(db, QUESTLINES, load_questlines, questline_id, now, hidden=True)


def restore_questline(
    db: sqlite3.Connection, questline_id: int, *, now: datetime | None = None
) -> Questline:
    """Bring a hidden questline back, with its quests.

    Raises:
        NotFoundError: The questline doesn't exist.
    """
    return _set_hidden(db, QUESTLINES, load_questlines, questline_id, now, hidden=False)


def soft_delete_rumor(
    db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None
) -> Rumor:
    """Hide a rumor. What came of it stays.

    Raises:
        NotFoundError: The rumor doesn't exist.
    """
    return _set_hidden(db, RUMORS, load_rumors, rumor_id, now, hidden=True)


def restore_rumor(db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None) -> Rumor:
    """Bring a hidden rumor back.

    Raises:
        NotFoundError: The rumor doesn't exist.
    """
    return _set_hidden(db, RUMORS, load_rumors, rumor_id, now, hidden=False)


def soft_delete_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Hide a repeatable, which stops it. The quests that it has spawned stay.

    Raises:
        NotFoundError: The repeatable doesn't exist.
    """
    return _set_hidden(db, REPEATABLES, load_repeatables, repeatable_quest_id, now, hidden=True)


def restore_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Bring a hidden repeatable back. It catches up as though it had never been away.

    Raises:
        NotFoundError: The repeatable doesn't exist.
    """
    return _set_hidden(db, REPEATABLES, load_repeatables, repeatable_quest_id, now, hidden=False)


def _set_hidden(
    db: sqlite3.Connection,
    table: RecordTable,
    load: Callable[[sqlite3.Connection, Iterable[int], int], list[R]],
    record_id: int,
    now: datetime | None,
    *,
    hidden: bool,
) -> R:
    timestamp = now_ms(now)
    with atomic(db):
        row = table.fetch(db, record_id, hidden=True)
        deleted_at = None
        if hidden:
            deleted_at = keep_first_time(row["deleted_at"], timestamp)
        table.change(db, row, timestamp, deleted_at=deleted_at)
        return load(db, [record_id], timestamp)[0]
