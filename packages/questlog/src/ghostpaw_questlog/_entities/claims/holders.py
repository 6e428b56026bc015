"""Who holds a quest: claiming it, renewing the claim, taking it over and releasing it.

A holder is a name and a `Worker`. Under one name, a server that still runs is someone else, and so
is another worktree. An agent that restarts in its worktree is the same holder.
"""

import sqlite3
from typing import Any, NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_questlog._entities.claims.claim import LAST_SEEN, claim_time_of
from ghostpaw_questlog._entities.claims.losses import record_loss
from ghostpaw_questlog._entities.claims.workers import (
    Worker,
    has_server,
    is_server_running,
    mark_server_running,
    was_made_by,
)
from ghostpaw_questlog._entities.shared.building import row_to_dict
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import Selection

NO_CLAIM = dict.fromkeys(("claimed_at", "claim_renewed_at", "claim_worktree", "claim_process"))

_LOSSES_SINCE_CLAIM = """SELECT * FROM questlog_lost_claims
    WHERE quest_id = :id AND lost_at >= coalesce(:claimed_at, :started_at)"""
_QUESTS_HELD_BY_WORKERS = """SELECT id, claim_worktree, claim_process FROM questlog_quests q
    WHERE state = 'in_progress' AND deleted_at IS NULL
    AND coalesce(claim_worktree, claim_process) IS NOT NULL"""


def start_claim(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    started_at: int,
    now: int,
) -> None:
    """Put an open quest in progress. Without `assignee`, it keeps the one that it has."""
    holder = assignee or row["assignee"]
    columns = _new_claim_columns(db, worker, started_at)
    QUESTS.change(
        db, row, now, state="in_progress", started_at=started_at, assignee=holder, **columns
    )


def renew_or_take_over(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    idle_ms: int | None,
    now: int,
) -> None:
    """Start a quest that is in progress already.

    Its holder renews the claim. Anyone else takes it over, if the holder was idle for `idle_ms`.
    """
    if assignee is not None and _is_holder(db, row, assignee, worker):
        if worker:
            _renew_claim(db, row, worker, now)
        return
    if idle_ms is None or _idle_ms(db, row, now) < idle_ms:
        raise _held_by_another_error(row, assignee)
    QUESTS.change(db, row, now, **take_over(db, row, assignee, worker, now))


def release_claim(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None, now: int
) -> None:
    """Make a quest open and unassigned. A holder who didn't do this themselves will be told."""
    check_may_end(db, row, assignee, worker)
    is_held = row["state"] == "in_progress"
    if is_held and assignee is None and worker and not was_made_by(db, row, worker):
        record_loss(db, row, "released", None, now)
    QUESTS.change(db, row, now, state="open", started_at=None, assignee=None, **NO_CLAIM)


def renew_if_holder(
    db: sqlite3.Connection, row: sqlite3.Row, name: str | None, worker: Worker | None, now: int
) -> None:
    if worker and name and row["state"] == "in_progress" and _is_holder(db, row, name, worker):
        _renew_claim(db, row, worker, now)


