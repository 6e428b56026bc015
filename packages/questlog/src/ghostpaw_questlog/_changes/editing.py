"""Changing many of a record's fields at once, as a person does in one command or one form."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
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
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.quests.planning import (
    detach_quest_from_questline,
    move_quest_to_questline,
    plan_quest_time,
    revise_quest_objective,
    update_quest,
)
from ghostpaw_questlog._entities.quests.quest import Quest, QuestTimes
from ghostpaw_questlog._entities.quests.unlocks import add_unlock
from ghostpaw_questlog._entities.repeatables.anchors import first_matching_day
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.repeatables.repeatable_writes import update_repeatable_quest
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end, parse_rule
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import When, is_day, now_ms

_TIME_FIELDS = tuple(QuestTimes.__annotations__)
# The times that a repeatable has for each occurrence, as distances from it.
_RECURRING_TIMES = ("due_at", "not_before_at", "scheduled_start_at")
_OPTIONS_BY_TIME = {"due_at": "--due", "not_before_at": "--wait", "scheduled_start_at": "--at"}


def edit_quest(
    db: sqlite3.Connection,
    quest_id: int,
    changes: Mapping[str, Any],
    *,
    tags: Iterable[str] = (),
    untags: Iterable[str] = (),
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Apply `changes`, named as in `QuestInput`, all or none. A moved slot keeps its length."""
    rest = dict(changes)
    times: Any = {name: rest.pop(name) for name in _TIME_FIELDS if name in rest}
    with atomic(db):
        QUESTS.fetch(db, quest_id)
        if times.get("scheduled_start_at") and "estimate_seconds" in times:
            # `--at 9:00 --for 1h` gives the slot a new length.
            times.setdefault("scheduled_end_at", None)
        if times:
            plan_quest_time(db, quest_id, now=now, **times)
        if "objective" in rest:
            revise_quest_objective(db, quest_id, rest.pop("objective"), now=now)
        for prerequisite in rest.pop("blocked_by", ()):
            add_unlock(db, prerequisite, quest_id, now=now)
        if "questline_id" in rest:
            questline_id = rest.pop("questline_id")
            if questline_id is None:
                detach_quest_from_questline(db, quest_id, now=now)
            else:
                move_quest_to_questline(
                    db, quest_id, questline_id, force=force, worker=worker, now=now
                )
        tag_quest(db, quest_id, tags, now=now)
        untag_quest(db, quest_id, untags, now=now)
        return update_quest(db, quest_id, force=force, worker=worker, now=now, **rest)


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
            repeatable = load_repeatables(db, [repeatable_id], now_ms(now))[0]
            _check_all_times_restated(repeatable, values)
            if "scheduled_end_offset_seconds" not in values:
                values["scheduled_end_offset_seconds"] = _end_offset_after_move(repeatable, values)
            if values["all_day"] and _keeps_time_of_rule(repeatable, values):
                del values["all_day"]
        return update_repeatable_quest(db, repeatable_id, now=now, **values)


def repeatable_fields_from_quest(
    quest: Mapping[str, Any], rrule: str | None, *, is_spoken: bool, first_day: date
) -> Any:
    """The fields of a repeatable whose first quest would be `quest`. Later ones keep its distances.

    A rule that `is_spoken`, such as "every month", goes through `fit_spoken_rule`. It counts from
    `first_day` if the quest has no times.
    """
    repeatable = {name: value for name, value in quest.items() if name not in _RECURRING_TIMES}
    if rrule:
        repeatable["rrule"] = rrule
    times = {name: quest[name] for name in _RECURRING_TIMES if name in quest}
    if not times:
        if rrule and is_spoken:
            repeatable["rrule"] = clamp_to_month_end(rrule, first_day)
        return repeatable
    anchor = times.get("scheduled_start_at") or times.get("due_at")
    if anchor is None:
        raise limits.invalid_field(
            "A recurring quest's times", "need --due or --at, for the first one"
        )
    if "scheduled_end_at" in repeatable:
        times["scheduled_end_at"] = repeatable.pop("scheduled_end_at")
    rule_time = rrule and parse_rule(rrule).only_time
    if rule_time and is_day(anchor) and not times.get("scheduled_end_at"):
        # In `--every friday 9:00 --due jan 8`, the rule gives the day its time.
        anchor_name = "scheduled_start_at" if times.get("scheduled_start_at") else "due_at"
        anchor = datetime.combine(anchor, rule_time, clock.zone())
        times[anchor_name] = anchor
    all_day = all(is_day(moment) for moment in times.values() if moment)
    for name, moment in times.items():
        repeatable[_offset_field_of(name)] = _offset_from_anchor(
            name, moment, anchor, all_day=all_day
        )
    # Work that was due is still owed, but a meeting that was missed isn't.
    catch_up = "none"
    if times.get("due_at"):
        catch_up = "latest"
    if rrule and is_spoken:
        repeatable["rrule"], anchor = fit_spoken_rule(rrule, anchor)
    return repeatable | {"anchor_at": anchor.isoformat(), "all_day": all_day, "catch_up": catch_up}


def fit_spoken_rule(rrule: str, start: When) -> tuple[str, When]:
    """A rule that was given in words, and its anchor, as people mean them.

    No month is skipped for being too short, and an interval counts from the first match.
    """
    day = start
    if isinstance(start, datetime):
        day = start.date()
    first_day = first_matching_day(parse_rule(rrule), day, clock.zone())
    return clamp_to_month_end(rrule, day), start + (first_day - day)


def _offset_from_anchor(
    name: str, moment: When | None, anchor: When, *, all_day: bool
) -> int | None:
    """The seconds on the wall clock from the anchor to the quest's time `name`."""
    if moment is None:
        return None
    if name == "scheduled_end_at" and is_day(moment):
        moment += timedelta(days=1)
    elif name == "due_at" and not all_day:
        moment = clock.end_of(moment)
    return (_wall_time(moment) - _wall_time(anchor)) // timedelta(seconds=1)


def _check_all_times_restated(repeatable: RepeatableQuest, changes: Mapping[str, Any]) -> None:
    """A new anchor would silently move each time that the changes leave out, so ask for it."""
    for time_field, option in _OPTIONS_BY_TIME.items():
        offset_field = _offset_field_of(time_field)
        if getattr(repeatable, offset_field) is not None and offset_field not in changes:
            raise ClarificationError(
                f"It also has a {option} time. Give that too, or `{option} none`.", missing=[option]
            )


def _keeps_time_of_rule(repeatable: RepeatableQuest, changes: Mapping[str, Any]) -> bool:
    """Whether a new due day leaves the 9:00 in "every friday 9:00", as it does in `add`."""
    if "rrule" in changes or changes.get("scheduled_start_offset_seconds") is not None:
        return False
    return not repeatable.all_day and parse_rule(repeatable.rrule).names_times


def _end_offset_after_move(repeatable: RepeatableQuest, changes: Mapping[str, Any]) -> int | None:
    """The end offset with which a slot that now starts at the anchor keeps its length."""
    if changes.get("scheduled_start_offset_seconds") is None:
        return None
    if changes["all_day"] != repeatable.all_day or "estimate_seconds" in changes:
        return None
    end = repeatable.scheduled_end_offset_seconds
    if not end:
        return None
    return end - (repeatable.scheduled_start_offset_seconds or 0)


def _offset_field_of(time_field: str) -> str:
    return time_field.removesuffix("_at") + "_offset_seconds"


def _wall_time(moment: When) -> datetime:
    return clock.to_local(clock.start_of(moment)).replace(tzinfo=None)
