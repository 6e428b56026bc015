"""A quest's way from open to resolved, and back."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.claims.claim import notice_future_signs
from ghostpaw_questlog._entities.claims.handovers import note_assignee
from ghostpaw_questlog._entities.claims.stepping_in import check_not_assigned
from ghostpaw_questlog._entities.claims.workers import Worker, branch_of
from ghostpaw_questlog._entities.quests import unlocks
from ghostpaw_questlog._entities.quests.notes import append_note
from ghostpaw_questlog._entities.quests.planning import change_quest, fetch_unresolved, insert_plan
from ghostpaw_questlog._entities.quests.quest import (
    Quest,
    QuestInput,
    Succession,
    format_quest_names,
)
from ghostpaw_questlog._entities.quests.quest_reads import load_quest, load_quests
from ghostpaw_questlog._entities.shared.checks import (
    Seconds,
    check_long_text,
    check_optional_name,
    optional_length_ms,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS, check_order, now_ms


def start_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    assignee: str | None = None,
    allow_blocked: bool = True,
    started_at: datetime | None = None,
    take_over_after_seconds: Seconds | None = None,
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
    timestamp = now_ms(now)
    assignee = check_optional_name(assignee, "assignee")
    idle_ms = optional_length_ms(take_over_after_seconds, "take_over_after_seconds")
    if idle_ms is not None:
        notice_future_signs(db, timestamp)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if row["state"] == "in_progress":
            holders.renew_or_take_over(db, row, assignee, worker, idle_ms, timestamp)
            return load_quest(db, quest_id, timestamp)
        holders.check_assignee(row, assignee)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, timestamp))
        start = timestamp
        if started_at is not None:
            start = clock.to_ms(started_at, "started_at")
        holders.start_claim(db, row, assignee, worker, start, timestamp)
        return load_quest(db, quest_id, timestamp)


def release_quest(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    assignee: str | None = None,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest back, open and unassigned. `force` is as for `finish_quest`.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it.
        InvalidStateError: It is resolved.
    """
    timestamp = now_ms(now)
    assignee = check_optional_name(assignee, "assignee")
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        holders.release_claim(db, row, assignee, worker, timestamp, force=force)
        return load_quest(db, quest_id, timestamp)


def finish_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    allow_blocked: bool = True,
    resolved_at: datetime | None = None,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Record what came of a quest, which unlocks its dependents. It need not have started.

    Without `assignee`, ending a claim that another agent made takes `force`, and its holder is
    told. `worker` is as for `start_quest`. With it, a quest that is only assigned to another agent
    takes `force` too.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it.
        InvalidStateError: It is resolved, or blocked without `allow_blocked`.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        if not allow_blocked:
            _check_unblocked(load_quest(db, quest_id, timestamp))
        _end_any_claim(db, row, assignee, worker, timestamp, force=force)
        # The name of one project's branch stays out of the others, and out of global quests.
        if row["scope"] == scope.current_scope(db):
            storage.update(db, "questlog_quests", quest_id, branch=branch_of(worker))
        return _resolve_quest(db, row, "done", outcome, assignee, resolved_at, timestamp)


