"""Finding the records in JSON text with their positions, which `json.loads` doesn't tell."""

import json
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

# What may stand between two values.
_SEPARATORS = re.compile(r"[\s,]*")
# An object's key with what surrounds it, up to its value: `{"name": ` or `, "name": `.
_OBJECT_KEY = re.compile(r'[\s,{]*"((?:[^"\\]|\\.)*)"\s*:\s*')
_DECODER = json.JSONDecoder()


class JsonScanner:
    def __init__(self, text: str, make_error: Callable[[int, str], Exception]) -> None:
        """`make_error` is given a line number and a message."""
        self._text = text
        self._make_error = make_error

    def scan_records(self, within: str | None) -> Iterator[tuple[int, Any]]:
        """Each top-level value with its position.

        A list gives its items instead, and so does an object with a list at the key `within`.
        """
        position = self._skip_separators(0)
        while position < len(self._text):
            if self._text[position] == "[":
                end = yield from self._scan_list(position)
            else:
                value, end = self._decode_value(position)
                if isinstance(value, dict) and isinstance(value.get(within), list):
                    yield from self._scan_list(self._find_member(position, within))
                else:
                    yield position, value
            position = self._skip_separators(end)

    def scan_nested_list(self, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        """The items of the list that the keys lead to, in a text that is one valid object."""
        position = 0
        for key in keys:
            position = self._find_member(position, key)
        if self._text.startswith("[", position):
            yield from self._scan_list(position)

    def _scan_list(self, bracket: int) -> Generator[tuple[int, Any], None, int]:
        """Yield a list's items with their positions, and return the position after it."""
        position = self._skip_separators(bracket + 1)
        while not self._text.startswith("]", position):
            value, end = self._decode_value(position)
            yield position, value
            position = self._skip_separators(end)
        return position + 1

    def _find_member(self, position: int, key: str | None) -> int:
        """Where the value of `key` starts, in the object at `position`."""
        while match := _OBJECT_KEY.match(self._text, position):
            if json.loads(f'"{match[1]}"') == key:
                return match.end()
            _, position = self._decode_value(match.end())
        return position

    def _decode_value(self, position: int) -> tuple[Any, int]:
        """The value that starts there, and the position after it."""
        try:
            return _DECODER.raw_decode(self._text, position)
        except json.JSONDecodeError as error:
            line = error.lineno
            cause = error.msg
            if error.pos >= len(self._text.rstrip()):
                cause = "the file ends too early"
        except (ValueError, RecursionError) as error:
            # A number is too long, or the nesting too deep. These errors have no position.
            line = self._text.count("\n", 0, position) + 1
            cause = str(error)
        raise self._make_error(line, f"This is not valid JSON ({cause}).")

    def _skip_separators(self, position: int) -> int:
        match = _SEPARATORS.match(self._text, position)
        return match.end() if match else position
