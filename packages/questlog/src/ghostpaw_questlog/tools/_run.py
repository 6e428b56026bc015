"""run_quest."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any, TypedDict, Unpack

from ghostpaw_core import clock, limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import Message
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, LongText, Scope, Title, When, suggest, warning
from ghostpaw_questlog import read, write
from ghostpaw_questlog._entities.claims.claim import notice_future_signs
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.quests.quest import format_quest_names
from ghostpaw_questlog._entities.quests.quest_lists import list_freed_quests
from ghostpaw_questlog.tools._inputs import ActualTime, QuestShape, Seconds
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import mention_quests
from ghostpaw_questlog.tools._run_replies import (
    add_advice_after_finish,
    reply_to_empty_claim,
    reply_to_start,
)
from ghostpaw_questlog.tools._shape import as_quest_inputs
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "run_quest",
    description=(
        "Work on the quest questId, or on an occurrence (repeatableQuestId, occurrenceAt). "
        "claim_next needs neither: it starts the most urgent available quest. Of several who "
        "start one quest, one succeeds; release gives it back. Follow-ups take over an abandoned "
        "quest's unlocks. reopen undoes finish or abandon."
    ),
    when_to_use="Use it as work happens.",
    when_not_to_use="To change plans, use plan_quest.",
    side_effects="destroys",
    selector="action",
)


class QuestTarget(TypedDict, total=False):
    """A quest, or one of a repeatable's occurrences."""

    quest_id: Id | None
    repeatable_quest_id: Id | None
    occurrence_at: When | None


@tool.action("claim_next")
def claim_next(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    assignee: Annotated[Title | None, "Your name, when agents share the log"] = None,
    questline_id: Annotated[Id | None, "Limits claim_next, as tagNames does"] = None,
    tag_names: list[Title] | None = None,
    scope: Scope | None = None,
    take_over_after_seconds: Annotated[
        Seconds | None, "Take a quest from a holder idle for this long"
    ] = None,
) -> Envelope:
    reply = RecordReply(db)
    filters: Any = {"questline_id": questline_id, "tag_names": tag_names or (), "scope": scope}
    quest = write.claim_next_quest(
        db,
        take_over_after_seconds=take_over_after_seconds,
        **_worker_options(caller, assignee, now),
        **filters,
    )
    if quest is None:
        return reply_to_empty_claim(db, now, assignee, filters)
    return reply_to_start(db, now, reply, quest, "Claimed")


