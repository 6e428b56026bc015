"""Syncing for a server, in a process of its own, so that no reply ever waits for it."""

import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

from ghostpaw_core.merge.triggers import change_serial
from ghostpaw_core.sync.settings import load_places, syncs_automatically

# Writes come in bursts, and one sync serves a whole burst.
_DELAY_SECONDS = 3


class BackgroundSync:
    def __init__(self, product: str, file: Path) -> None:
        self._product = product
        self._file = file
        # The file's change serial when it was last checked.
        self._serial: int | None = None
        # Guards the timer and the process.
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def schedule_if_changed(self, db: sqlite3.Connection) -> None:
        """Call at the start, which syncs at once, and after each request."""
        previous_serial = self._serial
        self._serial = change_serial(db)
        if self._serial == previous_serial:
            return
        places = load_places(db, self._product)
        auto_places = [place for place in places if syncs_automatically(place)]
        if previous_serial is None and auto_places:
            delay = 0
        elif any(place.serial != self._serial for place in auto_places):
            delay = _DELAY_SECONDS
        else:
            return
        with self._lock:
            self._start_timer(delay)

    def flush(self) -> None:
        """As the server ends, start the sync that was waiting. It outlives the server."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None
                self._start_process()

    def _start_timer(self, seconds: float) -> None:
        if self._timer is None:
            self._timer = threading.Timer(seconds, self._on_timer)
            self._timer.daemon = True
            self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            # The server may have ended, and started the sync, while this waited for the lock.
            if self._timer is None:
                return
            self._timer = None
            if self._process and self._process.poll() is None:
                self._start_timer(_DELAY_SECONDS)
            else:
                self._start_process()

    def _start_process(self) -> None:
        package = f"ghostpaw_{self._product}"
        self._process = subprocess.Popen(
            [sys.executable, "-m", package, "--db", str(self._file), "sync", "--auto"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            cwd=self._file.parent,
        )
        # Waiting for it leaves no zombie process.
        threading.Thread(target=self._process.wait, daemon=True).start()
