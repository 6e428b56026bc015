"""Capturing a rumor, which is open until it is settled or dismissed."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.questlines.questline import QuestlineInput
from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines
from ghostpaw_questlog._entities.questlines.questline_writes import insert_questline
from ghostpaw_questlog._entities.quests.planning import insert_plan
from ghostpaw_questlog._entities.quests.quest import QuestInput
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.rumors.rumor import Rumor, Settlement
from ghostpaw_questlog._entities.rumors.rumor_reads import load_rumors
from ghostpaw_questlog._entities.shared.checks import check_flag
from ghostpaw_questlog._entities.shared.keywords import without_kept
from ghostpaw_questlog._entities.shared.plain_fields import to_columns
from ghostpaw_questlog._entities.shared.privacy import BY_CHOICE, inherited_from
from ghostpaw_questlog._entities.shared.record_table import RUMORS
from ghostpaw_questlog._entities.shared.times import keep_first_time, now_ms


def capture_rumor(
    db: sqlite3.Connection,
    title: str,
    *,
    details: str | None = None,
    private: bool = False,
    scope: str | None = None,
    now: datetime | None = None,
) -> Rumor:
    """Write down something that may become work, without deciding yet."""
    timestamp = now_ms(now)
    values = to_columns(Rumor, {"title": title, "details": details, "private": private})
    with atomic(db):
        rumor_id = RUMORS.add(db, timestamp, scope=scopes.resolve_for_writing(db, scope), **values)
        return load_rumors(db, [rumor_id], timestamp)[0]


def update_rumor(
    db: sqlite3.Connection,
    rumor_id: int,
    *,
    title: str | Keep = KEEP,
    details: str | Keep | None = KEEP,
    now: datetime | None = None,
) -> Rumor:
    """Reword a rumor that hasn't been settled.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden.
        InvalidStateError: It is settled.
    """
    values = to_columns(Rumor, without_kept(title=title, details=details))
    with atomic(db):
        return _change_rumor(db, _fetch_unsettled(db, rumor_id), now_ms(now), **values)


def settle_rumor(
    db: sqlite3.Connection,
    rumor_id: int,
    *,
    questline: QuestlineInput | None = None,
    quests: Iterable[QuestInput] = (),
    private: bool = False,
    scope: str | None = None,
    now: datetime | None = None,
) -> Settlement:
    """Turn an open rumor into a questline, quests, both or nothing, at once and only once.

    With no scope named or current, what comes of it stays in the rumor's. It is private with
    `private`, or if the rumor is.

    Raises:
        NotFoundError: The rumor, or a record that a quest names, doesn't exist or is hidden.
        InvalidStateError: It is settled or dismissed, or a quest names an archived questline.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = _fetch_unsettled(db, rumor_id)
        if row["dismissed_at"] is not None:
            raise InvalidStateError(f"Rumor {rumor_id} was dismissed.", recovery="Reopen it first.")
        stored_scope = row["scope"]
        if scope or scopes.current_scope(db):
            stored_scope = scopes.resolve_for_writing(db, scope)
        privacy = inherited_from(row["private"])
        if check_flag(private, "private"):
            privacy = BY_CHOICE
        origin = {"scope": stored_scope, "source_rumor_id": rumor_id, "private": privacy}
        questline_id = None
        if questline is not None:
            questline_id = insert_questline(db, questline, timestamp, **origin)
            origin["private"] = inherited_from(privacy)
        ids = insert_plan(db, quests, timestamp, questline_id=questline_id, **origin)
        new_questline = None
        if questline_id is not None:
            # Loaded after its quests were added, as its progress counts them.
            new_questline = load_questlines(db, [questline_id], timestamp)[0]
        return Settlement(
            questline=new_questline,
            quests=tuple(load_quests(db, ids, timestamp)),
            rumor=_change_rumor(db, row, timestamp, settled_at=timestamp),
        )


def dismiss_rumor(db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None) -> Rumor:
    """Decide that nothing comes of a rumor for now. It can be reopened.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden.
        InvalidStateError: It is settled.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = _fetch_unsettled(db, rumor_id)
        return _change_rumor(
            db, row, timestamp, dismissed_at=keep_first_time(row["dismissed_at"], timestamp)
        )


def reopen_rumor(db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None) -> Rumor:
    """Take a dismissed rumor up again.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden.
        InvalidStateError: It is settled.
    """
    with atomic(db):
        return _change_rumor(db, _fetch_unsettled(db, rumor_id), now_ms(now), dismissed_at=None)


def _fetch_unsettled(db: sqlite3.Connection, rumor_id: int) -> sqlite3.Row:
    row = RUMORS.fetch(db, rumor_id)
    if row["settled_at"] is not None:
        raise InvalidStateError(
            f"Rumor {rumor_id} is already settled.", recovery="Inspect it to see what came of it."
        )
    return row


def _change_rumor(db: sqlite3.Connection, row: sqlite3.Row, now: int, /, **values: Any) -> Rumor:
    RUMORS.change(db, row, now, **values)
    return load_rumors(db, [row["id"]], now)[0]
