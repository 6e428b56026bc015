"""Defining repeatables. A change affects only the quests that are spawned after it."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Unpack

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.quests.planning import (
    check_questline_takes_work,
    privacy_from_questline,
    privacy_in_questline,
)
from ghostpaw_questlog._entities.repeatables.anchors import default_anchor
from ghostpaw_questlog._entities.repeatables.repeatable import (
    OFFSETS,
    RepeatableFields,
    RepeatableQuest,
)
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.repeatables.rhythm_changes import (
    RhythmChange,
    check_new_day_has_effect,
)
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.repeatables.spawning import keep_open_occurrences
from ghostpaw_questlog._entities.rewards.reward_templates import set_reward_templates
from ghostpaw_questlog._entities.shared.building import row_to_dict
from ghostpaw_questlog._entities.shared.checks import check_offset
from ghostpaw_questlog._entities.shared.days import move_to_zone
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
_MOVE_QUEST = "UPDATE OR IGNORE questlog_quests SET spawned_for_at = ? WHERE id = ?"
_DELETE_SKIP = "DELETE FROM questlog_skips WHERE repeatable_id = ? AND occurrence_at = ?"
_ADD_SKIP = """INSERT OR IGNORE INTO questlog_skips (repeatable_id, occurrence_at, created_at)
    VALUES (?, ?, ?)"""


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
    user's). `anchor_at` is the first time; a date alone, or none, makes it all-day. Without it,
    the rule begins at its next match.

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
    if "anchor_at" not in fields:
        rule = parse_rule(limits.text(rrule, "rrule", limits.SENTENCE))
        fields["anchor_at"] = default_anchor(rule, timestamp, zone)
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
    An anchor with a new time of day moves a rule that names one.

    Raises:
        InvalidInputError: The rule is malformed or never fires, or contradicts the new anchor.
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
        old = Series(db, stored, timestamp)
        if fields.keys() & {"rrule", "anchor_at", "all_day"}:
            new_zone = _check_zone_name(fields.get("timezone", stored["timezone"]))
            fields |= RhythmChange(old, fields, new_zone).implied_fields()
        values = _check_fields(db, fields, stored)
        if "questline_id" in values:
            values["private"] = privacy_in_questline(db, row, values["questline_id"])
        if any(values.get(name, stored[name]) != stored[name] for name in _RHYTHM_FIELDS):
            new = Series(db, {**stored, **values}, timestamp)
            until = _settled_until(old)
            values["spawned_until"] = until
            if until:
                values["spawned_until"] = new.to_stored(until)
            if values["timezone"] != stored["timezone"]:
                _keep_days_of_taken(old, new)
            check_new_day_has_effect(old, Series(db, {**stored, **values}, timestamp))
        REPEATABLES.change(db, row, timestamp, **values)
        if "rrule" in fields and old.schedule.rule.names_times and not old.schedule.rule.only_time:
            new = Series(db, REPEATABLES.fetch(db, repeatable_quest_id), timestamp)
            if new.zone == old.zone:
                keep_open_occurrences(old, new)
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
    elif start in values and stored.get(end) is not None and end not in values:
        # A slot that only gets a new start keeps its length.
        values[end] = check_offset(stored[end] + values[start] - stored[start], end)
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
    still_open = old.due or old.next_occurrences(1)
    settled = old.now
    if still_open:
        # The day of an open occurrence isn't dealt with, even if its new time has passed.
        open_day_start, _ = whole_day_range(still_open[0], zone=old.zone)
        settled = min(settled, open_day_start - 1)
    return max(settled, until or 0)


def _keep_days_of_taken(old: Series, new: Series) -> None:
    """Quests and skips stand for occurrences by their day, which a new zone must not change."""
    old_zone = clock.zone(old.row["timezone"])
    new_zone = clock.zone(new.row["timezone"])
    for taken in old.taken_between():
        is_same_day = day_of(taken.stored_at, old_zone) == day_of(taken.stored_at, new_zone)
        if is_same_day:
            continue
        moved = move_to_zone(taken.stored_at, old_zone, new_zone)
        if taken.quest_id:
            # Off the whole second, or it could collide with a quest that another copy has spawned.
            storage.execute(old.db, _MOVE_QUEST, (moved // 1000 * 1000 + 1, taken.quest_id))
        else:
            storage.execute(old.db, _DELETE_SKIP, (old.id, taken.stored_at))
            storage.execute(old.db, _ADD_SKIP, (old.id, moved, taken.taken_at))
