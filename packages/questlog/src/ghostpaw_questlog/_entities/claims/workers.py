"""Who is calling, beyond the name that they give: two agents may both say "claude"."""

import atexit
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.repository import checkout_of

# A server keeps a file beside the database locked, which shows others that it still runs.
_SIGN = "{}-server-{}"
_PROCESS = os.urandom(8).hex()
_signs: dict[Path, sqlite3.Connection] = {}


@dataclass(frozen=True, slots=True)
class Worker:
    """Where an agent works, and the server that it works through. Either may be unknown."""

    worktree: str | None = None
    process: str | None = None

    @classmethod
    def current(cls) -> "Worker":
        """The caller: in the folder of `GHOSTPAW_SCOPE`, else in the worktree that it runs in."""
        named = os.environ.get(scope.VARIABLE, "").strip()
        is_folder = scope.is_folder(named)
        try:
            folder = Path(named if is_folder else ".").expanduser().absolute()
            worktree = _worktree_key(folder, is_folder)
        except (OSError, RuntimeError):
            worktree = None
        return cls(worktree)

    def works_in(self, worktree: str | None) -> bool:
        """Whether that is this worker's worktree, which it stays when it is renamed."""
        if self.worktree is None or worktree is None:
            return self.worktree == worktree
        return not set(self.worktree.split()).isdisjoint(worktree.split())


def worker_for(caller: Caller) -> Worker:
    """A person works in no worktree, and only an agent with a server has a process."""
    if caller is Caller.PERSON:
        return Worker()
    if caller is Caller.SERVER:
        return Worker(Worker.current().worktree, _PROCESS)
    return Worker.current()


def mark_server_running(db: sqlite3.Connection, worker: Worker) -> None:
    """Let others see that the worker's server runs, until it ends. Needs the write lock."""
    sign = _sign_of(db, _PROCESS) if worker.process == _PROCESS else None
    if sign is None or (sign in _signs and sign.exists()):
        return
    with suppress(OSError, sqlite3.Error):
        for other in sign.parent.iterdir():
            name, _, process = other.name.rpartition("-")
            if name == sign.name.rpartition("-")[0] and _is_left_over(db, process):
                other.unlink()
        lock = sqlite3.connect(sign, isolation_level=None, check_same_thread=False)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        _signs[sign] = lock
        atexit.register(_withdraw, sign)


def is_server_running(db: sqlite3.Connection, process: str | None) -> bool:
    """Whether that server still has this file in use."""
    sign = _sign_of(db, process)
    if sign is None:
        return False
    try:
        with closing(sqlite3.connect(f"{sign.as_uri()}?mode=ro", uri=True, timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _is_left_over(db: sqlite3.Connection, process: str) -> bool:
    sign = _sign_of(db, process)
    return sign is not None and sign.stat().st_size == 0 and not is_server_running(db, process)


def _sign_of(db: sqlite3.Connection, process: str | None) -> Path | None:
    # The name may have come from another copy of the store.
    is_ours = process and len(process) == len(_PROCESS) and process.isalnum()
    file = storage.file_of(db) if is_ours else None
    return file and file.with_name(_SIGN.format(file.name, process))


def _withdraw(sign: Path) -> None:
    _signs[sign].close()
    with suppress(OSError):
        sign.unlink()


# Cached, so that a server still knows its worktree after that was renamed.
@lru_cache(maxsize=64)
def _worktree_key(folder: Path, is_named: bool) -> str | None:
    """Digests of the worktree's path and of its place on the disk. Either one identifies it."""
    from hashlib import sha256

    checkout = checkout_of(folder.resolve())
    if checkout is None and not is_named:
        return None
    top = checkout.top if checkout else folder.resolve()
    status = top.stat()
    marks = (os.fsencode(top), f"{status.st_dev}:{status.st_ino}".encode())
    return " ".join(sha256(mark).hexdigest()[:12] for mark in marks)


def was_made_by(db: sqlite3.Connection, claim: sqlite3.Row, worker: Worker) -> bool:
    """Whether a claim came through the worker's server, or one that ran in its worktree before."""
    if worker.process and claim["claim_process"] == worker.process:
        return True
    return worker.works_in(claim["claim_worktree"]) and not is_server_running(
        db, claim["claim_process"]
    )
