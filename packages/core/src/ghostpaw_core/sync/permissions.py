"""Who may read the files in a folder that is a place."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Access(NamedTuple):
    file_mode: int
    folder_mode: int
    group_id: int | None = None


OWNER_ONLY = Access(0o600, 0o700)


def choose_access(place_folder: Path, *, is_for_team: bool) -> Access:
    """A team's folder that lets its group write is meant for several accounts."""
    status = place_folder.stat()
    if is_for_team and status.st_mode & stat.S_IWGRP:
        return Access(0o660, 0o770, status.st_gid)
    return OWNER_ONLY


def apply_access(path: Path, access: Access) -> None:
    """Set the mode of a file or folder, if it is this user's and its file system has modes."""
    if sys.platform == "win32":
        return
    with suppress(OSError):
        status = path.lstat()
        if status.st_uid != os.geteuid() or stat.S_ISLNK(status.st_mode):
            return
        group_id = access.group_id
        if group_id is not None and group_id != status.st_gid and not _set_group(path, group_id):
            access = OWNER_ONLY
        mode = access.file_mode
        if stat.S_ISDIR(status.st_mode):
            mode = access.folder_mode | (status.st_mode & (stat.S_ISGID | stat.S_ISVTX))
        # Any `chmod` changes the file's version, and then the other copies read it again.
        if stat.S_IMODE(status.st_mode) != mode:
            path.chmod(mode)


def _set_group(path: Path, group_id: int) -> bool:
    try:
        shutil.chown(path, group=group_id)
    except OSError:
        return False
    return True
