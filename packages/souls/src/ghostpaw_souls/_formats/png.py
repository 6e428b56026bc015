"""The character card inside a PNG picture: JSON in base64, in a text chunk."""

import struct
import zlib
from base64 import b64decode
from collections.abc import Iterator
from typing import NamedTuple

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.source import DATA_BYTES

SIGNATURE = b"\x89PNG\r\n\x1a\n"

# A card of version 3 often has a copy for older programs beside it.
_KEYWORDS = (b"ccv3", b"chara")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# The length of a chunk's body, and its kind.
_CHUNK_HEADER = struct.Struct(">I4s")
_CHECKSUM_BYTES = 4
_RECOVERY = "Download the picture again, or import the card as JSON."


class _TextChunk(NamedTuple):
    """`payload` is what follows the keyword. `is_intact` says whether the checksum is right."""

    kind: bytes
    keyword: bytes
    payload: bytes
    is_intact: bool


def has_card(source: Source) -> bool:
    return source.data.startswith(SIGNATURE) and _find_card_chunk(source.data) is not None


def extract_card(source: Source) -> Source:
    """The card's JSON, as a file of its own."""
    chunk = _find_card_chunk(source.data)
    if chunk is None:
        raise InvalidInputError(
            f"{source.name} is a picture without a character card, or is cut short.",
            recovery=f"Chat programs and image editors often strip the card. {_RECOVERY}",
        )
    card_json = _decode_card(chunk)
    if not card_json:
        raise InvalidInputError(f"The card in {source.name} is damaged.", recovery=_RECOVERY)
    return Source(source.name, card_json)


def _find_card_chunk(data: bytes) -> _TextChunk | None:
    chunks = {chunk.keyword: chunk for chunk in _card_chunks(data)}
    for keyword in _KEYWORDS:
        if keyword in chunks:
            return chunks[keyword]
    return None


def _card_chunks(data: bytes) -> Iterator[_TextChunk]:
    """The text chunks that have a card's keyword, as far as the file goes."""
    position = len(SIGNATURE)
    while position + _CHUNK_HEADER.size <= len(data):
        length, kind = _CHUNK_HEADER.unpack_from(data, position)
        start = position + _CHUNK_HEADER.size
        end = start + length
        position = end + _CHECKSUM_BYTES
        if kind not in _TEXT_CHUNKS:
            continue
        body = data[start:end]
        keyword, _, payload = body.partition(b"\0")
        if keyword.lower() in _KEYWORDS:
            is_intact = zlib.crc32(kind + body) == int.from_bytes(data[end:position])
            yield _TextChunk(kind, keyword.lower(), payload, is_intact)


def _decode_card(chunk: _TextChunk) -> bytes | None:
    """The JSON in a chunk, or None if the chunk is damaged."""
    if not chunk.is_intact:
        return None
    try:
        text = _unpack_text(chunk)
        # Some programs leave out the base64, or its padding.
        if text.lstrip().startswith(b"{"):
            return text
        return b64decode(text + b"==").strip()
    except (ValueError, zlib.error):
        return None


def _unpack_text(chunk: _TextChunk) -> bytes:
    if chunk.kind == b"tEXt":
        return chunk.payload
    if chunk.kind == b"zTXt":
        # The first byte names the compression method.
        return _decompress(chunk.payload[1:])
    # In iTXt, the text follows a compression flag, the method, a language and a translated keyword.
    text = chunk.payload[2:].split(b"\0", 2)[-1]
    if chunk.payload.startswith(b"\1"):
        return _decompress(text)
    return text


def _decompress(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, DATA_BYTES)
