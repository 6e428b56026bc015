"""A site together with the file that it shows."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.storage.connection import database_path
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.web.site import Site

# Pages also change with the clock alone, as when a quest becomes overdue.
_CLOCK_STEP_SECONDS = 60


class ServedSite:
    """`mount` is its folder in the address: empty if it is served alone, and else like `/codex`."""

    def __init__(self, site: Site, db_path: str | Path | None, mount: str) -> None:
        self.site = site
        self.mount = mount
        self.file = LiveFile(partial(site.product.connect, db_path))
        self._db_path = db_path

    @property
    def name(self) -> str:
        return self.site.product.name

    def describe_files(self) -> list[tuple[str, int, int]]:
        """The name, time and size of the file, and of those that a product keeps beside it."""
        file = database_path(self.name, self._db_path).resolve()
        descriptions = []
        for name in os.listdir(file.parent):  # noqa: PTH208
            # Merely reading changes the shared memory, and makes an empty log.
            if not name.startswith(file.name) or name.endswith("-shm"):
                continue
            with suppress(FileNotFoundError):
                status = (file.parent / name).stat()
                if status.st_size:
                    descriptions.append((name, status.st_mtime_ns, status.st_size))
        return sorted(descriptions)


def read_version(sites: Iterable[ServedSite]) -> str:
    """A text that changes whenever their pages may have. No file is opened for it."""
    state: list[object] = [time.time() // _CLOCK_STEP_SECONDS]
    for served in sites:
        # The page itself says what is wrong with a file.
        with suppress(OSError, GhostPawError):
            state.append(served.describe_files())
    return sha256(ascii(state).encode()).hexdigest()[:16]
