"""Keeping up in a process of its own, so that no reply or hook waits for it.

A server starts one now and then, and so does a conversation's start. It ends when all is read.
"""

import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from ghostpaw_codex._history.file import history_path
from ghostpaw_core.storage import file_of


def start_update_process(codex_db: sqlite3.Connection) -> None:
    if codex_file := file_of(codex_db):
        _start_process(codex_file)


def keep_up_for_server(codex_file: Path, is_routine: bool) -> None:
    """A server calls this from a spare thread. A routine call first checks for something new."""
    codex_file = codex_file.resolve()
    if is_routine and history_path(codex_file).exists():
        from ghostpaw_codex._history import worker

        if not worker.is_needed(codex_file):
            return
    _start_process(codex_file)


def _start_process(codex_file: Path) -> None:
    """Does nothing unless history has been turned on. The process outlives this one."""
    if not history_path(codex_file).exists():
        return
    # Imported here, as most hooks don't get this far.
    import subprocess
    import threading

    # With -P, Python imports nothing from the current folder, which is the user's project.
    command = [sys.executable, "-P", "-m", "ghostpaw_codex._history.worker", str(codex_file)]
    with suppress(OSError):
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        # Waiting for it leaves no zombie process.
        threading.Thread(target=process.wait, daemon=True).start()
