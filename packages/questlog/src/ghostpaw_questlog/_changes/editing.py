"""Changing many of a record's fields at once, as a person does in one command or one form."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._changes.tagging import (
    tag_quest,
    tag_repeatable_quest,
    untag_quest,
    untag_repeatable_quest,
)
from ghostpaw_questlog._entities.quests.planning import (
    detach_quest_from_questline,
    move_quest_to_questline,
    plan_quest_time,
    revise_quest_objective,
    update_quest,
)
from ghostpaw_questlog._entities.quests.quest import Quest, QuestTimes
from ghostpaw_questlog._entities.quests.quest_reads import load_quest
from ghostpaw_questlog._entities.quests.unlocks import add_unlock
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.repeatables.repeatable_writes import update_repeatable_quest
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import When, is_day, now_ms

_TIMES = tuple(QuestTimes.__annotations__)
# The times that a repeatable has for each occurrence, as distances from it.
_RECURRING_TIMES = ("due_at", "not_before_at", "scheduled_start_at")


def edit_quest(
    db: sqlite3.Connection,
    quest_id: int,
    changes: Mapping[str, Any],
    *,
    tags: Iterable[str] = (),
    untags: Iterable[str] = (),
    now: datetime | None = None,
) -> Quest:
    """Apply `changes`, named as in `QuestInput`, all or none. A moved slot keeps its length."""
    rest = dict(changes)
    times: Any = {name: rest.pop(name) for name in _TIMES if name in rest}
    with atomic(db):
        QUESTS.fetch(db, quest_id)
        if times:
            held = load_quest(db, quest_id, now_ms(now))
            plan_quest_time(db, quest_id, now=now, **_end_of_moved_slot(held, times) | times)
        if "objective" in rest:
            revise_quest_objective(db, quest_id, rest.pop("objective"), now=now)
        for prerequisite in rest.pop("blocked_by", ()):
            add_unlock(db, prerequisite, quest_id, now=now)
        if "questline_id" in rest:
            if (line := rest.pop("questline_id")) is None:
                detach_quest_from_questline(db, quest_id, now=now)
            else:
                move_quest_to_questline(db, quest_id, line, now=now)
        tag_quest(db, quest_id, tags, now=now)
        untag_quest(db, quest_id, untags, now=now)
        return update_quest(db, quest_id, now=now, **rest)


def edit_repeatable(
    db: sqlite3.Connection,
    repeatable_id: int,
    changes: Mapping[str, Any],
    *,
    tags: Iterable[str] = (),
    untags: Iterable[str] = (),
    now: datetime | None = None,
) -> RepeatableQuest:
    """Apply what `repeatable_fields_from_quest` gives. A new first time moves them all."""
    values = {name: value for name, value in changes.items() if name != "catch_up"}
    with atomic(db):
        tag_repeatable_quest(db, repeatable_id, tags, now=now)
        untag_repeatable_quest(db, repeatable_id, untags, now=now)
        if "anchor_at" in values:
            values["anchor_at"] = clock.parse(values["anchor_at"], "anchor_at")
            values |= _moved_offsets(load_repeatables(db, [repeatable_id], now_ms(now))[0], values)
        return update_repeatable_quest(db, repeatable_id, now=now, **values)


def repeatable_fields_from_quest(
    quest: Mapping[str, Any], rrule: str | None, *, is_spoken: bool
) -> Any:
    """The fields of a repeatable whose first quest would be `quest`. Later ones keep its distances.

    A rule that `is_spoken`, such as "every month", skips no month for being too short.
    """
    repeatable = {name: value for name, value in quest.items() if name not in _RECURRING_TIMES}
    if rrule:
        repeatable["rrule"] = rrule
    times = {name: quest[name] for name in _RECURRING_TIMES if name in quest}
    if not times:
        return repeatable
    anchor = times.get("scheduled_start_at") or times.get("due_at")
    if anchor is None:
        raise limits.invalid("A recurring quest's times", "need --due or --at, for the first one")
    if rrule and is_spoken:
        repeatable["rrule"] = clamp_to_month_end(rrule, _wall(anchor))
    if "scheduled_end_at" in repeatable:
        times["scheduled_end_at"] = repeatable.pop("scheduled_end_at")
    all_day = all(is_day(moment) for moment in times.values() if moment)
    for name, moment in times.items():
        if name == "scheduled_end_at" and moment and is_day(moment):
            moment += timedelta(days=1)
        elif moment and name == "due_at" and not all_day:
            moment = clock.end_of(moment)
        offset = moment and (_wall(moment) - _wall(anchor)) // timedelta(seconds=1)
        repeatable[_offset_of(name)] = offset
    # A meeting that was missed isn't owed.
    catch_up = "latest" if times.get("due_at") else "none"
    return repeatable | {"anchor_at": anchor.isoformat(), "all_day": all_day, "catch_up": catch_up}


def _end_of_moved_slot(held: Quest, times: Mapping[str, Any]) -> Any:
    start, old_start = times.get("scheduled_start_at"), held.scheduled_start_at
    if not (start and old_start and held.scheduled_end_at) or held.all_day:
        return {}
    is_kept = not is_day(start) and "estimate_seconds" not in times
    return {"scheduled_end_at": start + (held.scheduled_end_at - old_start) if is_kept else None}


def _moved_offsets(held: RepeatableQuest, changes: Mapping[str, Any]) -> dict[str, int | None]:
    for time, option in zip(_RECURRING_TIMES, ("--due", "--wait", "--at"), strict=True):
        if getattr(held, _offset_of(time)) is not None and _offset_of(time) not in changes:
            raise ClarificationError(
                f"It also has a {option} time. Give that too, or `{option} none`.", missing=[option]
            )
    if "scheduled_end_offset_seconds" in changes:
        return {}
    start, end = held.scheduled_start_offset_seconds, held.scheduled_end_offset_seconds
    has_slot = changes.get("scheduled_start_offset_seconds") is not None
    kept = has_slot and changes["all_day"] == held.all_day and "estimate_seconds" not in changes
    return {"scheduled_end_offset_seconds": end - (start or 0) if end and kept else None}


def _offset_of(time: str) -> str:
    return time.removesuffix("_at") + "_offset_seconds"


def _wall(moment: When) -> datetime:
    return clock.local(clock.start_of(moment)).replace(tzinfo=None)
