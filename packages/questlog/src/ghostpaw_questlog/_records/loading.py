"""Turning ids into records, with one query however many there are."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from ghostpaw_core import storage
from ghostpaw_core.clock import from_ms, to_ms
from ghostpaw_questlog._records import days, derived, reminders
from ghostpaw_questlog._records.results import Claim, Progress, Quest, Questline, QuestRef, Rumor
from ghostpaw_questlog._records.tag_links import split_names

R = TypeVar("R")

_QUESTS = f"""
    SELECT q.*, {derived.OWN_DUE} AS due_at, {derived.NOT_BEFORE} AS not_before_at,
        {derived.SLOT_START} AS scheduled_start_at, {derived.SLOT_END} AS scheduled_end_at,
        {derived.OCCURRENCE} AS spawned_for_at,
        iif(q.state = 'in_progress', json_array({derived.CLAIMED_AT}, {derived.LAST_SEEN}, (
            SELECT text FROM questlog_notes WHERE quest_id = q.id
            ORDER BY created_at DESC, id DESC LIMIT 1)), NULL) AS claim,
        {derived.DUE} AS effective_due_at, {derived.QUEST_MARKER} AS marker_id,
        {derived.OVERDUE} AS overdue, {derived.ACTIVE} AND {derived.DEFERRED} AS deferred,
        (SELECT json_group_array(json_array(p.id, p.title, p.state))
            FROM {derived.BLOCKERS} AND {derived.ACTIVE}) AS blockers
    FROM json_each(:ids) wanted CROSS JOIN {derived.QUESTS_IN_LINES}
    WHERE q.id = wanted.value"""

_PROGRESS = f"""
    SELECT json_array(count(*), total(q.state = 'open'), total(q.state = 'in_progress'),
        total(q.state = 'done'), total(q.state = 'abandoned'),
        count(*) FILTER (WHERE {derived.AVAILABLE}), count(*) FILTER (WHERE {derived.OVERDUE}))
    FROM questlog_quests q WHERE q.questline_id = l.id AND q.deleted_at IS NULL"""

_QUESTLINES = f"""
    SELECT l.*, {derived.LINE_DUE} AS due_at, {days.start_sql("l.starts_at")} AS starts_at,
        ({_PROGRESS}) AS progress
    FROM json_each(:ids) wanted CROSS JOIN questlog_questlines l WHERE l.id = wanted.value"""

_RUMORS = f"""
    SELECT q.*, {derived.RUMOR_STATE} AS state, {derived.RUMOR_MARKER} AS marker_id
    FROM json_each(:ids) wanted CROSS JOIN questlog_rumors q WHERE q.id = wanted.value"""


def load_quests(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Quest]:
    return [
        build(
            Quest,
            row,
            tags=split_names(row["tag_names"]),
            all_day=bool(row["all_day"]),
            overdue=bool(row["overdue"]),
            deferred=bool(row["deferred"]),
            blockers=tuple(QuestRef(*blocker) for blocker in json.loads(row["blockers"])),
            reminders=reminders.from_column(row["reminders"]),
            claim=row["claim"] and _claim(*json.loads(row["claim"])),
        )
        for row in _rows(db, _QUESTS, ids, now)
    ]


def load_quest(db: sqlite3.Connection, quest_id: int, now: int) -> Quest:
    return load_quests(db, [quest_id], now)[0]


def load_questlines(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Questline]:
    return [
        build(
            Questline,
            row,
            state="active" if row["archived_at"] is None else "archived",
            progress=Progress(*map(int, json.loads(row["progress"]))),
        )
        for row in _rows(db, _QUESTLINES, ids, now)
    ]


def load_rumors(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Rumor]:
    return [build(Rumor, row) for row in _rows(db, _RUMORS, ids, now)]


def build(record: type[R], row: sqlite3.Row | Mapping[str, Any], /, **computed: Any) -> R:
    """A record from the columns named like its fields. Those named `*_at` become datetimes."""
    values = {**as_dict(row), **computed}
    names, keywords, times = _layout(record)  # type: ignore[arg-type]
    for name in times:
        if values[name] is not None:
            values[name] = from_ms(values[name])
    return record(*map(values.__getitem__, names), **{name: values[name] for name in keywords})


def times_in_ms(record: Quest | Questline, *names: str) -> dict[str, int | None]:
    """A record's times as this zone has them, in the form of columns."""
    return {name: to_ms(getattr(record, name)) for name in names}


def extend(record: type[R], base: Any, /, **more: Any) -> R:
    """A detail record: all the fields of `base`, and more."""
    return record(**{field.name: getattr(base, field.name) for field in fields(base)}, **more)


def as_dict(row: sqlite3.Row | Mapping[str, Any]) -> Mapping[str, Any]:
    # `dict(row)` looks each name up by scanning the columns.
    return dict(zip(row.keys(), row, strict=True)) if isinstance(row, sqlite3.Row) else row


def _claim(claimed_at: int, last_seen_at: int, last_note: str | None) -> Claim:
    return Claim(from_ms(claimed_at), from_ms(last_seen_at), last_note)


@cache
def _layout(record: Any) -> tuple[list[str], list[str], list[str]]:
    """The names of a record's positional fields, of its other fields, and of its times."""
    return (
        [field.name for field in fields(record) if not field.kw_only],
        [field.name for field in fields(record) if field.kw_only],
        [field.name for field in fields(record) if field.name.endswith("_at")],
    )


def _rows(
    db: sqlite3.Connection, sql: str, ids: Iterable[int], now: int
) -> Iterable[Mapping[str, Any]]:
    days.add_functions(db)
    # CROSS JOIN fixes the loop order, so rows come back in the order of `ids`.
    found = storage.rows(db, sql, {"ids": storage.json_list(ids), "now": now})
    names = found[0].keys() if found else []
    # Of two columns of one name, the later counts.
    return [dict(zip(names, row, strict=True)) for row in found]
