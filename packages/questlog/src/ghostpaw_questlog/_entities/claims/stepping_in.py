"""Changes that take a quest from an agent without ending its claim, and who may make them."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.claims.handovers import note_taken
from ghostpaw_questlog._entities.claims.own_claims import is_foreign, was_made_in_workplace
from ghostpaw_questlog._entities.claims.workers import Worker, is_agent

# The assignee of an approval. Any agent may record the user's answer.
USER = "user"


def check_not_held(
    db: sqlite3.Connection, quests: Iterable[sqlite3.Row], worker: Worker | None, *, force: bool
) -> None:
    """Refuse to reassign, hide, move or erase quests if someone else holds one of them."""
    for row in quests:
        if not is_held_by_another(db, row, worker):
            continue
        if not force:
            error = holders.held_by_another_error(row, None)
            advice = Message(
                "release_or_force",
                "If that is you, release it first. To step in, use {force}.",
                force=FieldName("force"),
            )
            raise ConflictError(error.message, recovery=advice, details=error.details)
        note_taken(row)


def check_may_reassign(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    assignee: str | None,
    worker: Worker | None,
    *,
    force: bool,
) -> None:
    # An agent that works by commands hands its quest on with a call that has no field for its name.
    if assignee and worker:
        is_by_commands = worker.process is None and row["claim_process"] is None
        if is_by_commands and was_made_in_workplace(db, row, worker):
            return
    check_not_held(db, [row], worker, force=force)


def check_not_held_elsewhere(
    db: sqlite3.Connection, quests: Iterable[sqlite3.Row], worker: Worker | None, *, force: bool
) -> None:
    """For quests that become private, which hides them only on other copies."""
    check_not_held(db, [row for row in quests if is_foreign(db, row)], worker, force=force)


def is_held_by_another(db: sqlite3.Connection, row: sqlite3.Row, worker: Worker | None) -> bool:
    if row["state"] != "in_progress" or row["deleted_at"] is not None:
        return False
    if worker and not is_agent(worker) and row["assignee"] == _name_of_person():
        return False
    return not holders.may_unnamed_caller_end(db, row, worker)


def check_not_assigned(
    row: sqlite3.Row, name: str | None, worker: Worker | None, *, force: bool
) -> None:
    """Refuse to resolve a quest that hasn't started, if it is someone else's to do."""
    # As with claims, a program that gives no worker isn't told apart from the assignee.
    if force or worker is None or row["assignee"] in (None, name):
        return
    if row["assignee"].casefold() != USER and row["assignee"] != _name_of_person():
        raise holders.name_or_force_error(row)


def _name_of_person() -> str:
    # Few calls get this far, and the others needn't load the settings of sync.
    from ghostpaw_core.sync.settings import default_author

    return default_author()
