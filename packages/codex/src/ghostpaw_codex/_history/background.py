"""Keeping up in a process of its own, so that no reply or hook waits for it.

A server starts one now and then, and so does a conversation's start. It ends when all is read.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from ghostpaw_codex._history.file import history_path


def start_update_process(codex_file: Path | None, *, with_vectors: bool = False) -> None:
    """Does nothing unless history has been turned on.

    The process outlives this one to finish reading, but makes vectors only while this one runs.
    """
    if codex_file is None or not history_path(codex_file).exists():
        return
    # Imported here, as most hooks don't get this far.
    import subprocess
    import threading

    # With -P, Python imports nothing from the current folder, which is the user's project.
    command = [sys.executable, "-P", "-m", "ghostpaw_codex._history.worker", str(codex_file)]
    if with_vectors:
        command.append(str(os.getpid()))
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
