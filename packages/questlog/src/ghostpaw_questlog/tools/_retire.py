"""retire_work."""

from collections.abc import Callable
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, TypedDict

from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import UnsupportedTargetError
from ghostpaw_core.storage import atomic, snapshot
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Envelope,
    Id,
    erasure_warnings,
    ref,
    success,
    suggest,
    warning,
)
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read, write
from ghostpaw_questlog._changes.erasure import ErasableKind, Erasure, fetch_quests, title_of
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.claims.stepping_in import is_held_by_another
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest, format_quest_names
from ghostpaw_questlog.tools import _reward as reward_tool
from ghostpaw_questlog.tools._inputs import ActualTime, Force
from ghostpaw_questlog.tools._replies import QUOTE_CHARS, RecordReply, format_record_names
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
    description=(
        "Hide, restore, or erase for good (a repeatable with its quests). "
        "A hidden quest stops blocking."
    ),
    when_to_use="Hide mistakes; erase secrets and personal data.",
    when_not_to_use="Abandon real work with run_quest.",
    side_effects="destroys",
    selector="action",
)


class RetiredTarget(TypedDict):
    kind: ErasableKind
    id: Id


@tool.action("hide")
def hide(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    target: RetiredTarget,
    force: Force = False,
    deleted_at: ActualTime = None,
) -> Envelope:
    _refuse_note(target)
    if target["kind"] == "reward":
        return reward_tool.remove(
            db, now, target={"kind": "reward", "id": target["id"]}, deleted_at=deleted_at
        )
    reply = RecordReply(db)
    options = {}
    if target["kind"] == "quest":
        options = {"force": force, "worker": worker_for(caller)}
    with atomic(db):
        record = _HIDE[target["kind"]](db, target["id"], now=deleted_at or now, **options)
        _warn_of_dependents(db, now, reply, record, "stopped_blocking", "It no longer blocks {}.")
    if isinstance(record, Questline) and record.progress.total:
        message = f"Its {format_count(record.progress.total, 'quest')} can still be seen."
        reply.warnings.append(warning("quests_remain", message))
    reply.next.append(suggest(tool.name, "Undo.", {"action": "restore", "target": target}))
    return reply.to_envelope(record, "Hid")


@tool.action("restore")
def restore(db: Connection, now: datetime, *, target: RetiredTarget) -> Envelope:
    _refuse_note(target)
    if target["kind"] == "reward":
        return reward_tool.restore(db, now, target["id"])
    reply = RecordReply(db)
    with atomic(db):
        record = _RESTORE[target["kind"]](db, target["id"], now=now)
        _warn_of_dependents(db, now, reply, record, "blocks_again", "It blocks {} again.")
    return reply.to_envelope(record, "Restored")


@tool.action("erase")
def erase(
    db: Connection,
    now: datetime,
    *,
    caller: Caller = Caller.COMMAND,
    target: RetiredTarget,
    include_quests: Annotated[bool, "Erase a questline's or rumor's too"] = False,
    dry_run: bool = False,
    force: Force = False,
) -> Envelope:
    kind = target["kind"]
    record_id = target["id"]
    if dry_run:
        return _preview_erasure(db, now, caller, target, include_quests)
    with atomic(db):
        warnings = _warn_of_freed_quests(db, now, target)
        erasure = write.erase_record(
            db,
            kind,
            record_id,
            include_quests=include_quests,
            force=force,
            worker=worker_for(caller),
            now=now,
        )
    return success(
        f"Erased {_describe_extent(erasure)}.",
        {"count": len(erasure.records)},
        entities=[ref(*record) for record in erasure.records[:PAGE_SIZE]],
        warnings=[*warnings, *_warn_of_spared(erasure), *erasure_warnings(db)],
    )


def _preview_erasure(
    db: Connection, now: datetime, caller: Caller, target: RetiredTarget, include_quests: bool
) -> Envelope:
    with snapshot(db):
        erasure = write.erase_record(
            db, target["kind"], target["id"], include_quests=include_quests, dry_run=True, now=now
        )
        rows = []
        for kind, record_id in erasure.records[:PAGE_SIZE]:
            title = clip(mask_secrets(title_of(db, kind, record_id)), QUOTE_CHARS)
            rows.append({"kind": kind, "id": record_id, "title": title})
        warnings = _warn_of_freed_quests(db, now, target) + _warn_of_holders(db, caller, erasure)
    erase_input = {"action": "erase", "target": target, "includeQuests": include_quests or None}
    return success(
        f"Would erase {_describe_extent(erasure)}. Nothing was changed.",
        {"count": len(erasure.records), "dryRun": True, "records": rows},
        entities=[ref(*record) for record in erasure.records[:PAGE_SIZE]],
        warnings=[*warnings, *_warn_of_spared(erasure)],
        next=[suggest(tool.name, "Erase for good.", erase_input)],
    )


def _describe_extent(erasure: Erasure) -> str:
    """Without any title, which may be the very text that has to go."""
    (kind, record_id), *others = erasure.records
    name = f"{kind.removesuffix('_quest')} {record_id}"
    if others:
        return f"{name}, with {format_count(len(others), 'record')} under it"
    return name


def _warn_of_spared(erasure: Erasure) -> list[Json]:
    if not erasure.spared:
        return []
    names = format_record_names(erasure.spared)
    return [warning("quests_remain", f"Spared, and may say much the same: {names}.")]


def _warn_of_holders(db: Connection, caller: Caller, erasure: Erasure) -> list[Json]:
    worker = worker_for(caller)
    quests = fetch_quests(db, erasure.records)
    held = [("quest", row["id"]) for row in quests if is_held_by_another(db, row, worker)]
    if not held:
        return []
    return [warning("held", f"Erasing takes force: someone holds {format_record_names(held)}.")]


def _warn_of_freed_quests(db: Connection, now: datetime, target: RetiredTarget) -> list[Json]:
    """Call this before the erasure."""
    if target["kind"] != "quest":
        return []
    dependents = [
        quest
        for quest in read.list_dependent_quests(db, target["id"], scope="all", now=now)
        if any(blocker.id == target["id"] for blocker in quest.blockers)
    ]
    if not dependents:
        return []
    return [
        warning(
            "stopped_blocking", f"Erased, it no longer blocks {format_quest_names(dependents)}."
        )
    ]


def _refuse_note(target: RetiredTarget) -> None:
    if target["kind"] == "note":
        raise UnsupportedTargetError("A note can only be erased.", recovery="Or add another note.")


def _warn_of_dependents(
    db: Connection, now: datetime, reply: RecordReply, record: AnyRecord, code: str, message: str
) -> None:
    if not (reply.has_changed and isinstance(record, Quest) and record.state != "done"):
        return
    dependents = read.list_dependent_quests(db, record.id, scope="all", now=now)
    if dependents:
        reply.data |= mention_quests("dependents", dependents)
        reply.warnings.append(warning(code, message.format(format_quest_names(dependents))))
