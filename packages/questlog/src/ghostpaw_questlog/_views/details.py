"""One record with all that hangs on it. A hidden one is missing, unless `include_deleted`."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.storage import snapshot
from ghostpaw_questlog._quests.rewards import rewards_of
from ghostpaw_questlog._records.loading import (
    build,
    extend,
    load_quest,
    load_questlines,
    load_quests,
    load_rumors,
)
from ghostpaw_questlog._records.results import (
    Note,
    Quest,
    QuestDetail,
    QuestlineDetail,
    QuestRef,
    RepeatableQuestDetail,
    RumorDetail,
    RumorOutputs,
)
from ghostpaw_questlog._records.tables import QUESTLINES, QUESTS, REPEATABLES, RUMORS, instant
from ghostpaw_questlog._recurrence.series import Series

_LATEST_QUESTS = 5


def get_quest_detail(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> QuestDetail:
    """A quest with its unlocks in both directions, follow-ups, rewards and notes.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden without `include_deleted`.
    """
    linked = "id IN (SELECT {}_quest_id FROM questlog_unlocks WHERE {}_quest_id = ?)".format
    notes = "SELECT * FROM questlog_notes WHERE quest_id = ? ORDER BY created_at, id"
    with snapshot(db):
        QUESTS.fetch(db, quest_id, hidden=include_deleted)
        return extend(
            QuestDetail,
            load_quest(db, quest_id, instant(now)),
            prerequisites=_refs(db, linked("from", "to"), quest_id),
            dependents=_refs(db, linked("to", "from"), quest_id),
            followups=_refs(db, "spawned_by_quest_id = ?", quest_id),
            rewards=rewards_of(db, quest_id),
            notes=tuple(build(Note, row) for row in storage.rows(db, notes, (quest_id,))),
        )


def get_questline_detail(
    db: sqlite3.Connection,
    questline_id: int,
    *,
    limit: int | None = None,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> QuestlineDetail:
    """A questline with its progress and its quests, or the first `limit` of them.

    Raises:
        NotFoundError: The questline doesn't exist, or is hidden without `include_deleted`.
    """
    at = instant(now)
    with snapshot(db):
        QUESTLINES.fetch(db, questline_id, hidden=include_deleted)
        order_by = "resolved_at IS NOT NULL, id"
        quests = _quests(db, "questline_id", questline_id, at, order_by, limit)
        return extend(QuestlineDetail, load_questlines(db, [questline_id], at)[0], quests=quests)


def get_repeatable_quest_detail(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    *,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> RepeatableQuestDetail:
    """A repeatable with its due and skipped occurrences and its five latest quests.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden without `include_deleted`.
    """
    at = instant(now)
    skips = "SELECT occurrence_at FROM questlog_skips WHERE repeatable_id = ? ORDER BY 1"
    with snapshot(db):
        series = Series(db, REPEATABLES.fetch(db, repeatable_quest_id, hidden=include_deleted), at)
        skipped = map(series.from_stored, storage.column(db, skips, (series.id,)))
        origin, order_by = "spawned_from_repeatable_id", "spawned_for_at DESC"
        return extend(
            RepeatableQuestDetail,
            series.record(),
            due=tuple(map(series.occurrence, series.due)),
            skipped=tuple(map(clock.from_ms, skipped)),
            quests=_quests(db, origin, series.id, at, order_by, _LATEST_QUESTS),
        )


def get_rumor_detail(
    db: sqlite3.Connection,
    rumor_id: int,
    *,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> RumorDetail:
    """A rumor with what came of it.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden without `include_deleted`.
    """
    at = instant(now)
    lines = "SELECT id FROM questlog_questlines WHERE source_rumor_id = ? AND deleted_at IS NULL"
    with snapshot(db):
        RUMORS.fetch(db, rumor_id, hidden=include_deleted)
        questlines = load_questlines(db, storage.column(db, lines, (rumor_id,)), at)
        quests = _quests(db, "source_rumor_id", rumor_id, at, "id", None)
        outputs = RumorOutputs(next(iter(questlines), None), quests)
        return extend(RumorDetail, load_rumors(db, [rumor_id], at)[0], outputs=outputs)


def get_rumor_outputs(
    db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None
) -> RumorOutputs:
    """The questline and quests that settling a rumor created.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden.
    """
    return get_rumor_detail(db, rumor_id, now=now).outputs


def _refs(db: sqlite3.Connection, condition: str, quest_id: int) -> tuple[QuestRef, ...]:
    sql = f"""SELECT id, title, state FROM questlog_quests
        WHERE {condition} AND deleted_at IS NULL ORDER BY id"""
    return tuple(QuestRef(*row) for row in storage.rows(db, sql, (quest_id,)))


def _quests(
    db: sqlite3.Connection, column: str, owner: int, now: int, order_by: str, limit: int | None
) -> tuple[Quest, ...]:
    sql = f"""SELECT id FROM questlog_quests WHERE {column} = ? AND deleted_at IS NULL
        ORDER BY {order_by} LIMIT ?"""
    most = -1 if limit is None else limits.integer(limit, "limit")
    return tuple(load_quests(db, storage.column(db, sql, (owner, most)), now))
