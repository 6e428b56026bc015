"""A server's shortcut for a search: among many transcripts, it checks only the latest.

A look at thousands of files takes longer than the search. What this misses, such as an old
conversation that a script resumed, the server's next routine look finds.
"""

import heapq
import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.clients import TranscriptFile

# Up to this many, a whole look is quick enough.
_FEW_FILES = 100
# Up to this many, the time of each is checked. Of more, only that of the latest.
_MOST_FILES_ALL_WATCHED = 300
_LATEST_FILES = 50
# A new conversation changes a folder, and a new project or day the one above that.
_WATCHED_FOLDER_LEVELS = 2
# A little longer than the pause between a server's routine looks.
_TRUSTED_SECONDS = 25


class _QuietLook(NamedTuple):
    trusted_until: float
    modified_ns: dict[str, int | None]


_last_looks: dict[Path, _QuietLook] = {}


def note_quiet_look(history_file: Path, files: Collection[TranscriptFile]) -> None:
    """A whole look has found nothing new in these files."""
    if len(files) <= _FEW_FILES:
        return
    # A log of prompts changes with whichever conversation the person types in.
    logs = [file for file in files if file.is_prompt_log]
    modified_ns: dict[str, int | None] = {log.path: log.modified_ns for log in logs}
    if len(files) > _MOST_FILES_ALL_WATCHED:
        files = heapq.nlargest(_LATEST_FILES, files, key=lambda file: file.modified_ns)
    folders = set()
    for file in files:
        modified_ns[file.path] = file.modified_ns
        if not file.is_prompt_log:
            folders.add(os.path.dirname(file.path))  # noqa: PTH120
    for folder in folders:
        for level in [folder, *map(str, Path(folder).parents)][:_WATCHED_FOLDER_LEVELS]:
            modified_ns[level] = _read_modified_ns(level)
    _last_looks[history_file] = _QuietLook(time.monotonic() + _TRUSTED_SECONDS, modified_ns)


def forget_look(history_file: Path) -> None:
    _last_looks.pop(history_file, None)


def are_unchanged(history_file: Path) -> bool:
    look = _last_looks.get(history_file)
    if look is None or time.monotonic() > look.trusted_until:
        return False
    return all(_read_modified_ns(path) == known for path, known in look.modified_ns.items())


def _read_modified_ns(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None
