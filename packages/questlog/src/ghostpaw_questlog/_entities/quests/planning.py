"""Creating quests, alone or as a plan, and changing what they say."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Unpack

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError, InvalidStateError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.claims.handovers import note_assignee
from ghostpaw_questlog._entities.claims.stepping_in import (
    check_may_reassign,
    check_not_held_elsewhere,
)
from ghostpaw_questlog._entities.claims.workers import Worker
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
from ghostpaw_questlog._entities.shared.keywords import (
    check_field_names,
    without_kept,
    without_none,
)
from ghostpaw_questlog._entities.shared.plain_fields import plain_fields, to_column, to_columns
from ghostpaw_questlog._entities.shared.privacy import BY_CHOICE, SHARED, inherited_from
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

_TIME_FIELDS = tuple(QuestTimes.__annotations__)
_START = "scheduled_start_at"
_END = "scheduled_end_at"
_KEYS_OFFERED = 20
_NOT_BEFORE_AND_DUE = ("not_before_at", "due_at")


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
    timestamp = now_ms(now)
    with atomic(db):
        ids = insert_plan(
            db, [{"title": title, **quest}], timestamp, scope=scopes.resolve_for_writing(db, scope)
        )
        return load_quest(db, ids[0], timestamp)


def update_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    title: str | Keep = KEEP,
    priority: int | Keep = KEEP,
    assignee: str | Keep | None = KEEP,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
    **fields: Unpack[FreeQuestFields],
) -> Quest:
    """Rename, reprioritise or reassign a quest, or set its `external_id`. An objective that only
    echoed the title follows it. A new assignee takes over a quest in progress, and its former
    holder is told. Anyone but the holder needs `force` for that.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it.
    """
    timestamp = now_ms(now)
    check_field_names(fields, FreeQuestFields.__annotations__, "quest")
    changes = without_kept(title=title, priority=priority, assignee=assignee, **fields)
    values = to_columns(Quest, changes)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if "title" in values and row["objective"] == row["title"]:
            values["objective"] = values["title"]
        holder = values.get("assignee", row["assignee"])
        note_assignee(row, holder)
        if row["state"] == "in_progress" and holder != row["assignee"]:
            check_may_reassign(db, row, holder, worker, force=force)
            values |= holders.take_over(db, row, holder, None, timestamp)
        return change_quest(db, row, timestamp, **values)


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
    A slot that gets a new start and no end keeps its length.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        InvalidStateError: It is resolved.
        InvalidInputError: It would be deferred past its due time, or end before it starts.
    """
    timestamp = now_ms(now)
    check_field_names(times, _TIME_FIELDS, "time")
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        quest = load_quest(db, quest_id, timestamp)
        local_times = times_in_ms(quest, *_NOT_BEFORE_AND_DUE, _START, _END) | {
            "all_day": row["all_day"]
        }
        values = _time_columns(times, local_times)
        keep_stored_order(values, row, local_times, *_NOT_BEFORE_AND_DUE)
        return change_quest(db, row, timestamp, **values)


