"""SQLite's failures, as errors that name the cause."""

import sqlite3

from ghostpaw_core.errors import (
    ConflictError,
    ConstraintError,
    GhostPawError,
    InvalidInputError,
    StorageError,
)

# What `sqlite3` raises: its own errors, and two for values that it can't bind.
FAILURES = (sqlite3.Error, OverflowError, UnicodeEncodeError)

_CAUSE_AND_RECOVERY = {
    sqlite3.SQLITE_FULL: ("The disk is full", "Free some space and try again."),
    sqlite3.SQLITE_IOERR: (
        "The disk failed to read or write, or is full",
        "Check its free space and quota, and try again.",
    ),
    sqlite3.SQLITE_READONLY: (
        "The database is read-only",
        "Make its folder, the file and any -wal and -shm beside it writable, or use a copy.",
    ),
    sqlite3.SQLITE_CANTOPEN: (
        "The database can't be opened",
        "Check that the path is a file, and that it and its folder are readable and writable.",
    ),
    sqlite3.SQLITE_NOTADB: ("The file is not a SQLite database", "Name another file."),
    sqlite3.SQLITE_CORRUPT: (
        "The database is corrupt",
        "Restore a backup, or salvage it with the `.recover` command of sqlite3.",
    ),
}


def translate_sqlite_error(error: Exception) -> GhostPawError:
    if not isinstance(error, sqlite3.Error):
        return InvalidInputError(f"A value can't be stored: {error}.")
    # The low byte of an extended code is its primary code.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_CONSTRAINT:
        return ConstraintError(f"The change breaks a rule of the database: {error}.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return ConflictError(
            "Another connection is keeping the database busy.",
            recovery="Nothing was changed. Try again when its transaction has ended.",
        )
    cause, recovery = _CAUSE_AND_RECOVERY.get(code, ("The database failed", None))
    return StorageError(f"{cause} ({error}).", recovery=recovery)


def is_faulty_statement(error: BaseException | None) -> bool:
    """Whether SQLite refused our SQL itself, which no state of the file or the disk explains."""
    phrases = ("syntax error", "binding", "ambiguous column")
    return isinstance(error, sqlite3.Error) and any(phrase in str(error) for phrase in phrases)
