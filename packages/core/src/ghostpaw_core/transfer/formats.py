"""The formats that a product reads and writes, and telling which of them a file has."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer.header import FORMAT_PREFIX
from ghostpaw_core.transfer.import_job import ImportJob
from ghostpaw_core.transfer.source import DATA_BYTES, JSON_SUFFIXES, FileOrPath, SizeLimit, Source

# Makes a document's text from the file, the scope or soul that was asked for, and the time.
Writer = Callable[[sqlite3.Connection, str | None, datetime], Iterable[str]]


class Reader(NamedTuple):
    recognizes: Callable[[Source], bool]
    # Parses one file, and queues its writing.
    load: Callable[[ImportJob], None]
    max_bytes: int = DATA_BYTES
    # Whether it can bring what it imported earlier in line with the edited file.
    updates: bool = False
    # From a folder it gets the files whose names end so, and which it recognizes and wants.
    name_endings: tuple[str, ...] = JSON_SUFFIXES
    is_wanted_from_folder: Callable[[Source], bool] = lambda source: True
    # For files that refer to each other. It takes the place of `load`, and gets all of them.
    load_together: Callable[[Sequence[ImportJob]], None] | None = None


def is_own_export(source: Source) -> bool:
    """Also true of another product's, so that reading it can say whose it is."""
    return str(source.first_record.get("format")).startswith(FORMAT_PREFIX)


def read_source(
    file: FileOrPath, format: str | None, readers: Mapping[str, Reader], *, show_path: bool = False
) -> tuple[Source, str]:
    """The file and the name of its format, which is detected unless it is given.

    A file that is too large for its format is refused, if possible before it is read whole.
    """
    source = Source.read(
        file, lambda start: _size_limit(start, format, readers), show_path=show_path
    )
    name = format or _detect_format(source, readers)
    SizeLimit(readers[name].max_bytes, name).check(source.label, len(source.data))
    return source, name


def _size_limit(start: Source, format: str | None, readers: Mapping[str, Reader]) -> SizeLimit:
    """The limit for a file of which only the start has been read."""
    try:
        name = format or _detect_format(start, readers)
    except InvalidInputError:
        # So it isn't our own export, which alone may be larger: its first line would show that.
        return SizeLimit(DATA_BYTES)
    return SizeLimit(readers[name].max_bytes, name)


def _detect_format(source: Source, readers: Mapping[str, Reader]) -> str:
    # `head_text` is tried first, as `text` fails for a binary format.
    if not source.head_text.strip() and not source.text.strip():
        raise limits.invalid_field(source.label, "is empty")
    for name, reader in readers.items():
        if reader.recognizes(source):
            return name
    _ = source.text  # This raises an error if the file isn't UTF-8, which is the better message.
    raise InvalidInputError(
        f"Can't tell the format of {source.label}.",
        recovery=f"If it is one of {', '.join(readers)}, name it with --format.",
    )
