"""A file to import: its text, and its JSON with line numbers."""

import json
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError

FileOrPath = str | os.PathLike[str] | BinaryIO

_GAP = re.compile(r"[\s,]*")
_KEY = re.compile(r'[\s,{]*"((?:[^"\\]|\\.)*)"\s*:\s*')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Not Markdown's `[link]` or `{{placeholder}}`.
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Source:
    """`text` has only line feeds as line ends."""

    name: str
    text: str

    @classmethod
    def read(cls, file: FileOrPath) -> "Source":
        if not isinstance(file, str | os.PathLike):
            return cls._decode("the input", file)
        path = Path(file).expanduser()
        try:
            with path.open("rb") as opened:
                if path.stat().st_size > limits.IMPORT_BYTES:
                    raise _too_large(path.name)
                return cls._decode(path.name, opened)
        except OSError as error:
            message = f"Can't read {path}: {error.strerror}."
            raise InvalidInputError(message, recovery="Check the path.") from None

    @classmethod
    def _decode(cls, name: str, file: BinaryIO) -> "Source":
        data = bytearray()
        while chunk := file.read(1024 * 1024):
            data += chunk
            if len(data) > limits.IMPORT_BYTES:
                raise _too_large(name)
        if data.startswith(b"SQLite format 3\0"):
            raise InvalidInputError(
                f"{name} is a database, not a file to import.",
                recovery="Open it with --db, also if an npm package made it. To add its records "
                "to another file, import its `export`.",
            )
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise _not_utf8(name, data.count(b"\n", 0, error.start) + 1) from None
        if "\0" in text:
            raise _not_utf8(name, text.count("\n", 0, text.index("\0")) + 1)
        return cls(name, text.replace("\r\n", "\n").replace("\r", "\n"))

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def looks_like_json(self) -> bool:
        return self.suffix in _JSON_SUFFIXES or bool(_JSON_START.match(self.text))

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

    def error(self, line: int, message: str) -> InvalidInputError:
        return InvalidInputError(
            f"{self.name}, line {line}: {message}",
            recovery="Nothing was imported. Correct the file and try again.",
            details={"line": line},
        )


def _too_large(name: str) -> InvalidInputError:
    return limits.invalid(name, f"is larger than {limits.IMPORT_BYTES // 2**20} MB; split it")


def _not_utf8(name: str, line: int) -> InvalidInputError:
    return Source(name, "").error(line, "This is not UTF-8 text. Save the file as UTF-8.")
