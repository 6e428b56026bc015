"""Letting one sync of a file run at a time."""

import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.storage import file_of
from ghostpaw_core.storage.locks import hold_lock

_WAIT_SECONDS = 30


@contextmanager
def hold_sync_lock(db: sqlite3.Connection) -> Iterator[Path]:
    """Yields the path for a scratch folder, which is deleted afterwards."""
    if db.in_transaction:
        raise ConflictError("A transaction is open.", recovery="End it before the sync.")
    file = file_of(db)
    if file is None:
        with TemporaryDirectory() as folder:
            yield Path(folder)
        return

    with ExitStack() as stack:
        try:
            stack.enter_context(hold_lock(file, "sync", _WAIT_SECONDS))
        except ConflictError:
            raise ConflictError(
                "Another sync of this file is running.",
                recovery="Nothing was lost. Try again when it ends.",
            ) from None
        # Its name is fixed, so that what a killed sync left there is deleted by the next.
        scratch = Path(f"{file}.sync")
        _delete_scratch(scratch)
        try:
            yield scratch
        finally:
            _delete_scratch(scratch)


def _delete_scratch(folder: Path) -> None:
    # Git's objects are read-only, and Windows doesn't delete such files.
    with suppress(OSError):
        for file in folder.rglob("*"):
            if file.is_file() and not file.is_symlink():
                file.chmod(stat.S_IREAD | stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)