@tool.action("start")
def start(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    assignee: Title | None = None,
    force: Annotated[bool, "Although blocked, or (no assignee) another's"] = False,
    take_over_after_seconds: Seconds | None = None,
    started_at: ActualTime = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        quest = write.start_quest(
            db,
            quest_id,
            allow_blocked=force,
            started_at=started_at,
            take_over_after_seconds=take_over_after_seconds,
            **_worker_options(caller, assignee, now),
        )
    if quest.blockers:
        reply.warnings.append(
            warning("forced", f"It is still blocked by {format_quest_names(quest.blockers)}.")
        )
    if quest.deferred and quest.not_before_at:
        until = clock.time_in_message(quest.not_before_at)
        message = Message("deferred", "It was deferred until {until}.", until=until)
        reply.warnings.append(warning("deferred", message))
    return reply_to_start(db, now, reply, quest, "Started")


@tool.action("finish")
def finish(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    outcome: Annotated[LongText, "What came of it, or why it was given up"],
    assignee: Title | None = None,
    force: bool = False,
    effort_seconds: Seconds | None = None,
    take_over_after_seconds: Seconds | None = None,
    resolved_at: ActualTime = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        _take_over_if_asked(db, now, caller, quest_id, assignee, take_over_after_seconds)
        blockers = read.get_quest_detail(db, quest_id, now=now).blockers
        if effort_seconds:
            write.log_quest_effort(db, quest_id, effort_seconds, author=assignee, now=now)
        quest = write.finish_quest(
            db,
            quest_id,
            outcome,
            allow_blocked=force,
            force=force,
            resolved_at=resolved_at,
            **_worker_options(caller, assignee, now),
        )
        freed = list_freed_quests(db, quest_id, now)
    if blockers:
        reply.warnings.append(
            warning("forced", f"It was still blocked by {format_quest_names(blockers)}.")
        )
    if quest.marker_id == "progress.complete":
        claim = {"action": "claim", "target": {"kind": "quest", "id": quest.id}}
        reply.next.append(suggest("reward_work", "It has a reward to claim.", claim))
    add_advice_after_finish(db, now, reply, quest)
    reply.data |= mention_quests("unlocked", freed) | {"outcome": None}
    suffix = ""
    if freed:
        suffix = f", which unlocked {format_quest_names(freed)}"
    return reply.to_envelope(quest, "Finished", suffix)


@tool.action("abandon")
def abandon(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    outcome: LongText,
    assignee: Title | None = None,
    force: bool = False,
    take_over_after_seconds: Seconds | None = None,
    resolved_at: ActualTime = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        _take_over_if_asked(db, now, caller, quest_id, assignee, take_over_after_seconds)
        quest = write.abandon_quest(
            db,
            quest_id,
            outcome,
            resolved_at=resolved_at,
            force=force,
            **_worker_options(caller, assignee, now),
        )
        dependents = read.list_dependent_quests(db, quest_id, scope="all", now=now)
    if dependents:
        advice = "Give it follow-ups, or remove the unlocks."
        reply.warnings.append(
            warning("still_blocks", f"It still blocks {format_quest_names(dependents)}. {advice}")
        )
        remove_input = {
            "action": "remove_unlock",
            "fromQuestId": quest.id,
            "toQuestId": dependents[0].id,
        }
        reply.next.append(
            suggest("organize_work", f"Let {dependents[0].id} go on without it.", remove_input)
        )
    reply.data |= mention_quests("dependents", dependents) | {"outcome": None}
    return reply.to_envelope(quest, "Abandoned")


@tool.action("abandon_and_spawn_followups")
def abandon_for_followups(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    outcome: LongText,
    followups: list[QuestShape],
    assignee: Title | None = None,
    force: bool = False,
    take_over_after_seconds: Seconds | None = None,
    resolved_at: ActualTime = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        _take_over_if_asked(db, now, caller, quest_id, assignee, take_over_after_seconds)
        dependents = read.list_dependent_quests(db, quest_id, scope="all", now=now)
        result = write.abandon_quest_and_spawn_followups(
            db,
            quest_id,
            outcome,
            as_quest_inputs(followups),
            force=force,
            resolved_at=resolved_at,
            **_worker_options(caller, assignee, now),
        )
    reply.add_quests("followups", result.followups)
    reply.data |= mention_quests("dependents", dependents) | {"outcome": None}
    suffix = f" for {format_count(len(result.followups), 'follow-up')}"
    if dependents:
        suffix += f", now ahead of {format_quest_names(dependents)}"
    return reply.to_envelope(result.abandoned, "Abandoned", suffix, result.followups)


@tool.action("note")
def add_note(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    note: Annotated[LongText | None, "For note and release"] = None,
    assignee: Title | None = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    if not note:
        raise ClarificationError("What should the note say?", missing=["note"])
    with _transaction_on_quest(db, now, **target) as quest_id:
        write.add_quest_note(
            db, quest_id, note, author=assignee, worker=worker_for(caller), now=now
        )
        return reply.to_envelope(read.get_quest_detail(db, quest_id, now=now), "Added a note to")


@tool.action("log_effort")
def log_effort(
    db: Connection,
    now: datetime,
    *,
    effort_seconds: Seconds,
    assignee: Title | None = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        quest = write.log_quest_effort(db, quest_id, effort_seconds, author=assignee, now=now)
    reply.data["effortSeconds"] = quest.effort_seconds
    verb = f"Logged {format_count(effort_seconds, 'second')}"
    if assignee:
        verb += f" by {assignee}"
    return reply.to_envelope(quest, f"{verb} on")


@tool.action("release")
def release(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    assignee: Title | None = None,
    force: bool = False,
    note: LongText | None = None,
    **target: Unpack[QuestTarget],
) -> Envelope:
    reply = RecordReply(db)
    with _transaction_on_quest(db, now, **target) as quest_id:
        quest = write.release_quest(
            db, quest_id, force=force, **_worker_options(caller, assignee, now)
        )
        if note and reply.has_changed:
            write.add_quest_note(db, quest_id, note, author=assignee, now=now)
    return reply.to_envelope(quest, "Released")


@tool.action("reopen")
def reopen(
    db: Connection, now: datetime, *, quest_id: Id, assignee: Title | None = None
) -> Envelope:
    reply = RecordReply(db)
    with atomic(db):
        freed = list_freed_quests(db, quest_id, now)
        quest = write.reopen_quest(db, quest_id, author=assignee, now=now)
        followups = read.get_quest_detail(db, quest_id, now=now).followups
    if followups and reply.has_changed:
        names = format_quest_names(followups)
        message = f"Its follow-ups stay, with the unlocks that they took over: {names}."
        reply.warnings.append(warning("followups_remain", message))
    if freed:
        reply.warnings.append(
            warning("blocks_again", f"It blocks {format_quest_names(freed)} again.")
        )
    return reply.to_envelope(quest, "Reopened")


def _take_over_if_asked(
    db: Connection,
    now: datetime,
    caller: Caller,
    quest_id: int,
    assignee: str | None,
    after_seconds: int | None,
) -> None:
    if after_seconds is None:
        return
    quest = read.get_quest_detail(db, quest_id, now=now)
    if quest.claim:
        options = _worker_options(caller, assignee, now)
        write.start_quest(db, quest_id, take_over_after_seconds=after_seconds, **options)
    elif quest.state == "open" and assignee and after_seconds == 0:
        write.update_quest(db, quest_id, assignee=assignee, now=now)


def _worker_options(caller: Caller, assignee: str | None, now: datetime) -> dict[str, Any]:
    """Who makes a change, and when."""
    return {"assignee": assignee, "worker": worker_for(caller), "now": now}


@contextmanager
def _transaction_on_quest(
    db: Connection,
    now: datetime,
    quest_id: int | None = None,
    repeatable_quest_id: int | None = None,
    occurrence_at: When | None = None,
) -> Iterator[int]:
    """Yields the quest's id. An occurrence is spawned first, which is undone if the block fails."""
    if quest_id is not None and (repeatable_quest_id or occurrence_at):
        raise limits.invalid_field(
            "questId", "can't go together with repeatableQuestId or occurrenceAt"
        )
    # A takeover that is refused rolls the transaction back.
    notice_future_signs(db, clock.to_ms(now))
    with atomic(db):
        if repeatable_quest_id is not None:
            yield write.spawn_occurrence(db, repeatable_quest_id, occurrence_at, now=now).id
        elif quest_id is not None:
            yield quest_id
        else:
            missing = "repeatableQuestId" if occurrence_at else "questId"
            raise ClarificationError("Which quest?", missing=[missing])
