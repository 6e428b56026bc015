"""Noticing that the client has gone, while another process keeps the server's input open."""

import os
import sys
from contextlib import suppress

import anyio
import psutil

_PAUSE_SECONDS = 1
# These only wait for the server, and outlive a client that is killed.
_LAUNCHERS = ("uv", "uvx", "uv.exe", "uvx.exe")


def find_parents() -> list[psutil.Process]:
    """The client, and the launchers between it and this process."""
    parents = []
    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            parents.append(parent)
            if not _is_launcher(parent):
                break
    return parents


async def wait_for_end(parents: list[psutil.Process]) -> None:
    """Return once one of them has ended."""
    while not any(_has_ended(parent) for parent in parents):
        await anyio.sleep(_PAUSE_SECONDS)


def _is_launcher(process: psutil.Process) -> bool:
    if os.name == "nt":
        # There, a command and a virtual environment's Python each pass their arguments to a child.
        return process.name() in _LAUNCHERS or process.cmdline()[-1:] == sys.argv[-1:]
    return process.name() in _LAUNCHERS


def _has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
