"""Keeping up in a process of its own, so that no reply or hook waits for it.

A server starts one now and then, a conversation's start does, and so does a command that finds
vectors missing. It ends when its work is done.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ghostpaw_codex._history.file import history_path, is_real_history

# Which vectors the process makes, once it has read the transcripts.
Vectors = Literal["none", "all", "while_parent_runs"]


def start_update_process(codex_file: Path | None, *, vectors: Vectors = "none") -> None:
    """Does nothing unless history has been turned on. The process may outlive this one."""
    if codex_file is None or not history_path(codex_file).exists():
        return
    # The process could outlive the demo, and write into its folder while that is being removed.
    if not is_real_history(history_path(codex_file)):
        return
    # Imported here, as most hooks don't get this far.
    import subprocess
    import threading

    # With -P, Python imports nothing from the current folder, which is the user's project.
    command = [sys.executable, "-P", "-m", "ghostpaw_codex._history.worker", str(codex_file)]
    command.extend([vectors, str(os.getpid())])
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
