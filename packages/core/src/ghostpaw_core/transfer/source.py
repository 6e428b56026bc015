"""A file to import: its bytes, its text, and its JSON with line numbers."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer.json_records import JsonScanner
from ghostpaw_core.transfer.line_counter import LineCounter

FileOrPath = str | os.PathLike[str] | BinaryIO

_MB = 2**20
# The size limits for other programs' files. Parsed, Markdown takes hundreds of times its size.
DATA_BYTES = 64 * _MB
MARKDOWN_BYTES = _MB

_CHUNK_BYTES = _MB
_OPENING_BYTES = 2**16
_SQLITE_SIGNATURE = b"SQLite format 3\0"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MARKDOWN_SUFFIXES = (".md", ".markdown")
# `{"`, `{}`, `[{` or `[]`, but not Markdown's `[link]` or `{{placeholder}}`.
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')


class SizeLimit(NamedTuple):
    """The most bytes that a file may have, and the format that this holds for, if it is known."""

    max_bytes: int = limits.IMPORT_BYTES
    format: str | None = None

    def check(self, name: str, size: int) -> None:
        if size <= self.max_bytes:
            return
        problem = f"is larger than {self.max_bytes / _MB:g} MB"
        if self.format:
            problem += f", the limit for {self.format}"
        raise limits.invalid_field(name, f"{problem}; split it")


# Is given the start of a large file, so that one that is too large is never read whole.
_FindLimit = Callable[["Source"], SizeLimit]


@dataclass(frozen=True)
class Source:
    """Only `text` needs the file to be UTF-8, so a binary format can use `data`."""

    name: str
    data: bytes
    # Where the file is, unless it came as a stream.
    path: Path | None = None
    # How messages name the file, if it is one of several.
    shown_path: str | None = None

    @classmethod
    def read(
        cls,
        file: FileOrPath,
        find_limit: _FindLimit = lambda start: SizeLimit(),
        *,
        show_path: bool = False,
    ) -> "Source":
        if not isinstance(file, str | os.PathLike):
            name = "the input"
            return cls(name, _read_bytes(name, file, 0, find_limit))
        path = Path(file).expanduser()
        shown_path = str(path) if show_path else None
        try:
            with path.open("rb") as stream:
                data = _read_bytes(shown_path or path.name, stream, path.stat().st_size, find_limit)
            if path.is_file():
                return cls(path.name, data, path, shown_path)
            # A pipe or a device, such as /dev/stdin.
            return cls(path.name, data)
        except OSError as error:
            message = f"Can't read {path}: {error.strerror}."
            raise InvalidInputError(message, recovery="Check the path.") from None

    @property
    def label(self) -> str:
        return self.shown_path or self.name

    @cached_property
    def text(self) -> str:
        """With only line feeds as line ends. Raises `InvalidInputError` unless it is UTF-8."""
        try:
            text = self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self._encoding_error(error.start) from None
        # UTF-16 without a byte order mark may decode, with a zero in every other byte.
        if "\0" in text:
            raise self._encoding_error(self.data.index(0))
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def head_text(self) -> str:
        """The start as text, whatever its bytes, for telling formats apart."""
        return self.data[:_OPENING_BYTES].decode("utf-8-sig", "replace")

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def looks_like_json(self) -> bool:
        return self.suffix in JSON_SUFFIXES or bool(_JSON_START.match(self.head_text))

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first JSON object, by which formats are told apart. Empty if this isn't JSON."""
        if not self.looks_like_json:
            return {}
        _, record = next(self.records(), (0, None))
        if not isinstance(record, dict):
            return {}
        return record

    def records(self, within: str | None = None) -> Iterator[tuple[int, Any]]:
        """Each line number and value of JSON Lines, a list, or the list at the key `within`."""
        counter = LineCounter(self.text)
        for position, value in JsonScanner(self.text, self.error).scan_records(within):
            yield counter.line_at(position), value

    def nested_records(self, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        """Each line number and value of the list that the keys lead to in `first_record`."""
        counter = LineCounter(self.text)
        for position, value in JsonScanner(self.text, self.error).scan_nested_list(keys):
            yield counter.line_at(position), value

    def error(self, line: int, message: str) -> InvalidInputError:
        return InvalidInputError(
            f"{self.label}, line {line}: {message}",
            recovery="Nothing was imported. Correct the file and try again.",
            details={"line": line},
        )

    def _encoding_error(self, position: int) -> InvalidInputError:
        line = self.data.count(b"\n", 0, position) + 1
        return self.error(line, "This is not UTF-8 text. Save the file as UTF-8.")


def _read_bytes(name: str, stream: BinaryIO, known_size: int, find_limit: _FindLimit) -> bytes:
    """`known_size` is 0 if the stream's size isn't known."""
    SizeLimit().check(name, known_size)
    buffer = BytesIO()
    limit = None
    while chunk := stream.read(_CHUNK_BYTES):
        buffer.write(chunk)
        if buffer.tell() <= _CHUNK_BYTES:
            continue
        if limit is None:
            whole_lines, _, _ = buffer.getvalue().rpartition(b"\n")
            limit = find_limit(Source(name, whole_lines))
        limit.check(name, max(known_size, buffer.tell()))
    data = buffer.getvalue()
    if data.startswith(_SQLITE_SIGNATURE):
        raise InvalidInputError(
            f"{name} is a database, not a file to import.",
            recovery="Open it with --db, also if an npm package made it. To add its records "
            "to another file, import its `export`.",
        )
    return data
