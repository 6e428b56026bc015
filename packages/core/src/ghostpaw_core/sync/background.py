"""Syncing for a server, in a process of its own, so that no reply ever waits for it."""

import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

from ghostpaw_core.merge.triggers import change_serial
from ghostpaw_core.sync.settings import places_of

# Writes come in bursts, and one sync serves a whole burst.
_DELAY_SECONDS = 3


class BackgroundSync:
    def __init__(self, product: str, file: Path) -> None:
        self._product, self._folder = product, file.parent
        self._command = [
            sys.executable,
            "-m",
            f"ghostpaw_{product}",
            "--db",
            str(file),
            "sync",
            "--auto",
        ]
        self._turn = threading.Lock()
        self._timer: threading.Timer | None = None
        self._running: subprocess.Popen[bytes] | None = None
        self._serial: int | None = None

    def look(self, db: sqlite3.Connection) -> None:
        """Call at the start, which syncs at once, and after each request."""
        before, self._serial = self._serial, change_serial(db)
        if before == self._serial:
            return
        places = [each for each in places_of(db, self._product) if each.auto]
        if any(before is None or each.serial != self._serial for each in places):
            with self._turn:
                self._schedule(0 if before is None else _DELAY_SECONDS)

    def finish(self) -> None:
        """As the server ends, start the sync that was waiting. It outlives the server."""
        with self._turn:
            if self._timer:
                self._timer.cancel()
                self._start()

    def _schedule(self, seconds: float) -> None:
        if self._timer is None:
            self._timer = threading.Timer(seconds, self._when_due)
            self._timer.daemon = True
            self._timer.start()

    def _when_due(self) -> None:
        with self._turn:
            if self._timer is None:
                return
            if self._running and self._running.poll() is None:
                self._timer = None
                self._schedule(_DELAY_SECONDS)
            else:
                self._start()

    def _start(self) -> None:
        self._timer, silent = None, subprocess.DEVNULL
        self._running = subprocess.Popen(
            self._command,
            stdin=silent,
            stdout=silent,
            stderr=silent,
            start_new_session=True,
            cwd=self._folder,
        )
        threading.Thread(target=self._running.wait, daemon=True).start()
