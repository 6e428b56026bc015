"""A reply too large for a client, in parts.

The first part is the whole reply with its longest texts cut. Each later one has only the next
pieces of those texts, under the same keys, so joining a key's pieces gives its text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.tools.envelope import Envelope, dumps, warning

# The rest of the 40 KB is for the warnings that any reply may still get.
_PART_BYTES = 37_000
_LEAST_CHARS = 80
_CURSOR = re.compile(r"(\d{1,12})\.(\d{1,6})\.(\d{1,12})\.([0-9a-f]{8})")


class Place(NamedTuple):
    """A later part: texts were `cut` at this length, and `done` characters of the rest are read.

    `own` is the tool's own cursor, and `checksum` shows whether the texts are still the same.
    """

    own: str
    cut: int
    done: int
    checksum: str

    def __str__(self) -> str:
        return ".".join(map(str, self))


def place_of(cursor: object) -> Place | None:
    """None for a cursor that is the tool's own."""
    found = _CURSOR.fullmatch(cursor) if isinstance(cursor, str) else None
    return Place(found[1], int(found[2]), int(found[3]), found[4]) if found else None


def first_part(envelope: Envelope, own_cursor: int) -> Envelope:
    if _fits(envelope):
        return envelope
    data = envelope["data"]
    cut = _most(lambda size: envelope | {"data": _shortened(data, size)}, _LEAST_CHARS)
    if not any(_rests(data, cut)):
        return envelope
    place = Place(str(own_cursor), cut, 0, _checksum(data, cut))
    return _continued_at(envelope, _shortened(data, cut), place)


def later_part(envelope: Envelope, place: Place) -> Envelope:
    data = envelope["data"]
    if _checksum(data, place.cut) != place.checksum:
        raise ConflictError(
            "The record, or what is asked of it, has changed since the first page.",
            recovery="Start again without a cursor.",
        )

    def pieces(size: int) -> Any:
        return _pieces(data, place.cut, _Window(place.done, size)) or {}

    size = _most(lambda size: envelope | {"data": pieces(size)}, 1)
    if place.done + size < sum(map(len, _rests(data, place.cut))):
        return _continued_at(envelope, pieces(size), place._replace(done=place.done + size))
    following = {"nextCursor": data["nextCursor"]} if "nextCursor" in data else {}
    return envelope | {"data": pieces(size) | following}


class _Window:
    """A stretch of several texts that are read one after another."""

    def __init__(self, start: int, size: int) -> None:
        self._start, self._stop = start, start + size

    def take(self, text: str) -> str:
        piece = text[max(0, self._start) : max(0, self._stop)]
        self._start, self._stop = self._start - len(text), self._stop - len(text)
        return piece


def _continued_at(envelope: Envelope, data: Any, place: Place) -> Envelope:
    cut = warning(
        "text_continues",
        "Long texts are cut. Repeat the call with nextCursor as cursor: they go on under the "
        "same keys.",
    )
    warnings = [*envelope.get("warnings", ()), cut]
    return envelope | {"data": data | {"nextCursor": str(place)}, "warnings": warnings}


def _most(reply_with: Callable[[int], Envelope], least: int) -> int:
    """Nearly the most characters with which the reply fits."""
    size = _PART_BYTES
    while size > least and not _fits(reply_with(size)):
        size = max(least, size * 7 // 8)
    return size


def _fits(envelope: Envelope) -> bool:
    return len(dumps(envelope).encode()) <= _PART_BYTES


def _shortened(value: Any, cut: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, cut) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, cut) for item in value]
    return value[:cut] if isinstance(value, str) else value


def _rests(value: Any, cut: int) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _rests(item, cut)
    elif isinstance(value, str):
        yield value[cut:]


def _pieces(value: Any, cut: int, window: _Window) -> Any:
    """Only what leads to a piece. A list keeps its places, with an empty item where none is."""
    if isinstance(value, dict):
        found = ((key, _pieces(item, cut, window)) for key, item in value.items())
        return {key: piece for key, piece in found if piece}
    if isinstance(value, list):
        items = [_pieces(item, cut, window) for item in value]
        while items and not items[-1]:
            items.pop()
        return items
    return window.take(value[cut:]) if isinstance(value, str) else ""


def _checksum(data: Any, cut: int) -> str:
    return f"{crc32(''.join(_rests(data, cut)).encode()):08x}"
