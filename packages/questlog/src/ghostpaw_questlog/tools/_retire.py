"""retire_work."""

from collections.abc import Callable
from datetime import datetime
from sqlite3 import Connection

from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, suggest, warning
from ghostpaw_questlog import read, write
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest, format_quest_names
from ghostpaw_questlog.tools import _reward as reward_tool
from ghostpaw_questlog.tools._inputs import ActualTime, Target
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import mention_quests
from ghostpaw_questlog.tools._tool import Tool

_HIDE: dict[str, Callable[..., AnyRecord]] = {
    "quest": write.soft_delete_quest,
    "questline": write.soft_delete_questline,
    "repeatable_quest": write.soft_delete_repeatable_quest,
    "rumor": write.soft_delete_rumor,
}
_RESTORE: dict[str, Callable[..., AnyRecord]] = {
    "quest": write.restore_quest,
    "questline": write.restore_questline,
    "repeatable_quest": write.restore_repeatable_quest,
    "rumor": write.restore_rumor,
}

tool = Tool(
    "retire_work",
    description="Hide a record, or restore it. A hidden quest stops blocking others.",
    when_to_use="Use it for mistakes and duplicates.",
    when_not_to_use="Real work that is given up gets abandoned, with run_quest.",
    side_effects="destroys",
    selector="action",
)


@tool.action("hide")
def hide(
    db: Connection, now: datetime, *, target: Target, deleted_at: ActualTime = None
) -> Envelope:
    if target["kind"] == "reward":
        return reward_tool.remove(db, now, target=target, deleted_at=deleted_at)
    reply = RecordReply(db)
    with atomic(db):
        record = _HIDE[target["kind"]](db, target["id"], now=deleted_at or now)
        _warn_of_dependents(db, now, reply, record, "stopped_blocking", "It no longer blocks {}.")
    if isinstance(record, Questline) and record.progress.total:
        message = f"Its {format_count(record.progress.total, 'quest')} can still be seen."
        reply.warnings.append(warning("quests_remain", message))
    reply.next.append(suggest(tool.name, "Undo.", {"action": "restore", "target": target}))
    return reply.to_envelope(record, "Hid")


@tool.action("restore")
def restore(db: Connection, now: datetime, *, target: Target) -> Envelope:
    if target["kind"] == "reward":
        return reward_tool.restore(db, now, target["id"])
    reply = RecordReply(db)
    with atomic(db):
        record = _RESTORE[target["kind"]](db, target["id"], now=now)
        _warn_of_dependents(db, now, reply, record, "blocks_again", "It blocks {} again.")
    return reply.to_envelope(record, "Restored")


def _warn_of_dependents(
    db: Connection, now: datetime, reply: RecordReply, record: AnyRecord, code: str, message: str
) -> None:
    if not (reply.has_changed and isinstance(record, Quest) and record.state != "done"):
        return
    dependents = read.list_dependent_quests(db, record.id, scope="all", now=now)
    if dependents:
        reply.data |= mention_quests("dependents", dependents)
        reply.warnings.append(warning(code, message.format(format_quest_names(dependents))))
