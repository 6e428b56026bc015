"""Upgrade step: finding the worktrees of the claims that format 2 stored.

Such a claim's key is two digests: of its worktree's path, and of its device and inode.
"""

import os
import sqlite3
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_questlog._entities.claims.own_claims import save_own_claim, workplace_of
from ghostpaw_questlog._entities.claims.workers import Worker, worker_in

_DIGEST_CHARS = 12
_OLD_CLAIMS = """SELECT claim_worktree, scope FROM (
        SELECT claim_worktree, scope FROM questlog_quests WHERE state = 'in_progress'
        UNION SELECT c.claim_worktree, scope
        FROM questlog_lost_claims c JOIN questlog_quests q ON q.id = c.quest_id
    ) WHERE claim_worktree GLOB '* *'"""


def adopt_old_claims(db: sqlite3.Connection) -> None:
    """A post-migration step. A claim whose worktree isn't found counts as another machine's."""
    claims = storage.fetch_rows(db, _OLD_CLAIMS)
    if not claims:
        return
    # Another machine may have the same path.
    trusts_paths = not storage.fetch_value(db, "SELECT 1 FROM ghostpaw_places")
    for folder in _list_known_worktrees(db):
        try:
            status = folder.stat()
        except OSError:
            continue
        path_digest = _digest(os.fsencode(folder))
        inode_digest = _digest(f"{status.st_dev}:{status.st_ino}".encode())
        for key, scope in claims:
            old_path, _, old_inode = key.partition(" ")
            if old_inode == inode_digest or (trusts_paths and old_path == path_digest):
                worker = worker_in(folder)
                if _may_work_on(db, worker, scope):
                    save_own_claim(db, key, worker, is_named=True)


def _list_known_worktrees(db: sqlite3.Connection) -> list[Path]:
    folders = [Path(mark) for mark in registry.list_marks(db, "folder")]
    folders.append(Worker.current().folder or Path())
    worktrees = set()
    for folder in folders:
        with suppress(OSError):
            checkout = checkout_of(folder.resolve())
            if checkout is None:
                worktrees.add(folder)
            else:
                worktrees |= checkout.worktrees
    return sorted(worktrees)


def _may_work_on(db: sqlite3.Connection, worker: Worker, scope: str | None) -> bool:
    """False for a quest of another folder's project: the path or the inode was then reused."""
    if scope is None or workplace_of(db, worker).project == scope:
        return True
    return any(kind == "chosen" for kind, _ in registry.keys_of(db, scope))


def _digest(identifier: bytes) -> str:
    return sha256(identifier).hexdigest()[:_DIGEST_CHARS]