def abandon_quest(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest:
    """Give a quest up, and record why. Its dependents stay blocked.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it.
        InvalidStateError: It is resolved.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = fetch_unresolved(db, quest_id)
        _end_any_claim(db, row, assignee, worker, timestamp, force=force)
        return _resolve_quest(db, row, "abandoned", outcome, assignee, resolved_at, timestamp)


def abandon_quest_and_spawn_followups(
    db: sqlite3.Connection,
    quest_id: int,
    outcome: str,
    followups: Iterable[QuestInput],
    *,
    assignee: str | None = None,
    resolved_at: datetime | None = None,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Succession:
    """Abandon a quest for new ones in its questline. Its dependents wait for them instead.

    A quest that was abandoned without follow-ups can get them later, once; it keeps its outcome.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        ConflictError: Someone else holds it.
        InvalidStateError: It is done, or has follow-ups already.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if row["state"] != "abandoned" or _has_followups(db, quest_id):
            row = fetch_unresolved(db, quest_id)
            _end_any_claim(db, row, assignee, worker, timestamp, force=force)
            _resolve_quest(db, row, "abandoned", outcome, assignee, resolved_at, timestamp)
        else:
            outcome = check_long_text(outcome, "outcome")
            if outcome != row["outcome"]:
                append_note(db, row, outcome, check_optional_name(assignee, "assignee"), timestamp)
        inherited = {name: row[name] for name in ("scope", "questline_id", "priority", "private")}
        ids = insert_plan(db, followups, timestamp, spawned_by_quest_id=quest_id, **inherited)
        if not ids:
            raise limits.invalid_field("followups", "needs at least one quest")
        unlocks.hand_over_dependents(db, quest_id, ids, timestamp)
        return Succession(
            load_quest(db, quest_id, timestamp), tuple(load_quests(db, ids, timestamp))
        )


def reopen_quest(
    db: sqlite3.Connection, quest_id: int, *, author: str | None = None, now: datetime | None = None
) -> Quest:
    """Undo a finish or an abandonment. The quest is open and unassigned again, and blocks its
    dependents. Its outcome is kept as a note by `author`, and claimed rewards stay claimed.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = QUESTS.fetch(db, quest_id)
        if row["resolved_at"] is None:
            return load_quest(db, quest_id, timestamp)
        note = f"Reopened. Was {row['state']}: {row['outcome']}"
        append_note(db, row, note, check_optional_name(author, "author"), timestamp)
        note_assignee(row, None)
        cleared = dict.fromkeys(("outcome", "resolved_at", "started_at", "assignee", "branch"))
        return change_quest(db, QUESTS.fetch(db, quest_id), timestamp, state="open", **cleared)


def _resolve_quest(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    state: str,
    outcome: str,
    assignee: str | None,
    resolved_at: datetime | None,
    now: int,
) -> Quest:
    values: dict[str, Any] = {
        "outcome": check_long_text(outcome, "outcome"),
        "assignee": check_optional_name(assignee, "assignee") or row["assignee"],
        **holders.NO_CLAIM,
    }
    note_assignee(row, values["assignee"])
    if resolved_at is None and (row["started_at"] or now) > now + CLOCK_SKEW_MS:
        # It was started by a wrong clock.
        values |= {"started_at": now, "resolved_at": now}
    elif resolved_at is None:
        # Another process's clock may run a little ahead of ours.
        values["resolved_at"] = max(now, row["started_at"] or now)
    else:
        values["resolved_at"] = clock.to_ms(resolved_at, "resolved_at")
        check_order({**values, "started_at": row["started_at"]}, "started_at", "resolved_at")
    return change_quest(db, row, now, state=state, **values)


def _has_followups(db: sqlite3.Connection, quest_id: int) -> bool:
    sql = "SELECT count(*) FROM questlog_quests WHERE spawned_by_quest_id = ?"
    return bool(storage.fetch_value(db, sql, (quest_id,)))


def _check_unblocked(quest: Quest) -> None:
    if quest.blockers:
        raise InvalidStateError(
            f"Quest {quest.id} is blocked by {format_quest_names(quest.blockers)}.",
            recovery=Message(
                "force", "Finish the blockers or remove their unlocks; or use force to go ahead."
            ),
            details={"blockedBy": [blocker.id for blocker in quest.blockers[: limits.BATCH]]},
        )


def _end_any_claim(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    now: int,
    *,
    force: bool,
) -> None:
    name = check_optional_name(assignee, "assignee")
    if row["state"] == "in_progress":
        holders.end_claim(db, row, name, worker, now, force=force)
    else:
        check_not_assigned(row, name, worker, force=force)