def move_quest_to_questline(
    db: sqlite3.Connection,
    quest_id: int,
    questline_id: int,
    *,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Put a quest into a questline, and so out of any other. In a private one, it becomes private.

    Raises:
        NotFoundError: The quest or the questline doesn't exist, or is hidden.
        InvalidStateError: The questline is archived.
        ConflictError: It would become private while it is held on another copy, without `force`.
    """
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        check_questline_takes_work(db, questline_id)
        privacy = privacy_in_questline(db, row, questline_id)
        if privacy and not row["private"]:
            check_not_held_elsewhere(db, [row], worker, force=force)
        return change_quest(db, row, now_ms(now), questline_id=questline_id, private=privacy)


def detach_quest_from_questline(
    db: sqlite3.Connection, quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Let a quest stand alone. It no longer inherits a due time.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        privacy = privacy_in_questline(db, row, None)
        return change_quest(db, row, now_ms(now), questline_id=None, private=privacy)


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


def privacy_from_questline(db: sqlite3.Connection, questline_id: int | None) -> int:
    if questline_id is None:
        return SHARED
    return inherited_from(QUESTLINES.fetch(db, questline_id, hidden=True)["private"])


def privacy_in_questline(
    db: sqlite3.Connection, work: sqlite3.Row | Mapping[str, Any], questline_id: int | None
) -> int:
    """The column `private` of a quest or a repeatable that is put into that questline."""
    if questline_id == work["questline_id"]:
        return int(work["private"])
    if work["private"]:
        # It doesn't owe that to the new questline, so sharing that one must not publish it.
        return BY_CHOICE
    return privacy_from_questline(db, questline_id)


def insert_plan(
    db: sqlite3.Connection, quests: Iterable[Mapping[str, Any]], now: int, **defaults: Any
) -> list[int]:
    """Insert quests that may wait for each other. `defaults` holds defaults for their columns."""
    known = QuestInput.__annotations__
    plan = [check_field_names(quest, known, "quest") for quest in limits.batch(quests, "quests")]
    ids = [_insert_quest(db, quest, now, defaults) for quest in plan]
    if any(quest.get("blocked_by") for quest in plan):
        unlocks.link_new_quests(db, _resolve_prerequisites(plan, ids), now)
    return ids


def _resolve_prerequisites(plan: list[Mapping[str, Any]], ids: list[int]) -> dict[int, list[int]]:
    """The ids that each quest's `blocked_by` stands for, by the id of the quest that waits."""
    ids_by_name = _ids_by_name(plan, ids)
    prerequisites = {}
    for quest, quest_id in zip(plan, ids, strict=True):
        if quest.get("blocked_by"):
            references = limits.batch(quest["blocked_by"], "blocked_by")
            prerequisites[quest_id] = [
                _resolve_reference(reference, ids_by_name) for reference in references
            ]
    return prerequisites


def _insert_quest(
    db: sqlite3.Connection, quest: Mapping[str, Any], now: int, defaults: Mapping[str, Any]
) -> int:
    title = to_column(Quest, "title", quest.get("title"))
    fields = without_none(quest)
    names = [name for name in plain_fields(Quest) if name in fields and name not in _TIME_FIELDS]
    values = to_columns(Quest, {name: fields[name] for name in names})
    if "questline_id" in values:
        check_questline_takes_work(db, values["questline_id"])
    values |= _time_columns({name: fields[name] for name in _TIME_FIELDS if name in fields}, {})
    check_order(values, *_NOT_BEFORE_AND_DUE)
    columns = {"objective": title, **defaults, **values}
    columns["private"] = _privacy_of_new_quest(db, values, defaults)
    quest_id = QUESTS.add(db, now, **columns)
    if "tags" in fields:
        set_tags(db, QUESTS, quest_id, fields["tags"], now)
    if "rewards" in fields:
        quest_rewards.insert_rewards(db, quest_id, fields["rewards"], now)
    return quest_id


def _privacy_of_new_quest(
    db: sqlite3.Connection, values: Mapping[str, Any], defaults: Mapping[str, Any]
) -> int:
    if values.get("private"):
        return BY_CHOICE
    planned = {"private": SHARED, "questline_id": None, **defaults}
    questline_id = values.get("questline_id", planned["questline_id"])
    privacy = privacy_in_questline(db, planned, questline_id)
    return privacy or privacy_from_questline(db, questline_id)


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
    """The id that an entry of `blocked_by` means: an id, a key or title of the plan, or `#12`."""
    if not isinstance(reference, str):
        return limits.integer(reference, "quest_id", -limits.MAX_INTEGER)
    name = limits.text(reference, "blocked_by", limits.TITLE)
    if len(names.get(name, ())) > 1:
        raise limits.invalid_field(
            "blocked_by", f"{name!r} fits several quests; give each its own key"
        )
    if name in names:
        return names[name][0]
    if name.removeprefix("#").isdecimal():
        return int(name.removeprefix("#"))
    error = limits.unknown_name("key in blocked_by", name, list(names)[-_KEYS_OFFERED:])
    message = Message(
        "unknown_key",
        "{unknown}",
        unknown=error.message,
        field=FieldName("blocked_by"),
        key=clip(name, limits.QUOTED_CHARS),
    )
    raise InvalidInputError(message, recovery=error.recovery)


def _time_columns(times: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The time columns after a change. An all-day schedule covers whole local days."""
    values = to_columns(Quest, times)
    if _START in times:
        if times[_START] is None:
            values.setdefault(_END, None)
        values.setdefault("all_day", int(is_day(times[_START])))
        if _END not in values and stored.get(_END) is not None:
            values[_END] = _end_of_moved_slot(stored, values, is_day(times[_START]))
    merged = {**stored, **values}
    check_span(merged, _START, _END)
    if any(name in values for name in (_START, _END, "all_day")):
        start = merged.get(_START)
        end = merged.get(_END)
        if merged.get("all_day") and start is not None:
            start, end = whole_day_range(start, end)
        values[_START] = start
        values[_END] = end
    return values


def _end_of_moved_slot(
    stored: Mapping[str, Any], moved: Mapping[str, Any], starts_with_day: bool
) -> int | None:
    """The end with which a slot keeps its length, in days if it is or was all-day."""
    start: int = moved[_START]
    if stored["all_day"]:
        further_days = day_of(stored[_END]) - day_of(stored[_START])
        if not further_days and not moved["all_day"]:
            # That end only marked the close of the day.
            return None
    else:
        length: int = stored[_END] - stored[_START]
        if not (moved["all_day"] and starts_with_day):
            return clock.to_ms(clock.from_ms(start + length), _END)
        further_days = timedelta(days=max(length - 1, 0) // clock.DAY_MS)
    return clock.to_ms(clock.end_of(day_of(start) + further_days), _END)
