"""Creating quests, alone or as a plan, and changing what they say."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Unpack

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError, InvalidStateError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.quests import unlocks
from ghostpaw_questlog._entities.quests.quest import (
    FreeQuestFields,
    Quest,
    QuestFields,
    QuestInput,
    QuestTimes,
)
from ghostpaw_questlog._entities.quests.quest_reads import load_quest
from ghostpaw_questlog._entities.rewards import quest_rewards
from ghostpaw_questlog._entities.shared.building import times_in_ms
from ghostpaw_questlog._entities.shared.checks import check_long_text
from ghostpaw_questlog._entities.shared.keywords import check_field_names, without_kept
from ghostpaw_questlog._entities.shared.plain_fields import (
    plain_fields,
    to_column,
    to_columns,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.tags import set_tags
from ghostpaw_questlog._entities.shared.times import (
    check_order,
    check_span,
    day_of,
    is_day,
    keep_stored_order,
    now_ms,
    whole_day_range,
)

_TIMES = tuple(QuestTimes.__annotations__)
_START, _END = "scheduled_start_at", "scheduled_end_at"
_KEYS_OFFERED = 20
_DEADLINE = ("not_before_at", "due_at")


def create_quest(
    db: sqlite3.Connection,
    title: str,
    *,
    scope: str | None = None,
    now: datetime | None = None,
    **quest: Unpack[QuestFields],
) -> Quest:
    """Create an open quest, with any of the fields of `QuestInput`.

    Its objective defaults to its title, and its priority to 2, where 0 is the highest of five.

    Raises:
        NotFoundError: A questline or prerequisite that it names doesn't exist, or is hidden.
        InvalidStateError: A questline that it names is archived.
    """
    at = now_ms(now)
    with atomic(db):
        ids = insert_plan(db, [{"title": title, **quest}], at, scope=scopes.for_writing(db, scope))
        return load_quest(db, ids[0], at)


def update_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    title: str | Keep = KEEP,
    priority: int | Keep = KEEP,
    assignee: str | Keep | None = KEEP,
    now: datetime | None = None,
    **fields: Unpack[FreeQuestFields],
) -> Quest:
    """Rename, reprioritise or reassign a quest, or set its `external_id`. An objective that only
    echoed the title follows it. A new assignee takes over a quest in progress, and its former
    holder is told.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    at = now_ms(now)
    check_field_names(fields, FreeQuestFields.__annotations__, "quest")
    changes = without_kept(title=title, priority=priority, assignee=assignee, **fields)
    values = to_columns(Quest, changes)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if "title" in values and row["objective"] == row["title"]:
            values["objective"] = values["title"]
        holder = values.get("assignee", row["assignee"])
        if row["state"] == "in_progress" and holder != row["assignee"]:
            values |= holders.take_over(db, row, holder, None, at)
        return change_quest(db, row, at, **values)


def revise_quest_objective(
    db: sqlite3.Connection, quest_id: int, objective: str, *, now: datetime | None = None
) -> Quest:
    """Restate what a quest is to achieve. Refused once it has started.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        InvalidStateError: It has started, or is resolved.
    """
    objective = check_long_text(objective, "objective")
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if row["state"] != "open":
            raise InvalidStateError(
                f"Quest {quest_id} has started, so its objective is fixed.",
                recovery="Add a note, or abandon it with follow-ups that have the new objective.",
            )
        return change_quest(db, row, now_ms(now), objective=objective)


def plan_quest_time(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    now: datetime | None = None,
    **times: Unpack[QuestTimes],
) -> Quest:
    """Set the times of an unresolved quest. One left out is kept, and None clears it.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        InvalidStateError: It is resolved.
        InvalidInputError: It would be deferred past its due time, or end before it starts.
    """
    at = now_ms(now)
    check_field_names(times, _TIMES, "time")
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        quest = load_quest(db, quest_id, at)
        seen = times_in_ms(quest, *_DEADLINE, _START, _END) | {"all_day": row["all_day"]}
        values = _time_columns(times, seen)
        keep_stored_order(values, row, seen, *_DEADLINE)
        return change_quest(db, row, at, **values)


def move_quest_to_questline(
    db: sqlite3.Connection, quest_id: int, questline_id: int, *, now: datetime | None = None
) -> Quest:
    """Put a quest into a questline, and so out of any other.

    Raises:
        NotFoundError: The quest or the questline doesn't exist, or is hidden.
        InvalidStateError: The questline is archived.
    """
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        check_questline_takes_work(db, questline_id)
        return change_quest(db, row, now_ms(now), questline_id=questline_id)


