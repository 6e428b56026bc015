"""A quest's way from open to resolved, and who holds it meanwhile."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import clip
from ghostpaw_questlog._quests import claims, unlocks
from ghostpaw_questlog._quests.planning import add_plan, change_quest, fetch_unresolved
from ghostpaw_questlog._quests.workers import Worker
from ghostpaw_questlog._records import fields
from ghostpaw_questlog._records.derived import CLOCK_SKEW_MS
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
    take_over_after_seconds: fields.Seconds | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Start an open quest. Of several callers one succeeds, and its own retry changes nothing.

    With `take_over_after_seconds`, also take it from a holder who has been idle for that long.
    `worker` tells callers of one `assignee` apart; without it, the name alone counts.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it or is assigned to it. The message names them.
        InvalidStateError: It is resolved, or blocked without `allow_blocked`.
    """
    at = instant(now)
    assignee = fields.checked("assignee", assignee)
    idle_ms = fields.optional_ms(take_over_after_seconds, "take_over_after_seconds")
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if row["state"] == "in_progress":
            if assignee is not None and claims.is_holder(db, row, assignee, worker):
                if worker:
                    claims.renew_claim(db, row, worker, at)
                return load_quest(db, quest_id, at)
            claim = load_quest(db, quest_id, at).claim
            if idle_ms is None or not claim or at - clock.to_ms(claim.last_seen_at) < idle_ms:
                raise claims.held_by_another(row, assignee)
            return change_quest(db, row, at, **claims.take_over(db, row, assignee, worker, at))
        claims.check_may_end(db, row, assignee, worker)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, at))
        began = at if started_at is None else clock.to_ms(started_at, "started_at")
        claim_columns = claims.new_claim(db, worker, began)
        holder = assignee or row["assignee"]
        return change_quest(
            db, row, at, state="in_progress", started_at=began, assignee=holder, **claim_columns
        )


def release_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    assignee: str | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest back, open and unassigned. Without `assignee`, whoever holds it.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone other than `assignee` holds it.
        InvalidStateError: It is resolved.
    """
    at, assignee = instant(now), fields.checked("assignee", assignee)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        claims.check_may_end(db, row, assignee, worker)
        if row["state"] == "in_progress" and assignee is None and _steps_in(db, row, worker):
            claims.record_loss(db, row, "released", None, at)
        cleared = claims.NO_CLAIM | {"started_at": None, "assignee": None}
        return change_quest(db, row, at, state="open", **cleared)


def add_quest_note(
    db: sqlite3.Connection,
    quest_id: int,
    note: str,
    *,
    author: str | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Note:
    """Append a note to a quest in any state. Notes are searched, and never edited.

    A note by its holder, or by nobody, is a sign of life of the quest's claim.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    at = instant(now)
    text, author = fields.checked("note", note), fields.checked("author", author)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        is_held = row["state"] == "in_progress"
        if worker and author and is_held and claims.is_holder(db, row, author, worker):
            claims.renew_claim(db, row, worker, at)
        return _append_note(db, row, text, author, at)


def finish_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    allow_blocked: bool = True,
    resolved_at: datetime | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Record what came of a quest, which unlocks its dependents. It need not have started.

    Without `assignee`, it finishes anyone's quest. `worker` is as for `start_quest`.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone other than `assignee` holds it.
        InvalidStateError: It is resolved, or blocked without `allow_blocked`.
    """
    at = instant(now)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, at))
        _check_may_resolve(db, row, assignee, worker)
        return _resolve(db, row, "done", outcome, assignee, resolved_at, at)


def abandon_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest up, and record why. Its dependents stay blocked.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone other than `assignee` holds it.
        InvalidStateError: It is resolved.
    """
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        _check_may_resolve(db, row, assignee, worker)
        return _resolve(db, row, "abandoned", outcome, assignee, resolved_at, instant(now))


def abandon_quest_and_spawn_followups(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    followups: Iterable[QuestInput],
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Succession:
    """Abandon a quest for new ones in its questline. Its dependents wait for them instead.

    A quest that was abandoned without follow-ups can get them later, once; it keeps its outcome.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone other than `assignee` holds it.
        InvalidStateError: It is done, or has follow-ups already.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    at = instant(now)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if row["state"] != "abandoned" or _has_followups(db, quest_id):
            _check_may_resolve(db, fetch_unresolved(db, quest_id), assignee, worker)
            _resolve(db, row, "abandoned", outcome, assignee, resolved_at, at)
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

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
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
    values["assignee"] = values["assignee"] or row["assignee"]
    values |= claims.NO_CLAIM
    if resolved_at is None and (row["started_at"] or now) > now + CLOCK_SKEW_MS:
        # It was started by a wrong clock.
        values |= {"started_at": now, "resolved_at": now}
    elif resolved_at is None:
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


def _check_may_resolve(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> None:
    if row["state"] == "in_progress":
        claims.check_may_end(db, row, fields.checked("assignee", assignee), worker)


def _steps_in(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker | None) -> bool:
    """Whether a caller without a name is known not to be the quest's holder."""
    return worker is not None and not claims.was_made_by(db, row, worker)
