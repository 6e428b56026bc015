"""The file that a copy publishes: a header with a digest of the rest, and then JSON Lines.

A line is a project, a tombstone, a move or an entry.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import GhostPawError, InvalidInputError
from ghostpaw_core.merge import text_limits
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.moves import Move
from ghostpaw_core.merge.serialization import (
    entry_to_sync_json,
    format_line,
    move_to_json,
    tombstone_to_json,
)
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.storage import Schema
from ghostpaw_core.sync.known_copies import LINE_HASH_BYTES
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.header import check_header, format_name

# The header is line 1.
FIRST_BODY_LINE = 2
_FORMAT_SUFFIX = "-sync"
_DIGEST_BYTES = 16
_LINE_START = b'{"type":"'


class StateFile(NamedTuple):
    header: Json
    # Its further lines, without their line feeds.
    body: list[bytes]


def line_hash(line: bytes) -> bytes:
    return blake2b(line, digest_size=LINE_HASH_BYTES).digest()


def format_body(
    projects: Iterable[Json],
    tombstones: Iterable[Tombstone],
    moves: Iterable[Move],
    entries: Iterable[Entry],
) -> list[bytes]:
    """The entries come last, one a line."""
    body = [_encode_line({"type": "project", **project}) for project in projects]
    for tombstone in tombstones:
        body.append(_encode_line({"type": "erased", "record": tombstone_to_json(tombstone)}))
    for move in moves:
        body.append(_encode_line(move_to_json(move)))
    for entry in entries:
        body.append(_encode_line(entry_to_sync_json(entry)))
    return body


def is_project(line: bytes) -> bool:
    return line.startswith(_LINE_START + b'project"')


def type_of_own_line(line: bytes) -> str:
    """The type of a line from `format_body`, without the cost of parsing it."""
    start = len(_LINE_START)
    return line[start : line.index(b'"', start)].decode()


def encode(
    schema: Schema,
    place: StoredPlace,
    body: Sequence[bytes],
    now: datetime,
    origins: Sequence[str] = (),
    long_text_digests: Sequence[str] = (),
) -> tuple[bytes, str]:
    """The file, and its digest."""
    body_bytes = b"\n".join([*body, b""])
    digest = _digest(body_bytes)
    header = {
        "format": format_name(schema) + _FORMAT_SUFFIX,
        "version": schema.version,
        "holds": place.coverage,
        "origins": list(origins),
        "author": place.author,
        "publishedAt": clock.to_ms(now),
        "digest": digest,
    }
    if long_text_digests:
        header[text_limits.HEADER_KEY] = list(long_text_digests)
    return format_line(header).encode() + body_bytes, digest


def decode(schema: Schema, place: StoredPlace, data: bytes) -> StateFile:
    """Check that the file is whole and belongs at this place. Its lines aren't parsed yet."""
    header_line, _, body_bytes = data.partition(b"\n")
    header = check_header(parse_line(header_line), schema, _FORMAT_SUFFIX)
    if header.get("digest") != _digest(body_bytes):
        raise InvalidInputError("Its file is incomplete or damaged; it may still be arriving.")
    if header.get("holds") != place.coverage:
        raise InvalidInputError(
            f"It holds {header.get('holds')!s:.40}, and this place {place.coverage}."
        )
    limits.text(header.get("author"), "author", limits.TITLE)
    limits.integer(header.get("publishedAt"), "publishedAt", *clock.MS_RANGE)
    # The last line ends with a line feed too.
    return StateFile(header, body_bytes.split(b"\n")[:-1])


def read_headers(read: Callable[[str], bytes], copies: Iterable[str]) -> Iterator[Json]:
    """Unchecked, since a file that is still arriving or too new also says whose the place is."""
    for copy in copies:
        try:
            header = parse_line(read(copy).partition(b"\n")[0])
        except GhostPawError:
            continue
        if isinstance(header, dict):
            yield header


def parse_line(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise InvalidInputError("Its file is incomplete or damaged: this is not JSON.") from None


def _encode_line(data: Json) -> bytes:
    return format_line(data).removesuffix("\n").encode()


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()
