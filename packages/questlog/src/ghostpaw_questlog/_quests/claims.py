"""Who holds a quest, and who lost one.

A holder is a name and a `Worker`. Under one name, a server that still runs is someone else, and so
is another worktree. An agent that restarts in its worktree is the same holder.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any, Literal

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError
from ghostpaw_questlog._quests.workers import Worker, is_running, show_presence
from ghostpaw_questlog._records.loading import as_dict
from ghostpaw_questlog._records.tables import QUESTS, first_of

Cause = Literal["taken_over", "released", "sync"]

NO_CLAIM = dict.fromkeys(("claimed_at", "claim_renewed_at", "claim_worktree", "claim_process"))

_LOST_SINCE = """SELECT * FROM questlog_lost_claims
    WHERE quest_id = :id AND lost_at >= coalesce(:claimed_at, :started_at)"""


def new_claim(db: sqlite3.Connection, worker: Worker | None, at: int) -> dict[str, Any]:
    """The columns of a claim that begins at `at`."""
    return NO_CLAIM | {"claimed_at": at} | _worker_columns(db, worker)


def renew_claim(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker, now: int) -> None:
    """Note that the holder is still at work, perhaps through a new server."""
    known = {name: value for name, value in _worker_columns(db, worker).items() if value}
    with storage.uncounted_changes(db):
        storage.update(db, QUESTS.name, row["id"], claim_renewed_at=now, **known)


def is_holder(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> bool:
    """Whether a quest in progress is held by this very caller."""
    return assignee == row["assignee"] and not (worker and _is_elsewhere(db, row, worker))


def check_may_end(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> None:
    """Refuse one agent to finish or release another's quest. A person, who has no name, may."""
    if assignee is not None and row["assignee"] not in (None, assignee):
        raise held_by_another(row, assignee)
    if worker is None or row["state"] != "in_progress" or not _is_elsewhere(db, row, worker):
        return
    losses = storage.rows(db, _LOST_SINCE, as_dict(row))
    if any(loss["assignee"] == assignee and was_made_by(db, loss, worker) for loss in losses):
        raise held_by_another(row, assignee)
    # An agent may claim through its server and finish with a command, and a person finishes what
    # is global from any folder.
    other_server = worker.process and is_running(db, row["claim_process"])
    other_worktree = row["scope"] and _in_other_worktree(row, worker)
    if assignee is not None and assignee == row["assignee"] and (other_server or other_worktree):
        raise held_by_another(row, assignee)


def was_made_by(db: sqlite3.Connection, claim: sqlite3.Row, worker: Worker) -> bool:
    """Whether a claim came through the worker's server, or one that ran in its worktree before."""
    if worker.process and claim["claim_process"] == worker.process:
        return True
    return worker.works_in(claim["claim_worktree"]) and not is_running(db, claim["claim_process"])


def record_loss(
    db: sqlite3.Connection,
    row: sqlite3.Row | Mapping[str, Any],
    cause: Cause,
    lost_to: str | None,
    now: int,
) -> None:
    """Keep the claim that the quest's `row` has, so that its holder can be told."""
    storage.insert(
        db,
        "questlog_lost_claims",
        quest_id=row["id"],
        claimed_at=first_of(row["claimed_at"], row["started_at"]),
        **{name: row[name] for name in ("assignee", "claim_worktree", "claim_process")},
        cause=cause,
        lost_to=lost_to,
        lost_at=now,
    )


def take_over(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None, now: int
) -> dict[str, Any]:
    """The columns that give a quest in progress to a new holder."""
    if not is_holder(db, row, assignee, worker):
        record_loss(db, row, "taken_over", assignee, now)
    return new_claim(db, worker, now) | {"assignee": assignee}


def held_by_another(row: sqlite3.Row, asker: str | None) -> ConflictError:
    holder, advice = row["assignee"], "Claim other work. To take this over, change its assignee."
    if row["started_at"] is None:
        message = f"Quest {row['id']} is assigned to {holder}."
    else:
        since = clock.iso(clock.from_ms(first_of(row["claimed_at"], row["started_at"])))
        who = f"another agent called {holder}" if holder and holder == asker else holder
        message = f"Quest {row['id']} is held by {who or 'an unnamed worker'}, since {since}."
        advice = "Claim other work. If its holder is gone, start it with take_over_after_seconds."
    return ConflictError(message, recovery=advice, details={"holder": holder} if holder else {})


def _worker_columns(db: sqlite3.Connection, worker: Worker | None) -> dict[str, str | None]:
    if worker is None:
        return {}
    show_presence(db, worker)
    return {"claim_worktree": worker.worktree, "claim_process": worker.process}


def _is_elsewhere(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker) -> bool:
    if worker.process and row["claim_process"] == worker.process:
        return False
    if _in_other_worktree(row, worker) or is_running(db, row["claim_process"]):
        return True
    losses = storage.rows(db, _LOST_SINCE, as_dict(row)) if worker.process else ()
    return any(loss["claim_process"] == worker.process for loss in losses)


def _in_other_worktree(row: sqlite3.Row, worker: Worker) -> bool:
    theirs = row["claim_worktree"]
    return bool(worker.worktree and theirs) and not worker.works_in(theirs)
