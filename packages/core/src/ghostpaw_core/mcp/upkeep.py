"""A product's own background work, which its server prompts from a spare thread."""

import threading
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.errors import GhostPawError, report_bug
from ghostpaw_core.product.declaration import Upkeep

_PAUSE_SECONDS = 20


class UpkeepTimer:
    """Calls `upkeep` as the server starts, routinely while it runs, and as it ends."""

    def __init__(self, upkeep: Upkeep, file: Path) -> None:
        self._upkeep = upkeep
        self._file = file
        self._has_stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        if not self._has_stopped.is_set():
            self._has_stopped.set()
            self._call(is_routine=False)

    def _run(self) -> None:
        self._call(is_routine=False)
        while not self._has_stopped.wait(_PAUSE_SECONDS):
            self._call(is_routine=True)

    def _call(self, *, is_routine: bool) -> None:
        try:
            # The next call that needs the file will say what is wrong with it.
            with suppress(GhostPawError):
                self._upkeep(self._file, is_routine)
        except Exception as error:
            report_bug("The background work", error)
