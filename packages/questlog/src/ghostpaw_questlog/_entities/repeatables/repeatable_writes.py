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
from ghostpaw_questlog._entities.quests.planning import (
    check_questline_takes_work,
    privacy_from_questline,
    privacy_in_questline,
)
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
from ghostpaw_questlog._entities.shared.keywords import (
    check_field_names,
    without_kept,
    without_none,
)
from ghostpaw_questlog._entities.shared.plain_fields import to_columns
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

_RHYTHM_FIELDS = ("rrule", "anchor_at", "timezone")
_SPECIAL_FIELDS = (*_RHYTHM_FIELDS, "tags", "rewards")


def create_repeatable_quest(
    db: sqlite3.Connection,
    title: str,
    *,
    rrule: str,
    private: bool = False,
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
    timestamp = now_ms(now)
    check_field_names(repeatable, RepeatableFields.__annotations__, "repeatable")
    fields = without_none({**repeatable, "private": private})
    fields.update(title=title, rrule=rrule)
    fields = {"objective": title, "timezone": None} | fields
    zone = clock.zone(_check_zone_name(fields["timezone"]))
    fields.setdefault("anchor_at", day_of(timestamp, zone))
    with atomic(db):
        values = _check_fields(db, fields, {})
        if not values.get("private"):
            values["private"] = privacy_from_questline(db, values.get("questline_id"))
        repeatable_id = REPEATABLES.add(
            db, timestamp, scope=scopes.resolve_for_writing(db, scope), **values
        )
        return _set_lists_and_load(db, repeatable_id, fields, timestamp)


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
    timestamp = now_ms(now)
    check_field_names(repeatable, RepeatableFields.__annotations__, "repeatable")
    fields = without_kept(title=title, rrule=rrule, **repeatable)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        # An objective that is cleared, or only echoed the title, follows the title.
        if fields.get("objective", row["objective"]) in (None, row["title"]):
            fields["objective"] = fields.get("title", row["title"])
        stored = row_to_dict(row)
        values = _check_fields(db, fields, stored)
        if "questline_id" in values:
            values["private"] = privacy_in_questline(db, row, values["questline_id"])
        if any(values.get(name, stored[name]) != stored[name] for name in _RHYTHM_FIELDS):
            old = Series(db, stored, timestamp)
            new = Series(db, {**stored, **values}, timestamp)
            until = _settled_until(old)
            values["spawned_until"] = until
            if until:
                values["spawned_until"] = new.to_stored(until)
            _carry_over_taken(old, new, until)
        REPEATABLES.change(db, row, timestamp, **values)
        return _set_lists_and_load(db, repeatable_quest_id, fields, timestamp)


def archive_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Stop a repeatable until it is resumed. The quests that it has spawned stay.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        REPEATABLES.change(
            db, row, timestamp, archived_at=keep_first_time(row["archived_at"], timestamp)
        )
        return load_repeatables(db, [repeatable_quest_id], timestamp)[0]


def resume_repeatable_quest(
    db: sqlite3.Connection, repeatable_quest_id: int, *, now: datetime | None = None
) -> RepeatableQuest:
    """Run an archived repeatable again. What fell into the pause is not caught up on.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = REPEATABLES.fetch(db, repeatable_quest_id)
        if row["archived_at"] is not None:
            until = _spawned_until_after_pause(Series(db, row, timestamp))
            REPEATABLES.change(db, row, timestamp, archived_at=None, spawned_until=until)
        return load_repeatables(db, [repeatable_quest_id], timestamp)[0]


def _spawned_until_after_pause(series: Series) -> int | None:
    """The `spawned_until` that gives up the occurrences since the repeatable was archived."""
    pause_end = series.now
    if series.row["all_day"]:
        pause_end, _ = whole_day_range(series.now, zone=series.zone)
    if series.schedule.count(series.row["archived_at"] + 1, pause_end - 1):
        return series.to_stored(max(pause_end - 1, series.spawned_until or 0))
    unchanged: int | None = series.row["spawned_until"]
    return unchanged


def _check_fields(
    db: sqlite3.Connection, fields: Mapping[str, Any], stored: Mapping[str, Any]
) -> dict[str, Any]:
    """Check a caller's fields, and return the columns to write. A new record has none `stored`."""
    plain_values = {name: value for name, value in fields.items() if name not in _SPECIAL_FIELDS}
    values = to_columns(RepeatableQuest, plain_values)
    if values.get("questline_id") not in (None, stored.get("questline_id")):
        check_questline_takes_work(db, values["questline_id"])
    not_before, due, start, end = OFFSETS
    if start in values and values[start] is None:
        values.setdefault(end, None)
    check_order({**stored, **values}, not_before, due)
    check_span({**stored, **values}, start, end)
    if any(name in fields for name in _RHYTHM_FIELDS):
        values = _rhythm_columns(fields, stored) | values
    # A new anchor decides `all_day` afresh, so then the stored offsets count as well.
    deciding_values = values
    if "anchor_at" in fields:
        deciding_values = {**stored, **values}
    if "all_day" not in fields and _has_times_of_day(deciding_values):
        values["all_day"] = 0
    return values


def _has_times_of_day(values: Mapping[str, Any]) -> bool:
    """Whether the rule or an offset names a time that an all-day repeatable would ignore."""
    _, due, start, end = OFFSETS
    for name in (due, start, end):
        offset_ms = (values.get(name) or 0) * 1000
        if offset_ms % clock.DAY_MS:
            return True
    return "rrule" in values and parse_rule(values["rrule"]).names_times


def _rhythm_columns(fields: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that say when it fires, once it is sure that it ever does."""
    rule = parse_rule(
        limits.text(fields.get("rrule", stored.get("rrule")), "rrule", limits.SENTENCE)
    )
    name = stored.get("timezone")
    if "timezone" in fields:
        name = _check_zone_name(fields["timezone"])
    zone = clock.zone(name)
    values: dict[str, Any] = {"rrule": rule.text, "timezone": name}
    if "anchor_at" in fields:
        anchor = clock.start_of(check_time(fields["anchor_at"], "anchor_at"), zone)
        values["all_day"] = int(is_day(fields["anchor_at"]))
    else:
        anchor = clock.from_ms(stored["anchor_at"]).astimezone(clock.zone(stored["timezone"]))
        anchor = anchor.replace(tzinfo=zone)
    first = clock.to_ms(anchor, "anchor_at") // 1000 * 1000
    values["anchor_at"] = first
    if next(Schedule(rule, first, zone).between(first), None) is None:
        start = clock.time_in_message(anchor)
        problem = Message(
            "never_fires", "{rule} never fires from {at} on", rule=rule.text, at=start
        )
        raise limits.invalid_field("rrule", problem)
    return values


def _check_zone_name(name: str | None) -> str | None:
    return zone_name(clock.zone(limits.optional_text(name, "timezone", limits.TITLE)))


def _set_lists_and_load(
    db: sqlite3.Connection, repeatable_id: int, fields: Mapping[str, Any], now: int
) -> RepeatableQuest:
    if "tags" in fields:
        set_tags(db, REPEATABLES, repeatable_id, fields["tags"] or (), now)
    if "rewards" in fields:
        set_reward_templates(db, repeatable_id, fields["rewards"] or (), now)
    return load_repeatables(db, [repeatable_id], now)[0]


def _settled_until(old: Series) -> int | None:
    """Up to when a new rhythm must not fire, as the old one has dealt with those days."""
    until = old.spawned_until
    if until is None and not old.taken_occurrences:
        return None
    if not old.due:
        return max(old.now, until or 0)
    due_day_start, _ = whole_day_range(old.due[0], zone=old.zone)
    return max(due_day_start - 1, until or 0)


def _carry_over_taken(old: Series, new: Series, settled_until: int | None) -> None:
    """Where a taken occurrence only moves within its day, it stays taken."""
    if settled_until is None:
        return
    first = whole_day_range(min(old.now, settled_until), zone=old.zone)[0]
    still_taken = new.taken_from(first - clock.DAY_MS)
    for instant in old.taken_from(first):
        day = day_of(instant, old.zone)
        before = old.occurrences_on(day)
        after = new.occurrences_on(day)
        if before == [instant] and len(after) == 1 and after[0] not in still_taken:
            remove_skip(old, instant)
            add_skip(new, after[0])
