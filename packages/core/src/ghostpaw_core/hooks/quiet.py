"""The settings that switch unasked help off: some kinds of it, or all of it in one project."""

import os
from pathlib import Path

from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.settings import read_setting
from ghostpaw_core.settings.parsing import split_words

_MARKER_NAME = "ghostpaw-quiet"


def is_help_enabled(kind: str) -> bool:
    """Whether this kind of unasked help is on. The setting `quiet` lists those that are off."""
    if kind in split_words(read_setting("quiet")):
        return False
    # `compact` only forgets what was told, which must be right when the project speaks again.
    return kind == "compact" or not is_project_quiet()


def is_project_quiet() -> bool:
    try:
        marker = marker_path()
    except (OSError, RuntimeError, ValueError):
        # The folder's path is unusable. Hooks and tools report that where they need the folder.
        return False
    return marker is not None and os.path.lexists(marker)


def marker_path() -> Path | None:
    """The file that makes the current project quiet. None if the current folder was deleted.

    It is a file, as each product has a database of its own. In `.git`, all worktrees share it, and
    it can't be committed.
    """
    folder = next(scope.caller_folders(), None)
    if folder is None:
        return None
    if checkout := checkout_of(folder):
        return checkout.store / _MARKER_NAME
    return folder / f".{_MARKER_NAME}"


def describe_quiet_project(command: str) -> str:
    return (
        f"This project is quiet, by {marker_path()}: no product gives a brief or answers a hook. "
        f"`{command} quiet off` ends that."
    )