def check_may_end(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> None:
    """Refuse one agent to finish or release another's quest. A person, who has no name, may."""
    if assignee is not None and row["assignee"] not in (None, assignee):
        raise _held_by_another_error(row, assignee)
    if (
        worker is None
        or row["state"] != "in_progress"
        or not _is_held_by_other_worker(db, row, worker)
    ):
        return
    losses = storage.fetch_rows(db, _LOSSES_SINCE_CLAIM, row_to_dict(row))
    if any(loss["assignee"] == assignee and was_made_by(db, loss, worker) for loss in losses):
        raise _held_by_another_error(row, assignee)
    # An agent may claim through its server and finish with a command, and a person finishes what
    # is global from any folder.
    other_server = worker.process and is_server_running(db, row["claim_process"])
    other_worktree = row["scope"] and _is_held_in_other_worktree(row, worker)
    if assignee is not None and assignee == row["assignee"] and (other_server or other_worktree):
        raise _held_by_another_error(row, assignee)


def take_over(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None, now: int
) -> dict[str, Any]:
    """The columns that give a quest in progress to a new holder."""
    if not _is_holder(db, row, assignee, worker):
        record_loss(db, row, "taken_over", assignee, now)
    return _new_claim_columns(db, worker, now) | {"assignee": assignee}


class ClaimsHere(NamedTuple):
    """Quest ids. `running` are held through another server, which may be the reader's own."""

    own: list[int]
    running: list[int]


def list_claims_here(selection: Selection, worker: Worker) -> ClaimsHere:
    """The quests in progress that were claimed by this worker, or in its worktree."""
    own: list[int] = []
    running: list[int] = []
    sql = f"{_QUESTS_HELD_BY_WORKERS} AND {selection.where(QUESTS)}"
    for row in storage.fetch_rows(selection.db, sql, selection.params):
        is_in_worktree = row["claim_worktree"] and worker.works_in(row["claim_worktree"])
        if not is_in_worktree and not has_server(worker, row["claim_process"]):
            continue
        if was_made_by(selection.db, row, worker):
            own.append(row["id"])
        else:
            running.append(row["id"])
    return ClaimsHere(own, running)


def _renew_claim(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker, now: int) -> None:
    """Note that the holder is still at work, perhaps through a new server."""
    known = {name: value for name, value in _worker_columns(db, worker).items() if value}
    with storage.uncounted_changes(db):
        storage.update(db, QUESTS.name, row["id"], claim_renewed_at=now, **known)


def _is_holder(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> bool:
    """Whether a quest in progress is held by this very caller."""
    if assignee != row["assignee"]:
        return False
    return worker is None or not _is_held_by_other_worker(db, row, worker)


def _held_by_another_error(row: sqlite3.Row, asker: str | None) -> ConflictError:
    holder = row["assignee"]
    details = {}
    if holder:
        details["holder"] = holder
    if row["started_at"] is None:
        advice = Message("reassign", "Claim other work. To take this over, change its assignee.")
        assigned = f"Quest {row['id']} is assigned to {holder}."
        return ConflictError(assigned, recovery=advice, details=details)

    who = holder or "an unnamed worker"
    if holder and holder == asker:
        who = f"another agent called {holder}"
    claimed_at = clock.from_ms(claim_time_of(row))
    message = Message(
        "held",
        "Quest {id} is held by {holder}, since {since}.",
        id=row["id"],
        holder=who,
        since=clock.time_in_message(claimed_at),
    )
    advice = Message(
        "take_over",
        "Claim other work. If its holder is gone, start it with {field}.",
        field=FieldName("take_over_after_seconds"),
    )
    return ConflictError(message, recovery=advice, details=details)


def _new_claim_columns(
    db: sqlite3.Connection, worker: Worker | None, claimed_at: int
) -> dict[str, Any]:
    return NO_CLAIM | {"claimed_at": claimed_at} | _worker_columns(db, worker)


def _idle_ms(db: sqlite3.Connection, row: sqlite3.Row, now: int) -> int:
    sql = f"SELECT :now - {LAST_SEEN} FROM questlog_quests q WHERE q.id = :id"
    return int(storage.fetch_value(db, sql, {"id": row["id"], "now": now}))


def _worker_columns(db: sqlite3.Connection, worker: Worker | None) -> dict[str, str | None]:
    if worker is None:
        return {}
    mark_server_running(db, worker)
    return {"claim_worktree": worker.worktree, "claim_process": worker.process}


def _is_held_by_other_worker(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker) -> bool:
    """Whether the quest is held by a worker other than this one, whatever their names."""
    if has_server(worker, row["claim_process"]):
        return False
    if _is_held_in_other_worktree(row, worker) or is_server_running(db, row["claim_process"]):
        return True
    if not worker.process:
        return False
    # A server that has lost this quest is not the restarted holder.
    losses = storage.fetch_rows(db, _LOSSES_SINCE_CLAIM, row_to_dict(row))
    return any(has_server(worker, loss["claim_process"]) for loss in losses)


def _is_held_in_other_worktree(row: sqlite3.Row, worker: Worker) -> bool:
    if not worker.worktree or not row["claim_worktree"]:
        return False
    return not worker.works_in(row["claim_worktree"])
