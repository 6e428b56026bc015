"""organize_work."""

from datetime import datetime
from sqlite3 import Connection
from typing import Annotated

from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, LongText, Sentence, Title, When, ref, warning
from ghostpaw_questlog import write
from ghostpaw_questlog._changes.sharing import list_private_belongings
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND
from ghostpaw_questlog.tools import _shape as shape_tool
from ghostpaw_questlog.tools._inputs import ActualTime, Force, ItemTarget
from ghostpaw_questlog.tools._plan import require_changes
from ghostpaw_questlog.tools._replies import RecordReply, format_record_names
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "organize_work",
    description=(
        "Order and group work. An unlock blocks toQuestId until fromQuestId is done; "
        "cycles are refused. unshare makes private; share only if asked."
    ),
    when_to_use="Use it for prerequisites, questlines and projects.",
    when_not_to_use="To create work, use shape_work.",
    side_effects="destroys",
    selector="action",
)


@tool.action("add_unlock")
def add_unlock(db: Connection, now: datetime, *, from_quest_id: Id, to_quest_id: Id) -> Envelope:
    reply = RecordReply(db)
    quest = write.add_unlock(db, from_quest_id, to_quest_id, now=now)
    if any(
        blocker.id == from_quest_id and blocker.state == "abandoned" for blocker in quest.blockers
    ):
        message = (
            f"Quest {from_quest_id} was abandoned, so it blocks until it is reopened and done."
        )
        reply.warnings.append(warning("abandoned_prerequisite", message))
    return reply.to_envelope(quest, "Made", f" wait for quest {from_quest_id}")


@tool.action("remove_unlock")
def remove_unlock(db: Connection, now: datetime, *, from_quest_id: Id, to_quest_id: Id) -> Envelope:
    reply = RecordReply(db)
    quest = write.remove_unlock(db, from_quest_id, to_quest_id, now=now)
    return reply.to_envelope(quest, "Stopped", f" waiting for quest {from_quest_id}")


@tool.action("replace_unlocks")
def replace_unlocks(
    db: Connection,
    now: datetime,
    *,
    from_quest_ids: Annotated[list[Id], "All prerequisites of toQuestId"],
    to_quest_id: Id | None = None,
    quest_id: Id | None = None,
) -> Envelope:
    reply = RecordReply(db)
    # The quest may be named by either field, or by both if they agree.
    named_ids = {value for value in (to_quest_id, quest_id) if value is not None}
    if len(named_ids) != 1:
        raise ClarificationError("Which quest waits for them?", missing=["toQuestId"])
    quest = write.replace_unlocks(db, named_ids.pop(), from_quest_ids, now=now)
    return reply.to_envelope(
        quest, "Gave", f" {format_count(len(set(from_quest_ids)), 'prerequisite')}"
    )


@tool.action("move_quest")
def move_quest(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    quest_id: Id,
    questline_id: Id | None,
    force: Force = False,
) -> Envelope:
    if questline_id is None:
        return shape_tool.detach(db, now, quest_id=quest_id)
    return shape_tool.attach(
        db, now, caller=caller, quest_id=quest_id, questline_id=questline_id, force=force
    )


@tool.action("set_questline_fields")
def set_questline_fields(
    db: Connection,
    now: datetime,
    *,
    questline_id: Id,
    title: Title | Keep = KEEP,
    description: LongText | Keep | None = KEEP,
    starts_at: When | Keep | None = KEEP,
    due_at: Annotated[When | Keep | None, "For its quests that have none"] = KEEP,
) -> Envelope:
    reply = RecordReply(db)
    changes = require_changes(
        title=title, description=description, starts_at=starts_at, due_at=due_at
    )
    return reply.to_envelope(
        write.update_questline(db, questline_id, now=now, **changes), "Updated"
    )


@tool.action("archive_questline")
def archive_questline(
    db: Connection, now: datetime, *, questline_id: Id, archived_at: ActualTime = None
) -> Envelope:
    reply = RecordReply(db)
    questline = write.archive_questline(db, questline_id, now=archived_at or now)
    unresolved_count = questline.progress.open + questline.progress.in_progress
    if unresolved_count:
        quests = format_count(unresolved_count, "unresolved quest")
        message = f"It still has {quests}, which every view keeps showing."
        reply.warnings.append(warning("unresolved_quests", message))
    return reply.to_envelope(questline, "Archived")


@tool.action("unarchive_questline")
def unarchive_questline(db: Connection, now: datetime, *, questline_id: Id) -> Envelope:
    reply = RecordReply(db)
    questline = write.unarchive_questline(db, questline_id, now=now)
    return reply.to_envelope(questline, "Unarchived")


@tool.action("move_to_project")
def move_to_project(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    target: ItemTarget,
    to_scope: Annotated[Sentence, 'A project, or "global"'],
    force: Force = False,
) -> Envelope:
    reply = RecordReply(db)
    kind = target["kind"]
    record_id = target["id"]
    moved = write.move_to_project(
        db, kind, record_id, to_scope, force=force, worker=worker_for(caller), now=now
    )
    table = TABLES_BY_KIND[kind]
    project = scope.display_name(db, table.fetch(db, record_id)["scope"])
    name = table.name_in_message(record_id, lower=True)
    along = _describe_belongings(moved)
    return reply.build_envelope(
        Message(
            "moved",
            "Moved {record} to {project}{along}.",
            record=name,
            project=project,
            along=along,
        ),
        Message("not_moved", "No change: {record} is in {project}.", record=name, project=project),
        [ref(kind, record_id)],
        {"project": project, "moved": moved},
    )


@tool.action("share")
def share(db: Connection, now: datetime, *, target: ItemTarget) -> Envelope:
    reply = RecordReply(db)
    count = write.share_record(db, target["kind"], target["id"], now=now)
    if still_private := list_private_belongings(db, target["kind"], target["id"]):
        message = f"Still private: {format_record_names(still_private)}."
        reply.warnings.append(warning("still_private", message))
    if TABLES_BY_KIND[target["kind"]].fetch(db, target["id"])["scope"] is None:
        message = "What is global goes to no team. Move it to the team's project."
        reply.warnings.append(warning("no_project", message))
    return _privacy_envelope(reply, target, count, "shared")


@tool.action("unshare")
def unshare(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    target: ItemTarget,
    force: Force = False,
) -> Envelope:
    reply = RecordReply(db)
    count = write.unshare_record(
        db, target["kind"], target["id"], force=force, worker=worker_for(caller), now=now
    )
    if count:
        message = "Teammates who have synced it keep a hidden copy of what it said."
        reply.warnings.append(warning("copies_remain", message))
    return _privacy_envelope(reply, target, count, "private")


def _privacy_envelope(reply: RecordReply, target: ItemTarget, count: int, state: str) -> Envelope:
    name = TABLES_BY_KIND[target["kind"]].name_in_message(target["id"])
    template = "{record} is now {state}{along}."
    along = _describe_belongings(count)
    return reply.build_envelope(
        Message("privacy_changed", template, record=name, state=state, along=along),
        Message("privacy_kept", "{record} is {state} already.", record=name, state=state),
        [ref(target["kind"], target["id"])],
        {"private": state == "private", "count": count},
    )


def _describe_belongings(count: int) -> str:
    """`count` includes the record that they belong to."""
    if count <= 1:
        return ""
    return f", with {format_count(count - 1, 'record')} under it"
