"""A file to import: its bytes, its text, and its JSON with line numbers."""

import json
import os
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError

FileOrPath = str | os.PathLike[str] | BinaryIO

# The largest files of other programs. Parsed, Markdown takes hundreds of times its size.
DATA_BYTES = 64 * 2**20
MARKDOWN_BYTES = 2**20

_CHUNK_BYTES = 2**20
_OPENING_BYTES = 2**16
_GAP = re.compile(r"[\s,]*")
_KEY = re.compile(r'[\s,{]*"((?:[^"\\]|\\.)*)"\s*:\s*')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Not Markdown's `[link]` or `{{placeholder}}`.
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_DECODER = json.JSONDecoder()


class SizeLimit(NamedTuple):
    """The most bytes that a file may have, and the format that this holds for, if it is known."""

    max_bytes: int = limits.IMPORT_BYTES
    format: str | None = None

    def check(self, name: str, size: int) -> None:
        if size > self.max_bytes:
            whose = f", the limit for {self.format}" if self.format else ""
            problem = f"is larger than {self.max_bytes / 2**20:g} MB{whose}; split it"
            raise limits.invalid(name, problem)


@dataclass(frozen=True)
class Source:
    """Only `text` needs the file to be UTF-8, so a binary format can use `data`."""

    name: str
    data: bytes
    # Where the file is, unless it came as a stream.
    path: Path | None = None

    @classmethod
    def read(
        cls, file: FileOrPath, limit_of: Callable[["Source"], SizeLimit] = lambda start: SizeLimit()
    ) -> "Source":
        """`limit_of` gets the start of a large file, so that one too large is never read whole."""
        if not isinstance(file, str | os.PathLike):
            return cls._read("the input", file, 0, limit_of)
        path = Path(file).expanduser()
        try:
            with path.open("rb") as opened:
                source = cls._read(path.name, opened, path.stat().st_size, limit_of)
            return cls(source.name, source.data, path if path.is_file() else None)
        except OSError as error:
            message = f"Can't read {path}: {error.strerror}."
            raise InvalidInputError(message, recovery="Check the path.") from None

    @classmethod
    def _read(
        cls, name: str, file: BinaryIO, known_size: int, limit_of: Callable[["Source"], SizeLimit]
    ) -> "Source":
        SizeLimit().check(name, known_size)
        data, limit = BytesIO(), None
        while chunk := file.read(_CHUNK_BYTES):
            data.write(chunk)
            if data.tell() > _CHUNK_BYTES:
                limit = limit or limit_of(cls(name, data.getvalue().rpartition(b"\n")[0]))
                limit.check(name, max(known_size, data.tell()))
        source = cls(name, data.getvalue())
        if source.data.startswith(b"SQLite format 3\0"):
            raise InvalidInputError(
                f"{name} is a database, not a file to import.",
                recovery="Open it with --db, also if an npm package made it. To add its records "
                "to another file, import its `export`.",
            )
        return source

    @cached_property
    def text(self) -> str:
        """With only line feeds as line ends. Raises `InvalidInputError` unless it is UTF-8."""
        try:
            text = self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self._not_utf8(error.start) from None
        if "\0" in text:
            raise self._not_utf8(self.data.index(0))
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def opening(self) -> str:
        """The start as text, whatever its bytes, for telling formats apart."""
        return self.data[:_OPENING_BYTES].decode("utf-8-sig", "replace")

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def looks_like_json(self) -> bool:
        return self.suffix in _JSON_SUFFIXES or bool(_JSON_START.match(self.opening))

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first JSON object, by which formats are told apart. Empty if this isn't JSON."""
        first = next(self.records(), (0, None))[1] if self.looks_like_json else None
        return first if isinstance(first, dict) else {}

    def records(self, within: str | None = None) -> Iterator[tuple[int, Any]]:
        """Each line number and value of JSON Lines, a list, or the list at the key `within`."""
        line, counted = 1, 0
        for position, value in self._values(within):
            line += self.text.count("\n", counted, position)
            counted = position
            yield line, value

    def _values(self, within: str | None) -> Iterator[tuple[int, Any]]:
        position = self._skip(0)
        while position < len(self.text):
            if self.text[position] == "[":
                position = yield from self._items(position)
            else:
                value, end = self._value(position)
                if isinstance(value, dict) and isinstance(value.get(within), list):
                    yield from self._items(self._member(position, within))
                else:
                    yield position, value
                position = end
            position = self._skip(position)

    def _items(self, bracket: int) -> Generator[tuple[int, Any], None, int]:
        """Yield a list's items with their positions, and return the position after it."""
        position = self._skip(bracket + 1)
        while not self.text.startswith("]", position):
            value, end = self._value(position)
            yield position, value
            position = self._skip(end)
        return position + 1

    def _member(self, position: int, key: str | None) -> int:
        while (found := _KEY.match(self.text, position)) and found[1] != key:
            position = self._value(found.end())[1]
        return found.end() if found else position

    def _value(self, position: int) -> tuple[Any, int]:
        try:
            return _DECODER.raw_decode(self.text, position)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", None) or self.text.count("\n", 0, position) + 1
            cut = getattr(error, "pos", 0) >= len(self.text.rstrip())
            cause = "the file ends too early" if cut else getattr(error, "msg", error)
            raise self.error(line, f"This is not valid JSON ({cause}).") from None

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def _not_utf8(self, position: int) -> InvalidInputError:
        line = self.data.count(b"\n", 0, position) + 1
        return self.error(line, "This is not UTF-8 text. Save the file as UTF-8.")

    def error(self, line: int, message: str) -> InvalidInputError:
        return InvalidInputError(
            f"{self.name}, line {line}: {message}",
            recovery="Nothing was imported. Correct the file and try again.",
            details={"line": line},
        )
