"""Who holds a quest: claiming it, renewing the claim, taking it over and releasing it.

A holder is a name and a `Worker`. Under one name, a server that still runs is someone else, and so
is another worktree or machine. An agent that restarts in its worktree is the same holder.
"""

import sqlite3
from typing import Any, NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects.registry import random_key
from ghostpaw_questlog._entities.claims.claim import LAST_SEEN, claim_time_of, record_future_signs
from ghostpaw_questlog._entities.claims.handovers import note_assignee, note_taken
from ghostpaw_questlog._entities.claims.losses import record_loss
from ghostpaw_questlog._entities.claims.own_claims import (
    find_own_claim,
    is_foreign,
    lacks_worktree,
    save_own_claim,
    was_made_by,
    was_made_in_workplace,
    was_made_through_server,
)
from ghostpaw_questlog._entities.claims.workers import (
    Worker,
    has_server,
    is_agent,
    is_server_running,
    mark_server_running,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import Selection

NO_CLAIM = dict.fromkeys(("claimed_at", "claim_renewed_at", "claim_worktree", "claim_process"))

_LOSSES_SINCE = "SELECT * FROM questlog_lost_claims WHERE quest_id = ? AND lost_at >= ?"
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
    # An agent that claims a quest has just given its name, but the pages give a person's for them.
    if worker and not is_agent(worker):
        note_assignee(row, holder)
    columns = _new_claim_columns(db, assignee, holder, worker, started_at)
    QUESTS.change(
        db, row, now, state="in_progress", started_at=started_at, assignee=holder, **columns
    )
    record_future_signs(db, now, row["id"])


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
        raise held_by_another_error(row, assignee)
    QUESTS.change(db, row, now, **take_over(db, row, assignee, worker, now))
    record_future_signs(db, now, row["id"])


def release_claim(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    now: int,
    *,
    force: bool,
) -> None:
    """Make a quest open and unassigned."""
    if row["state"] == "in_progress":
        end_claim(db, row, assignee, worker, now, force=force)
    elif assignee is not None:
        check_assignee(row, assignee)
    elif worker and row["assignee"] and not force:
        raise name_or_force_error(row)
    note_assignee(row, None)
    QUESTS.change(db, row, now, state="open", started_at=None, assignee=None, **NO_CLAIM)


def renew_if_holder(
    db: sqlite3.Connection, row: sqlite3.Row, name: str | None, worker: Worker | None, now: int
) -> None:
    if worker and name and row["state"] == "in_progress" and _is_holder(db, row, name, worker):
        _renew_claim(db, row, worker, now)


def check_assignee(row: sqlite3.Row, assignee: str | None) -> None:
    """Refuse a caller who gives another name than the quest's assignee."""
    if assignee is not None and row["assignee"] not in (None, assignee):
        raise held_by_another_error(row, assignee)


def end_claim(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    now: int,
    *,
    force: bool,
) -> None:
    """Call this before a quest in progress is resolved or released. It refuses all but the holder.

    A caller without a name, such as a person who steps in, may `force` it. The holder is then told.
    """
    if assignee is not None:
        check_assignee(row, assignee)
        if worker and not _may_named_caller_end(db, row, assignee, worker):
            raise held_by_another_error(row, assignee)
    elif not may_unnamed_caller_end(db, row, worker):
        if not force:
            raise name_or_force_error(row)
        record_loss(db, row, "released", None, now)
        note_taken(row)


def take_over(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None, now: int
) -> dict[str, Any]:
    """The columns that give a quest in progress to a new holder."""
    if not _is_holder(db, row, assignee, worker):
        record_loss(db, row, "taken_over", assignee, now)
        note_taken(row)
    note_assignee(row, assignee)
    return _new_claim_columns(db, assignee, assignee, worker, now) | {"assignee": assignee}


class ClaimsHere(NamedTuple):
    """Quest ids. `running` are held through another server, which may be the reader's own."""

    own: list[int]
    running: list[int]


def list_claims_here(selection: Selection, worker: Worker) -> ClaimsHere:
    """The quests in progress that were claimed by this worker, or in its worktree."""
    db = selection.db
    own: list[int] = []
    running: list[int] = []
    sql = f"{_QUESTS_HELD_BY_WORKERS} AND {selection.where(QUESTS)}"
    for row in storage.fetch_rows(db, sql, selection.params):
        if was_made_through_server(db, row, worker):
            own.append(row["id"])
        elif worker.worktree and was_made_in_workplace(db, row, worker):
            if is_server_running(db, row["claim_process"]):
                running.append(row["id"])
            else:
                own.append(row["id"])
    return ClaimsHere(own, running)


def _renew_claim(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker, now: int) -> None:
    """Note that the holder is still at work, perhaps through a new server."""
    columns: dict[str, Any] = {"claim_renewed_at": now}
    if worker.process:
        mark_server_running(db, worker)
        columns["claim_process"] = worker.process
    with storage.uncounted_changes(db):
        if is_agent(worker) and lacks_worktree(db, row):
            key = row["claim_worktree"] or random_key()
            save_own_claim(db, key, worker, is_named=True)
            columns["claim_worktree"] = key
        storage.update(db, QUESTS.name, row["id"], **columns)
        record_future_signs(db, now, row["id"])


def _may_named_caller_end(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str, worker: Worker
) -> bool:
    """The quest is held under that name, or under none."""
    if not _is_held_by_other_worker(db, row, worker):
        return True
    if _has_lost_it(db, row, assignee, worker):
        return False
    # An agent may claim through its server and finish with a command, and a person finishes what
    # is global from any folder.
    if worker.process and (is_foreign(db, row) or is_server_running(db, row["claim_process"])):
        return False
    return not (row["scope"] and _is_held_in_other_worktree(db, row, worker))


def may_unnamed_caller_end(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker | None) -> bool:
    if worker is None:
        # Among programs that give no worker, there is nothing to tell the holder by.
        if row["claim_worktree"] is None:
            return True
        worker = Worker.current()
    if was_made_through_server(db, row, worker):
        return True
    own = find_own_claim(db, row)
    # Agents of several names may share a worktree, so being there doesn't make one the holder.
    if own is None or (own.is_named and row["assignee"] is not None):
        return False
    if _is_held_by_other_worker(db, row, worker) and _has_lost_it(db, row, None, worker):
        return False
    if was_made_in_workplace(db, row, worker) and not worker.process:
        return True
    if is_server_running(db, row["claim_process"]):
        return False
    return lacks_worktree(db, row) or was_made_in_workplace(db, row, worker)


def _has_lost_it(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker
) -> bool:
    """Whether the caller held the quest before its present holder did."""
    losses = _list_losses_to_holder(db, row)
    return any(loss["assignee"] == assignee and was_made_by(db, loss, worker) for loss in losses)


def _list_losses_to_holder(db: sqlite3.Connection, row: sqlite3.Row) -> list[sqlite3.Row]:
    since = claim_time_of(row)
    if is_foreign(db, row):
        # That time is by another machine's clock.
        since = 0
    return storage.fetch_rows(db, _LOSSES_SINCE, (row["id"], since))


def _is_holder(
    db: sqlite3.Connection, row: sqlite3.Row, assignee: str | None, worker: Worker | None
) -> bool:
    """Whether a quest in progress is held by this very caller."""
    if assignee != row["assignee"]:
        return False
    return worker is None or not _is_held_by_other_worker(db, row, worker)


def held_by_another_error(row: sqlite3.Row, asker: str | None) -> ConflictError:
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


def name_or_force_error(row: sqlite3.Row) -> ConflictError:
    error = held_by_another_error(row, None)
    advice = Message(
        "name_or_force",
        "If that is you, give your name as {name}. To step in for them, use {force}.",
        name=FieldName("assignee"),
        force=FieldName("force"),
    )
    if row["assignee"] is None:
        advice = Message("force_claim", "To step in, use {force}.", force=FieldName("force"))
    return ConflictError(error.message, recovery=advice, details=error.details)


def _new_claim_columns(
    db: sqlite3.Connection,
    caller_name: str | None,
    holder: str | None,
    worker: Worker | None,
    claimed_at: int,
) -> dict[str, Any]:
    columns: dict[str, Any] = NO_CLAIM | {"claimed_at": claimed_at}
    # A person's claim needs a key only to note that they may end it without its assignee's name.
    if worker is None or (not is_agent(worker) and caller_name == holder):
        return columns
    mark_server_running(db, worker)
    key = random_key()
    save_own_claim(db, key, worker, is_named=caller_name is not None)
    return columns | {"claim_worktree": key, "claim_process": worker.process}


def _idle_ms(db: sqlite3.Connection, row: sqlite3.Row, now: int) -> int:
    record_future_signs(db, now, row["id"], for_takeover=True)
    sql = f"SELECT :now - {LAST_SEEN} FROM questlog_quests q WHERE q.id = :id"
    return int(storage.fetch_value(db, sql, {"id": row["id"], "now": now}))


def _is_held_by_other_worker(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker) -> bool:
    """Whether the quest is held by a worker other than this one, whatever their names."""
    if is_foreign(db, row):
        return is_agent(worker)
    if has_server(worker, row["claim_process"]):
        return False
    if _is_held_in_other_worktree(db, row, worker) or is_server_running(db, row["claim_process"]):
        return True
    # A server that has lost this quest is not the restarted holder.
    return any(
        has_server(worker, loss["claim_process"]) for loss in _list_losses_to_holder(db, row)
    )


def _is_held_in_other_worktree(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker) -> bool:
    if not worker.worktree or lacks_worktree(db, row):
        return False
    return not was_made_in_workplace(db, row, worker)
