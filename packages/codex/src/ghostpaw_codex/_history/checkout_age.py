"""Evidence of how long a checkout has been at its path. It reads files, and doesn't run git."""

import os
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.projects.checkout import Checkout

# Git makes these with a repository, and leaves them alone. The first needs a template folder.
_OLDEST_FILES = ("description", "objects/info", "config")
_LOG_LINE_BYTES = 4_096


def read_creation_ns(checkout: Checkout, root: Path) -> int:
    """When the repository was made, or the linked worktree if `root` is that. 0 if nothing tells.

    An edit or a copy of those files makes this too late, which only sets more conversations apart.
    """
    created_ns = _read_modified_ns(checkout.store / _OLDEST_FILES[0])
    if created_ns is None:
        times = [_read_modified_ns(checkout.store / name) for name in _OLDEST_FILES[1:]]
        created_ns = min(filter(None, times), default=0)
    if root == checkout.top:
        return max(created_ns, _read_modified_ns(checkout.git_folder / "commondir") or 0)
    return created_ns


def may_be_clone(store: Path) -> bool:
    """False only where it shows that the repository began here, with `git init`."""
    try:
        with (store / "logs" / "HEAD").open("rb") as log:
            first_entry = log.readline(_LOG_LINE_BYTES)
    except OSError:
        # It has no commit yet, or keeps no such log. A clone starts with packed refs.
        return (store / "packed-refs").exists() or (store / "reftable").exists()
    return b"\tcommit (initial)" not in first_entry


def read_oldest_entry_ns(folder: str) -> int | None:
    """Since when something has been in the folder unchanged. No copy or archive keeps a ctime.

    Hidden entries don't count, as `rm -r *` leaves them.
    """
    times = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                times.append(entry.stat(follow_symlinks=False).st_ctime_ns)
    return min(times, default=None)


def _read_modified_ns(file: Path) -> int | None:
    """Git copies a template's link as a link, whose target is older."""
    try:
        return file.lstat().st_mtime_ns
    except OSError:
        return None
