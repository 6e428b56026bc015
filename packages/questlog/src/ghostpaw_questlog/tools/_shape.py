"""shape_work."""

from collections.abc import Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any, Required, TypedDict, cast

from ghostpaw_core import limits
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, LongText, Scope, Title, When, warning
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.questlines.questline import QuestlineInput
from ghostpaw_questlog._entities.quests.quest import Quest, QuestInput
from ghostpaw_questlog.tools._inputs import ActualTime, QuestShape
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import record_row
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "shape_work",
    description=(
        "Create quests and questlines, and settle rumors. A whole plan fits in one call: give "
        "quests a key, and name keys in blockedBy. Times are ISO 8601, local without an offset; "
        "a date alone is due at the end of that day."
    ),
    when_to_use="Use it once the work is clear.",
    when_not_to_use="For recurring work, use manage_repeatable.",
    side_effects="destroys",
    selector="action",
)


class QuestlineShape(TypedDict, total=False):
    title: Required[Title]
    description: LongText | None
    starts_at: When | None
    due_at: When | None


@tool.action("create_quest")
def create_quest(
    db: Connection,
    now: datetime,
    *,
    quest: QuestShape,
    questline_id: Id | None = None,
    scope: Scope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    if questline_id is not None and quest.get("questline_id") not in (None, questline_id):
        raise limits.invalid("questlineId", "is given twice, in quest and beside it")
    fields: dict[str, Any] = {**quest, "questline_id": questline_id or quest.get("questline_id")}
    fields.pop("key", None)
    made = write.create_quest(db, scope=scope, now=now, **fields)
    warn_of_times(reply, [made])
    return reply.to_envelope(made, "Created")


@tool.action("create_questline")
def create_questline(
    db: Connection,
    now: datetime,
    *,
    questline: QuestlineShape,
    quests: list[QuestShape] | None = None,
    scope: Scope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    made = write.create_questline(db, **questline, quests=as_plan(quests), scope=scope, now=now)
    reply.add_quests("quests", made.quests)
    warn_of_times(reply, made.quests)
    tail = f" with {format_count(len(made.quests), 'quest')}" if made.quests else ""
    return reply.to_envelope(made, "Created", tail, made.quests)


@tool.action("settle_rumor")
def settle_rumor(
    db: Connection,
    now: datetime,
    *,
    rumor_id: Id,
    questline: QuestlineShape | None = None,
    quests: list[QuestShape] | None = None,
    scope: Scope | None = None,
    settled_at: ActualTime = None,
) -> Envelope:
    reply = RecordReply(db)
    settled = write.settle_rumor(
        db,
        rumor_id,
        questline=cast("QuestlineInput | None", questline),
        quests=as_plan(quests),
        scope=scope,
        now=settled_at or now,
    )
    lines = [settled.questline] if settled.questline else []
    reply.data["questline"] = record_row(lines[0]) if lines else None
    reply.add_quests("quests", settled.quests)
    warn_of_times(reply, settled.quests)
    tail = f" into {'a questline and ' * len(lines)}{format_count(len(settled.quests), 'quest')}"
    return reply.to_envelope(settled.rumor, "Settled", tail, [*lines, *settled.quests])


@tool.action("update_rumor")
def update_rumor(
    db: Connection,
    now: datetime,
    *,
    rumor_id: Id,
    title: Annotated[Title | Keep, "For update_rumor"] = KEEP,
    details: LongText | Keep | None = KEEP,
) -> Envelope:
    reply = RecordReply(db)
    rumor = write.update_rumor(db, rumor_id, title=title, details=details, now=now)
    return reply.to_envelope(rumor, "Updated")


@tool.action("dismiss_rumor")
def dismiss_rumor(
    db: Connection, now: datetime, *, rumor_id: Id, dismissed_at: ActualTime = None
) -> Envelope:
    return RecordReply(db).to_envelope(
        write.dismiss_rumor(db, rumor_id, now=dismissed_at or now), "Dismissed"
    )


@tool.action("reopen_rumor")
def reopen_rumor(db: Connection, now: datetime, *, rumor_id: Id) -> Envelope:
    return RecordReply(db).to_envelope(write.reopen_rumor(db, rumor_id, now=now), "Reopened")


@tool.action("attach_quest_to_questline")
def attach(db: Connection, now: datetime, *, quest_id: Id, questline_id: Id) -> Envelope:
    reply = RecordReply(db)
    quest = write.move_quest_to_questline(db, quest_id, questline_id, now=now)
    return reply.to_envelope(quest, "Moved", f" to questline {questline_id}")


@tool.action("detach_quest_from_questline")
def detach(db: Connection, now: datetime, *, quest_id: Id) -> Envelope:
    return RecordReply(db).to_envelope(
        write.detach_quest_from_questline(db, quest_id, now=now), "Detached"
    )


def as_plan(quests: list[QuestShape] | None) -> list[QuestInput]:
    return cast("list[QuestInput]", quests or [])


def warn_of_times(reply: RecordReply, quests: Sequence[Quest]) -> None:
    warn_of_overdue(reply, quests)
    warn_of_silent_reminders(reply, quests)


def warn_of_silent_reminders(reply: RecordReply, quests: Sequence[Quest]) -> None:
    timeless = (one for one in quests if not (one.scheduled_start_at or one.effective_due_at))
    if any(isinstance(reminder, int) for one in timeless for reminder in one.reminders):
        silent = "A reminder won't ring until its quest has a slot or a due time."
        reply.warnings.append(warning("reminder_without_time", silent))


def warn_of_overdue(reply: RecordReply, quests: Sequence[Quest]) -> None:
    if late := sum(quest.overdue for quest in quests):
        what = (
            "The due time" if len(quests) == 1 else f"The due time of {format_count(late, 'quest')}"
        )
        reply.warnings.append(warning("already_overdue", f"{what} has already passed."))
