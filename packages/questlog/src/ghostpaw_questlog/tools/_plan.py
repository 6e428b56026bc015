"""plan_quest."""

from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any

from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.text import camel_case
from ghostpaw_core.tools import Envelope, Id, LongText, Title, When
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.shared.keywords import without_kept
from ghostpaw_questlog.tools._inputs import (
    Force,
    Priority,
    ReminderTimes,
    Seconds,
    with_reminder_times,
)
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._shape import warn_of_overdue, warn_of_silent_reminders
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "plan_quest",
    description=(
        "set_time, revise_objective (until it starts), or update a quest's title, "
        "priority or assignee. A field left out is kept; null clears it."
    ),
    when_to_use="Use it to defer, schedule or reassign.",
    when_not_to_use="To start or finish, use run_quest.",
    side_effects="destroys",
    selector="action",
)


@tool.action("set_time")
def set_time(
    db: Connection,
    now: datetime,
    *,
    quest_id: Id,
    not_before_at: Annotated[When | Keep | None, "Unavailable until then"] = KEEP,
    due_at: When | Keep | None = KEEP,
    scheduled_start_at: Annotated[When | Keep | None, "A calendar slot, not a deadline"] = KEEP,
    scheduled_end_at: When | Keep | None = KEEP,
    all_day: bool | Keep = KEEP,
    estimate_seconds: Seconds | Keep | None = KEEP,
    reminders: Annotated[
        list[int] | Keep | None, "Calendar alarms: seconds before the slot or due time"
    ] = KEEP,
    reminders_at: ReminderTimes = None,
) -> Envelope:
    reply = RecordReply(db)
    reminder_fields = without_kept(reminders=reminders, reminders_at=reminders_at)
    times = require_changes(
        due_at=due_at,
        not_before_at=not_before_at,
        scheduled_start_at=scheduled_start_at,
        scheduled_end_at=scheduled_end_at,
        all_day=all_day,
        estimate_seconds=estimate_seconds,
        **with_reminder_times(reminder_fields),
    )
    quest = write.plan_quest_time(db, quest_id, now=now, **times)
    if times.get("due_at"):
        warn_of_overdue(reply, [quest])
    warn_of_silent_reminders(reply, [quest])
    return reply.to_envelope(quest, "Planned")


@tool.action("revise_objective")
def revise_objective(
    db: Connection, now: datetime, *, quest_id: Id, objective: LongText
) -> Envelope:
    reply = RecordReply(db)
    quest = write.revise_quest_objective(db, quest_id, objective, now=now)
    return reply.to_envelope(quest, "Revised the objective of")


@tool.action("update")
def update(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    quest_id: Id,
    title: Title | Keep = KEEP,
    priority: Priority | Keep = KEEP,
    assignee: Title | Keep | None = KEEP,
    force: Force = False,
) -> Envelope:
    reply = RecordReply(db)
    changes = require_changes(title=title, priority=priority, assignee=assignee)
    quest = write.update_quest(
        db, quest_id, force=force, worker=worker_for(caller), now=now, **changes
    )
    return reply.to_envelope(quest, "Updated")


def require_changes(**fields: object) -> dict[str, Any]:
    """The fields that were given. If there are none, ask the caller what should change."""
    changes = without_kept(**fields)
    if not changes:
        missing = [camel_case(name) for name in fields]
        raise ClarificationError("What should change?", missing=missing)
    return changes
