"""A quest's way from open to resolved, and who holds it meanwhile."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConflictError, InvalidStateError
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import clip
from ghostpaw_questlog._quests import unlocks
from ghostpaw_questlog._quests.planning import add_plan, change_quest, fetch_unresolved
from ghostpaw_questlog._records import fields
from ghostpaw_questlog._records.inputs import QuestInput
from ghostpaw_questlog._records.loading import build, load_quest, load_quests
from ghostpaw_questlog._records.results import Note, Quest, QuestRef, Succession
from ghostpaw_questlog._records.tables import QUESTS, instant

_NAMED = 5


def start_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    assignee: str | None = None,
    allow_blocked: bool = True,
    started_at: datetime | None = None,
    now: datetime | None = None,
) -> Quest:
    """Start an open quest. Of several callers one succeeds, and the others get a ConflictError
    that names the holder. The holder's own retry, under its `assignee`, changes nothing.
    """
    at = instant(now)
    assignee = fields.checked("assignee", assignee)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if row["state"] == "in_progress":
            if assignee is None or assignee != row["assignee"]:
                raise _held(row)
            return load_quest(db, quest_id, at)
        _check_holder(row, assignee)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, at))
        began = at if started_at is None else clock.to_ms(started_at, "started_at")
        holder = assignee or row["assignee"]
        return change_quest(db, row, at, state="in_progress", started_at=began, assignee=holder)


def release_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    assignee: str | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest back, open and unassigned. With `assignee`, only if nobody else holds it."""
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        _check_holder(row, fields.checked("assignee", assignee))
        return change_quest(db, row, instant(now), state="open", started_at=None, assignee=None)


def add_quest_note(
    db: sqlite3.Connection,
    quest_id: int,
    note: str,
    *,
    author: str | None = None,
    now: datetime | None = None,
) -> Note:
    """Append a note to a quest in any state. Notes are searched, and never edited."""
    at = instant(now)
    text, author = fields.checked("note", note), fields.checked("author", author)
    with atomic(db):
        return _append_note(db, QUESTS.fetch(db, quest_id), text, author, at)


def finish_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    allow_blocked: bool = True,
    resolved_at: datetime | None = None,
    now: datetime | None = None,
) -> Quest:
    """Record what came of a quest, which unlocks its dependents. It need not have started.

    With `assignee`, it is refused while someone else is working on it.
    """
    at = instant(now)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, at))
        return _resolve(db, row, "done", outcome, assignee, resolved_at, at)


def abandon_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest up, and record why. Its dependents stay blocked."""
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        return _resolve(db, row, "abandoned", outcome, assignee, resolved_at, instant(now))


def abandon_quest_and_spawn_followups(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    followups: Iterable[QuestInput],
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    now: datetime | None = None,
) -> Succession:
    """Abandon a quest for new ones in its questline. Its dependents wait for them instead.

    A quest that was abandoned without follow-ups can get them later, once; it keeps its outcome.
    """
    at = instant(now)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if row["state"] != "abandoned" or _has_followups(db, quest_id):
            _resolve(
                db, fetch_unresolved(db, quest_id), "abandoned", outcome, assignee, resolved_at, at
            )
        elif (text := fields.checked("outcome", outcome)) != row["outcome"]:
            _append_note(db, row, text, fields.checked("assignee", assignee), at)
        inherited = {name: row[name] for name in ("scope", "questline_id", "priority")}
        ids = add_plan(db, followups, at, spawned_by_quest_id=quest_id, **inherited)
        if not ids:
            raise limits.invalid("followups", "needs at least one quest")
        unlocks.hand_over(db, quest_id, ids, at)
        return Succession(load_quest(db, quest_id, at), tuple(load_quests(db, ids, at)))


def reopen_quest(
    db: sqlite3.Connection, quest_id: int, *, author: str | None = None, now: datetime | None = None
) -> Quest:
    """Undo a finish or an abandonment. The quest is open and unassigned again, and blocks its
    dependents. Its outcome is kept as a note by `author`, and claimed rewards stay claimed.
    """
    at = instant(now)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if row["resolved_at"] is None:
            return load_quest(db, quest_id, at)
        was = f"Reopened. Was {row['state']}: {row['outcome']}"
        _append_note(db, row, was, fields.checked("author", author), at)
        cleared = dict.fromkeys(("outcome", "resolved_at", "started_at", "assignee"))
        return change_quest(db, QUESTS.fetch(db, quest_id), at, state="open", **cleared)


def name_quests(quests: Iterable[Quest | QuestRef]) -> str:
    """Quests for a message: the first few by id and title."""
    listed = list(quests)
    names = [
        f'#{quest.id} "{clip(quest.title, 60)}"' + " (abandoned)" * (quest.state == "abandoned")
        for quest in listed[:_NAMED]
    ]
    rest = len(listed) - len(names)
    return ", ".join(names) + (f" and {rest:,} more" if rest else "")


def _resolve(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    state: str,
    outcome: str,
    assignee: str | None,
    resolved_at: datetime | None,
    now: int,
) -> Quest:
    values = fields.columns({"outcome": outcome, "assignee": assignee})
    if row["state"] == "in_progress":
        _check_holder(row, values["assignee"])
    values["assignee"] = values["assignee"] or row["assignee"]
    if resolved_at is None:
        # Another process's clock may run a little ahead of ours.
        values["resolved_at"] = max(now, row["started_at"] or now)
    else:
        values["resolved_at"] = clock.to_ms(resolved_at, "resolved_at")
        fields.check_order({**values, "started_at": row["started_at"]}, "started_at", "resolved_at")
    return change_quest(db, row, now, state=state, **values)


def _append_note(
    db: sqlite3.Connection, row: sqlite3.Row, text: str, author: str | None, now: int
) -> Note:
    note = {"quest_id": row["id"], "text": text, "author": author, "created_at": now}
    QUESTS.change(db, row, now, note_text=f"{row['note_text']}\n{text}".lstrip())
    return build(Note, note, id=storage.insert(db, "questlog_notes", **note))


def _has_followups(db: sqlite3.Connection, quest_id: int) -> bool:
    sql = "SELECT count(*) FROM questlog_quests WHERE spawned_by_quest_id = ?"
    return bool(storage.scalar(db, sql, (quest_id,)))


def _check_unblocked(quest: Quest) -> None:
    if quest.blockers:
        raise InvalidStateError(
            f"Quest {quest.id} is blocked by {name_quests(quest.blockers)}.",
            recovery="Finish the blockers or remove their unlocks; or use force to go ahead.",
            details={"blockedBy": [blocker.id for blocker in quest.blockers[: limits.BATCH]]},
        )


def _check_holder(row: sqlite3.Row, assignee: str | None) -> None:
    if assignee is not None and row["assignee"] not in (None, assignee):
        raise _held(row)


def _held(row: sqlite3.Row) -> ConflictError:
    holder = row["assignee"]
    if row["started_at"] is None:
        message = f"Quest {row['id']} is assigned to {holder}."
    else:
        since = clock.iso(clock.from_ms(row["started_at"]))
        message = f"Quest {row['id']} is held by {holder or 'an unnamed worker'}, since {since}."
    return ConflictError(
        message,
        recovery="Claim other work. To take this over, change its assignee.",
        details={"holder": holder} if holder else {},
    )
