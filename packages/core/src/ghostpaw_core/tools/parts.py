"""A reply too large for a client, in parts.

The first part is the whole reply with its longest texts cut. What was cut off a text is its tail.
Each later part has only the next pieces of the tails, under the same keys, so joining a key's
pieces gives its text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.tools.envelope import Envelope, dumps, warning

# The rest of the 40 KB is for the warnings that any reply may still get.
_PART_BYTES = 37_000
_MIN_CUT_CHARS = 80
# The four fields of a `PartCursor`, as in "0.2048.37000.9f8e7d6c".
_PART_CURSOR = re.compile(r"(\d{1,12})\.(\d{1,6})\.(\d{1,12})\.([0-9a-f]{8})")


class PartCursor(NamedTuple):
    """Where a later part starts."""

    # The cursor that the tool's action was given for the first part.
    action_cursor: str
    # The length at which the first part cut its texts.
    cut_at: int
    # How many characters of the tails have been sent.
    sent_chars: int
    # Shows whether the tails are still the same.
    checksum: str

    def __str__(self) -> str:
        return f"{self.action_cursor}.{self.cut_at}.{self.sent_chars}.{self.checksum}"


def parse_part_cursor(cursor: object) -> PartCursor | None:
    """None for any other cursor, which is then the action's own."""
    if not isinstance(cursor, str):
        return None
    match = _PART_CURSOR.fullmatch(cursor)
    if match is None:
        return None
    return PartCursor(match[1], int(match[2]), int(match[3]), match[4])


def first_part(envelope: Envelope, action_cursor: int) -> Envelope:
    if _fits(envelope):
        return envelope
    data = envelope["data"]

    def part_cut_at(length: int) -> Envelope:
        return envelope | {"data": _cut_texts(data, length)}

    cut_at = _largest_size_that_fits(part_cut_at, _MIN_CUT_CHARS)
    if not any(_tails(data, cut_at)):
        return envelope
    cursor = PartCursor(str(action_cursor), cut_at, 0, _checksum(data, cut_at))
    return _with_next_cursor(part_cut_at(cut_at), cursor)


def later_part(envelope: Envelope, cursor: PartCursor) -> Envelope:
    data = envelope["data"]
    if _checksum(data, cursor.cut_at) != cursor.checksum:
        raise ConflictError(
            "The record, or what is asked of it, has changed since the first page.",
            recovery="Start again without a cursor.",
        )

    def part_of_size(size: int) -> Envelope:
        window = _Window(cursor.sent_chars, size)
        return envelope | {"data": _tail_pieces(data, cursor.cut_at, window)}

    size = _largest_size_that_fits(part_of_size, 1)
    part = part_of_size(size)
    sent_chars = cursor.sent_chars + size
    if sent_chars < sum(len(tail) for tail in _tails(data, cursor.cut_at)):
        return _with_next_cursor(part, cursor._replace(sent_chars=sent_chars))
    # The last part leads on to the action's own next page.
    if "nextCursor" in data:
        part["data"]["nextCursor"] = data["nextCursor"]
    return part


class _Window:
    """A range of characters in several texts, counted as if they were joined."""

    def __init__(self, start: int, size: int) -> None:
        self._start = start
        self._stop = start + size

    def take(self, text: str) -> str:
        """What the window covers of the next text."""
        piece = text[max(0, self._start) : max(0, self._stop)]
        self._start -= len(text)
        self._stop -= len(text)
        return piece


def _with_next_cursor(part: Envelope, cursor: PartCursor) -> Envelope:
    text_continues = warning(
        "text_continues",
        "Long texts are cut. Repeat the call with nextCursor as cursor: they go on under the "
        "same keys.",
    )
    data = part["data"] | {"nextCursor": str(cursor)}
    warnings = [*part.get("warnings", ()), text_continues]
    return part | {"data": data, "warnings": warnings}


def _largest_size_that_fits(make_part: Callable[[int], Envelope], min_size: int) -> int:
    """To within an eighth, the most characters with which the part fits; at least `min_size`."""
    size = _PART_BYTES
    while size > min_size and not _fits(make_part(size)):
        size = max(min_size, size * 7 // 8)
    return size


def _fits(envelope: Envelope) -> bool:
    return len(dumps(envelope).encode()) <= _PART_BYTES


def _cut_texts(value: Any, cut_at: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut_texts(item, cut_at) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut_texts(item, cut_at) for item in value]
    if isinstance(value, str):
        return value[:cut_at]
    return value


def _tails(value: Any, cut_at: int) -> Iterator[str]:
    if isinstance(value, dict):
        for item in value.values():
            yield from _tails(item, cut_at)
    elif isinstance(value, list):
        for item in value:
            yield from _tails(item, cut_at)
    elif isinstance(value, str):
        yield value[cut_at:]


def _tail_pieces(value: Any, cut_at: int, window: _Window) -> Any:
    """`value` with only the pieces of its tails that are in the window."""
    if isinstance(value, dict):
        pieces = {key: _tail_pieces(item, cut_at, window) for key, item in value.items()}
        return {key: piece for key, piece in pieces.items() if piece}
    if isinstance(value, list):
        # Empty items before a piece stay, so that the piece keeps its index.
        items = [_tail_pieces(item, cut_at, window) for item in value]
        while items and not items[-1]:
            items.pop()
        return items
    if isinstance(value, str):
        return window.take(value[cut_at:])
    return ""


def _checksum(data: Any, cut_at: int) -> str:
    tails = "".join(_tails(data, cut_at))
    return f"{crc32(tails.encode()):08x}"
