"""The character card inside a PNG picture: JSON in base64, in a text chunk."""

import struct
import zlib
from base64 import b64decode
from collections.abc import Iterator

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.source import DATA_BYTES

SIGNATURE = b"\x89PNG\r\n\x1a\n"

# A card of version 3 often has a copy for older programs beside it.
_KEYWORDS = (b"ccv3", b"chara")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_HEAD = struct.Struct(">I4s")
_CHECKSUM_BYTES = 4
_DAMAGED = "Download the picture again, or import the card as JSON."


def extract_card(source: Source) -> Source:
    """The card's JSON, as a file of its own."""
    cards = {}
    for kind, body, checksum in _text_chunks(source.data):
        keyword, _, rest = body.partition(b"\0")
        if keyword.lower() in _KEYWORDS:
            cards[keyword.lower()] = kind, rest, zlib.crc32(kind + body) == checksum
    for kind, rest, is_whole in (cards[keyword] for keyword in _KEYWORDS if keyword in cards):
        if is_whole and (decoded := _decode(kind, rest)):
            return Source(source.name, decoded)
        raise InvalidInputError(f"The card in {source.name} is damaged.", recovery=_DAMAGED)
    raise InvalidInputError(
        f"{source.name} is a picture without a character card, or is cut short.",
        recovery=f"Chat programs and image editors often strip the card. {_DAMAGED}",
    )


def _text_chunks(data: bytes) -> Iterator[tuple[bytes, bytes, int]]:
    """The kind, body and checksum of each, as far as the file goes."""
    position = len(SIGNATURE)
    while position + _HEAD.size <= len(data):
        length, kind = _HEAD.unpack_from(data, position)
        start = position + _HEAD.size
        end = start + length
        position = end + _CHECKSUM_BYTES
        if kind in _TEXT_CHUNKS:
            yield kind, data[start:end], int.from_bytes(data[end:position])


def _decode(kind: bytes, rest: bytes) -> bytes | None:
    """`rest` is what follows the keyword. Image libraries may have packed it."""
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and rest[:1] == b"\1")
    if kind != b"tEXt":
        rest = rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[-1]
    try:
        text = zlib.decompressobj().decompress(rest, DATA_BYTES) if is_packed else rest
        # Some programs leave out the base64, or its padding.
        return text if text.lstrip().startswith(b"{") else b64decode(text + b"==").strip()
    except (ValueError, zlib.error):
        return None