def detach_quest_from_questline(
    db: sqlite3.Connection, quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Let a quest stand alone. It no longer inherits a due time.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    with atomic(db):
        return change_quest(db, QUESTS.fetch(db, quest_id), now_ms(now), questline_id=None)


def change_quest(db: sqlite3.Connection, row: sqlite3.Row, now: int, /, **values: Any) -> Quest:
    QUESTS.change(db, row, now, **values)
    return load_quest(db, row["id"], now)


def fetch_unresolved(db: sqlite3.Connection, quest_id: int) -> sqlite3.Row:
    row = QUESTS.fetch(db, quest_id)
    if row["resolved_at"] is not None:
        raise InvalidStateError(
            f"Quest {quest_id} is already {row['state']}.",
            recovery="If that was a mistake, reopen it.",
        )
    return row


def check_questline_takes_work(db: sqlite3.Connection, questline_id: int) -> None:
    if QUESTLINES.fetch(db, questline_id)["archived_at"] is not None:
        raise InvalidStateError(
            f"Questline {questline_id} is archived and takes no new work.",
            recovery="Unarchive it, or choose another.",
        )


def insert_plan(
    db: sqlite3.Connection, quests: Iterable[Mapping[str, Any]], now: int, **shared: Any
) -> list[int]:
    """Insert quests that may wait for each other. `shared` holds defaults for their columns."""
    known = QuestInput.__annotations__
    plan = [check_field_names(quest, known, "quest") for quest in limits.batch(quests, "quests")]
    ids = [_add(db, quest, now, shared) for quest in plan]
    waiting = {to: q["blocked_by"] for to, q in zip(ids, plan, strict=True) if q.get("blocked_by")}
    if waiting:
        names = _ids_by_name(plan, ids)
        after = {
            to: [_resolve_reference(one, names) for one in limits.batch(blocked_by, "blocked_by")]
            for to, blocked_by in waiting.items()
        }
        unlocks.link_new_quests(db, after, now)
    return ids


def _add(
    db: sqlite3.Connection, quest: Mapping[str, Any], now: int, shared: Mapping[str, Any]
) -> int:
    title = to_column(Quest, "title", quest.get("title"))
    stated = {name: value for name, value in quest.items() if value is not None}
    names = [name for name in plain_fields(Quest) if name in stated and name not in _TIMES]
    values = to_columns(Quest, {name: stated[name] for name in names})
    if "questline_id" in values:
        check_questline_takes_work(db, values["questline_id"])
    values |= _time_columns({name: stated[name] for name in _TIMES if name in stated}, {})
    check_order(values, *_DEADLINE)
    quest_id = QUESTS.add(db, now, **{"objective": title, **shared, **values})
    if "tags" in stated:
        set_tags(db, QUESTS, quest_id, stated["tags"], now)
    if "rewards" in stated:
        quest_rewards.insert_rewards(db, quest_id, stated["rewards"], now)
    return quest_id


def _ids_by_name(plan: list[Mapping[str, Any]], ids: list[int]) -> dict[str, list[int]]:
    """The plan's quests by key and by title. A key wins over a title."""
    titles: dict[str, list[int]] = {}
    keys: dict[str, list[int]] = {}
    for quest, quest_id in zip(plan, ids, strict=True):
        titles.setdefault(quest["title"].strip(), []).append(quest_id)
        if quest.get("key") is not None:
            keys.setdefault(str(quest["key"]).strip(), []).append(quest_id)
    return titles | keys


def _resolve_reference(reference: int | str, names: Mapping[str, list[int]]) -> int:
    if not isinstance(reference, str):
        return limits.integer(reference, "quest_id", -limits.MAX_INTEGER)
    name = limits.text(reference, "blocked_by", limits.TITLE)
    if len(names.get(name, ())) > 1:
        raise limits.invalid("blocked_by", f"{name!r} fits several quests; give each its own key")
    if name in names:
        return names[name][0]
    if name.removeprefix("#").isdecimal():
        return int(name.removeprefix("#"))
    error = limits.unknown("key in blocked_by", name, list(names)[-_KEYS_OFFERED:])
    message = Message(
        "unknown_key",
        "{unknown}",
        unknown=error.message,
        field=FieldName("blocked_by"),
        key=clip(name, limits.QUOTED_CHARS),
    )
    raise InvalidInputError(message, recovery=error.recovery)


def _time_columns(times: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    """The time columns after a change. An all-day schedule covers whole local days."""
    values = to_columns(Quest, times)
    if _START in times:
        if times[_START] is None:
            values.setdefault(_END, None)
        values.setdefault("all_day", int(is_day(times[_START])))
        if held.get("all_day") and _END not in times:
            # That end only marked the close of the old day, or of the old run of days.
            values[_END] = _moved_end(held, values[_START]) if values["all_day"] else None
    merged = {**held, **values}
    check_span(merged, _START, _END)
    if not values.keys().isdisjoint((_START, _END, "all_day")):
        slot = merged.get(_START), merged.get(_END)
        if merged.get("all_day") and slot[0] is not None:
            slot = whole_day_range(slot[0], slot[1])
        values[_START], values[_END] = slot
    return values


def _moved_end(held: Mapping[str, Any], start: int | None) -> int | None:
    if start is None or held[_START] is None or held[_END] is None:
        return None
    first, last, new = map(day_of, (held[_START], held[_END], start))
    return clock.to_ms(clock.end_of(new + (last - first)))
