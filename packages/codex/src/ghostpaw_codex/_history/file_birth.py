"""When a file was made on this machine. On Linux, Python's `os.stat` doesn't tell."""

import os
import sys

# From statx(2). The structure is the same on every architecture.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


def read_birth_ns(path: str) -> int:
    """0 where the system doesn't know."""
    if sys.platform == "linux":
        return _read_linux_birth_ns(path)
    return int(getattr(os.stat(path), "st_birthtime", 0) * 1e9)


def _read_linux_birth_ns(path: str) -> int:
    import ctypes
    import struct

    statx = getattr(ctypes.CDLL(None), "statx", None)
    status = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status) != 0:
        return 0
    (known_fields,) = struct.unpack_from("I", status)
    if not known_fields & _STATX_BTIME:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", status, _BTIME_OFFSET)
    return int(seconds * 1_000_000_000 + nanoseconds)
