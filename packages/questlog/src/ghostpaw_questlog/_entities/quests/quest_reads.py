"""Loading quests by id, with one query however many there are."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import snapshot
from ghostpaw_questlog._entities.claims.claim import CLAIMED_AT, LAST_SEEN, build_claim
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.quest import Note, Quest, QuestDetail, QuestRef
from ghostpaw_questlog._entities.shared.building import (
    build_record,
    extend_record,
    fetch_rows_by_id,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.tags import split_tag_names
from ghostpaw_questlog._entities.shared.times import now_ms

_NOTES = "SELECT * FROM questlog_notes WHERE quest_id = ? ORDER BY created_at, id"
_IS_PREREQUISITE = "id IN (SELECT from_quest_id FROM questlog_unlocks WHERE to_quest_id = ?)"
_IS_DEPENDENT = "id IN (SELECT to_quest_id FROM questlog_unlocks WHERE from_quest_id = ?)"
# The stored times are selected again as the reader's zone has them, and these later columns count.
_QUESTS = f"""
    SELECT q.*, {quest_sql.OWN_DUE} AS due_at, {quest_sql.NOT_BEFORE} AS not_before_at,
        {quest_sql.SLOT_START} AS scheduled_start_at, {quest_sql.SLOT_END} AS scheduled_end_at,
        {quest_sql.OCCURRENCE} AS spawned_for_at, {quest_sql.EFFORT} AS effort_seconds,
        iif(q.state = 'in_progress', json_array({CLAIMED_AT}, {LAST_SEEN}, (
            SELECT text FROM questlog_notes WHERE quest_id = q.id
            ORDER BY created_at DESC, id DESC LIMIT 1)), NULL) AS claim,
        {quest_sql.DUE} AS effective_due_at, {quest_sql.QUEST_MARKER} AS marker_id,
        {quest_sql.OVERDUE} AS overdue, {quest_sql.ACTIVE} AND {quest_sql.DEFERRED} AS deferred,
        (SELECT json_group_array(json_array(p.id, p.title, p.state))
            FROM {quest_sql.BLOCKERS} AND {quest_sql.ACTIVE}) AS blockers
    FROM json_each(:ids) wanted CROSS JOIN {quest_sql.QUESTS_IN_LINES}
    WHERE q.id = wanted.value"""


def load_quests(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Quest]:
    return [_build_quest(row) for row in fetch_rows_by_id(db, _QUESTS, ids, now)]


def _build_quest(row: Mapping[str, Any]) -> Quest:
    claim = None
    if row["claim"]:
        claim = build_claim(*json.loads(row["claim"]))
    return build_record(
        Quest,
        row,
        tags=split_tag_names(row["tag_names"]),
        overdue=bool(row["overdue"]),
        deferred=bool(row["deferred"]),
        blockers=tuple(QuestRef(*blocker) for blocker in json.loads(row["blockers"])),
        claim=claim,
    )


def load_quest(db: sqlite3.Connection, quest_id: int, now: int) -> Quest:
    return load_quests(db, [quest_id], now)[0]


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
    # Imported here, as hooks load this module and are timed by their imports.
    from ghostpaw_questlog._entities.rewards.quest_rewards import load_rewards

    with snapshot(db):
        QUESTS.fetch(db, quest_id, hidden=include_deleted)
        return extend_record(
            QuestDetail,
            load_quest(db, quest_id, now_ms(now)),
            prerequisites=_load_refs(db, _IS_PREREQUISITE, quest_id),
            dependents=_load_refs(db, _IS_DEPENDENT, quest_id),
            followups=_load_refs(db, "spawned_by_quest_id = ?", quest_id),
            rewards=load_rewards(db, quest_id),
            notes=tuple(
                build_record(Note, row) for row in storage.fetch_rows(db, _NOTES, (quest_id,))
            ),
        )


def list_resolved_prerequisites(db: sqlite3.Connection, quest: Quest, now: int) -> list[Quest]:
    """The latest first. None is from a project other than the quest's or the caller's."""
    sql = f"""SELECT id FROM questlog_quests
        WHERE {_IS_PREREQUISITE} AND resolved_at IS NOT NULL AND deleted_at IS NULL
            AND (scope IS NULL OR scope IN (?, ?)) ORDER BY resolved_at DESC"""
    ids = storage.fetch_column(db, sql, (quest.id, quest.scope, scope.current_scope(db)))
    return load_quests(db, ids, now)


def _load_refs(db: sqlite3.Connection, condition: str, quest_id: int) -> tuple[QuestRef, ...]:
    sql = f"""SELECT id, title, state FROM questlog_quests
        WHERE {condition} AND deleted_at IS NULL ORDER BY id"""
    return tuple(QuestRef(*row) for row in storage.fetch_rows(db, sql, (quest_id,)))


def load_quests_of(
    db: sqlite3.Connection, column: str, owner: int, now: int, order_by: str, limit: int | None
) -> tuple[Quest, ...]:
    """The visible quests whose `column` names the record `owner`."""
    sql = f"""SELECT id FROM questlog_quests WHERE {column} = ? AND deleted_at IS NULL
        ORDER BY {order_by} LIMIT ?"""
    row_limit = quest_sql.NO_LIMIT
    if limit is not None:
        row_limit = limits.integer(limit, "limit")
    ids = storage.fetch_column(db, sql, (owner, row_limit))
    return tuple(load_quests(db, ids, now))
