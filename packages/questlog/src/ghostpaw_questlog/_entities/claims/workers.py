"""Who is calling, beyond the name that they give: two agents may both say "claude"."""

import atexit
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.projects.checkout_ids import digest, worktree_id
from ghostpaw_core.text import clip, one_line

_BRANCH_CHARS = 100
# A server keeps a file beside the database locked, which shows others that it still runs.
# Its name is made of the database's name and the server's process key.
_LOCK_FILE_NAME = "{}-server-{}"
_PROCESS_KEY_BYTES = 8
_held_locks: dict[Path, sqlite3.Connection] = {}
# By the folder that was asked for, so that a server still knows its worktree after a rename.
_last_worktrees: dict[Path, str] = {}


@dataclass(frozen=True, slots=True)
class Worker:
    """Where an agent works, and the server that it works through. Either may be unknown."""

    worktree: str | None = None
    process: str | None = None
    # Tells which project the worktree is in.
    folder: Path | None = field(default=None, kw_only=True, compare=False)

    @classmethod
    def current(cls) -> "Worker":
        """The caller: in the folder of `GHOSTPAW_SCOPE`, else in the worktree that it runs in."""
        setting = os.environ.get(scope.VARIABLE, "").strip()
        is_folder = scope.is_folder(setting)
        folder = Path()
        if is_folder:
            folder = Path(setting)
        try:
            folder = folder.expanduser().resolve()
            return cls(_identify_worktree(folder, is_folder), folder=folder)
        except (OSError, RuntimeError):
            return cls(folder=folder)

    def works_in(self, worktree: str | None) -> bool:
        """Whether that is this worker's worktree, which it stays when it is renamed."""
        return self.worktree == worktree


def worker_in(folder: Path) -> Worker:
    """An agent whose `GHOSTPAW_SCOPE` is that resolved path."""
    return Worker(_identify_worktree(folder, is_named=True), folder=folder)


def branch_of(worker: Worker | None) -> str | None:
    if worker is None or worker.folder is None:
        return None
    checkout = checkout_of(worker.folder)
    if checkout is None or checkout.branch is None:
        return None
    return clip(one_line(checkout.branch), _BRANCH_CHARS)


def is_agent(worker: Worker) -> bool:
    """False for a person, of whom nothing but the name is known."""
    return bool(worker.worktree or worker.process or worker.folder)


def worker_for(caller: Caller) -> Worker:
    """A person works in no worktree, and only an agent with a server has a process."""
    if caller is Caller.PERSON:
        return Worker()
    if caller is Caller.SERVER:
        return replace(Worker.current(), process=_key_of_process(os.getpid()))
    return Worker.current()


def mark_server_running(db: sqlite3.Connection, worker: Worker) -> None:
    """Let others see that the worker's server runs, until it ends. Needs the write lock."""
    if worker.process != _key_of_process(os.getpid()):
        return
    lock_file = _lock_file_of(db, worker.process)
    if lock_file is None or (lock_file in _held_locks and lock_file.exists()):
        return
    with suppress(OSError, sqlite3.Error):
        _delete_left_over_lock_files(db, lock_file)
        lock = sqlite3.connect(lock_file, isolation_level=None, check_same_thread=False)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        _held_locks[lock_file] = lock
        atexit.register(_release_lock_file, lock_file)


def is_server_running(db: sqlite3.Connection, process: str | None) -> bool:
    """Whether that server still has this file in use."""
    lock_file = _lock_file_of(db, process)
    if lock_file is None:
        return False
    try:
        with closing(
            sqlite3.connect(f"{lock_file.as_uri()}?mode=ro", uri=True, timeout=0)
        ) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _delete_left_over_lock_files(db: sqlite3.Connection, own_lock_file: Path) -> None:
    """Delete the lock files of this database's servers that ended without cleaning up."""
    own_prefix = own_lock_file.name.rpartition("-")[0]
    for path in own_lock_file.parent.iterdir():
        prefix, _, process = path.name.rpartition("-")
        if prefix == own_prefix and _is_left_over(db, process):
            path.unlink()


def _is_left_over(db: sqlite3.Connection, process: str) -> bool:
    lock_file = _lock_file_of(db, process)
    return (
        lock_file is not None
        and lock_file.stat().st_size == 0
        and not is_server_running(db, process)
    )


@cache
def _key_of_process(pid: int) -> str:
    """By pid, so that a forked server is a session of its own."""
    return os.urandom(_PROCESS_KEY_BYTES).hex()


def _lock_file_of(db: sqlite3.Connection, process: str | None) -> Path | None:
    # The key may have come from another copy of the store, so check it before it goes in a path.
    if not process or len(process) != 2 * _PROCESS_KEY_BYTES or not process.isalnum():
        return None
    database_file = storage.file_of(db)
    if database_file is None:
        return None
    return database_file.with_name(_LOCK_FILE_NAME.format(database_file.name, process))


def _release_lock_file(lock_file: Path) -> None:
    _held_locks[lock_file].close()
    with suppress(OSError):
        lock_file.unlink()


def _identify_worktree(folder: Path, is_named: bool) -> str | None:
    """The id in the worktree's git folder. Where there can be none, its path has to do."""
    if not folder.exists():
        return _last_worktrees.get(folder)
    checkout = checkout_of(folder)
    if checkout is None and not is_named:
        return None
    if checkout is None:
        worktree = digest("folder", str(folder))
    elif not checkout.is_intact and folder in _last_worktrees:
        # Its main folder was moved, and the id with it.
        worktree = _last_worktrees[folder]
    else:
        worktree = worktree_id(folder) or digest("repository", str(checkout.top))
    _last_worktrees[folder] = worktree
    return worktree


def has_server(worker: Worker, process: str | None) -> bool:
    """Whether the worker works through the server with that process key."""
    return bool(worker.process) and process == worker.process
