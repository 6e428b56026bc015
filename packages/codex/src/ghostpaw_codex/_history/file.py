"""History's file. It lies beside codex's, so that it is in no export, backup or sync."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._history.schema import SCHEMA
from ghostpaw_core.errors import InvalidStateError, StorageError
from ghostpaw_core.storage import file_of, open_database
from ghostpaw_core.storage.locks import hold_lock

HOW_TO_TURN_ON = "Only the user can turn it on, with `ghostpaw-codex --scope . history on`."
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Long enough for another process's first reading of several gigabytes.
_LOCK_WAIT_SECONDS = 600


class History(NamedTuple):
    """History's connection, with that of codex's file, which knows the projects."""

    db: sqlite3.Connection
    codex_db: sqlite3.Connection
    path: Path


class DamagedHistoryError(StorageError):
    recovery = (
        "`history off --all --erase` deletes it. `history on` then reads the transcripts that "
        "are left, also those that you had it forget."
    )


def history_path(codex_file: Path) -> Path:
    return codex_file.with_name(f"{codex_file.name}-history")


def find_history_file(codex_db: sqlite3.Connection) -> Path | None:
    """None until history is first turned on."""
    codex_file = file_of(codex_db)
    if codex_file is None or not history_path(codex_file).exists():
        return None
    return history_path(codex_file)


@contextmanager
def open_history(codex_db: sqlite3.Connection, *, create: bool = False) -> Iterator[History]:
    """History as it is stored. `update.open_updated` first looks for what is new."""
    if not create and find_history_file(codex_db) is None:
        raise InvalidStateError("History is off.", recovery=HOW_TO_TURN_ON)
    codex_file = file_of(codex_db)
    if codex_file is None:
        raise InvalidStateError(
            "History is kept beside codex's file, and this database is in memory.",
            recovery="Open a file.",
        )
    path = history_path(codex_file)
    try:
        with closing(open_database(SCHEMA, path)) as db:
            yield History(db, codex_db, path)
    except StorageError as error:
        check_undamaged(path)
        # The file's format has a name of its own, but there is no such package.
        error.recovery = error.recovery.replace(f"ghostpaw-{SCHEMA.product}", "ghostpaw-codex")
        raise


@contextmanager
def hold_writer_lock(path: Path, wait_seconds: float = _LOCK_WAIT_SECONDS) -> Iterator[None]:
    """One process at a time changes history. So none goes on reading after `off` or `forget`."""
    with hold_lock(path, "write", wait_seconds):
        yield


def is_real_history(path: Path) -> bool:
    """False for the demo's file, and for one that can't be read at once."""
    address = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0.1)) as db:
            (is_example,) = db.execute("SELECT is_example FROM history_settings").fetchone()
    except sqlite3.Error:
        return False
    return not is_example


def check_undamaged(path: Path) -> None:
    """Other failures, such as a busy file, pass."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
            is_damaged = db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.Error as error:
        is_damaged = error.sqlite_errorcode & 0xFF in _DAMAGE_CODES
    if is_damaged:
        raise DamagedHistoryError(f"{path} is damaged.")
