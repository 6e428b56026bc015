"""Consistent copies of a database that may be in use."""

import glob
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ghostpaw_core.errors import StorageError
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.storage.queries import file_of

BEFORE_RESTORE = ".before-restore-"


def copies_before_restore(db: sqlite3.Connection) -> list[Path]:
    """The copies that `restore-backup` has kept beside the file."""
    file = file_of(db)
    if file is None:
        return []
    return sorted(file.parent.glob(f"{glob.escape(file.name)}{BEFORE_RESTORE}*[0-9]"))


def copy_file(source: Path, target: Path) -> None:
    """Copy what is committed in `source`, which works while this process holds its write lock."""
    with closing(sqlite3.connect(source)) as reader:
        copy_database(reader, target)


def copy_database(db: sqlite3.Connection, target: Path) -> None:
    """Write one self-contained file, private to the user. It appears whole or not at all."""
    partial = target.with_name(target.name + ".partial")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        os.close(os.open(partial, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                db.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except sqlite3.Error as error:
        raise translate_sqlite_error(error) from error
    except OSError as error:
        raise StorageError(f"Can't write {target}: {error.strerror}.") from error


@contextmanager
def scratch_copy(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """A temporary copy, so that a dry run blocks no writer of the real file."""
    with closing(sqlite3.connect("", isolation_level=None)) as copy:
        try:
            db.backup(copy)
        except sqlite3.Error as error:
            raise translate_sqlite_error(error) from error
        yield copy
