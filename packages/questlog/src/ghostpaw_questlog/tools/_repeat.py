"""manage_repeatable."""

from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any, TypedDict

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import Message, join
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Cursor,
    Envelope,
    Id,
    Limit,
    LongText,
    Parser,
    Scope,
    Sentence,
    Title,
    When,
    list_reply,
    no_op,
    suggest,
    warning,
)
from ghostpaw_questlog import read, write
from ghostpaw_questlog._entities.repeatables.repeatable import CatchUp, RepeatableQuest
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog.tools._inputs import (
    ActualTime,
    Priority,
    ReminderTimes,
    RewardShape,
    Seconds,
    with_reminder_times,
)
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._review import review
from ghostpaw_questlog.tools._rows import record_row
from ghostpaw_questlog.tools._shape import warning_if_made_private
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "manage_repeatable",
    description=(
        "Define recurring work; create needs title and rrule. Without offsets, an occurrence is "
        "due at its own time. skip leaves out one occurrence; resume undoes that, or archive."
    ),
    when_to_use="Use it for duties and recurring events.",
    when_not_to_use="No need to spawn: views show occurrences, and claim_next spawns due ones.",
    side_effects="destroys",
    selector="action",
)


def _check_time(value: object, field: str) -> object:
    """Return the value unparsed, as it must be read in the repeatable's own zone."""
    clock.parse(value, field)
    return value


class RepeatableShape(TypedDict, total=False):
    title: Title
    objective: LongText | None
    rrule: Annotated[Sentence, "RFC 5545, such as FREQ=WEEKLY;BYDAY=MO"]
    anchor_at: Annotated[object, Parser(_check_time), "First time; a date alone is all-day"]
    timezone: Annotated[Title | None, "IANA. Default: the user's"]
    catch_up: Annotated[CatchUp, "For missed ones. Default latest; none suits events"]
    after_completion: Annotated[bool, "Count from when the last one was finished"]
    not_before_offset_seconds: int | None
    due_offset_seconds: int | None
    scheduled_start_offset_seconds: int | None
    scheduled_end_offset_seconds: int | None
    all_day: bool
    estimate_seconds: Seconds | None
    reminders: list[int] | None
    reminders_at: ReminderTimes
    priority: Priority
    assignee: Title | None
    questline_id: Id | None
    tags: list[Title]
    rewards: list[RewardShape]


@tool.action("create")
def create(
    db: Connection,
    now: datetime,
    *,
    repeatable_quest: RepeatableShape,
    private: bool = False,
    scope: Scope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    missing = [name for name in ("title", "rrule") if name not in repeatable_quest]
    if missing:
        raise limits.missing_fields([f"repeatableQuest.{name}" for name in missing])
    fields = _parse_anchor(with_reminder_times(dict(repeatable_quest)), stored_zone=None)
    repeatable = write.create_repeatable_quest(db, private=private, scope=scope, now=now, **fields)
    return repeatable_envelope(reply, repeatable, "Created")


@tool.action("update")
def update(
    db: Connection,
    now: datetime,
    *,
    repeatable_quest_id: Id,
    repeatable_quest: RepeatableShape | None = None,
) -> Envelope:
    reply = RecordReply(db)
    if not repeatable_quest:
        raise ClarificationError("What should change?", missing=["repeatableQuest"])
    with warning_if_made_private(db, reply, REPEATABLES, repeatable_quest_id):
        stored = read.get_repeatable_quest_detail(db, repeatable_quest_id, now=now)
        fields = _parse_anchor(with_reminder_times(dict(repeatable_quest)), stored.timezone)
        repeatable = write.update_repeatable_quest(db, repeatable_quest_id, now=now, **fields)
    return repeatable_envelope(reply, repeatable, "Updated")


@tool.action("archive")
def archive(
    db: Connection, now: datetime, *, repeatable_quest_id: Id, archived_at: ActualTime = None
) -> Envelope:
    reply = RecordReply(db)
    repeatable = write.archive_repeatable_quest(db, repeatable_quest_id, now=archived_at or now)
    return reply.to_envelope(repeatable, "Archived")


@tool.action("skip")
def skip(
    db: Connection,
    now: datetime,
    *,
    repeatable_quest_id: Id,
    occurrence_at: Annotated[When | None, "Default for skip: the due or next one"] = None,
) -> Envelope:
    reply = RecordReply(db)
    with atomic(db):
        skipped_at = write.skip_occurrence(db, repeatable_quest_id, occurrence_at, now=now)
        repeatable = read.get_repeatable_quest_detail(db, repeatable_quest_id, now=now)
    reply.data["skippedAt"] = skipped_at
    verb = join(["Skipped", clock.time_in_message(skipped_at, "minutes"), "of"])
    return repeatable_envelope(reply, repeatable, verb)


@tool.action("resume")
def resume(
    db: Connection, now: datetime, *, repeatable_quest_id: Id, occurrence_at: When | None = None
) -> Envelope:
    reply = RecordReply(db)
    with atomic(db):
        if occurrence_at is None:
            write.resume_repeatable_quest(db, repeatable_quest_id, now=now)
        else:
            write.unskip_occurrence(db, repeatable_quest_id, occurrence_at, now=now)
        repeatable = read.get_repeatable_quest_detail(db, repeatable_quest_id, now=now)
    return repeatable_envelope(reply, repeatable, "Resumed")


@tool.action("preview_due")
def preview_due(
    db: Connection,
    now: datetime,
    *,
    scope: Scope | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
) -> Envelope:
    return review(db, now, view="repeatables.due_anchors", scope=scope, limit=limit, cursor=cursor)


@tool.action("spawn_due")
def spawn_due(db: Connection, now: datetime, *, scope: Scope | None = None) -> Envelope:
    quests = write.spawn_due_repeatable_quests(db, now, scope=scope)
    if not quests:
        return no_op("No occurrence is due.", {"items": [], "total": 0})
    summary = f"Spawned {format_count(len(quests), 'quest')}"
    missed_count = sum(quest.missed_occurrences for quest in quests)
    if missed_count:
        summary += f", passing over {format_count(missed_count, 'missed occurrence')}"
    remaining = quests.total - len(quests)
    steps = []
    if remaining:
        steps.append(suggest(tool.name, f"{remaining:,} more are due.", {"action": "spawn_due"}))
    return list_reply(
        f"{summary}.",
        Page(quests),
        record_row,
        extra={"remaining": remaining or None, "nextCursor": None},
        next=steps,
    )


def _parse_anchor(fields: dict[str, Any], stored_zone: str | None) -> dict[str, Any]:
    if "anchor_at" in fields:
        zone = clock.zone(fields.get("timezone", stored_zone))
        fields["anchor_at"] = clock.parse(fields["anchor_at"], "anchorAt", zone)
    return fields


def repeatable_envelope(reply: RecordReply, repeatable: RepeatableQuest, verb: str) -> Envelope:
    reply.data |= {
        "nextAt": None,
        "timezone": repeatable.timezone,
        "nextOccurrences": repeatable.next_occurrences,
    }
    if repeatable.skips_short_months:
        message = Message(
            "skips_short_months",
            "Months without that day are skipped. For each month's last day, use BYMONTHDAY=-1.",
        )
        reply.warnings.append(warning("skips_short_months", message))
    is_paused = repeatable.after_completion or repeatable.state == "archived"
    if not (repeatable.next_occurrences or is_paused):
        reply.warnings.append(warning("ended", "The rule has no occurrence still to come."))
    return reply.to_envelope(repeatable, verb)
