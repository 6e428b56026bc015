"""The claims that were made through this file, and where.

An agent's claim has a random key in `claim_worktree`, and only the file that made it knows what
the key stands for. So a claim from another machine is never taken for one of ours, whatever the two
machines have in common.
"""

import sqlite3
from typing import NamedTuple

from ghostpaw_core import storage
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import checkout_of, path_text
from ghostpaw_core.projects.recognition import match_project
from ghostpaw_questlog._entities.claims.workers import Worker, has_server, is_server_running


class Workplace(NamedTuple):
    """A worktree, and whose it was at some moment. `project` is None until one is registered."""

    worktree: str | None = None
    origin: str | None = None
    project: str | None = None


class OwnClaim(NamedTuple):
    workplace: Workplace
    # False if its maker gave no name, although the quest may have an assignee.
    is_named: bool


def workplace_of(db: sqlite3.Connection, worker: Worker) -> Workplace:
    if worker.worktree is None or worker.folder is None:
        return Workplace(worker.worktree)
    origin = None
    checkout = checkout_of(worker.folder)
    if checkout and checkout.origin:
        origin = path_text(checkout.origin)
    match = match_project(db, worker.folder)
    if not match.is_known:
        return Workplace(worker.worktree, origin)
    return Workplace(worker.worktree, origin, match.scope)


def is_same_workplace(db: sqlite3.Connection, earlier: Workplace, later: Workplace) -> bool:
    """Whether it is the same worktree, and hasn't gone to another project in between."""
    if earlier.worktree != later.worktree:
        return False
    if earlier.project and later.project:
        earlier_project = registry.current_name(db, earlier.project)
        return earlier_project == registry.current_name(db, later.project)
    return earlier.project is None and earlier.origin == later.origin


def save_own_claim(db: sqlite3.Connection, key: str, worker: Worker, *, is_named: bool) -> None:
    sql = "INSERT OR REPLACE INTO questlog_own_claims VALUES (?, ?, ?, ?, ?)"
    storage.execute(db, sql, (key, *workplace_of(db, worker), is_named))


def find_own_claim(db: sqlite3.Connection, claim: sqlite3.Row) -> OwnClaim | None:
    """For the row of a quest or of a lost claim. None if another copy made the claim.

    One without a key, such as a person's, is only a name, and so at home in every copy.
    """
    if claim["claim_worktree"] is None:
        return OwnClaim(Workplace(), is_named=True)
    sql = "SELECT * FROM questlog_own_claims WHERE key = ?"
    row = storage.fetch_row(db, sql, (claim["claim_worktree"],))
    if row is None:
        return None
    workplace = Workplace(row["worktree"], row["origin"], row["project"])
    return OwnClaim(workplace, bool(row["is_named"]))


def is_foreign(db: sqlite3.Connection, claim: sqlite3.Row) -> bool:
    return find_own_claim(db, claim) is None


def lacks_worktree(db: sqlite3.Connection, claim: sqlite3.Row) -> bool:
    """Whether the claim is this copy's, and was made outside any worktree."""
    own = find_own_claim(db, claim)
    return own is not None and own.workplace.worktree is None


def was_made_in_workplace(db: sqlite3.Connection, claim: sqlite3.Row, worker: Worker) -> bool:
    own = find_own_claim(db, claim)
    if own is None or not worker.works_in(own.workplace.worktree):
        return False
    if worker.folder is None:
        return True
    return is_same_workplace(db, own.workplace, workplace_of(db, worker))


def was_made_through_server(db: sqlite3.Connection, claim: sqlite3.Row, worker: Worker) -> bool:
    return has_server(worker, claim["claim_process"]) and not is_foreign(db, claim)


def was_made_by(db: sqlite3.Connection, claim: sqlite3.Row, worker: Worker) -> bool:
    """Whether a claim came through the worker's server, or one that ran in its worktree before."""
    if was_made_through_server(db, claim, worker):
        return True
    if not was_made_in_workplace(db, claim, worker):
        return False
    return not is_server_running(db, claim["claim_process"])
