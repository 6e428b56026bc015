"""shape_work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any, Required, TypedDict, cast

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, LongText, Title, When, warning
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.questlines.questline import QuestlineInput
from ghostpaw_questlog._entities.quests.quest import Quest, QuestInput
from ghostpaw_questlog._entities.shared.record_table import QUESTS, RecordTable
from ghostpaw_questlog.tools._inputs import ActualTime, Force, NewScope, QuestShape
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
    private: Annotated[bool, "Keep from the team"] = False,
    scope: NewScope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    if questline_id is not None and quest.get("questline_id") not in (None, questline_id):
        raise limits.invalid_field("questlineId", "is given twice, in quest and beside it")
    fields: dict[str, Any] = {**quest, "questline_id": questline_id or quest.get("questline_id")}
    fields.pop("key", None)
    if private:
        fields["private"] = True
    new_record = write.create_quest(db, scope=scope, now=now, **fields)
    warn_of_times(reply, [new_record])
    return reply.to_envelope(new_record, "Created")


@tool.action("create_questline")
def create_questline(
    db: Connection,
    now: datetime,
    *,
    questline: QuestlineShape,
    quests: list[QuestShape] | None = None,
    private: bool = False,
    scope: NewScope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    new_record = write.create_questline(
        db, **questline, quests=as_quest_inputs(quests), private=private, scope=scope, now=now
    )
    reply.add_quests("quests", new_record.quests)
    warn_of_times(reply, new_record.quests)
    suffix = ""
    if new_record.quests:
        suffix = f" with {format_count(len(new_record.quests), 'quest')}"
    return reply.to_envelope(new_record, "Created", suffix, new_record.quests)


@tool.action("settle_rumor")
def settle_rumor(
    db: Connection,
    now: datetime,
    *,
    rumor_id: Id,
    questline: QuestlineShape | None = None,
    quests: list[QuestShape] | None = None,
    private: bool = False,
    scope: NewScope | None = None,
    settled_at: ActualTime = None,
) -> Envelope:
    reply = RecordReply(db)
    settlement = write.settle_rumor(
        db,
        rumor_id,
        questline=cast("QuestlineInput | None", questline),
        quests=as_quest_inputs(quests),
        private=private,
        scope=scope,
        now=settled_at or now,
    )
    outputs: list[AnyRecord] = [*settlement.quests]
    output_names = format_count(len(settlement.quests), "quest")
    if settlement.questline:
        outputs.insert(0, settlement.questline)
        output_names = f"a questline and {output_names}"
        reply.data["questline"] = record_row(settlement.questline)
    reply.add_quests("quests", settlement.quests)
    warn_of_times(reply, settlement.quests)
    return reply.to_envelope(settlement.rumor, "Settled", f" into {output_names}", outputs)


@tool.action("update_rumor")
def update_rumor(
    db: Connection,
    now: datetime,
    *,
    rumor_id: Id,
    title: Title | Keep = KEEP,
    details: LongText | Keep | None = KEEP,
) -> Envelope:
    reply = RecordReply(db)
    rumor = write.update_rumor(db, rumor_id, title=title, details=details, now=now)
    return reply.to_envelope(rumor, "Updated")


@tool.action("dismiss_rumor")
def dismiss_rumor(
    db: Connection, now: datetime, *, rumor_id: Id, dismissed_at: ActualTime = None
) -> Envelope:
    reply = RecordReply(db)
    rumor = write.dismiss_rumor(db, rumor_id, now=dismissed_at or now)
    return reply.to_envelope(rumor, "Dismissed")


@tool.action("reopen_rumor")
def reopen_rumor(db: Connection, now: datetime, *, rumor_id: Id) -> Envelope:
    reply = RecordReply(db)
    rumor = write.reopen_rumor(db, rumor_id, now=now)
    return reply.to_envelope(rumor, "Reopened")


@tool.action("attach_quest_to_questline")
def attach(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    quest_id: Id,
    questline_id: Id,
    force: Force = False,
) -> Envelope:
    reply = RecordReply(db)
    with warning_if_made_private(db, reply, QUESTS, quest_id):
        quest = write.move_quest_to_questline(
            db, quest_id, questline_id, force=force, worker=worker_for(caller), now=now
        )
    return reply.to_envelope(quest, "Moved", f" to questline {questline_id}")


@tool.action("detach_quest_from_questline")
def detach(db: Connection, now: datetime, *, quest_id: Id) -> Envelope:
    reply = RecordReply(db)
    quest = write.detach_quest_from_questline(db, quest_id, now=now)
    return reply.to_envelope(quest, "Detached")


@contextmanager
def warning_if_made_private(
    db: Connection, reply: RecordReply, table: RecordTable, record_id: int
) -> Iterator[None]:
    """A transaction around a change that may put the record into a private questline."""
    with atomic(db):
        was_private = table.fetch(db, record_id)["private"]
        yield
        if table.fetch(db, record_id)["private"] and not was_private:
            message = "It is now private, as its questline is, until it is shared."
            reply.warnings.append(warning("made_private", message))


def as_quest_inputs(quests: list[QuestShape] | None) -> list[QuestInput]:
    return cast("list[QuestInput]", quests or [])


def warn_of_times(reply: RecordReply, quests: Sequence[Quest]) -> None:
    warn_of_overdue(reply, quests)
    warn_of_silent_reminders(reply, quests)


def warn_of_silent_reminders(reply: RecordReply, quests: Sequence[Quest]) -> None:
    for quest in quests:
        has_time = quest.scheduled_start_at or quest.effective_due_at
        has_relative_reminder = any(isinstance(reminder, int) for reminder in quest.reminders)
        if has_relative_reminder and not has_time:
            message = "A reminder won't ring until its quest has a slot or a due time."
            reply.warnings.append(warning("reminder_without_time", message))
            return


def warn_of_overdue(reply: RecordReply, quests: Sequence[Quest]) -> None:
    overdue_count = sum(quest.overdue for quest in quests)
    if not overdue_count:
        return
    subject = "The due time"
    if len(quests) > 1:
        subject += f" of {format_count(overdue_count, 'quest')}"
    reply.warnings.append(warning("already_overdue", f"{subject} has already passed."))
