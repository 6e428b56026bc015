"""Creating, changing and archiving questlines."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.questlines.questline import (
    Questline,
    QuestlineDetail,
    QuestlineInput,
)
from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines
from ghostpaw_questlog._entities.quests.planning import insert_plan
from ghostpaw_questlog._entities.quests.quest import QuestInput
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.shared.building import extend_record, times_in_ms
from ghostpaw_questlog._entities.shared.checks import check_flag
from ghostpaw_questlog._entities.shared.keywords import check_field_names, without_kept
from ghostpaw_questlog._entities.shared.plain_fields import to_columns
from ghostpaw_questlog._entities.shared.privacy import inherited_from
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES
from ghostpaw_questlog._entities.shared.times import (
    When,
    check_order,
    keep_first_time,
    keep_stored_order,
    now_ms,
)


def create_questline(
    db: sqlite3.Connection,
    title: str,
    *,
    description: str | None = None,
    starts_at: When | None = None,
    due_at: When | None = None,
    quests: Iterable[QuestInput] = (),
    external_id: str | None = None,
    private: bool = False,
    scope: str | None = None,
    now: datetime | None = None,
) -> QuestlineDetail:
    """Create a questline, with its quests and their unlocks if given: all of it or nothing.

    Raises:
        NotFoundError: A questline or prerequisite that it names doesn't exist, or is hidden.
        InvalidStateError: A questline that it names is archived.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    timestamp = now_ms(now)
    origin: dict[str, Any] = {"private": check_flag(private, "private")}
    origin["scope"] = scopes.resolve_for_writing(db, scope)
    questline = QuestlineInput(
        title=title,
        description=description,
        starts_at=starts_at,
        due_at=due_at,
        external_id=external_id,
    )
    with atomic(db):
        questline_id = insert_questline(db, questline, timestamp, **origin)
        origin["private"] = inherited_from(private)
        ids = insert_plan(db, quests, timestamp, questline_id=questline_id, **origin)
        new_questline = load_questlines(db, [questline_id], timestamp)[0]
        return extend_record(
            QuestlineDetail, new_questline, quests=tuple(load_quests(db, ids, timestamp))
        )


def update_questline(
    db: sqlite3.Connection,
    questline_id: int,
    *,
    title: str | Keep = KEEP,
    description: str | Keep | None = KEEP,
    starts_at: When | Keep | None = KEEP,
    due_at: When | Keep | None = KEEP,
    now: datetime | None = None,
) -> Questline:
    """Change a questline. A field left out is kept, and None clears it.

    Raises:
        NotFoundError: The questline doesn't exist, or is hidden.
        InvalidInputError: It would be due before it starts.
    """
    changes = without_kept(title=title, description=description, starts_at=starts_at, due_at=due_at)
    values = to_columns(Questline, changes)
    with atomic(db):
        row = QUESTLINES.fetch(db, questline_id)
        questline = load_questlines(db, [questline_id], now_ms(now))[0]
        local_times = times_in_ms(questline, "starts_at", "due_at")
        keep_stored_order(values, row, local_times, "starts_at", "due_at")
        return _change_questline(db, row, now_ms(now), **values)


def archive_questline(
    db: sqlite3.Connection, questline_id: int, *, now: datetime | None = None
) -> Questline:
    """Close a questline to new work. Its quests stay as they are.

    Raises:
        NotFoundError: The questline doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = QUESTLINES.fetch(db, questline_id)
        return _change_questline(
            db, row, timestamp, archived_at=keep_first_time(row["archived_at"], timestamp)
        )


def unarchive_questline(
    db: sqlite3.Connection, questline_id: int, *, now: datetime | None = None
) -> Questline:
    """Open an archived questline to new work again.

    Raises:
        NotFoundError: The questline doesn't exist, or is hidden.
    """
    with atomic(db):
        return _change_questline(
            db, QUESTLINES.fetch(db, questline_id), now_ms(now), archived_at=None
        )


def insert_questline(
    db: sqlite3.Connection, questline: QuestlineInput, now: int, **origin: Any
) -> int:
    fields = check_field_names(questline, QuestlineInput.__annotations__, "questline")
    values = to_columns(Questline, {"title": None, **fields})
    check_order(values, "starts_at", "due_at")
    return QUESTLINES.add(db, now, **values, **origin)


def _change_questline(
    db: sqlite3.Connection, row: sqlite3.Row, now: int, /, **values: Any
) -> Questline:
    QUESTLINES.change(db, row, now, **values)
    return load_questlines(db, [row["id"]], now)[0]
