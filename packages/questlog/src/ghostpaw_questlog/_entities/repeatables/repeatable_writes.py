"""Defining repeatables. A change affects only the quests that are spawned after it."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Unpack

from ghostpaw_core import clock, limits
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.quests.planning import check_questline_takes_work
from ghostpaw_questlog._entities.repeatables.repeatable import (
    OFFSETS,
    RepeatableFields,
    RepeatableQuest,
)
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.repeatables.spawning import add_skip, remove_skip
from ghostpaw_questlog._entities.rewards.reward_templates import set_reward_templates
from ghostpaw_questlog._entities.shared.building import row_to_dict
from ghostpaw_questlog._entities.shared.keywords import check_field_names, without_kept
from ghostpaw_questlog._entities.shared.plain_fields import (
    to_columns,
)
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.tags import set_tags
from ghostpaw_questlog._entities.shared.times import (
    check_order,
    check_span,
    check_time,
    day_of,
    is_day,
    keep_first_time,
    now_ms,
    whole_day_range,
    zone_name,
)

_RHYTHM = ("rrule", "anchor_at", "timezone")
_NOT_PLAIN = (*_RHYTHM, "tags", "rewards")


def create_repeatable_quest(
    db: sqlite3.Connection,
    title: str,
    *,
    rrule: str,
    scope: str | None = None,
    now: datetime | None = None,
    **repeatable: Unpack[RepeatableFields],
) -> RepeatableQuest:
    """Define work that recurs by an RFC 5545 rule, on the wall clock of `timezone` (default: the
    user's). `anchor_at` is the first time; a date alone, or none for today, makes it all-day.

    Raises:
        InvalidInputError: The rule is malformed or never fires.
        NotFoundError: The questline doesn't exist, or is hidden.
        InvalidStateError: The questline is archived.
    """
    at = now_ms(now)
    check_field_names(repeatable, RepeatableFields.__annotations__, "repeatable")
    stated: dict[str, Any] = {name: one for name, one in repeatable.items() if one is not None}
    stated = {"objective": title, "timezone": None, **stated, "title": title, "rrule": rrule}
    stated.setdefault("anchor_at", day_of(at, clock.zone(_check_zone_name(stated["timezone"]))))
    with atomic(db):
        values = _columns(db, stated, {})
        repeatable_id = REPEATABLES.add(db, at, scope=scopes.for_writing(db, scope), **values)
        return _with_lists(db, repeatable_id, stated, at)


def update_repeatable_quest(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    *,
    title: str | Keep = KEEP,
    rrule: str | Keep = KEEP,
    now: datetime | None = None,
    **repeatable: Unpack[RepeatableFields],
) -> RepeatableQuest:
    """Change a repeatable. A field left out is kept, and None clears it.

    A new rule or anchor spawns nothing past again. A new `timezone` keeps the time of day.

    Raises:
        InvalidInputError: The rule is malformed or never fires.
        NotFoundError: The repeatable or the questline doesn't exist, or is hidden.
        InvalidStateError: The new questline is archived.
    """
    at = now_ms(now)
    check_field_names(repeatable, RepeatableFields.__annotations__, "repeatable")
    stated = without_kept(title=title, rrule=rrule, **repeatable)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        if stated.get("objective", row["objective"]) in (None, row["title"]):
            stated["objective"] = stated.get("title", row["title"])
        held = row_to_dict(row)
        values = _columns(db, stated, held)
        if any(values.get(name, held[name]) != held[name] for name in _RHYTHM):
            old, new = Series(db, held, at), Series(db, {**held, **values}, at)
            until = _settled_until(old)
            values["spawned_until"] = until and new.to_stored(until)
            _carry_over(old, new, until)
        REPEATABLES.change(db, row, at, **values)
        return _with_lists(db, repeatable_quest_id, stated, at)


def archive_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Stop a repeatable until it is resumed. The quests that it has spawned stay.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    at = now_ms(now)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        REPEATABLES.change(db, row, at, archived_at=keep_first_time(row["archived_at"], at))
        return load_repeatables(db, [repeatable_quest_id], at)[0]


def resume_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Run an archived repeatable again. What fell into the pause is not caught up on.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    at = now_ms(now)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        if row["archived_at"] is not None:
            series = Series(db, row, at)
            back = whole_day_range(at, zone=series.zone)[0] if row["all_day"] else at
            paused = series.schedule.count(row["archived_at"] + 1, back - 1)
            until = row["spawned_until"]
            if paused:
                until = series.to_stored(max(back - 1, series.spawned_until or 0))
            REPEATABLES.change(db, row, at, archived_at=None, spawned_until=until)
        return load_repeatables(db, [repeatable_quest_id], at)[0]


def _columns(
    db: sqlite3.Connection, stated: Mapping[str, Any], held: Mapping[str, Any]
) -> dict[str, Any]:
    values = to_columns(
        RepeatableQuest, {name: one for name, one in stated.items() if name not in _NOT_PLAIN}
    )
    if values.get("questline_id") not in (None, held.get("questline_id")):
        check_questline_takes_work(db, values["questline_id"])
    not_before, due, start, end = OFFSETS
    if start in values and values[start] is None:
        values.setdefault(end, None)
    check_order({**held, **values}, not_before, due)
    check_span({**held, **values}, start, end)
    if not stated.keys().isdisjoint(_RHYTHM):
        values = _rhythm(stated, held) | values
    changed = {**held, **values} if "anchor_at" in stated else values
    if "all_day" not in stated and _has_times_of_day(changed):
        values["all_day"] = 0
    return values


def _has_times_of_day(values: Mapping[str, Any]) -> bool:
    """Whether the rule or an offset names a time that an all-day repeatable would ignore."""
    within_a_day = any((values.get(name) or 0) % 86_400 for name in OFFSETS[1:])
    return within_a_day or ("rrule" in values and parse_rule(values["rrule"]).names_times)


def _rhythm(stated: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that say when it fires, once it is sure that it ever does."""
    rule = parse_rule(limits.text(stated.get("rrule", held.get("rrule")), "rrule", limits.SENTENCE))
    name = _check_zone_name(stated["timezone"]) if "timezone" in stated else held["timezone"]
    zone = clock.zone(name)
    values: dict[str, Any] = {"rrule": rule.text, "timezone": name}
    if "anchor_at" in stated:
        anchor = clock.start_of(check_time(stated["anchor_at"], "anchor_at"), zone)
        values["all_day"] = int(is_day(stated["anchor_at"]))
    else:
        anchor = clock.from_ms(held["anchor_at"]).astimezone(clock.zone(held["timezone"]))
        anchor = anchor.replace(tzinfo=zone)
    values["anchor_at"] = first = clock.to_ms(anchor, "anchor_at") // 1000 * 1000
    if next(Schedule(rule, first, zone).between(first), None) is None:
        at = clock.time_in_message(anchor)
        problem = Message("never_fires", "{rule} never fires from {at} on", rule=rule.text, at=at)
        raise limits.invalid("rrule", problem)
    return values


def _check_zone_name(name: str | None) -> str | None:
    return zone_name(clock.zone(limits.optional_text(name, "timezone", limits.TITLE)))


def _with_lists(
    db: sqlite3.Connection, repeatable_id: int, stated: Mapping[str, Any], now: int
) -> RepeatableQuest:
    if "tags" in stated:
        set_tags(db, REPEATABLES, repeatable_id, stated["tags"] or (), now)
    if "rewards" in stated:
        set_reward_templates(db, repeatable_id, stated["rewards"] or (), now)
    return load_repeatables(db, [repeatable_id], now)[0]


def _settled_until(old: Series) -> int | None:
    """Up to when a new rhythm must stay silent: the days that the old one has dealt with."""
    until = old.spawned_until
    if until is None and not old.taken:
        return None
    if not old.due:
        return max(old.now, until or 0)
    return max(whole_day_range(old.due[0], zone=old.zone)[0] - 1, until or 0)


def _carry_over(old: Series, new: Series, settled_until: int | None) -> None:
    """Where a taken occurrence only moves within its day, it stays taken."""
    if settled_until is None:
        return
    first = whole_day_range(min(old.now, settled_until), zone=old.zone)[0]
    still_taken = new.taken_from(first - clock.DAY_MS)
    for at in old.taken_from(first):
        day = day_of(at, old.zone)
        before, after = old.occurrences_on(day), new.occurrences_on(day)
        if before == [at] and len(after) == 1 and after[0] not in still_taken:
            remove_skip(old, at)
            add_skip(new, after[0])
